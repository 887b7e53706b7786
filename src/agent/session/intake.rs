//! Takes what the user has changed in the checkout into a session, so that it works on today's files.

use serde::{Deserialize, Serialize};

use super::{AUTHOR, Session};
use crate::agent::AgentError;
use crate::agent::withheld::copy_missing_lists;
use crate::git::{ChangedFile, ObjectId};
use crate::ops::{MergeConflict, merge_into_worktree};
use crate::workspace::Locked;

/// One step of the user's files, which the worktree has followed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::agent) struct Intake {
    from: ObjectId,
    pub to: ObjectId,
    /// The last checkpoint that lacks it.
    before: ObjectId,
    /// The last merge that stood at the time. If that is undone, `to` holds work that the checkout has no more.
    pub after_merge: Option<ObjectId>,
}

#[derive(Debug, Default)]
pub struct UserEdits {
    /// What the user did below the project's root.
    pub edits: Vec<ChangedFile>,
    /// With what became of each, in words for the model.
    pub conflicts: Vec<MergeConflict>,
}

impl Session {
    pub fn take_in_edits(&self, checkout: &Locked) -> Result<UserEdits, AgentError> {
        self.drop_outdated_files()?;
        let from = self.base(checkout)?;
        let to = self.worktree.snapshot_checkout(&from)?;
        let changes = self.worktree.changes_from_top(&from, &to)?;
        if changes.is_empty() {
            return Ok(UserEdits::default());
        }
        let before = self.save_edits()?;
        let (checkpoint, conflicts) = self.carry(&changes, "Take in the user's edits")?;
        let intake = Intake { from, to, before, after_merge: self.merges_in_force(checkout)?.pop() };
        // It is no step of its own, since `/undo` is for the agent's changes.
        self.update(|record| {
            record.intakes.push(intake);
            record.steps.pop();
            record.steps.push(checkpoint);
        })?;
        let from_root = |change: ChangedFile| {
            Some(ChangedFile { path: change.path.strip_prefix(self.worktree.prefix()).ok()?.into(), ..change })
        };
        Ok(UserEdits { edits: changes.into_iter().filter_map(from_root).collect(), conflicts })
    }

    /// Notes that the checkout has the files of the last checkpoint, so that what it gets next is the user's doing.
    pub(in crate::agent) fn note_agreement(&self, checkout: &Locked) -> Result<(), AgentError> {
        let last = self.worktree.last_checkpoint()?;
        let after_merge = self.merges_in_force(checkout)?.pop();
        self.update(|record| {
            record.intakes.push(Intake { from: last.clone(), to: last.clone(), before: last, after_merge })
        })
    }

    /// Brings back a checkpoint's files, with the user's edits since. Without those, a merge would revert them.
    pub(super) fn restore_with_edits(&self, checkpoint: &ObjectId) -> Result<ObjectId, AgentError> {
        let mut restored = self.worktree.restore(checkpoint, AUTHOR)?;
        let intakes = self.record().intakes.clone();
        for intake in intakes.iter().filter(|intake| intake.from != intake.to) {
            if self.worktree.precedes(checkpoint, &intake.before)? {
                let changes = self.worktree.changes_from_top(&intake.from, &intake.to)?;
                (restored, _) = self.carry(&changes, "Keep the user's edits")?;
            }
        }
        Ok(restored)
    }

    /// Makes the changes, whose paths start at the top, to the worktree's files. Gives the new checkpoint.
    pub(in crate::agent) fn carry(
        &self,
        changes: &[ChangedFile],
        message: &str,
    ) -> Result<(ObjectId, Vec<MergeConflict>), AgentError> {
        let conflicts = merge_into_worktree(&self.worktree, changes)?;
        copy_missing_lists(&self.checkout, self.worktree.root())?;
        let written = changes.iter().filter(|change| change.new.is_some()).map(|change| change.path.clone()).collect();
        Ok((self.worktree.checkpoint_with(AUTHOR, message, written)?, conflicts))
    }
}
