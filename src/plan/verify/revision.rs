//! What the checks look at, and what they answer.

use super::flaw::Flaw;
use crate::locate::RowRange;
use crate::patch::{LineEdit, Patch};
use crate::plan::Cause;
use crate::syntax::Language;
use crate::text::{Lines, Rows};

/// One file through the edits of one patch.
pub struct Revision<'a> {
    pub language: Language,
    /// Empty for a new file.
    pub before: &'a Lines,
    pub after: &'a dyn Rows,
    /// In the order of the patch. Edits that are done or left out are not among them.
    pub edits: &'a [AppliedEdit<'a>],
    /// The whole patch, which may move a definition to another file.
    pub patch: &'a Patch<'a>,
}

/// An edit, and what it did.
pub struct AppliedEdit<'a> {
    pub number: usize,
    pub kind: EditKind,
    /// As the patch has it. A whole file is a `Replace` from `^` to `$`.
    pub source: &'a LineEdit<'a>,
    /// The rows of `before` that its snippet quotes. Lines that another edit wrote have no rows there.
    pub snippet: RowRange,
    /// The snippet with the rest of its range or block.
    pub target: RowRange,
    /// From the top down. Lines of the target that the content repeats are in none of them.
    pub hunks: &'a [ChangedRows],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    Lines,
    /// A hunk of a diff that a program made, and that is so applied as written.
    ProgramHunk,
    /// CREATE or RECREATE.
    WholeFile,
}

/// Rows of `before` that gave way to rows of `after`. Either side may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedRows {
    pub edit: usize,
    pub old: RowRange,
    pub new: RowRange,
}

pub struct Objection {
    pub edit: usize,
    pub cause: Cause,
    /// The rows of `after` to show.
    pub rows: RowRange,
}

impl Objection {
    pub(super) fn new(edit: usize, flaw: Flaw, rows: RowRange) -> Self {
        Self { edit, cause: Cause::Unmeant(flaw), rows }
    }
}
