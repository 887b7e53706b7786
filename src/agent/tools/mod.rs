//! What a model can call. The loop masks and bounds every result, so a tool need not.

mod checkpoint;
mod debug;
mod files;
mod mcp;
mod patch;
mod preview;
pub(super) mod run;
mod search;
pub mod skill;
pub mod sources;
pub mod web;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::quote::masked;
use super::servers::Servers;
use super::{Agent, AgentError, Environment};
use crate::config::PROJECT_FILE;
use crate::context::ContextError;
use crate::model::ToolSpec;

/// The name of the tool that lets a mode edit.
pub const PATCH: &str = "patch";
pub const READ: &str = "read";

pub type Arguments = Map<String, Value>;

pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError>;

    /// Such calls run side by side, so they must change nothing.
    fn only_reads(&self, _arguments: &Arguments) -> bool {
        false
    }

    /// The part of a result that shows whether a call only repeated an earlier one.
    fn gist<'a>(&self, result: &'a str) -> Cow<'a, str> {
        result.into()
    }
}

#[derive(Debug)]
pub enum ToolError {
    /// The model is told, and goes on.
    Failed(String),
    /// The turn ends.
    Fatal(AgentError),
}

/// `read`, `search`, `find`, `patch`, `run` and `checkpoint`.
pub fn standard() -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(files::Read),
        Arc::new(search::Search),
        Arc::new(files::Find),
        Arc::new(patch::Patch),
        Arc::new(run::Run),
        Arc::new(checkpoint::Checkpoint),
    ]
}

/// `preview`, the debug tools, and those of the MCP servers, which it starts. `warn` is told of what is left out.
pub fn further(root: &Path, environment: &Environment, warn: impl Fn(&str)) -> Result<Vec<Arc<dyn Tool>>, AgentError> {
    let layers = environment.config.trusted_layers(root)?;
    if !environment.config.is_trusted(root)? {
        warn(&format!(
            "{PROJECT_FILE} is not trusted, so its allow rules, servers and debuggers are left out: see `ap trust --show`"
        ));
    }
    let shared = super::servers::in_mcp_file(root, &warn)?;
    let settings = shared.iter().chain(layers.iter().rev().flat_map(|settings| &settings.mcp)).collect();
    let (servers, problems) =
        Servers::start(&settings, environment.session.worktree.root(), Some(&environment.sandbox), &environment.cancel);
    problems.iter().for_each(|problem| warn(&masked(problem)));
    let debuggers = layers.iter().flat_map(|settings| settings.debuggers.values().cloned()).collect();
    let preview: Arc<dyn Tool> = Arc::new(preview::Preview::default());
    Ok([preview].into_iter().chain(debug::tools(debuggers)).chain(mcp::tools(servers)).collect())
}

/// `properties` holds a JSON Schema for each argument.
pub fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec { name: name.into(), description: description.into(), parameters }
}

/// Models send `null` for an argument that they mean to leave out.
pub fn parse<T: DeserializeOwned>(mut arguments: Arguments) -> Result<T, ToolError> {
    arguments.retain(|_, value| !value.is_null());
    serde_json::from_value(arguments.into()).map_err(|error| format!("The arguments are wrong: {error}.").into())
}

/// As many whole lines as fit in a result, and how many those are.
pub(super) fn fitting(agent: &Agent, lines: impl IntoIterator<Item: AsRef<str>>) -> (String, usize) {
    // Room for a closing note, and for masks that are longer than their secrets.
    let room = agent.result_bytes() / 10 * 9;
    let (mut text, mut count) = (String::new(), 0);
    for line in lines {
        if count > 0 && text.len() + line.as_ref().len() > room {
            break;
        }
        text.extend([line.as_ref(), "\n"]);
        count += 1;
    }
    (text, count)
}

/// The lines that fit, and a note if there are more.
fn listing(agent: &Agent, lines: &[String]) -> String {
    match fitting(agent, lines) {
        (_, 0) => "Nothing matches.".into(),
        (text, count) if count < lines.len() => format!("{text}[{} more lines: narrow it down]", lines.len() - count),
        (text, _) => text,
    }
}

impl From<String> for ToolError {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

impl From<&str> for ToolError {
    fn from(message: &str) -> Self {
        Self::Failed(message.into())
    }
}

impl From<ContextError> for ToolError {
    fn from(error: ContextError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<AgentError> for ToolError {
    fn from(error: AgentError) -> Self {
        Self::Fatal(error)
    }
}
