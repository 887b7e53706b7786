//! Why a patch is refused, and what to change.

use std::fmt;

use super::{Flaw, MAX_FILE_BYTES, Outcome, PathError, RelPath, Repair};
use crate::locate::{Pattern, RowRange};
use crate::patch::{FaultKind, SlipKind, Span};
use crate::text::{DecodeError, Lines, Rows, trim};

#[derive(Debug, Clone)]
pub struct Refusal {
    /// None if the input as a whole is at fault.
    pub edit: Option<usize>,
    pub path: Option<String>,
    /// The part of the patch to change.
    pub span: Span,
    pub cause: Cause,
    /// The lines of the file that bear on it: the nearest ones, or each duplicate.
    pub excerpts: Vec<Excerpt>,
}

impl Refusal {
    /// Of an edit as a whole, with no lines to show.
    pub fn of(edit: &Outcome, cause: Cause) -> Self {
        let path = edit.path.as_ref().map(RelPath::to_string);
        Self { edit: Some(edit.number), path, span: edit.span.clone(), cause, excerpts: Vec::new() }
    }
}

/// Some lines of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    /// The row, from 0, of the first of `lines`.
    pub first_row: usize,
    pub lines: Vec<String>,
    /// The rows in question. The others are context.
    pub focus: RowRange,
    /// What the locator has instead, for each row that differs from it.
    pub misquoted: Vec<(usize, String)>,
    /// For one of several duplicates, the headers of the blocks around it, the outermost first.
    pub headers: Vec<String>,
}

impl Excerpt {
    const MAX_LINES: usize = 60;

    pub fn new(text: &dyn Rows, focus: RowRange, context: usize) -> Self {
        let first_row = focus.start.saturating_sub(context);
        let rows = (first_row..text.count().min(focus.end + context)).take(Self::MAX_LINES);
        Self {
            first_row,
            lines: rows.map(|row| shown(text.line(row))).collect(),
            focus,
            misquoted: Vec::new(),
            headers: Vec::new(),
        }
    }

    pub(super) fn beside(text: &Lines, focus: RowRange, locator: Option<Pattern<'_>>) -> Self {
        let pairs = locator.into_iter().flat_map(|locator| locator.beside(text, focus.clone())).take(Self::MAX_LINES);
        let misquoted = pairs.filter(|&(line, row)| trim(line) != trim(text.line(row)));
        Self { misquoted: misquoted.map(|(line, row)| (row, shown(line))).collect(), ..Self::new(text, focus, 2) }
    }

    /// Each line with its row.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.first_row..).zip(self.lines.iter().map(String::as_str))
    }
}

fn shown(line: &[u8]) -> String {
    const MAX_BYTES: usize = 400;
    match line.get(..MAX_BYTES) {
        Some(start) if start.len() < line.len() => format!("{}…", String::from_utf8_lossy(start)),
        _ => String::from_utf8_lossy(line).into_owned(),
    }
}

/// Which locator of an edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LocatorPart {
    Anchor,
    Snippet,
    Tail,
}

impl fmt::Display for LocatorPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Anchor => "anchor",
            Self::Snippet => "snippet",
            Self::Tail => "tail",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Unreadable(FaultKind),
    #[error("--strict does not forgive that {0}")]
    StrictSlip(SlipKind),
    #[error("--strict allows no repair, and here {0}")]
    StrictRepair(Repair),

    #[error("the {0} matches nothing")]
    NotFound(LocatorPart),
    #[error("the {0} matches {1} places")]
    Ambiguous(LocatorPart, usize),
    #[error("the {0} is not where the anchor points")]
    OutsideAnchor(LocatorPart),
    #[error("the tail stands only above the snippet")]
    TailAbove,
    #[error("it is not clear where the range ends")]
    UnclearRange,
    #[error("the snippet occurs nowhere as whole words")]
    NoOccurrence,
    #[error("the anchor opens no block, so it is not clear how far the change reaches")]
    AnchorOpensNoBlock,
    #[error("the file that the lines go to exists, and the edit names no place in it")]
    NoDestination,
    #[error("the lines could go into this block, or below its end")]
    UnclearDestination,
    #[error("the new place lies in the lines that move")]
    PlaceInMovedLines,
    #[error("the hunk has no lines that show where it belongs")]
    NoContext,
    #[error("edit {0} has already changed these lines")]
    Overlaps(usize),
    #[error("it needs lines that edit {0} writes, which is left out")]
    NeedsSkipped(usize),
    #[error("it competes with edit {0}, of an earlier patch in this answer")]
    Competes(usize),
    #[error("more than {MAX_DEPENDENT_EDITS} edits of one file build on lines that others write")]
    TooManyDependentEdits,
    #[error("it looks as if it was applied before, but nothing proves it")]
    MaybeApplied,
    #[error("the snippet is only a part of its line, and the content does not fit in its place")]
    PartOfLine,
    #[error("it is not clear how deep the content is to be indented")]
    UnclearDepth,
    #[error("{0}")]
    Unmeant(Flaw),
    #[error("the result would not parse: {0}")]
    BreaksSyntax(String),

    #[error("the path cannot be used: {0}")]
    BadPath(PathError),
    #[error("there is no such file")]
    NoSuchFile { namesakes: Vec<RelPath> },
    #[error("there is no such file to overwrite")]
    NothingToRecreate { namesakes: Vec<RelPath> },
    #[error("the new file seems to be meant for another folder")]
    Misplaced { likelier: Vec<RelPath> },
    #[error("this code block may be only a part of the file: {0}")]
    NotWholeFile(WholeFileDoubt),
    #[error("the file exists, with other content")]
    Exists,
    #[error("{0} exists already")]
    TargetExists(RelPath),
    #[error("{0} is not a folder")]
    NotAFolder(RelPath),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("a folder cannot be moved into itself")]
    IntoItself,
    #[error("the file is read-only")]
    ReadOnly,
    #[error("the file does not hold the lines that the patch removes it with")]
    OtherContent,
    #[error("the file is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30)]
    TooLarge,
    #[error("the file cannot be edited: {0}")]
    Undecodable(DecodeError),
    #[error("the file is not UTF-8, and the edit has text that is not ASCII")]
    EncodingUnknown,
    #[error("the file's encoding has no `{0}`")]
    Unencodable(char),
    #[error("{0}")]
    Vetoed(Veto),
}

