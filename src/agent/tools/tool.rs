//! What a tool is. The loop masks and bounds every result, so a tool need not.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::schema;
pub use crate::agent::error::ToolError;
use crate::agent::state::AgentState;
use crate::model::{Image, ToolSpec};
use crate::report::counted;

pub type JsonObject = Map<String, Value>;

pub trait Tool: Send + Sync + 'static {
    type Arguments: DeserializeOwned + JsonSchema;
    /// The parts of the agent that it may use: one, or a tuple.
    type Needs<'a>: From<AgentState<'a>>;

    fn spec(&self) -> ToolSpec;

    fn run(&self, arguments: Self::Arguments, needs: Self::Needs<'_>) -> Result<ToolOutput, ToolError>;

    /// Such calls run side by side, so they must change nothing.
    fn only_reads(&self, _arguments: &Self::Arguments) -> bool {
        false
    }

    /// Models send `null` for an argument that they mean to leave out.
    fn parse(mut arguments: JsonObject) -> serde_json::Result<Self::Arguments> {
        arguments.retain(|_, value| !value.is_null());
        serde_json::from_value(arguments.into())
    }

    /// The part of a result that shows whether a call only repeated an earlier one.
    fn gist(result: &str) -> Cow<'_, str> {
        result.into()
    }
}

/// The spec of a tool, with the schema of its arguments.
pub fn spec<T: Tool>(name: &str, description: impl Into<String>) -> ToolSpec {
    ToolSpec { name: name.into(), description: description.into(), parameters: schema::of::<T::Arguments>() }
}

#[derive(Debug)]
pub struct ToolOutput {
    pub text: String,
    pub image: Option<Image>,
    /// One line for the user.
    pub summary: String,
}

impl ToolOutput {
    /// For a text that ends by saying how it went.
    pub fn summed_up_by_last_line(text: String) -> Self {
        Self { summary: text.lines().last().unwrap_or_default().into(), text, image: None }
    }

    pub fn with_summary(text: String, summary: String) -> Self {
        Self { text, image: None, summary }
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        match text.lines().count() {
            1 => Self::summed_up_by_last_line(text),
            count => Self::with_summary(text, counted(count, "line")),
        }
    }
}

impl From<&str> for ToolOutput {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A tool of any type, which takes its arguments as JSON.
#[derive(Clone)]
pub struct AnyTool {
    pub spec: ToolSpec,
    pub tool: Arc<dyn JsonTool>,
}

impl AnyTool {
    pub fn new(tool: impl Tool) -> Self {
        Self { spec: tool.spec(), tool: Arc::new(tool) }
    }
}

pub trait JsonTool: Send + Sync {
    fn call(&self, arguments: JsonObject, state: AgentState) -> Result<ToolOutput, ToolError>;

    fn is_read_only(&self, arguments: JsonObject) -> bool;

    fn gist_of<'a>(&self, result: &'a str) -> Cow<'a, str>;
}

impl<T: Tool> JsonTool for T {
    fn call(&self, arguments: JsonObject, state: AgentState) -> Result<ToolOutput, ToolError> {
        let arguments = T::parse(arguments).map_err(|error| format!("The arguments are wrong: {error}."))?;
        self.run(arguments, state.into())
    }

    fn is_read_only(&self, arguments: JsonObject) -> bool {
        T::parse(arguments).is_ok_and(|arguments| self.only_reads(&arguments))
    }

    fn gist_of<'a>(&self, result: &'a str) -> Cow<'a, str> {
        T::gist(result)
    }
}
