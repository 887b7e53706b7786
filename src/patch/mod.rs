//! The edit model, a reader for each format, and the AP writer.

mod edit;
mod finding;
mod read;

pub use edit::{Action, Edit, FileBlock, Format, LineEdit, Locator, Patch, Position, Span, Value, Verb};
pub use finding::{Fault, FaultKind, Slip, SlipKind};
pub use read::read;

/// Whether a line of content is a remark that stands for code it leaves out.
pub fn is_placeholder(_line: &str) -> bool {
    false
}

/// The edits for which `keep` accepts the number, as AP text that reads back to the same edits.
pub fn write(_patch: &Patch<'_>, _keep: &dyn Fn(usize) -> bool) -> String {
    todo!()
}
