//! What every format is read into.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::span::Span;
use super::{Fault, FaultKind, Slip, SlipKind};
use crate::text::{LineEnding, non_blank_range};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Ap,
    Diff,
    SearchReplace,
    /// `*** Begin Patch`
    Envelope,
}

/// All the edits of one input, in order.
#[derive(Debug, Clone, Default)]
pub struct Patch<'a> {
    pub format: Format,
    /// What the author says it does, in one line.
    pub summary: Option<String>,
    pub files: Vec<FileBlock<'a>>,
    /// Whether something (`END`, a closing fence or marker, a hunk's counts) shows that the input is whole.
    pub closed: bool,
    /// What the reader forgave. `--strict` refuses these.
    pub slips: Vec<Slip>,
    pub faults: Vec<Fault>,
    /// The `#` remarks and commented-out directives that are no part of a value, in order.
    pub comments: Vec<Comment>,
    /// The lines that are live AP directives, in order.
    pub directives: Vec<Span>,
    /// The ID of the first AP patch, if it is eight hex digits.
    pub id: Option<&'a str>,
    /// Its directives are not separated by blank lines, so a blank line at the end of content belongs to the content.
    pub is_compact: bool,
    /// It says `AMEND`, and is not yet joined to the patch that it goes on from.
    pub amends: bool,
    pub asks: Vec<Ask<'a>>,
    /// The answers that it was joined from, the oldest first.
    pub answers: Vec<Answer>,
    /// Applying it clears the patch that was kept for an amendment.
    pub settles_kept: bool,
}

/// What a model asks to see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ask<'a> {
    /// A path, `path#symbol`, `path:10-40` or a file's bare name.
    Read(&'a str),
    Grep(&'a str),
}

impl<'a> Ask<'a> {
    pub fn keyword(self) -> &'static str {
        if matches!(self, Self::Read(_)) { "READ" } else { "GREP" }
    }

    pub fn value(self) -> &'a str {
        let (Self::Read(value) | Self::Grep(value)) = self;
        value
    }
}

impl<'a> Patch<'a> {
    /// Every edit with its block. Edits are numbered from 1 across the whole patch.
    pub fn edits(&self) -> impl Iterator<Item = (usize, &FileBlock<'a>, &Edit<'a>)> {
        let edits = self.files.iter().flat_map(|file| file.edits.iter().map(move |edit| (file, edit)));
        edits.zip(1..).map(|((file, edit), number)| (number, file, edit))
    }

    /// Refuses a patch that nothing shows to be whole. A chat's Copy button gives a code block without its fences,
    /// also while the answer is still being written.
    pub fn require_end(&mut self) {
        let last = self.edits().last().map(|(.., edit)| edit.span.clone());
        if let Some(span) = last.filter(|_| !self.closed && self.faults.is_empty()) {
            self.fault(FaultKind::CutOff("it comes from the clipboard with neither END nor a closing fence"), span);
        }
    }

    pub(super) fn next_round(&self) -> usize {
        self.files.last().map_or(0, |last| last.round + 1)
    }

    /// A slip of one kind is recorded once for each run of it.
    pub(super) fn slip(&mut self, kind: SlipKind, span: Span) {
        if self.slips.last().is_none_or(|last| last.kind != kind) {
            self.slips.push(Slip { kind, span });
        }
    }

    pub(super) fn remark(&mut self, span: Span) {
        self.comments.push(Comment { span, keyword_start: None });
    }

    /// An input with more faults than anyone would read is no patch, and is not described further.
    pub(super) fn fault(&mut self, kind: FaultKind, span: Span) {
        const MAX_FAULTS: usize = 100;
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault { kind, span });
        }
    }
}

#[derive(Debug, Clone)]
pub struct Comment {
    pub span: Span,
    /// Set if it is a directive under an ID, with its value: where the keyword starts.
    pub keyword_start: Option<usize>,
}

/// A run of edits to one path.
#[derive(Debug, Clone, Default)]
pub struct FileBlock<'a> {
    /// As written; the planner forgives quotes, backslashes and prefixes.
    pub path: Cow<'a, str>,
    pub path_span: Span,
    /// Whether the path may name a folder, as only AP's can.
    pub takes_folders: bool,
    /// Converts the whole file.
    pub line_ending: Option<LineEnding>,
    /// Whether the format asks for edits from the top down, so that going back up is a repair.
    pub ordered: bool,
    /// Which of the input's patches this is part of. Each one sees the result of those before it.
    pub round: usize,
    /// Its place in [`Patch::answers`].
    pub answer: usize,
    /// What a diff's `index` line names as the result: the start of a git blob's ID.
    pub new_blob: Option<String>,
    pub edits: Vec<Edit<'a>>,
}

impl FileBlock<'_> {
    /// Whether the two are paths under one FILE. Each has its own copy of the edits.
    pub fn shares_edits_with(&self, other: &Self) -> bool {
        let spans = self.edits.first().zip(other.edits.first()).map(|(own, other)| (&own.span, &other.span));
        spans.is_some_and(|(own, other)| own == other && !own.is_empty()) && self.path_span != other.path_span
    }
}

#[derive(Debug, Clone)]
pub struct Edit<'a> {
    /// From the edit's first line to its last.
    pub span: Span,
    pub action: Action<'a>,
}

