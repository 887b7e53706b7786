//! What differs between a session's checkpoints, in the form that diffs are shown from.

use std::path::{MAIN_SEPARATOR, Path};

use super::{AgentError, Session};
use crate::git::{Blob, ChangedFile as FileChange, ObjectId};
use crate::report::diff::{DiffKind as Kind, DiffSide as Side, FileDiff};

impl Session {
    /// From a checkpoint to the last one.
    pub fn diffs_since(&self, checkpoint: &ObjectId) -> Result<Vec<FileDiff>, AgentError> {
        Ok(file_diffs(self.worktree.changes(checkpoint, &self.worktree.last_checkpoint()?)?))
    }
}

pub fn file_diffs(changes: Vec<FileChange>) -> Vec<FileDiff> {
    let diff = |change: FileChange| {
        let path = slashed(&change.path);
        let side = |blob: Blob| {
            let kind = if blob.is_executable { Kind::Executable } else { Kind::File };
            Side { path: path.clone(), kind: if blob.is_link { Kind::Link } else { kind }, bytes: blob.bytes.into() }
        };
        FileDiff { old: change.old.map(side), new: change.new.map(side), edits: Vec::new() }
    };
    changes.into_iter().map(diff).collect()
}

/// A path as patches and models spell it.
pub(super) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
