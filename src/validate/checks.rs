use std::path::Path;
use std::time::Duration;

use super::ValidateError;
use crate::config::{Config, Decisions, Layer, Settings};
use crate::process::{Cancel, End, Finished, ProcessError, Sandbox, Shell};

/// Commands that the user has typed or trusted.
#[derive(Debug, Clone)]
pub struct Checks {
    pub commands: Vec<String>,
    /// Runs before them. What it changes in the changed files is kept.
    pub formatter: Option<String>,
    /// For each command.
    pub time_limit: Duration,
}

#[derive(Debug, Clone)]
pub struct CheckOutcome {
    pub command: String,
    pub finished: Finished,
}

#[derive(Debug, Clone, Copy)]
pub enum CheckProgress<'a> {
    Started(&'a str),
    Output(&'a str),
    Ended(&'a CheckOutcome),
}

impl Checks {
    /// The typed commands, else those of the settings, else the one that the user once accepted, else none.
    pub fn choose(root: &Path, config: &Config, typed: &[String]) -> Result<Self, ValidateError> {
        let commands = match typed {
            [] => match trusted(root, config, |settings| settings.checks.commands.as_ref())? {
                Some(commands) => commands.clone(),
                None => Vec::from_iter(Decisions::load()?.project(root).check.take()),
            },
            typed => typed.into(),
        };
        // A typed command needs no trust, so it runs without a formatter that would.
        let formatter = match trusted(root, config, |settings| settings.checks.formatter.as_ref()) {
            Err(ValidateError::Untrusted(_)) if !typed.is_empty() => None,
            formatter => formatter?.cloned(),
        };
        Ok(Self { formatter, ..Self::new(config, commands) })
    }

    pub fn linters(root: &Path, config: &Config) -> Result<Self, ValidateError> {
        let linters = trusted(root, config, |settings| settings.checks.linters.as_ref())?;
        Ok(Self::new(config, linters.cloned().unwrap_or_default()))
    }

    pub fn new(config: &Config, commands: Vec<String>) -> Self {
        let seconds = config.get(|settings| settings.checks.timeout);
        let time_limit = seconds.map_or(Shell::TIME_LIMIT, |(seconds, _)| Duration::from_secs(seconds.get().into()));
        Self { commands, formatter: None, time_limit }
    }

    /// Runs one command. The caller reports its end, once it knows that the outcome can be trusted.
    pub fn run(
        &self,
        command: &str,
        folder: &Path,
        sandbox: Option<&Sandbox>,
        cancel: &Cancel,
        mask: &dyn Fn(&str) -> String,
        on_progress: &mut dyn FnMut(CheckProgress),
    ) -> Result<CheckOutcome, ProcessError> {
        on_progress(CheckProgress::Started(command));
        let shell = Shell { time_limit: self.time_limit, sandbox, ..Shell::new(command, folder) };
        // The model and the user know the files by their paths in the project.
        let start = folder.join("").to_string_lossy().into_owned();
        let kept = |text: &str| mask(&text.replace(&start, ""));
        let finished = shell.run_masked(cancel, &kept, &mut |text| on_progress(CheckProgress::Output(text)))?;
        Ok(CheckOutcome { command: command.into(), finished })
    }
}

fn trusted<'a, T>(
    root: &Path,
    config: &'a Config,
    value: fn(&'a Settings) -> Option<T>,
) -> Result<Option<T>, ValidateError> {
    match config.get(value) {
        Some((_, Layer::Project)) if !config.is_trusted(root)? => {
            Err(ValidateError::Untrusted(config.project.powers()))
        }
        found => Ok(found.map(|(value, _)| value)),
    }
}

impl CheckOutcome {
    pub fn passed(&self) -> bool {
        self.finished.end.is_success()
    }

    pub fn is_cancelled(&self) -> bool {
        self.finished.end == End::Cancelled
    }

    /// Whether the shell found no such program, or could not execute it. That says nothing about the change.
    pub fn could_not_start(&self) -> bool {
        matches!(self.finished.end.code(), Some(126 | 127)) || (cfg!(windows) && self.finished.end.code() == Some(9009))
    }
}
