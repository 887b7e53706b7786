pub mod powers;

pub use powers::{PATCH, Powers, READ, RUN};

use super::Session;
use crate::context::guide_for;
use crate::model::ModelChoice;

/// A way of working. What it may do is what its tools can do, and nothing else.
#[derive(Clone)]
pub struct Mode {
    pub name: String,
    pub prompt: String,
    /// Without `patch` among them, a patch in a reply's text is not applied either.
    pub tools: Vec<String>,
    /// `PROVIDER/NAME`, if not the session's.
    pub model: Option<String>,
    /// Its limits, which are also those of its subagents.
    pub powers: Powers,
}

impl Mode {
    /// Its own model, or else the session's.
    pub fn choice(&self, session: &Session) -> ModelChoice {
        let choice = session.record().model.clone();
        self.model.as_ref().map(|name| choice.switched_to(name)).unwrap_or(choice)
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    pub fn edits(&self) -> bool {
        self.has(PATCH)
    }

    /// `pack` is the message that shows the project's files.
    pub fn system_prompt(&self, pack: &str) -> String {
        if !self.edits() {
            return self.prompt.clone();
        }
        format!("{}\n\n{}", self.prompt.trim_end(), guide_for(std::iter::once(pack)))
    }
}
