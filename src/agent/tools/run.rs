use std::borrow::Cow;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::permissions::Action;
use crate::agent::quote::masked;
use crate::agent::run::progress::without_numbers;
use crate::agent::{Agent, Event};
use crate::model::ToolSpec;
use crate::process::Shell;

const DEFAULT_SECONDS: u64 = 120;
pub const MAX_SECONDS: u64 = 3600;

pub struct Run;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    command: String,
    seconds: Option<u64>,
}

impl Tool for Run {
    fn spec(&self) -> ToolSpec {
        let command = if cfg!(windows) { "one line of Windows' cmd.exe" } else { "a shell command" };
        let description =
            format!("Run {command} in the project's root, with no input, for at most `seconds` ({DEFAULT_SECONDS}).");
        spec("run", &description, json!({"command": {"type": "string"}, "seconds": {"type": "integer"}}), &["command"])
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Script { command, seconds } = parse(arguments)?;
        agent.permit(Action::Command(&command))?;
        execute(agent, &command, seconds.unwrap_or(DEFAULT_SECONDS))
    }

    fn gist<'a>(&self, result: &'a str) -> Cow<'a, str> {
        without_numbers(result).into()
    }
}

/// Runs a command that is permitted, and keeps what it changes.
pub fn execute(agent: &Agent, command: &str, seconds: u64) -> Result<String, ToolError> {
    agent.before_step()?;
    let (environment, workplace) = (&agent.environment, agent.environment.workplace()?);
    let shell = Shell {
        time_limit: Duration::from_secs(seconds.clamp(1, MAX_SECONDS)),
        sandbox: Some(workplace.sandbox()),
        searches_path_only: true,
        ..Shell::new(command, &workplace.folder)
    };
    let mask = environment.output_mask();
    let finished = (shell
        .run_masked(&environment.cancel, &mask, &mut |text| agent.emit(Event::Output { text: &mask(text) })))
    .map_err(|error| error.to_string())?;
    drop(workplace);
    agent.after_command(&format!("Run {}", masked(command)))?;
    let denial = agent.denial(&finished).map_or(String::new(), |denial| format!("{denial}\n"));
    let report = format!("{}{denial}The command {}.", mask(&finished.output), finished.end);
    if finished.end.is_success() { Ok(report) } else { Err(report.into()) }
}
