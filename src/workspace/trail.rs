//! Following a file through renames.

use super::record::Operation;
use crate::plan::RelPath;

/// Where `path` is after `from` has moved to `to`, if that moved it.
pub fn moved(path: &RelPath, from: &RelPath, to: &RelPath) -> Option<RelPath> {
    RelPath::new(&format!("{to}{}", path.below(from)?)).ok()
}

/// Where the operations leave what stood at `path`.
pub fn follow<'a>(path: &RelPath, operations: impl IntoIterator<Item = &'a Operation>) -> RelPath {
    let (mut path, mut present) = (path.clone(), true);
    for operation in operations {
        match operation {
            Operation::Move { from, to } if present => path = moved(&path, from, to).unwrap_or(path),
            Operation::Remove { path: gone, .. } if path.below(gone).is_some() => present = false,
            Operation::Add { path: back, .. } | Operation::MakeFolder { path: back } if path.below(back).is_some() => {
                present = true;
            }
            _ => {}
        }
    }
    path
}
