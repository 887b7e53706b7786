//! What every program that a model starts goes through: permission, confinement and masking.

use std::time::Duration;

use super::checkpoints::Checkpoints;
use super::error::ToolError;
use super::jobs::Jobs;
use super::permissions::Permission;
use super::quote::masked;
use super::state::AgentState;
use super::{AgentError, Environment, Event, Mode, Receiver};
use crate::process::{End, Finished, Shell};

/// The longest that a model may wait for a command.
pub const MAX_SECONDS: u64 = 3600;

const DENIED: &str = "The sandbox may be the cause: commands can write only to the project, to temporary folders and to \
                      caches. The user can add a path to `writable` under `[permissions]` in their own settings.";

/// Asks for permission.
pub struct Permits<'a> {
    environment: &'a Environment,
    receiver: &'a dyn Receiver,
}

impl<'a> From<AgentState<'a>> for Permits<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { environment: state.environment, receiver: state.receiver }
    }
}

impl Permits<'_> {
    /// Whether the lists, a grant or the user allow the action.
    pub fn permit(&self, action: Permission) -> Result<(), ToolError> {
        self.permit_also(action, &[])
    }

    /// The same, but nobody is asked about the `harmless` commands.
    fn permit_also(&self, action: Permission, harmless: &[String]) -> Result<(), ToolError> {
        let is_harmless = |script: &str| {
            harmless.iter().any(|command| command.trim() == script.trim()) || self.environment.is_only_read_by(script)
        };
        let denial = self.environment.permissions.denial(action, is_harmless, self.receiver);
        denial.map_err(AgentError::from)?.map_or(Ok(()), |words| Err(ToolError::Failed(words)))
    }
}

/// Runs a model's shell commands.
pub struct Commands<'a> {
    environment: &'a Environment,
    mode: &'a Mode,
    jobs: &'a Jobs,
    receiver: &'a dyn Receiver,
    permits: Permits<'a>,
    checkpoints: Checkpoints<'a>,
}

impl<'a> From<AgentState<'a>> for Commands<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            mode: state.mode,
            jobs: state.jobs,
            receiver: state.receiver,
            permits: state.into(),
            checkpoints: state.into(),
        }
    }
}

impl Commands<'_> {
    pub fn run(&self, command: &str, time_limit: Duration) -> Result<String, ToolError> {
        // The model can set off the checks in any case, by ending its reply.
        let checks = if self.mode.powers.are_checked() { &self.environment.checks.commands[..] } else { &[] };
        self.permits.permit_also(Permission::Command(command), checks)?;
        self.run_permitted(command, time_limit)
    }

    /// Runs it to its end, and commits what it changed. The report is masked, and is an error if the command failed.
    pub fn run_permitted(&self, command: &str, time_limit: Duration) -> Result<String, ToolError> {
        self.checkpoints.before_step()?;
        let (workplace, mask) = (self.environment.workplace()?, self.environment.output_mask());
        let shell = Shell {
            time_limit,
            searches_path_only: true,
            sandbox: Some(workplace.sandbox()),
            ..Shell::new(command, &workplace.folder)
        };
        let mut show = |text: &str| self.receiver.event(Event::Output { text: &mask(text) });
        let finished =
            shell.run_masked(&self.environment.cancel, &mask, &mut show).map_err(|error| error.to_string())?;
        drop(workplace);
        self.checkpoints.after_command(&format!("Run {}", masked(command)))?;
        let denial = self.denial(&finished).map_or(String::new(), |denial| format!("{denial}\n"));
        let report = format!("{}{denial}The command {}.", mask(&finished.output), finished.end);
        if finished.end.is_success() { Ok(report) } else { Err(report.into()) }
    }

    /// Leaves it running, and gives the number of its job.
    pub fn start(&self, command: &str) -> Result<usize, ToolError> {
        if !self.mode.powers.files.is_empty() {
            // What it wrote later could not be told from the mode's own work, and taken back.
            return Err("This mode may change only some files, so it cannot leave a command running.".into());
        }
        self.permits.permit(Permission::Command(command))?;
        self.checkpoints.before_step()?;
        self.jobs.start(command, self.environment)
    }

    /// Waits a little for a job's new output, and says whether it still runs. It fails if the job has.
    pub fn watch(&self, number: usize, time_limit: Duration) -> Result<String, ToolError> {
        let progress = self.jobs.wait(number, time_limit, &self.environment.cancel)?;
        let output = self.environment.masked_output(&progress.output);
        self.receiver.event(Event::Output { text: &output });
        let is_outdated = progress.files != self.environment.session.worktree.last_tree().map_err(AgentError::from)?;
        self.checkpoints.after_command(&format!("Run job {number}"))?;
        let report = match progress.end {
            None if is_outdated => {
                format!("{output}Job {number} is running, perhaps on the files as they were at its start.")
            }
            None => format!("{output}Job {number} is running."),
            Some(End::Cancelled) => format!("{output}Job {number} was stopped."),
            Some(end) if end.is_success() => format!("{output}Job {number} {end}."),
            Some(end) => return Err(format!("{output}Job {number} {end}.").into()),
        };
        Ok(report)
    }

    /// Tells the user if the sandbox may have made a command fail, and gives the words for the model.
    pub fn denial(&self, finished: &Finished) -> Option<&'static str> {
        self.environment
            .sandbox
            .may_have_denied(finished)
            .then_some(DENIED)
            .inspect(|text| self.receiver.event(Event::Notice { text }))
    }
}
