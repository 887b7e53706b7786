//! `/btw`: one question about a conversation, which may be going on meanwhile and never hears of it.

use std::sync::{Arc, Mutex, PoisonError};

use crate::agent::quote::retold;
use crate::agent::{Agent, AgentError, Environment};
use crate::model::{Client, Message, Model, Request, without_keys};

const PROMPT: &str = "You are shown a conversation between a user and a coding agent, which may still be at work. \
                      Answer the user's side question briefly, from what is shown. You have no tools and change nothing.";

/// The model in use, and the conversation as text: without tools on offer, not every API takes calls.
pub struct Aside {
    seen: Mutex<(Model, String)>,
    environment: Arc<Environment>,
}

impl Aside {
    pub fn ask(&self, question: &str) -> Result<String, AgentError> {
        let (model, transcript) = self.seen.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let messages = &[Message::user(format!("{transcript}# Side question\n\n{}", without_keys(question)))];
        let request = Request { system: PROMPT, messages, tools: &[], wants_patch: false, cache_key: "aside" };
        let reply = Client::new(model)?.send(&request, &|| self.environment.cancel.is_cancelled(), &mut |_| {})?;
        self.environment.spent().usage += reply.usage;
        Ok(reply.text)
    }
}

impl Agent {
    /// It is up to date now, and again at each request.
    pub fn aside(&mut self) -> Arc<Aside> {
        let fresh =
            Aside { seen: Mutex::new((self.model().clone(), String::new())), environment: self.environment.clone() };
        let aside = self.steering.aside.get_or_insert(fresh.into()).clone();
        self.update_aside();
        aside
    }

    pub fn update_aside(&self) {
        let Some(aside) = &self.steering.aside else { return };
        let entry = |message: &Message| match message {
            Message::User { text, .. } => format!("# To the agent\n\n{text}\n\n"),
            Message::Tool { text, .. } => format!("# A tool's result\n\n{text}\n\n"),
            Message::Assistant(reply) => format!("# The agent\n\n{}\n\n", retold(reply)),
        };
        let transcript = self.conversation.messages().iter().map(entry).collect();
        *aside.seen.lock().unwrap_or_else(PoisonError::into_inner) = (self.model().clone(), transcript);
    }
}
