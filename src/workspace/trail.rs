//! Following a file through renames.

use std::ops::Range;

use foldhash::HashMap;

use super::record::Operation;
use crate::plan::RelPath;

/// Where `path` is after `from` has moved to `to`, if that moved it.
pub fn moved(path: &RelPath, from: &RelPath, to: &RelPath) -> Option<RelPath> {
    RelPath::new(&format!("{to}{}", path.below(from)?)).ok()
}

/// The folders that lead to a path, outermost first.
pub fn folders(path: &RelPath) -> impl Iterator<Item = &str> {
    path.as_str().match_indices('/').map(|(end, _)| &path.as_str()[..end])
}

/// For each path, the positions in some list of steps at which it is named.
#[derive(Default)]
pub struct Mentions(HashMap<String, Vec<usize>>);

impl Mentions {
    /// Positions come in rising order.
    pub fn add(&mut self, path: &RelPath, position: usize) {
        self.0.entry(path.to_string()).or_default().push(position);
    }

    /// Those within a range that name the path or a folder that leads to it, in no order.
    pub fn within(&self, path: &RelPath, range: Range<usize>) -> impl Iterator<Item = usize> {
        let lists = folders(path).chain([path.as_str()]).filter_map(|name| self.0.get(name));
        lists.flatten().copied().filter(move |position| range.contains(position))
    }
}

/// Operations in the order in which they ran.
#[derive(Default)]
pub struct Trail {
    operations: Vec<Operation>,
    mentions: Mentions,
}

impl Trail {
    pub fn extend(&mut self, operations: impl IntoIterator<Item = Operation>) {
        for operation in operations {
            self.mentions.add(operation.path(), self.end());
            if let Operation::Move { from, .. } = &operation {
                self.mentions.add(from, self.end());
            }
            self.operations.push(operation);
        }
    }

    pub fn end(&self) -> usize {
        self.operations.len()
    }

    /// Whether an operation from `start` on names the path, or a folder that leads to it.
    pub fn touches(&self, path: &RelPath, start: usize) -> bool {
        self.mentions.within(path, start..self.end()).next().is_some()
    }

    /// Where a range of the operations leaves what stood at `path`.
    pub fn follow(&self, path: &RelPath, mut range: Range<usize>) -> RelPath {
        let (mut path, mut present) = (path.clone(), true);
        while let Some(position) = self.mentions.within(&path, range.clone()).min() {
            match &self.operations[position] {
                Operation::Move { from, to } if present => path = moved(&path, from, to).unwrap_or(path),
                Operation::Remove { .. } => present = false,
                Operation::Add { .. } | Operation::MakeFolder { .. } => present = true,
                Operation::Move { .. } | Operation::Replace { .. } => {}
            }
            range.start = position + 1;
        }
        path
    }
}
