//! What became of each edit.

use super::{RelPath, Repair, Rule};
use crate::locate::RowRange;
use crate::patch::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditStatus {
    Applied,
    /// The files are already as the edit would leave them.
    Done,
    Skipped,
    Refused,
}

/// What became of one edit.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub number: usize,
    pub span: Span,
    pub status: EditStatus,
    /// The file that the edit found, by the path it had at that point of the patch.
    pub path: Option<RelPath>,
    /// Its target in the file as it was read, or where its content stands if it is done.
    pub rows: Option<RowRange>,
    pub repairs: Vec<Repair>,
    /// What placed it, or shows it to be done.
    pub rule: Rule,
    /// How much a REPLACE_ALL or a MOVE changes.
    pub count: Option<Count>,
    /// The other file that a MOVE puts its lines in.
    pub moved_to: Option<RelPath>,
    pub(super) trace: Trace,
    /// This is the outcome of a MOVE's second half, which is yet to be merged into that of the first.
    pub(super) is_arrival: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Occurrences(usize),
    MovedLines(usize),
}

impl Outcome {
    pub(super) fn new(number: usize, span: Span, status: EditStatus) -> Self {
        let trace = if status == EditStatus::Applied { Trace::Unapplied } else { Trace::None };
        Self {
            number,
            span,
            status,
            path: None,
            rows: None,
            repairs: Vec::new(),
            rule: Rule::WholeFile,
            count: None,
            moved_to: None,
            trace,
            is_arrival: false,
        }
    }
}

/// Evidence on whether an earlier run applied the edit. See [`judge`](super::done::judge).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trace {
    /// No evidence either way.
    None,
    /// It writes something new, so this is a first run.
    Unapplied,
    /// It writes only lines that the file has already, so its match may be a duplicate of one that was edited before.
    Repeatable,
    /// Its snippet or file is gone, and its result is there.
    Replaced,
    /// The lines that it deletes are gone.
    LinesGone,
    /// The file that it deletes is gone.
    FileGone,
}
