//! What differs between a session's checkpoints, in the form that diffs are shown from.

use super::{AgentError, Session};
use crate::git::{Blob, ChangedFile, ObjectId};
use crate::plan::slashed;
use crate::report::diff::{DiffKind, DiffSide, FileDiff};

impl Session {
    /// From a checkpoint to the last one.
    pub fn diffs_since(&self, checkpoint: &ObjectId) -> Result<Vec<FileDiff>, AgentError> {
        Ok(file_diffs(self.worktree.changes(checkpoint, &self.worktree.last_checkpoint()?)?))
    }
}

pub fn file_diffs(changes: Vec<ChangedFile>) -> Vec<FileDiff> {
    let diff = |change: ChangedFile| {
        let path = slashed(&change.path);
        let side = |blob: Blob| {
            let kind = if blob.is_executable { DiffKind::Executable } else { DiffKind::File };
            DiffSide {
                path: path.clone(),
                kind: if blob.is_link { DiffKind::Link } else { kind },
                bytes: blob.bytes.into(),
            }
        };
        FileDiff { old: change.old.map(side), new: change.new.map(side), edits: Vec::new() }
    };
    changes.into_iter().map(diff).collect()
}
