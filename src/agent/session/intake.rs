//! Takes what the user has changed in the checkout into a session, so that it works on today's files.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{AUTHOR, Session};
use crate::agent::changes::slashed;
use crate::agent::withheld::copy_missing_lists;
use crate::agent::{AgentError, Conflict};
use crate::git::{Blob, ChangedFile as FileChange, ObjectId};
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
pub struct TakenIn {
    /// What the user did below the project's root.
    pub edits: Vec<FileChange>,
    /// With what became of each, in words for the model.
    pub conflicts: Vec<Conflict>,
}

impl Session {
    pub fn take_in_edits(&self, checkout: &Locked) -> Result<TakenIn, AgentError> {
        self.drop_outdated_files()?;
        let from = self.base(checkout)?;
        let to = self.worktree.snapshot_checkout(&from)?;
        let changes = self.worktree.changes_from_top(&from, &to)?;
        if changes.is_empty() {
            return Ok(TakenIn::default());
        }
        let before = self.save_edits()?;
        let (checkpoint, conflicts) = self.carry(&changes, "Take in the user's edits")?;
        let intake = Intake { from, to, before, after_merge: self.standing_merges(checkout)?.pop() };
        // It is no step of its own, since `/undo` is for the agent's changes.
        self.update(|record| {
            record.intakes.push(intake);
            record.steps.pop();
            record.steps.push(checkpoint);
        })?;
        let from_root = |change: FileChange| {
            Some(FileChange { path: change.path.strip_prefix(self.worktree.prefix()).ok()?.into(), ..change })
        };
        Ok(TakenIn { edits: changes.into_iter().filter_map(from_root).collect(), conflicts })
    }

    /// Notes that the checkout has the files of the last checkpoint, so that what it gets next is the user's doing.
    pub(in crate::agent) fn note_agreement(&self, checkout: &Locked) -> Result<(), AgentError> {
        let last = self.worktree.last_checkpoint()?;
        let after_merge = self.standing_merges(checkout)?.pop();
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
        changes: &[FileChange],
        message: &str,
    ) -> Result<(ObjectId, Vec<Conflict>), AgentError> {
        let from_root = |path: &Path| slashed(path.strip_prefix(self.worktree.prefix()).unwrap_or(path));
        let mut conflicts = Vec::new();
        // Deletions go first, since they may make room for what is new.
        let (deleted, written): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.new.is_none());
        for change in deleted.iter().chain(&written) {
            let agents = self.worktree.read(&change.path)?;
            let (merged, conflict) = self.merge_edit(change, agents.as_ref())?;
            if merged != agents {
                self.worktree.write(&change.path, merged.as_ref())?;
            }
            conflicts.extend(conflict.map(|reason| Conflict { path: from_root(&change.path), reason: reason.into() }));
        }
        copy_missing_lists(&self.checkout, self.worktree.root())?;
        let written = written.iter().map(|change| change.path.clone()).collect();
        Ok((self.worktree.checkpoint_with(AUTHOR, message, written)?, conflicts))
    }

    /// What the file becomes, and what happened if the two sides conflict. Neither side's text is dropped.
    fn merge_edit(
        &self,
        edit: &FileChange,
        agents: Option<&Blob>,
    ) -> Result<(Option<Blob>, Option<&'static str>), AgentError> {
        let (old, users) = (edit.old.as_ref(), edit.new.as_ref());
        let (agents, users) = match (agents, users) {
            _ if agents == old || agents == users => return Ok((users.cloned(), None)),
            (Some(agents), Some(users)) => (agents, users),
            (None, _) => return Ok((users.cloned(), Some("you had deleted it, and it is back with my change"))),
            (_, None) => {
                return Ok((agents.cloned(), Some("I deleted or moved it, and your changed copy is still there")));
            }
        };
        let replaced = || (Some(users.clone()), Some("my version has replaced yours"));
        if agents.is_link || users.is_link {
            return Ok(replaced());
        }
        let base = old.map_or(&[][..], |old| &old.bytes);
        let agent_set_mode = old.is_some_and(|old| old.is_executable != agents.is_executable);
        let is_executable = if agent_set_mode { agents.is_executable } else { users.is_executable };
        let file = |bytes| Some(Blob { bytes, is_executable, is_link: false });
        if let Ok(merged) = crate::merge::merge(&slashed(&edit.path), base, &users.bytes, &agents.bytes) {
            return Ok((file(merged), None));
        }
        let marked = self.worktree.mark_conflicts(base, &agents.bytes, &users.bytes)?;
        let reason =
            "we changed the same place. It now holds both changes, between conflict markers where they overlap";
        Ok(marked.map_or_else(replaced, |marked| (file(marked), Some(reason))))
    }
}