/// A refusal by a layer above the planner, in its own words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Veto {
    pub code: &'static str,
    pub message: String,
    pub help: String,
}

impl Cause {
    /// Stable, for scripts and for the manual.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unreadable(fault) => fault.code(),
            Self::StrictSlip(_) | Self::StrictRepair(_) => "strict",
            Self::NotFound(LocatorPart::Anchor) => "anchor-not-found",
            Self::NotFound(LocatorPart::Snippet) | Self::NoOccurrence => "snippet-not-found",
            Self::NotFound(LocatorPart::Tail) => "tail-not-found",
            Self::Ambiguous(..) => "ambiguous",
            Self::OutsideAnchor(_) => "outside-anchor",
            Self::TailAbove => "tail-above-snippet",
            Self::UnclearRange | Self::AnchorOpensNoBlock => "unclear-range",
            Self::NoDestination | Self::UnclearDestination => "no-destination",
            Self::NoContext => "no-context",
            Self::Overlaps(_) => "edits-overlap",
            Self::NeedsSkipped(_) => "needs-skipped-edit",
            Self::Competes(_) => "competing-patches",
            Self::TooManyDependentEdits => "too-many-dependent-edits",
            Self::MaybeApplied => "maybe-applied",
            Self::PartOfLine => "partial-line",
            Self::UnclearDepth => "unclear-indentation",
            Self::Unmeant(flaw) => flaw.code(),
            Self::BreaksSyntax(_) => "breaks-syntax",
            Self::BadPath(_) => "bad-path",
            Self::NoSuchFile { .. } | Self::NothingToRecreate { .. } => "file-not-found",
            Self::Misplaced { .. } => "misplaced-file",
            Self::NotWholeFile(_) => "not-whole-file",
            Self::Exists | Self::TargetExists(_) => "file-exists",
            Self::NotAFolder(_) => "not-a-folder",
            Self::NotAFile => "not-a-file",
            Self::IntoItself | Self::PlaceInMovedLines => "move-into-itself",
            Self::ReadOnly => "read-only",
            Self::OtherContent => "other-content",
            Self::TooLarge => "file-too-large",
            Self::Undecodable(DecodeError::Binary) => "binary-file",
            Self::Undecodable(DecodeError::Malformed(_)) => "malformed-file",
            Self::EncodingUnknown => "encoding-unknown",
            Self::Unencodable(_) => "unencodable",
            Self::Vetoed(veto) => veto.code,
        }
    }

    /// The locator that is at fault, if one is.
    pub fn part(&self) -> Option<LocatorPart> {
        match *self {
            Self::NotFound(part) | Self::Ambiguous(part, _) | Self::OutsideAnchor(part) => Some(part),
            Self::TailAbove => Some(LocatorPart::Tail),
            Self::AnchorOpensNoBlock => Some(LocatorPart::Anchor),
            Self::NoOccurrence | Self::PlaceInMovedLines => Some(LocatorPart::Snippet),
            Self::Overlaps(_) | Self::PartOfLine | Self::MaybeApplied => Some(LocatorPart::Snippet),
            _ => None,
        }
    }

    /// What to change.
    pub fn help(&self) -> String {
        let help = match self {
            Self::Unreadable(fault) => return fault.help(),
            Self::Vetoed(veto) => &veto.help,
            Self::StrictSlip(_) | Self::StrictRepair(_) => "Correct the patch, or apply it without --strict.",
            Self::NotFound(part) => return format!("Copy the {part} from the file exactly, as whole lines."),
            Self::Ambiguous(LocatorPart::Snippet, _) => {
                "Add an anchor, such as the header of the enclosing function, or more lines to the snippet."
            }
            Self::Ambiguous(part, _) => return format!("Add lines to the {part} until it fits one place."),
            Self::OutsideAnchor(_) => "Use the header of the block that holds these lines as the anchor, or no anchor.",
            Self::TailAbove => "The snippet is the first line of a range, and the tail its last.",
            Self::UnclearRange => {
                "Write out every branch and the closing line, or give the range's last lines as `snippet_tail`."
            }
            Self::NoOccurrence => "Check its spelling, and name only files that have it.",
            Self::AnchorOpensNoBlock => "Use the header of a function, class or section as the anchor, or no anchor.",
            Self::NoDestination => "Add `after` or `before` with a line of that file. `after` and `$` is its end.",
            Self::UnclearDestination => {
                "Add `scope_end` after the locator for below the block, or use `before` with its first statement."
            }
            Self::PlaceInMovedLines => "Give `after` or `before` a line that stays where it is.",
            Self::NoContext => "Add unchanged lines above and below the change.",
            Self::Overlaps(_) => "Merge the two edits into one.",
            Self::NeedsSkipped(_) => "Take both edits, or neither.",
            Self::Competes(_) => "Send one patch, with all the edits that are meant and no others.",
            Self::TooManyDependentEdits => "Write the lines as they are to stand in the end, or split the patch.",
            Self::MaybeApplied => {
                "Leave the edit out if the file has this change already. Else quote the file exactly, with more lines."
            }
            Self::PartOfLine => "Give the whole line in both the snippet and the content.",
            Self::UnclearDepth => "Indent the snippet as the file does, and the content as it is to stand.",
            Self::Unmeant(flaw) => return flaw.help(),
            Self::BreaksSyntax(_) => {
                "Correct the content, and cover whole constructs: a header stands for its block only with `scope_end`. \
                 --force writes it as it is."
            }
            Self::BadPath(PathError::NamesAFolder) => "Add the file's name to the path.",
            Self::BadPath(_) => "Name a path inside the project, from its root.",
            Self::NoSuchFile { namesakes } if namesakes.is_empty() => {
                "Give the path from the project's root, or use CREATE for a new file."
            }
            Self::NoSuchFile { namesakes } => return did_you_mean(namesakes),
            Self::NothingToRecreate { namesakes } => return did_you_mean(namesakes) + " For a new file, use CREATE.",
            Self::Misplaced { likelier } => {
                return did_you_mean(likelier) + " If the new top folder is meant, CREATE it first, or use --force.";
            }
            Self::NotWholeFile(_) => {
                "Send the change as a patch, with RECREATE if this is all of the file. --format FORMAT passes over \
                 code blocks."
            }
            Self::Exists => "Edit the file, or use RECREATE to overwrite it.",
            Self::TargetExists(_) | Self::NotAFolder(_) => "Choose another path, or DELETE what stands there first.",
            Self::NotAFile => "Name a file. A folder can only be renamed or deleted.",
            Self::IntoItself => "Move it to another name first.",
            Self::ReadOnly => "Make the file writable if it is meant to change.",
            Self::OtherContent => "The file has changed. Delete it without quoting it if it is still to go.",
            Self::TooLarge | Self::Undecodable(DecodeError::Binary) => "Such a file can only be renamed or deleted.",
            Self::Undecodable(DecodeError::Malformed(_)) => {
                "Repair the file, or state its real encoding with --encoding."
            }
            Self::EncodingUnknown => "State the encoding with --encoding, or with `charset` in .editorconfig.",
            Self::Unencodable(_) => "Use another character or an escape, or convert the file to UTF-8.",
        };
        help.into()
    }
}

