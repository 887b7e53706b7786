//! What goes to the model, and keeping it within the model's window.

use std::time::SystemTime;

use super::Agent;
use super::aside::CachedPrefix;
use super::routing::Router;
use crate::agent::conversation::BYTES_PER_TOKEN;
use crate::agent::mode::READ;
use crate::agent::prompt::compose::Composer;
use crate::agent::prompt::images::legible;
use crate::agent::prompt::rules::Rules;
use crate::agent::state::TokenBudget;
use crate::agent::{AgentError, Event, Kind};
use crate::model::{ErrorClass, Message, ModelError, Progress, Reply, Request, ToolSpec, Usage};

/// An overflow never shrinks the window below this.
const SMALLEST_WINDOW: usize = 4096;
/// More costs much, and helps little.
const LARGEST_BUDGET: usize = 100_000;
/// A conversation of twice this many tokens or fewer need not be halved.
const SMALLEST_COMPACTION: usize = 6000;
const WITHOUT_TOOLS: &str =
    "\nYou have no tools here. To see more files, reply with a READ or GREP directive, such as `ffffffff READ path`.\n";

impl Agent {
    /// Gets the next reply and adds it to the conversation.
    pub(super) fn ask_model(&mut self) -> Result<Reply, AgentError> {
        if let Some(choice) = self.part::<Router>().for_request(self.tokens())? {
            self.switch_model(choice)?;
        }
        self.environment.require_price(self.model())?;
        let has_history = self.conversation.messages().len() > 1;
        // The last quarter is for the reply.
        if has_history && self.tokens() > self.active.window / 4 * 3 {
            self.compact()?;
        }
        let reply = self.send_until_accepted()?;
        let before = self.tokens();
        self.conversation.push(Kind::Plain, Message::Assistant(reply.clone()))?;
        // The limits must also hold where a server does not count.
        let output = self.tokens().saturating_sub(before) as u64;
        let usage =
            if reply.usage.total() == 0 { Usage { input: before as u64, output, ..reply.usage } } else { reply.usage };
        self.environment.spent().requests += 1;
        self.environment.charge(usage, reply.cost.or_else(|| self.model().cost(usage)))?;
        self.emit(Event::Reply { stop: reply.stop, usage });
        Ok(reply)
    }

    /// Shortens the history if the server finds it too long, and drops the tools if it takes none.
    fn send_until_accepted(&mut self) -> Result<Reply, AgentError> {
        let mut has_overflowed = false;
        loop {
            self.before_request()?;
            let window = self.active.window;
            match self.send() {
                Err(error) if error.class == ErrorClass::Overflow && (!has_overflowed || window > SMALLEST_WINDOW) => {
                    has_overflowed = true;
                    self.active.window = (self.tokens().min(window) / 4 * 3).max(SMALLEST_WINDOW.min(window));
                    self.compact()?;
                }
                Err(error) if error.class == ErrorClass::NoTools && self.active.offers_tools => {
                    self.emit(Event::Notice { text: "this model cannot call tools, so it works with patches alone" });
                    self.active.offers_tools = false;
                }
                sent => return Ok(sent?),
            }
        }
    }

    fn before_request(&mut self) -> Result<(), AgentError> {
        let rules = self.part::<Rules>().untold();
        if !rules.is_empty() {
            self.conversation.push(Kind::Passing, Message::user(rules.trim_end()))?;
        }
        self.notes.lock().last_request = Some(SystemTime::now());
        self.aside.iter().for_each(|aside| aside.follow(self.prefix()));
        self.notes.save()
    }

    fn send(&self) -> Result<Reply, ModelError> {
        let request = Request {
            system: &self.system_prompt(),
            messages: &legible(self.conversation.messages(), self.model()),
            tools: &self.tool_specs(),
            wants_patch: self.mode.edits(),
            cache_key: &self.cache_key(),
        };
        self.active.client.send(&request, &|| self.environment.cancel.is_cancelled(), &mut |progress| match progress {
            Progress::Text("") | Progress::Reasoning("") => {}
            Progress::Text(text) => self.emit(Event::Text { text }),
            Progress::Reasoning(text) => self.emit(Event::Reasoning { text }),
            Progress::Retry { cause, wait } => {
                self.emit(Event::Retry { cause: &cause.message, seconds: wait.as_secs_f64() })
            }
        })
    }

    /// A copy of all that the next request starts with.
    pub(super) fn prefix(&self) -> CachedPrefix {
        CachedPrefix {
            client: self.active.client.clone(),
            system: self.system_prompt(),
            messages: legible(self.conversation.messages(), self.model()).into_owned(),
            tools: self.tool_specs(),
            cache_key: self.cache_key(),
        }
    }

    fn system_prompt(&self) -> String {
        let pack = self.conversation.opening();
        let prompt = format!("{}\n\n{}", self.mode.system_prompt(pack).trim_end(), self.notes.lock().system_rules);
        let reads_by_text = !self.active.offers_tools && self.mode.has(READ);
        [prompt.trim_end(), if reads_by_text { WITHOUT_TOOLS } else { "" }].concat()
    }

    fn tool_specs(&self) -> Vec<ToolSpec> {
        self.tools.iter().filter(|_| self.active.offers_tools).map(|tool| tool.spec.clone()).collect()
    }

    fn cache_key(&self) -> String {
        let folder = self.environment.session.folder().as_os_str().as_encoded_bytes();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(folder))
    }

    /// About how large the next request is.
    pub fn tokens(&self) -> usize {
        self.conversation.tokens(self.fixed_tokens())
    }

    fn fixed_tokens(&self) -> usize {
        (self.system_prompt().len() + serde_json::json!(self.tool_specs()).to_string().len()) / BYTES_PER_TOKEN
    }

    /// Half of what a request may hold.
    pub(super) fn room(&self) -> TokenBudget {
        TokenBudget {
            tokens: ((self.active.window / 4 * 3).saturating_sub(self.fixed_tokens()) / 2).min(LARGEST_BUDGET),
        }
    }

    /// Starts the model's view afresh, at about half its size or less.
    pub fn compact(&mut self) -> Result<(), AgentError> {
        let before = self.tokens();
        let half = (before.saturating_sub(self.fixed_tokens()) / 2).max(SMALLEST_COMPACTION);
        let text = self.part::<Composer>().compaction(half)?;
        // The model has not seen the images of a message that it has not answered.
        let images = match self.conversation.messages().last() {
            Some(Message::User { images, .. }) => images.clone(),
            _ => Vec::new(),
        };
        self.conversation.push(Kind::Compaction, Message::User { text, images })?;
        self.emit(Event::Compacted { before, after: self.tokens() });
        Ok(())
    }
}
