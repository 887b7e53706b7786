//! The steps of a session. In place, each also goes out to the checkout.

use super::mode::Powers;
use super::notes::NoteStore;
use super::state::AgentState;
use super::{AgentError, Environment, Event, Receiver, file_diffs};
use crate::git::ObjectId;
use crate::plan::RelPath;

/// The label of the files as the session found them.
pub const START: &str = "start";

/// Records each step, and tells the receiver what it changed.
pub struct Checkpoints<'a> {
    environment: &'a Environment,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
}

impl<'a> From<AgentState<'a>> for Checkpoints<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { environment: state.environment, notes: state.notes, receiver: state.receiver }
    }
}

impl Checkpoints<'_> {
    /// Commits the worktree's files and tells the receiver what changed. Gives the paths.
    pub fn commit(&self, message: &str, also: &[&RelPath]) -> Result<Vec<String>, AgentError> {
        let before = self.environment.session.worktree.last_checkpoint()?;
        let after = self.environment.session.checkpoint(message, also)?;
        self.publish(message)?;
        self.tell_changes(&before, &after)
    }

    /// Names the files as they are now.
    pub fn label(&self, name: String) -> Result<(), AgentError> {
        let checkpoint = self.environment.session.save_edits()?;
        self.environment.session.update(|record| drop(record.labels.insert(name, checkpoint)))
    }

    /// Goes back to a label, if it exists. Gives the paths.
    pub fn restore(&self, name: &str) -> Result<Option<Vec<String>>, AgentError> {
        let session = &self.environment.session;
        let record = session.record().clone();
        let wanted = if name == START { Some(&record.start) } else { record.labels.get(name) };
        let before = session.worktree.last_checkpoint()?;
        wanted.map(|wanted| self.announce(&before, &session.restore(wanted)?)).transpose()
    }

    /// Tells the receiver that the files have gone back from one checkpoint to another. Gives the paths.
    pub fn announce(&self, before: &ObjectId, after: &ObjectId) -> Result<Vec<String>, AgentError> {
        self.publish("Restore earlier files")?;
        self.tell_changes(before, after)
    }

    pub fn tell_changes(&self, before: &ObjectId, after: &ObjectId) -> Result<Vec<String>, AgentError> {
        let files = if before == after {
            Vec::new()
        } else {
            file_diffs(self.environment.session.worktree.changes(before, after)?)
        };
        if !files.is_empty() {
            self.receiver.event(Event::Applied { files: &files });
        }
        self.notes.bring_into_play(files.iter().map(|file| file.path()));
        Ok(files.iter().map(|file| file.path().into()).collect())
    }

    /// In place, a step starts from the checkout as it is, so that the user's edits do not count as the step's.
    pub fn before_step(&self) -> Result<(), AgentError> {
        if self.environment.is_in_place() {
            self.environment.session.take_in_edits(&self.environment.session.checkout()?.lock()?)?;
        }
        Ok(())
    }

    /// Commits what a command changed, wherever it ran. Gives the paths.
    pub fn after_command(&self, message: &str) -> Result<Vec<String>, AgentError> {
        let session = &self.environment.session;
        if !self.environment.is_in_place() {
            return self.commit(message, &[]);
        }
        let before = session.worktree.last_checkpoint()?;
        session.adopt_changes(&session.checkout()?, message)?;
        self.tell_changes(&before, &session.worktree.last_checkpoint()?)
    }

    /// In place, brings the worktree's changes into the checkout.
    pub fn publish(&self, summary: &str) -> Result<(), AgentError> {
        if !self.environment.is_in_place() {
            return Ok(());
        }
        for conflict in self.environment.session.publish(&self.environment.session.checkout()?, summary)? {
            let text = format!("the step waits in the worktree, because of {}: {}", conflict.path, conflict.reason);
            self.receiver.event(Event::Notice { text: &text });
        }
        Ok(())
    }

    /// Takes back all since `before` if that changed a file which `powers` do not cover. Gives the words for the model.
    pub fn take_back_excess(&self, before: &ObjectId, powers: &Powers) -> Result<Option<String>, AgentError> {
        let session = &self.environment.session;
        let (after, files) = (session.worktree.last_checkpoint()?, session.diffs_since(before)?);
        let Some(objection) = powers.objection(files.iter().map(|file| file.path())) else { return Ok(None) };
        let text = if self.environment.is_in_place() {
            format!("The changes stay, since the user may have made them meanwhile, but {objection}.")
        } else {
            self.announce(&after, &session.restore(before)?)?;
            format!("All that this changed was taken back: {objection}.")
        };
        self.receiver.event(Event::Notice { text: &text });
        Ok(Some(text))
    }
}
