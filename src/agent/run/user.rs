//! What the user does between turns, and the model hears of with the next message.

use std::time::Duration;

use super::Agent;
use super::calls::within_limits;
use crate::agent::checks::Checker;
use crate::agent::commands::{Commands, MAX_SECONDS};
use crate::agent::error::ToolError;
use crate::agent::quote::{clip, fenced};
use crate::agent::{AgentError, Event};

impl Agent {
    /// Runs a command where the model's run. Tells whether it succeeded.
    pub fn run_for_user(&mut self, command: &str, needs_permission: bool) -> Result<bool, AgentError> {
        let (report, has_succeeded) = self.report_on(command, needs_permission)?;
        if !has_succeeded {
            self.emit(Event::Notice { text: report.lines().last().unwrap_or_default() });
        }
        let command = self.environment.masked_text(command);
        self.note(&format!("I ran a command:\n\n{}{}", fenced(&command), fenced(&report)))?;
        Ok(has_succeeded)
    }

    /// What the model may see of a command's run, and whether it succeeded.
    pub(super) fn report_on(&self, command: &str, needs_permission: bool) -> Result<(String, bool), AgentError> {
        let (commands, time_limit) = (self.part::<Commands>(), Duration::from_secs(MAX_SECONDS));
        let result = match needs_permission {
            true => within_limits(self.state(), || Ok(commands.run(command, time_limit)?.into())).map(|it| it.text),
            false => commands.run_permitted(command, time_limit),
        };
        let (report, has_succeeded) = match result {
            Ok(report) => (report, true),
            Err(ToolError::Failed(report)) => (report, false),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        Ok((clip(&self.environment.masked_text(&report), self.room().result_bytes()).into(), has_succeeded))
    }

    /// Runs the checks. Tells whether they passed, with no doubt that they tested the changes.
    pub fn check_for_user(&mut self) -> Result<bool, AgentError> {
        let failure = self.part::<Checker>().check()?;
        let doubt = self.environment.doubt().take();
        if let Some(failure) = failure.as_ref().filter(|_| !self.environment.cancel.is_cancelled()) {
            self.note(&format!("I ran the checks. {failure}"))?;
        }
        Ok(failure.is_none() && doubt.is_none())
    }

    /// Starts a new conversation. The files, the mode and the pins stay.
    pub fn clear(&mut self) -> Result<(), AgentError> {
        self.conversation.start_anew()?;
        self.notes.lock().clear();
        self.environment.session.update(|record| record.is_unfinished = false)?;
        self.notes.save()
    }
}