#[derive(Debug, Clone)]
pub enum Action<'a> {
    Lines(LineEdit<'a>),
    /// A new file. Other content at the path is a refusal.
    Create {
        content: Value<'a>,
        final_newline: bool,
    },
    CreateFolder,
    /// The file's whole text, whatever it was.
    Recreate {
        content: Value<'a>,
    },
    /// A plain code block under a file's path. Only the file can show whether it is all of it, a quote or a fragment.
    CodeBlock {
        content: Value<'a>,
        if_missing: IfMissing,
    },
    /// Later edits of the same block apply at the new path.
    Rename {
        to: Cow<'a, str>,
    },
    /// Removes a file or folder. A diff also says what the file holds.
    Remove {
        expected: Option<Value<'a>>,
    },
    SetExecutable(bool),
}

impl<'a> Action<'a> {
    pub fn destination(&self) -> Option<&Destination<'a>> {
        match self {
            Self::Lines(edit) => edit.destination.as_deref(),
            _ => None,
        }
    }
}

/// What a code block means if there is no file at its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    /// The text speaks of a file that exists: "Add this to `a.py`:".
    Refuse,
    /// The path may be some other name, as in `### os.path`.
    Ignore,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Verb {
    #[default]
    Replace,
    InsertAfter,
    InsertBefore,
    Delete,
}

/// A change to some lines of a file. A hunk is a `Replace` of its old side by its new side.
#[derive(Debug, Clone, Default)]
pub struct LineEdit<'a> {
    pub verb: Verb,
    /// Each one narrows the search further.
    pub anchors: Vec<Value<'a>>,
    pub snippet: Locator<'a>,
    pub tail: Option<Locator<'a>>,
    pub scope_end: bool,
    pub leading_blank_lines: usize,
    pub trailing_blank_lines: usize,
    pub content: Value<'a>,
    /// Where a diff says the snippet stands. It only chooses between duplicates, or places a hunk whose
    /// snippet has no text.
    pub position: Option<Position>,
    /// Whether it is a hunk with as many lines as its header says.
    pub counted: bool,
    /// Set where a diff adds or removes the file's final newline.
    pub final_newline: Option<bool>,
    /// REPLACE_ALL: a `Replace` of every occurrence.
    pub everywhere: bool,
    /// MOVE: a `Delete` whose lines go there.
    pub destination: Option<Box<Destination<'a>>>,
}

impl LineEdit<'_> {
    /// Whether it wipes out lines that it does not quote. Those of a MOVE are not lost.
    pub fn removes_range(&self) -> bool {
        let is_range = self.tail.is_some() || self.scope_end;
        matches!(self.verb, Verb::Replace | Verb::Delete) && is_range && self.destination.is_none()
    }

    /// Its action in AP.
    pub fn keyword(&self) -> &'static str {
        match self.verb {
            Verb::Replace if self.everywhere => "REPLACE_ALL",
            Verb::Replace => "REPLACE",
            Verb::InsertAfter => "INSERT_AFTER",
            Verb::InsertBefore => "INSERT_BEFORE",
            Verb::Delete if self.destination.is_some() => "MOVE",
            Verb::Delete => "DELETE",
        }
    }
}

/// Where a MOVE puts its lines.
#[derive(Debug, Clone)]
pub struct Destination<'a> {
    /// None within one file.
    pub path: Option<Cow<'a, str>>,
    /// An insert without content.
    pub insert: LineEdit<'a>,
    /// False if the edit has neither `after` nor `before`. Then the insert is at the end of the file.
    pub is_located: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// The row, from 0, of the hunk's first line in the old file and in the new. For an empty side
    /// it is the row that the hunk stands above.
    Rows {
        old: usize,
        new: usize,
    },
    EndOfFile,
}

#[derive(Debug, Clone, Default)]
pub enum Locator<'a> {
    /// `^`
    #[default]
    Start,
    /// `$`
    End,
    Text(Value<'a>),
}

/// The lines of a locator or of content, without endings, quoting or diff marks.
#[derive(Debug, Clone, Default)]
pub struct Value<'a> {
    /// Exactly as written: blank lines at the ends and trailing blanks are still there.
    pub lines: Vec<Cow<'a, str>>,
    /// Whether those blanks count, as in a diff. In plain AP they are only layout.
    pub verbatim: bool,
    pub span: Span,
}

impl Value<'_> {
    /// The lines from the first that is not blank to the last.
    pub fn trimmed_lines(&self) -> &[Cow<'_, str>] {
        &self.lines[non_blank_range(&self.lines)]
    }

    pub fn is_blank(&self) -> bool {
        self.trimmed_lines().is_empty()
    }
}

/// One of the answers in a text, and how to read it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    pub span: Span,
    /// The one format that was asked for.
    pub format: Option<Format>,
    /// See [`Patch::require_end`].
    pub needs_end: bool,
    /// The edits that no longer count, by their numbers in this answer alone.
    pub dropped: BTreeSet<usize>,
    /// A later answer has corrected its faults.
    pub is_mended: bool,
    /// As reading found them: its format, and whether it is compact.
    #[serde(skip)]
    pub(super) style: (Format, bool),
}

impl Answer {
    pub fn new(span: Span, format: Option<Format>, needs_end: bool) -> Self {
        Self { span, format, needs_end, ..Self::default() }
    }

    /// Leaves out the edit that has this place, from 0, among those that still count.
    pub(super) fn drop_nth(&mut self, place: usize) {
        let number = (1..).filter(|number| !self.dropped.contains(number)).nth(place);
        self.dropped.extend(number);
    }
}
