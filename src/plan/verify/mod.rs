//! The last stage: looks at a file before and after its edits, and objects to what their author cannot have meant.

mod chat;
mod depth;
mod doubling;
mod flaw;
mod losses;
mod owners;
mod parsing;
mod site;
mod source;

use super::Cause;
use crate::locate::RowRange;
use crate::patch::{LineEdit, Patch};
use crate::syntax::Language;
use crate::text::{Lines, Rows};
pub use flaw::Flaw;
pub use parsing::syntax_error;
use site::Site;
use source::SourceText;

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
    fn new(edit: usize, flaw: Flaw, rows: RowRange) -> Self {
        Self { edit, cause: Cause::Unmeant(flaw), rows }
    }
}

/// One slip may trip several checks, so those that name its cause best come first.
const CHECKS: [fn(&Site<'_>) -> Option<Objection>; 5] =
    [chat::check, losses::check, depth::check, owners::check, doubling::check];

/// At most one objection to each edit.
pub fn objections(revision: &Revision<'_>) -> Vec<Objection> {
    let before = SourceText::new(revision.language, revision.before);
    let after = SourceText::new(revision.language, revision.after);
    let (mut objections, mut definitions) = (Vec::new(), Vec::new());
    for site in revision.edits.iter().filter_map(|edit| Site::new(&before, &after, edit, revision.patch)) {
        let checks = if site.edit.kind == EditKind::ProgramHunk { &[][..] } else { &CHECKS };
        match checks.iter().find_map(|check| check(&site)) {
            Some(objection) => objections.push(objection),
            None => doubling::new_definitions(&site, &mut definitions),
        }
    }
    objections.extend(doubling::defined_twice(revision, &after, definitions));
    objections.sort_by_key(|objection| objection.edit);
    objections.dedup_by_key(|objection| objection.edit);
    objections
}
