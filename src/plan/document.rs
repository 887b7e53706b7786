//! A file with the edits that the first phase has sorted to it.

use super::task::Task;
use super::{RelPath, Stamp};

pub struct Document<'a> {
    /// Where it is on disk, unless the patch makes it.
    pub origin: Option<(RelPath, Stamp)>,
    /// Where the patch first met it.
    pub path: RelPath,
    pub tasks: Vec<Task<'a>>,
    /// The edits that rename it.
    pub moves: Vec<usize>,
}

impl<'a> Document<'a> {
    pub fn new(origin: Option<(RelPath, Stamp)>, path: RelPath) -> Self {
        Self { origin, path, tasks: Vec::new(), moves: Vec::new() }
    }

    /// Whether the MOVE with this number takes its lines from this file.
    pub fn has_cut(&self, number: usize) -> bool {
        self.tasks.iter().any(|task| task.number == number && !task.is_arrival)
    }
}
