//! The edit model, a reader for each format, and the AP writer.

mod answers;
mod derive;
mod edit;
mod finding;
mod placeholder;
mod read;
mod span;
mod write;

pub use answers::read_answers;
pub use derive::edits_between;
pub use edit::{
    Action, Answer, Ask, Comment, Destination, Edit, FileBlock, Format, IfMissing, LineEdit, Locator, Patch, Position,
    Value, Verb,
};
pub use finding::{Fault, FaultKind, Slip, SlipKind};
pub use placeholder::{is_ellipsis, is_placeholder, names_old_code};
pub use read::{read, unquote};
pub use span::Span;
pub use write::{write, write_with_comments};

pub const MAX_PATCH_BYTES: u64 = 256 << 20;
