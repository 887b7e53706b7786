use std::time::Duration;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::commands::{Commands, MAX_SECONDS};
use crate::agent::jobs::Jobs;
use crate::model::ToolSpec;

pub struct JobTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobArguments {
    id: usize,
    #[serde(default)]
    seconds: u64,
    #[serde(default)]
    stop: bool,
}

impl Tool for JobTool {
    type Arguments = JobArguments;
    type Needs<'a> = (Commands<'a>, &'a Jobs);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("job", "Wait for a job's new output, or `stop` it.")
    }

    fn run(&self, arguments: Self::Arguments, (commands, jobs): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let JobArguments { id, seconds, stop } = arguments;
        if stop {
            jobs.stop(id)?;
        }
        let report = commands.watch(id, Duration::from_secs(seconds.clamp(1, MAX_SECONDS)))?;
        Ok(ToolOutput::summed_up_by_last_line(report))
    }
}
