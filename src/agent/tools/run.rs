use std::borrow::Cow;
use std::time::Duration;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::commands::{Commands, MAX_SECONDS};
use crate::agent::mode::RUN;
use crate::agent::quote::without_numbers;
use crate::model::ToolSpec;

const COMMAND: &str = if cfg!(windows) { "one cmd.exe line" } else { "a shell command" };
const DEFAULT_SECONDS: u64 = 120;
/// How long a job's first output is waited for.
const START_SECONDS: u64 = 5;

pub struct RunTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunArguments {
    command: String,
    seconds: Option<u64>,
    #[serde(default)]
    background: bool,
}

impl Tool for RunTool {
    type Arguments = RunArguments;
    type Needs<'a> = Commands<'a>;

    fn spec(&self) -> ToolSpec {
        spec::<Self>(
            RUN,
            format!(
                "Run {COMMAND} in the project's root, with no input, for at most `seconds` ({DEFAULT_SECONDS}), or as a `background` job."
            ),
        )
    }

    fn run(&self, arguments: Self::Arguments, commands: Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let RunArguments { command, seconds, background } = arguments;
        let time_limit = |default| Duration::from_secs(seconds.unwrap_or(default).clamp(1, MAX_SECONDS));
        if background {
            let report = commands.watch(commands.start(&command)?, time_limit(START_SECONDS))?;
            return Ok(ToolOutput::summed_up_by_last_line(report));
        }
        commands.run(&command, time_limit(DEFAULT_SECONDS)).map(ToolOutput::summed_up_by_last_line)
    }

    fn gist(result: &str) -> Cow<'_, str> {
        without_numbers(result).into()
    }
}
