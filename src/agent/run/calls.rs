//! Runs a reply's calls: those that only read at once, and the others one by one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::thread;

use crate::agent::conversation::BYTES_PER_TOKEN;
use crate::agent::quote::clip;
use crate::agent::tools::{READ, ToolError};
use crate::agent::{Agent, AgentError, Event, Kind};
use crate::model::{Call, Message, without_keys};
use crate::ops::RequestedFiles as Showing;
use crate::patch;

const MAX_PARALLEL: usize = 8;
const RESULT_BYTES: std::ops::RangeInclusive<usize> = 2000..=100_000;

/// What the calls of one reply came to.
pub struct Called {
    /// Equal for the same calls with the same results.
    pub gist: u64,
    pub all_failed: bool,
}

impl Agent {
    /// The most that one result may hold.
    pub fn result_bytes(&self) -> usize {
        (self.room() / 2 * BYTES_PER_TOKEN).clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end())
    }

    pub fn run_calls(&mut self, calls: &[Call]) -> Result<Called, AgentError> {
        let (mut gist, mut all_failed) = (DefaultHasher::new(), true);
        let together: Vec<_> = calls.chunk_by(|a, b| self.only_reads(a) && self.only_reads(b)).collect();
        for batch in together.into_iter().flat_map(|calls| calls.chunks(MAX_PARALLEL)) {
            for (call, result) in batch.iter().zip(self.run_together(batch)) {
                let (text, failed) = result?;
                let tool = self.mode.tool(&call.name);
                (&call.name, &call.arguments, tool.map(|tool| tool.gist(&text))).hash(&mut gist);
                all_failed &= failed;
                self.emit(Event::ToolResult {
                    id: &call.id,
                    name: &call.name,
                    failed,
                    summary: &summary(&text, failed),
                    text: &text,
                });
                let kind = if failed { Kind::Failure } else { Kind::Plain };
                let text = text + &self.after_result();
                self.conversation.push(kind, Message::Tool { call_id: call.id.clone(), text, failed })?;
            }
        }
        Ok(Called { gist: gist.finish(), all_failed })
    }

    /// What a reply asks to see with `READ` and `GREP`, if anything.
    pub fn asked_files(&self, reply: &str) -> Result<Option<String>, AgentError> {
        let asks = patch::read(reply, None).asks;
        if asks.is_empty() || self.mode.tool(READ).is_none() {
            return Ok(None);
        }
        let showing = Showing::new(&self.environment.session.workspace()?, &asks, self.room() / 2);
        self.note_asked(&showing.files);
        Ok(Some(without_keys(&showing.message).into_owned()))
    }

    pub fn reads_by_text(&self) -> bool {
        !self.offers_tools && self.mode.tool(READ).is_some()
    }

    fn only_reads(&self, call: &Call) -> bool {
        let tool = self.mode.tool(&call.name).zip(call.parsed_arguments().ok());
        tool.is_some_and(|(tool, arguments)| tool.only_reads(&arguments))
    }

    fn run_together(&self, calls: &[Call]) -> Vec<Result<(String, bool), AgentError>> {
        for Call { id, name, arguments } in calls {
            self.emit(Event::ToolCall { id, name, arguments });
        }
        thread::scope(|scope| {
            let running: Vec<_> = calls.iter().map(|call| scope.spawn(|| self.result_of(call))).collect();
            running.into_iter().map(|call| call.join().expect("a tool does not panic")).collect()
        })
    }

    /// The text for the model, and whether the call failed.
    fn result_of(&self, call: &Call) -> Result<(String, bool), AgentError> {
        let outcome = match (self.mode.tool(&call.name), call.parsed_arguments()) {
            _ if self.environment.cancel.is_cancelled() => Err("The user interrupted before this call ran.".into()),
            (None, _) => Err(format!("There is no tool `{}` in {} mode.", call.name, self.mode.name).into()),
            (_, Err(error)) => Err(format!("The arguments are not a JSON object: {error}.").into()),
            (Some(tool), Ok(arguments)) => {
                self.within_limits(tool.only_reads(&arguments), || tool.run(self, arguments))
            }
        };
        let (text, failed) = match outcome {
            Ok(text) if text.trim().is_empty() => ("(empty)".into(), false),
            Ok(text) => (text, false),
            Err(ToolError::Failed(text)) => (text, true),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        // Masked first, since half a secret would not be recognised.
        Ok((clip(&self.environment.masked_text(&text), self.result_bytes()).into_owned(), failed))
    }
}

/// A command says at its end how it failed.
fn summary(result: &str, failed: bool) -> String {
    match result.lines().count() {
        count if count > 1 && !failed => crate::report::counted(count, "line"),
        _ => result.lines().last().unwrap_or_default().into(),
    }
}
