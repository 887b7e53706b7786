//! What goes to the model, and keeping it within the model's window.

use crate::agent::conversation::BYTES_PER_TOKEN;
use crate::agent::prompt::digest::digest;
use crate::agent::prompt::packing::Purpose;
use crate::agent::{Agent, AgentError, Event, Kind};
use crate::context::Extent;
use crate::model::{Fault, Message, ModelError, Progress, Reply, Request, ToolSpec, Usage};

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
    pub fn ask_model(&mut self) -> Result<Reply, AgentError> {
        self.route_request()?;
        let has_history = self.conversation.messages().len() > 1;
        // The last quarter is for the reply.
        if has_history && self.tokens() > self.window / 4 * 3 {
            self.compact()?;
        }
        let mut overflows = 0;
        let reply = loop {
            self.before_request()?;
            match self.send() {
                Err(error) if error.fault == Fault::Overflow && (overflows == 0 || self.window > SMALLEST_WINDOW) => {
                    overflows += 1;
                    self.window = (self.tokens().min(self.window) / 4 * 3).max(SMALLEST_WINDOW.min(self.window));
                    self.compact()?;
                }
                Err(error) if error.fault == Fault::NoTools && self.offers_tools => {
                    self.emit(Event::Notice { text: "this model cannot call tools, so it works with patches alone" });
                    self.offers_tools = false;
                }
                sent => break sent?,
            }
        };
        let (before, usage) = (self.tokens(), reply.usage);
        self.conversation.push(Kind::Plain, Message::Assistant(reply.clone()))?;
        // `--max-tokens` must also hold where a server does not count.
        let estimated = Usage { input: before as u64, output: self.tokens().saturating_sub(before) as u64, ..usage };
        let usage = if usage.total() == 0 { estimated } else { usage };
        let mut spent = self.environment.spent();
        spent.requests += 1;
        spent.usage += usage;
        drop(spent);
        self.emit(Event::Reply { stop: reply.stop, usage });
        Ok(reply)
    }

    fn send(&self) -> Result<Reply, ModelError> {
        let folder = self.environment.session.folder().as_os_str().as_encoded_bytes();
        let request = Request {
            system: &(self.system_prompt() + if self.reads_by_text() { WITHOUT_TOOLS } else { "" }),
            messages: &self.legible_messages(),
            tools: &self.tool_specs(),
            wants_patch: self.mode.edits(),
            cache_key: &format!("{:016x}", xxhash_rust::xxh3::xxh3_64(folder)),
        };
        self.client.send(&request, &|| self.environment.cancel.is_cancelled(), &mut |progress| match progress {
            Progress::Text("") | Progress::Reasoning("") => {}
            Progress::Text(text) => self.emit(Event::Text { text }),
            Progress::Reasoning(text) => self.emit(Event::Reasoning { text }),
            Progress::Retry { cause, wait } => {
                self.emit(Event::Retry { cause: &cause.message, seconds: wait.as_secs_f64() })
            }
        })
    }

    fn tool_specs(&self) -> Vec<ToolSpec> {
        self.mode.tools.iter().filter(|_| self.offers_tools).map(|tool| tool.spec()).collect()
    }

    /// About how large the next request is.
    pub fn tokens(&self) -> usize {
        self.conversation.tokens(self.fixed_tokens())
    }

    fn fixed_tokens(&self) -> usize {
        (self.system_prompt().len() + serde_json::json!(self.tool_specs()).to_string().len()) / BYTES_PER_TOKEN
    }

    /// The tokens for the project's files: half of what a request may hold.
    pub fn room(&self) -> usize {
        ((self.window / 4 * 3).saturating_sub(self.fixed_tokens()) / 2).min(LARGEST_BUDGET)
    }

    /// Starts the model's view afresh, at about half its size or less: the user's words, the failed attempts, and as
    /// they are now the lines that the model read or changed and those near the words.
    pub fn compact(&mut self) -> Result<(), AgentError> {
        let (before, room) = (self.tokens(), self.room());
        let half = (before.saturating_sub(self.fixed_tokens()) / 2).max(SMALLEST_COMPACTION);
        let digest = digest(&self.conversation, (room.min(half) / 2).max(SMALLEST_WINDOW / 8) * BYTES_PER_TOKEN);
        let digest_tokens = digest.len() / BYTES_PER_TOKEN;
        let for_files = self.environment.limits.budget.unwrap_or(room).min(room / 4 * 3);
        let budget = for_files.min(half - digest_tokens.min(half / 2)) + digest_tokens;
        let words = Vec::from_iter(self.conversation.history().rev().filter_map(|(kind, _)| kind.words())).join("\n");
        let text = self.recompose(&digest, |reviewed, covered| {
            let focus = self.with_worked_lines(reviewed)?;
            self.packed(Purpose { task: &digest, words: &words, focus, budget, extent: Extent::Relevant }, covered)
        })?;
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
