//! What the user does between turns, and the model hears of with the next message.

use super::Agent;
use crate::agent::permissions::Action;
use crate::agent::quote::{clip, fenced};
use crate::agent::tools::{ToolError, run};
use crate::agent::{AgentError, Event};

impl Agent {
    /// Runs a command where the model's run. Tells whether it succeeded.
    pub fn run_for_user(&mut self, command: &str, needs_permission: bool) -> Result<bool, AgentError> {
        let permitted = if needs_permission { self.permit(Action::Command(command)) } else { Ok(()) };
        let (report, has_succeeded) = match permitted.and_then(|()| run::execute(self, command, run::MAX_SECONDS)) {
            Ok(report) => (report, true),
            Err(ToolError::Failed(report)) => (report, false),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        if !has_succeeded {
            self.emit(Event::Notice { text: report.lines().last().unwrap_or_default() });
        }
        let text = format!("I ran a command:\n\n{}{}", fenced(command), fenced(&report));
        self.note(&clip(&self.environment.masked_text(&text), self.result_bytes()))?;
        Ok(has_succeeded)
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