fn did_you_mean(paths: &[RelPath]) -> String {
    format!("Did you mean {}?", paths.iter().map(RelPath::as_str).collect::<Vec<_>>().join(" or "))
}

/// A refusal that does not yet know its edit or file.
#[derive(Debug, Clone)]
pub struct Rejection {
    pub cause: Cause,
    pub places: Vec<RowRange>,
}

impl Cause {
    pub(super) fn at(self, places: impl IntoIterator<Item = RowRange>) -> Rejection {
        const MAX_PLACES: usize = 5;
        Rejection { cause: self, places: places.into_iter().take(MAX_PLACES).collect() }
    }
}

impl From<Cause> for Rejection {
    fn from(cause: Cause) -> Self {
        cause.at([])
    }
}

/// Why a block cannot be taken for its whole file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WholeFileDoubt {
    #[error("it does not start as the file does")]
    OtherStart,
    #[error("it does not end as the file does")]
    OtherEnd,
    #[error("it lacks most of the file's lines")]
    MostlyOther,
    #[error("it lacks `{0}`")]
    Lacks(String),
    #[error("the answer changes this file in another place too")]
    ChangedElsewhere,
}

/// Each edit that builds on an earlier one costs a copy of the file, so a file takes only so many.
pub const MAX_DEPENDENT_EDITS: usize = 256;
