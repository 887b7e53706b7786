//! What planning gives back.

use bytes::Bytes;

use super::outcome::{EditStatus, Outcome};
use super::{ChangeSet, Refusal, RelPath};
use crate::text::Content;

#[derive(Debug, Default)]
pub struct Plan {
    /// Empty if anything was refused.
    pub changes: ChangeSet,
    /// What the changes come to, in the order of the patch.
    pub files: Vec<FileChange>,
    /// Edit number N is at N - 1.
    pub edits: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
    /// The folder that the patch's paths start from, if that is not the root.
    pub folder: Option<RelPath>,
    /// The edited files that changed after a pack showed them.
    pub stale: Vec<RelPath>,
    /// Whether a changed file was not parsed, since the patch has more than [`MAX_PARSED_EDITS`](super::MAX_PARSED_EDITS).
    pub skipped_parsing: bool,
    /// The files that were to become executable (`true`) or not, in a tree that has no such bit.
    pub skipped_modes: Vec<(RelPath, bool)>,
}

impl Plan {
    pub fn numbers(&self, status: EditStatus) -> impl Iterator<Item = usize> {
        self.edits.iter().filter(move |edit| edit.status == status).map(|edit| edit.number)
    }
}

/// One file or folder, before and after.
#[derive(Debug, Clone)]
pub struct FileChange {
    /// None if it is new.
    pub from: Option<RelPath>,
    /// None if it is removed.
    pub to: Option<RelPath>,
    pub is_folder: bool,
    /// None where it was not read: a folder, a link, or a file that is only moved or removed.
    pub bytes: Option<Rewrite>,
    /// Permission bits before and after, if they change.
    pub modes: Option<(u32, u32)>,
    pub edits: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Rewrite {
    pub old: Bytes,
    pub new: Content,
    pub added: usize,
    pub removed: usize,
}

impl FileChange {
    /// Its new path, or the old one if it is removed.
    pub fn path(&self) -> &str {
        self.to.as_ref().or(self.from.as_ref()).map_or("", RelPath::as_str)
    }
}
