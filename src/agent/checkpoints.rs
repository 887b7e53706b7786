//! Keeps a session and the checkout in step: the user's edits come in, and in place the agent's go out.

use super::quote::{clip, fenced};
use super::{Agent, AgentError, Event};
use crate::report::counted;

impl Agent {
    /// Takes in what the user has changed since the last turn, and tells the model.
    pub fn take_in_edits(&mut self) -> Result<(), AgentError> {
        let session = &self.environment.session;
        session.worktree.follow_checkout()?;
        let taken = session.take_in_edits(&session.checkout()?.lock()?)?;
        self.publish("Bring over the earlier work")?;
        // The first message shows the files as they are.
        if taken.edits.is_empty() || self.conversation.last_asked().is_none() {
            return Ok(());
        }
        let mut notice = format!("Took in your changes to {}", counted(taken.edits.len(), "file"));
        let diff = self.diff_text(taken.edits);
        let mut message = format!(
            "I have changed the project since your last turn. Your files now have these changes too:\n\n{}",
            fenced(&clip(&diff, self.result_bytes()))
        );
        if !taken.conflicts.is_empty() {
            message += "Some conflict with your work. Resolve these first, and keep what each of us meant:\n";
            notice += ". The agent is asked to resolve conflicts in:";
        }
        for conflict in &taken.conflicts {
            message += &format!("- {}: {}\n", conflict.path, conflict.reason);
            notice += &format!(" {}", conflict.path);
        }
        self.emit(Event::Notice { text: &notice });
        self.note(&self.environment.masked_text(&message))
    }

    /// In place, a step starts from the checkout as it is, so that the user's edits do not count as the step's.
    pub(super) fn before_step(&self) -> Result<(), AgentError> {
        if self.environment.is_in_place() {
            self.environment.session.take_in_edits(&self.environment.session.checkout()?.lock()?)?;
        }
        Ok(())
    }

    /// Commits what a command changed, wherever it ran. Gives the paths.
    pub(super) fn after_command(&self, message: &str) -> Result<Vec<String>, AgentError> {
        let session = &self.environment.session;
        if !self.environment.is_in_place() {
            return self.checkpoint(message, &[]);
        }
        let before = session.worktree.last_checkpoint()?;
        session.adopt_changes(&session.checkout()?, message)?;
        self.tell_changes(&before, &session.worktree.last_checkpoint()?)
    }

    /// In place, brings the worktree's changes into the checkout.
    pub(super) fn publish(&self, summary: &str) -> Result<(), AgentError> {
        if !self.environment.is_in_place() {
            return Ok(());
        }
        for conflict in self.environment.session.publish(&self.environment.session.checkout()?, summary)? {
            let text = format!("the step waits in the worktree, because of {}: {}", conflict.path, conflict.reason);
            self.emit(Event::Notice { text: &text });
        }
        Ok(())
    }
}
