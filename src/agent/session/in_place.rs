//! A session that works in the checkout. Each of its steps is brought over at once, as one entry of the history.

use super::Session;
use crate::agent::AgentError;
use crate::git::ChangedFile;
use crate::ops::{MergeConflict, WorktreeMerge};
use crate::plan::{ChangeSet, Entry, RelPath, Step, Tree, slashed};
use crate::workspace::{Locked, Note, Workspace};

impl Session {
    /// Writes all that the checkout lacks, or nothing if there are conflicts, which it gives.
    pub(in crate::agent) fn publish(
        &self,
        workspace: &Workspace,
        summary: &str,
    ) -> Result<Vec<MergeConflict>, AgentError> {
        self.publish_with(workspace, &workspace.lock()?, summary, &[])
    }

    /// Makes a step of what a command has just changed in the checkout.
    ///
    /// The history holds only what its writer wrote. So the change is set aside and then made again.
    pub(in crate::agent) fn adopt_changes(&self, workspace: &Workspace, summary: &str) -> Result<(), AgentError> {
        let locked = workspace.lock()?;
        let base = self.base(&locked)?;
        let now = self.worktree.snapshot_checkout(&base)?;
        let mut changes = self.worktree.changes_from_top(&base, &now)?;
        changes.retain(|change| change.path.starts_with(self.worktree.prefix()));
        if changes.is_empty() {
            return Ok(());
        }
        let mut reversed = self.worktree.changes(&now, &base)?;
        // The writer could not make a link again.
        reversed.retain(|change: &ChangedFile| !change.old.iter().chain(&change.new).any(|blob| blob.is_link));
        let back = WorktreeMerge::of_changes(workspace, &self.worktree, &reversed).changes;
        let modes = modes_of_removed(workspace, &back);
        self.step_to(self.carry(&changes, summary)?.0)?;
        if !back.steps.is_empty() {
            let note = Note { patch: Note::ASIDE, summary: Some("Set a command's changes aside"), ..Note::default() };
            locked.commit(&back, note)?;
        }
        self.publish_with(workspace, &locked, summary, &modes).map(drop)
    }

    fn publish_with(
        &self,
        workspace: &Workspace,
        locked: &Locked,
        summary: &str,
        modes: &[(RelPath, u32)],
    ) -> Result<Vec<MergeConflict>, AgentError> {
        let unmerged = self.unmerged(locked)?;
        let WorktreeMerge { mut changes, conflicts, .. } =
            WorktreeMerge::of_changes(workspace, &self.worktree, &unmerged);
        if unmerged.is_empty() || !conflicts.is_empty() {
            return Ok(conflicts);
        }
        for step in &mut changes.steps {
            if let Step::Create { path, mode, .. } = step {
                *mode = modes.iter().find(|(known, _)| known == path).map(|(_, mode)| *mode).or(*mode);
            }
        }
        if !changes.steps.is_empty() {
            let summary = format!("Session {}: {}", self.number, summary.lines().next().unwrap_or_default());
            locked.commit(&changes, Note { summary: Some(&summary), ..Note::default() })?;
        }
        self.update(|record| record.published.extend(unmerged.iter().map(|change| slashed(&change.path))))?;
        self.note_agreement(locked).map(|()| conflicts)
    }
}

/// A checkpoint knows only whether a file is executable, and a command may have made one private.
fn modes_of_removed(workspace: &Workspace, changes: &ChangeSet) -> Vec<(RelPath, u32)> {
    let mode = |step: &Step| match (step, workspace.entry(step.path())) {
        (Step::Remove { path, .. }, Ok(Entry::File(stamp))) => Some((path.clone(), stamp.mode)),
        _ => None,
    };
    changes.steps.iter().filter_map(mode).collect()
}
