//! Telling the model what the user has changed.

use super::Agent;
use crate::agent::checkpoints::Checkpoints;
use crate::agent::diffs::Diffs;
use crate::agent::quote::{clip, fenced};
use crate::agent::{AgentError, Event};
use crate::report::counted;

impl Agent {
    /// Takes in what the user has changed since the last turn, and tells the model.
    pub fn take_in_edits(&mut self) -> Result<(), AgentError> {
        let session = &self.environment.session;
        session.worktree.follow_checkout()?;
        let taken = session.take_in_edits(&session.checkout()?.lock()?)?;
        self.part::<Checkpoints>().publish("Bring over the earlier work")?;
        // The first message shows the files as they are.
        if taken.edits.is_empty() || self.conversation.last_asked().is_none() {
            return Ok(());
        }
        let mut notice = format!("Took in your changes to {}", counted(taken.edits.len(), "file"));
        let diff = self.part::<Diffs>().text(taken.edits);
        let mut message = format!(
            "I have changed the project since your last turn. Your files now have these changes too:\n\n{}",
            fenced(&clip(&diff, self.room().result_bytes()))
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
}
