//! Brings the work in a worktree into the checkout, three ways, through the one writer.

mod into_worktree;
mod steps;

use std::collections::BTreeSet;

pub use into_worktree::merge_into_worktree;
pub use steps::MergeConflict;
use steps::Steps;
use xxhash_rust::xxh3::xxh3_128;

use crate::context::Globs;
use crate::git::{ChangedFile, GitError, ObjectId, Worktree};
use crate::plan::{ChangeSet, RelPath, slashed};
use crate::workspace::{self, Locked, Note, Workspace};

/// What merging would do. With a conflict, nothing may be done.
#[derive(Debug)]
pub struct WorktreeMerge {
    pub changes: ChangeSet,
    pub conflicts: Vec<MergeConflict>,
    /// The checkpoint that it brings over, unless that is only in part.
    pub checkpoint: Option<ObjectId>,
}

impl WorktreeMerge {
    pub fn of_changes(checkout: &Workspace, worktree: &Worktree, changes: &[ChangedFile]) -> Self {
        let (changes, conflicts) = Steps::of(checkout, worktree, changes);
        Self { changes, conflicts, checkpoint: None }
    }

    /// Of all that the worktree's last checkpoint has changed since `base`, but for the files to `skip`.
    pub fn since(checkout: &Workspace, worktree: &Worktree, base: &ObjectId, skip: &Globs) -> Result<Self, GitError> {
        let last = worktree.last_checkpoint()?;
        let mut changes = worktree.changes(base, &last)?;
        let count = changes.len();
        changes.retain(|change| !skip.matches(&slashed(&change.path)));
        Ok(Self {
            checkpoint: (changes.len() == count).then_some(last),
            ..Self::of_changes(checkout, worktree, &changes)
        })
    }

    /// The paths that it would change or stop at.
    pub fn open_paths(&self) -> BTreeSet<&str> {
        let changed = self.changes.paths().into_iter().map(RelPath::as_str);
        changed.chain(self.conflicts.iter().map(|conflict| conflict.path.as_str())).collect()
    }

    /// Gives its number in the checkout's history. `changes` are its own, as a formatter may have left them.
    pub fn write(&self, checkout: &Locked, changes: &ChangeSet, summary: &str) -> Result<u64, workspace::Error> {
        let patch = self.checkpoint.as_ref().map_or(0, digest);
        checkout.commit(changes, Note { patch, summary: Some(summary), ..Note::default() })
    }

    /// Whether a checkpoint was merged, and `ap undo` has not taken that back.
    pub fn is_in_force(checkout: &Locked, checkpoint: &ObjectId) -> Result<bool, workspace::Error> {
        checkout.is_in_force(digest(checkpoint))
    }
}

fn digest(checkpoint: &ObjectId) -> u128 {
    xxh3_128(checkpoint.as_str().as_bytes())
}
