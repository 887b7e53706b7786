//! `/btw`: one question about a conversation, which may be going on meanwhile and never hears of it.

use std::sync::{Arc, Mutex, PoisonError};

use crate::agent::{AgentError, Environment, SteeringError};
use crate::model::{Call, Client, Message, Request, ToolSpec, without_keys};

const PROMPT: &str = "Here is a side question. Answer it briefly, from what you have seen. Do not go on with the \
                      task: no tool will run, and no patch will be applied.";
const NO_TOOLS: &str = "No tool runs for a side question. Answer from what you have seen.";
/// A model that calls a tool all the same is asked once more.
const MAX_REQUESTS: usize = 2;

/// The start of the conversation's own requests. A provider's cache holds only for the same bytes, tools included.
#[derive(Clone)]
pub struct CachedPrefix {
    pub client: Arc<Client>,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub cache_key: String,
}

pub struct Aside {
    prefix: Mutex<CachedPrefix>,
    environment: Arc<Environment>,
}

impl Aside {
    pub(super) fn new(prefix: CachedPrefix, environment: Arc<Environment>) -> Self {
        Self { prefix: prefix.into(), environment }
    }

    pub(super) fn follow(&self, prefix: CachedPrefix) {
        *self.prefix.lock().unwrap_or_else(PoisonError::into_inner) = prefix;
    }

    pub fn ask(&self, question: &str) -> Result<String, AgentError> {
        let CachedPrefix { client, system, mut messages, tools, cache_key } =
            self.prefix.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.environment.require_price(client.model())?;
        messages.push(Message::user(format!("{PROMPT}\n\n{}", without_keys(question))));
        for _ in 0..MAX_REQUESTS {
            if self.environment.is_out_of_money() {
                return Err(SteeringError::MaxCost.into());
            }
            let request = Request {
                system: &system,
                messages: &messages,
                tools: &tools,
                wants_patch: false,
                cache_key: &cache_key,
            };
            let reply = client.send(&request, &|| self.environment.cancel.is_cancelled(), &mut |_| {})?;
            self.environment.charge(reply.usage, reply.cost)?;
            if reply.calls.is_empty() {
                return Ok(reply.text);
            }
            let refusal = |call: &Call| Message::Tool { call_id: call.id.clone(), text: NO_TOOLS.into(), failed: true };
            let refusals = Vec::from_iter(reply.calls.iter().map(refusal));
            messages.push(Message::Assistant(reply));
            messages.extend(refusals);
        }
        Ok("The model cannot answer this without its tools. Ask it in a message.".into())
    }
}
