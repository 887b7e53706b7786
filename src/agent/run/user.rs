//! What the user does between turns, and the model hears of with the next message.

use super::Agent;
use crate::agent::permissions::Action;
use crate::agent::quote::{clip, fenced};
use crate::agent::tools::{ToolError, run};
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
        let run = || run::execute(self, command, run::MAX_SECONDS);
        let result = match needs_permission {
            true => self.permit(Action::Command(command)).and_then(|()| self.within_limits(false, run)),
            false => run(),
        };
        let (report, has_succeeded) = match result {
            Ok(report) => (report, true),
            Err(ToolError::Failed(report)) => (report, false),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        Ok((clip(&self.environment.masked_text(&report), self.result_bytes()).into(), has_succeeded))
    }

    /// Runs the checks. Tells whether they passed, with no doubt that they tested the changes.
    pub fn check_for_user(&mut self) -> Result<bool, AgentError> {
        let failure = self.check()?;
        let doubt = self.environment.doubt().take();
        if let Some(failure) = failure.as_ref().filter(|_| !self.environment.cancel.is_cancelled()) {
            self.note(&format!("I ran the checks. {failure}"))?;
        }
        Ok(failure.is_none() && doubt.is_none())
    }

    /// Starts a new conversation. The files, the mode and the pins stay.
    pub fn clear(&mut self) -> Result<(), AgentError> {
        self.conversation.start_anew()?;
        self.steering.notes().clear();
        self.environment.session.update(|record| record.is_unfinished = false)?;
        self.save_notes()
    }
}
