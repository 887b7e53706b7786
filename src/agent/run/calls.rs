//! Runs a reply's calls: those that only read at once, and the others one by one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::thread;

use super::Agent;
use crate::agent::checkpoints::Checkpoints;
use crate::agent::mode::{PATCH, READ};
use crate::agent::prompt::packing::Packer;
use crate::agent::prompt::rules::Rules;
use crate::agent::quote::clip;
use crate::agent::state::AgentState;
use crate::agent::tools::tool::{AnyTool, JsonObject, JsonTool, ToolError, ToolOutput};
use crate::agent::{AgentError, Event, Kind};
use crate::context::Strictness;
use crate::model::{Call, Message, without_keys};
use crate::ops::RequestedFiles;
use crate::patch;

const MAX_PARALLEL: usize = 8;
const SUMMARY_CHARACTERS: usize = 200;

/// What the calls of one reply came to.
pub struct CallResults {
    /// Equal for the same calls with the same results.
    pub gist: u64,
    pub all_failed: bool,
    /// None if the patch tool was not called.
    pub last_patch_failed: Option<bool>,
}

/// Adds their results to the conversation.
pub fn run(agent: &mut Agent, calls: &[Call]) -> Result<CallResults, AgentError> {
    let (mut gist, mut all_failed, mut images) = (DefaultHasher::new(), true, Vec::new());
    let mut last_patch_failed = None;
    let only_reads = |call: &Call| {
        let tool = named(&agent.tools, &call.name).zip(call.parsed_arguments().ok());
        tool.is_some_and(|(tool, arguments)| tool.is_read_only(arguments))
    };
    let together = Vec::from_iter(calls.chunk_by(|a, b| only_reads(a) && only_reads(b)));
    for batch in together.into_iter().flat_map(|calls| calls.chunks(MAX_PARALLEL)) {
        let results = Caller { tools: &agent.tools, state: agent.state() }.run_together(batch);
        for (Call { id, name, arguments }, result) in batch.iter().zip(results) {
            let (ToolOutput { mut text, image, summary }, failed) = result?;
            (name, arguments, named(&agent.tools, name).map(|tool| tool.gist_of(&text))).hash(&mut gist);
            all_failed &= failed;
            if name == PATCH {
                last_patch_failed = Some(failed);
            }
            images.extend(image);
            agent.emit(Event::ToolResult { id, name, failed, summary: &summary, text: &text });
            let rules = agent.part::<Rules>().recite(Strictness::ToolCall);
            if !rules.is_empty() {
                text = format!("{text}\n\n{}", rules.trim_end());
            }
            let kind = if failed { Kind::Failure } else { Kind::Plain };
            agent.conversation.push(kind, Message::Tool { call_id: id.clone(), text, failed })?;
        }
    }
    // Not every API takes an image as a tool's result, and none takes a message between two results.
    if !images.is_empty() {
        let text = "The images that you read, in order.".into();
        agent.conversation.push(Kind::Passing, Message::User { text, images })?;
    }
    Ok(CallResults { gist: gist.finish(), all_failed, last_patch_failed })
}

/// What a reply asks to see with `READ` and `GREP`, if anything.
pub fn asked_files(state: AgentState, reply: &str) -> Result<Option<String>, AgentError> {
    let asks = patch::read(reply, None).asks;
    if asks.is_empty() || !state.mode.has(READ) {
        return Ok(None);
    }
    let requested = RequestedFiles::new(&state.environment.session.workspace()?, &asks, state.room.tokens / 2);
    Packer::from(state).note_asked(&requested.files);
    Ok(Some(without_keys(&requested.message).into_owned()))
}

fn named<'a>(tools: &'a [AnyTool], name: &str) -> Option<&'a dyn JsonTool> {
    tools.iter().find(|tool| tool.spec.name == name).map(|tool| &*tool.tool)
}

struct Caller<'a> {
    tools: &'a [AnyTool],
    state: AgentState<'a>,
}

impl Caller<'_> {
    fn run_together(&self, calls: &[Call]) -> Vec<Result<(ToolOutput, bool), AgentError>> {
        for Call { id, name, arguments } in calls {
            self.state.receiver.event(Event::ToolCall { id, name, arguments });
        }
        thread::scope(|scope| {
            let running: Vec<_> = calls.iter().map(|call| scope.spawn(|| self.result_of(call))).collect();
            running.into_iter().map(|call| call.join().expect("a tool does not panic")).collect()
        })
    }

    /// What the model may see of it, and whether the call failed.
    fn result_of(&self, call: &Call) -> Result<(ToolOutput, bool), AgentError> {
        let AgentState { environment, mode, room, .. } = self.state;
        let outcome = match (named(self.tools, &call.name), call.parsed_arguments()) {
            _ if environment.cancel.is_cancelled() => Err("The user interrupted before this call ran.".into()),
            (None, _) => Err(format!("There is no tool `{}` in {} mode.", call.name, mode.name).into()),
            (_, Err(error)) => Err(format!("The arguments are not a JSON object: {error}.").into()),
            (Some(tool), Ok(arguments)) => self.call_within_limits(tool, arguments),
        };
        let (output, failed) = match outcome {
            Ok(output) if output.text.trim().is_empty() => ("(empty)".into(), false),
            Ok(output) => (output, false),
            Err(ToolError::Failed(text)) => (ToolOutput::summed_up_by_last_line(text), true),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        // Masked first, since half a secret would not be recognised.
        let masked = environment.masked_text(&output.text);
        // A summary that quotes the text's last line must lose the same secrets.
        let is_masked_away = output.text.contains(&output.summary) && !masked.contains(&output.summary);
        let summary = if is_masked_away { masked.lines().last().unwrap_or_default() } else { &output.summary };
        let summary = summary.chars().take(SUMMARY_CHARACTERS).collect();
        Ok((ToolOutput { text: clip(&masked, room.result_bytes()).into_owned(), summary, image: output.image }, failed))
    }

    fn call_within_limits(&self, tool: &dyn JsonTool, arguments: JsonObject) -> Result<ToolOutput, ToolError> {
        if tool.is_read_only(arguments.clone()) {
            return tool.call(arguments, self.state);
        }
        within_limits(self.state, || tool.call(arguments, self.state))
    }
}

/// Takes back what `work` did if that changed a file which the mode may not change.
pub fn within_limits(
    state: AgentState,
    work: impl FnOnce() -> Result<ToolOutput, ToolError>,
) -> Result<ToolOutput, ToolError> {
    if state.mode.powers.files.is_empty() {
        return work();
    }
    let before = state.environment.session.worktree.last_checkpoint().map_err(AgentError::from)?;
    let mut outcome = work();
    // It need not be a failure: a run of tests that pass may leave a cache behind.
    if let Some(remark) = Checkpoints::from(state).take_back_excess(&before, &state.mode.powers)?
        && let Ok(ToolOutput { text, .. }) | Err(ToolError::Failed(text)) = &mut outcome
    {
        *text += &format!("\n{remark}");
    }
    outcome
}
