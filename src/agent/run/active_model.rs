use std::sync::Arc;

use crate::agent::AgentError;
use crate::config::Config;
use crate::model::{Client, Model, ModelChoice};

/// The model in use, and what its server's refusals have taught about it.
pub struct ActiveModel {
    pub client: Arc<Client>,
    /// In tokens, and less than the model's if a request has overflowed that.
    pub window: usize,
    pub offers_tools: bool,
}

impl ActiveModel {
    pub fn connect(choice: ModelChoice, config: &Config) -> Result<Self, AgentError> {
        let client = Client::new(Model::resolve(choice, config)?)?;
        Ok(Self { window: client.model().context, offers_tools: client.model().tools, client: client.into() })
    }
}
