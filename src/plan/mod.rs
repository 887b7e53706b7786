//! Edits and file contents to a change set, or to every refusal.

mod assemble;
mod case;
mod change;
mod document;
mod done;
mod editor;
mod layout;
mod ledger;
mod lines;
mod memory;
mod moves;
mod outcome;
mod overlay;
mod path;
mod refusal;
mod repair;
mod result;
mod revise;
mod rule;
mod shown_part;
mod spelling;
mod task;
mod tree;
mod verify;
mod whole_file;

use std::collections::BTreeSet;

use encoding_rs::Encoding;

pub use assemble::{MAX_PARSED_EDITS, plan};
pub use change::{ChangeSet, Step};
pub use memory::MemoryTree;
pub use outcome::{Count, EditStatus, Outcome};
#[cfg(feature = "workspace")]
pub use path::slashed;
pub use path::{PathError, RelPath};
pub use refusal::{Cause, Excerpt, LocatorPart, Refusal, Veto};
pub use repair::Repair;
pub use result::{FileChange, Plan, Rewrite};
pub use rule::Rule;
pub use shown_part::{ShownPart, line_hash};
pub use tree::{Entry, MAX_FILE_BYTES, ReadError, ReadResult, Stamp, Tree};
pub use verify::Flaw;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Refuses every slip and repair.
    pub strict: bool,
    /// Writes a result that the checks object to.
    pub force: bool,
    /// A model set `force`, not the user. So it does not apply to the files that are withheld from models.
    pub is_untrusted: bool,
    /// In a patch of more than [`MAX_PARSED_EDITS`], parses only the files where an edit needed a repair.
    pub may_skip_parsing: bool,
    /// For files that are neither UTF-8 nor marked by a BOM.
    pub encoding: Option<&'static Encoding>,
    /// Edits, by number, to place and then leave out. The others land where they would in the whole.
    pub skip: BTreeSet<usize>,
    /// Edits, by number, that the history records as applied, and whose results are still in the files.
    pub recorded: BTreeSet<usize>,
    /// Where the paths may start if the root has none of the edited files.
    pub folders: Vec<RelPath>,
    /// By path, the files that the patch's author saw only in part, where no pack in `.ap/state` tells of them.
    pub shown_parts: std::collections::BTreeMap<String, ShownPart>,
}
