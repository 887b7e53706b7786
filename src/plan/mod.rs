//! Edits and file contents to a change set, or to every refusal.

mod change;
mod path;
mod tree;

pub use change::{ChangeSet, Step};
pub use path::{PathError, RelPath};
pub use tree::{Entry, MAX_FILE_BYTES, Stamp, Tree};
