//! A line edit with the patch's layout taken off, ready to be placed.

use std::borrow::Cow;

use super::moving::Arrival;
use crate::locate::{Line, Pattern, RowRange, closing_remark};
use crate::patch::{Format, LineEdit, Locator, Patch, Position, Span, Value, Verb};
use crate::plan::task::Task;
use crate::plan::{LocatorPart, Repair};
use crate::syntax::{self, Language, LineStart};
use crate::text::{Lines, is_blank, non_blank_range};

#[derive(Debug, Clone, Copy)]
pub struct TextEdit<'a> {
    pub number: usize,
    /// Tells the blocks of a file apart. Each starts at the top again.
    pub block: usize,
    pub order: EditOrder,
    /// As the patch has it.
    pub source: &'a LineEdit<'a>,
    pub position: Option<Position>,
    /// None for `^`, `$` and a hunk with no text on its old side.
    pub snippet: Option<Pattern<'a>>,
    /// The snippet with the blank lines at its ends, where those count.
    pub old_side: &'a [Line<'a>],
    /// In plain AP, the blank lines at its ends are in `gaps` instead.
    pub content: &'a [Line<'a>],
    pub gaps: Gaps,
    /// Whether every blank line and trailing blank is meant, as in a diff.
    pub verbatim: bool,
    /// Whether a `#` remark was taken off the content's end.
    pub lost_remark: bool,
    /// The history records it as applied, and its result is still in the file.
    pub is_recorded: bool,
    /// It is placed, and then left out.
    pub is_skipped: bool,
    /// Whether its format lets a snippet be a part of a line, so that this is no repair.
    pub may_be_part: bool,
    /// Set if it is the second half of a MOVE.
    pub arrival: Option<Arrival<'a>>,
}

/// What the format says about the order of a file's edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditOrder {
    /// From the top down. Going back up is a repair.
    Required,
    /// AP 3.0 asks for none, but its writers go down the file too.
    Usual,
    /// Each SEARCH block is looked for in the whole file.
    Free,
}

/// The blank lines that plain content asks for at its ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Gaps {
    pub above: usize,
    pub below: usize,
    /// The content had one more blank line below it, which may only separate it from the next directive.
    pub has_separator: bool,
}

impl<'a> TextEdit<'a> {
    pub fn new(task: Task<'_>, source: &'a LineEdit<'a>, patch: &Patch<'_>, language: Language) -> Self {
        let old_side = match &source.snippet {
            Locator::Text(value) if value.verbatim => &value.lines[..],
            Locator::Text(value) => value.trimmed_lines(),
            Locator::Start | Locator::End => &[],
        };
        let (format, is_compact) = patch.style_of(task.block);
        let order = match format {
            _ if task.block.ordered => EditOrder::Required,
            Format::SearchReplace => EditOrder::Free,
            _ => EditOrder::Usual,
        };
        let written = &source.content.lines[..];
        let mut edit = Self {
            number: task.number,
            block: task.block_index,
            order,
            source,
            position: source.position,
            snippet: Pattern::new(old_side),
            old_side,
            content: written,
            gaps: Gaps::default(),
            verbatim: source.content.verbatim || matches!(&source.snippet, Locator::Text(value) if value.verbatim),
            lost_remark: false,
            is_recorded: false,
            is_skipped: false,
            may_be_part: patch.style_of(task.block).0 == Format::Ap && source.verb == Verb::Replace,
            arrival: None,
        };
        if source.content.verbatim {
            return edit;
        }
        let remark = remark_in(written, language);
        let lines = &written[..remark.unwrap_or(written.len())];
        let text = non_blank_range(lines);
        (edit.content, edit.lost_remark) = (&lines[text.clone()], remark.is_some());
        if task.line_edit().is_some() {
            let last_edit = patch.files.last().and_then(|file| file.edits.last());
            let ends_input = !patch.closed && last_edit.is_some_and(|last| last.span == task.edit.span);
            let below = if ends_input { 0 } else { lines.len() - text.end };
            let has_separator = below > 0 && !is_compact;
            edit.gaps = Gaps { above: text.start, below: below - usize::from(has_separator), has_separator };
        }
        edit
    }

    /// The edit with all its content, for a place where a `#` line is text.
    pub fn with_remark(self) -> Self {
        let gaps = Gaps { above: self.gaps.above, ..Gaps::default() };
        Self { content: self.source.content.trimmed_lines(), gaps, lost_remark: false, ..self }
    }

    pub fn repair(&self) -> Option<Repair> {
        self.lost_remark.then_some(Repair::Remark)
    }

    pub fn verb(&self) -> Verb {
        self.source.verb
    }

    pub fn is_insert(&self) -> bool {
        matches!(self.verb(), Verb::InsertAfter | Verb::InsertBefore)
    }

    /// Whether it is the first half of a MOVE.
    pub fn is_cut(&self) -> bool {
        self.source.destination.is_some()
    }

    pub fn is_part_of_move(&self) -> bool {
        self.is_cut() || self.arrival.is_some()
    }

    /// Whether its target goes on below its snippet, to a tail or to the end of a block.
    pub fn is_range(&self) -> bool {
        self.source.tail.is_some() || self.source.scope_end
    }

    pub fn is_anchored(&self) -> bool {
        self.anchors().next().is_some()
    }

    /// Whether it leaves no text that could show it to be done.
    pub fn only_deletes(&self) -> bool {
        !self.is_insert() && self.new_side().is_none()
    }

    /// Whether it is a hunk that adds or removes blank lines, and no text.
    pub fn only_moves_blank_lines(&self) -> bool {
        let is_empty = |line: &Line<'_>| is_blank(line.as_bytes());
        self.verbatim
            && !self.is_insert()
            && self.snippet == self.new_side()
            && !self.old_side.iter().map(is_empty).eq(self.content.iter().map(is_empty))
    }

    pub fn new_side(&self) -> Option<Pattern<'a>> {
        Pattern::new(self.content)
    }

    /// The content from its first line with text to its last.
    pub fn content_lines(&self) -> Vec<&'a [u8]> {
        self.content[non_blank_range(self.content)].iter().map(|line| line.as_bytes()).collect()
    }

    pub fn declares(&self, language: Language) -> bool {
        syntax::declaration(language, &self.content_lines()).is_some()
    }

    pub fn anchors(&self) -> impl Iterator<Item = Pattern<'a>> + Clone + use<'a> {
        self.source.anchors.iter().filter_map(|anchor| Pattern::new(&anchor.lines))
    }

    pub fn tail(&self) -> Option<Pattern<'a>> {
        match &self.source.tail {
            Some(Locator::Text(value)) => Pattern::new(&value.lines),
            _ => None,
        }
    }

    pub fn locators(&self) -> impl Iterator<Item = Pattern<'a>> + use<'a> {
        self.anchors().chain(self.snippet).chain(self.tail())
    }

    /// The row at which a diff's line number puts the snippet's first text.
    pub fn stated_row(&self) -> Option<usize> {
        let Position::Rows { old, .. } = self.position? else { return None };
        Some(old.saturating_add(non_blank_range(self.old_side).start))
    }

    pub fn match_at_stated_row(&self, text: &Lines) -> Option<RowRange> {
        self.snippet?.through(text, self.stated_row()?, 0)
    }

    pub fn span_of(&self, part: LocatorPart) -> Option<Span> {
        let anchors = &self.source.anchors;
        match (part, &self.source.snippet, &self.source.tail) {
            (LocatorPart::Anchor, ..) => Some(anchors.first()?.span.start..anchors.last()?.span.end),
            (LocatorPart::Snippet, Locator::Text(value), _) | (LocatorPart::Tail, _, Some(Locator::Text(value))) => {
                Some(value.span.clone())
            }
            _ => None,
        }
    }
}

/// The lines that CREATE or RECREATE writes.
pub fn whole_file_lines<'a>(content: &'a Value<'a>, language: Language) -> &'a [Line<'a>] {
    let remark = remark_in(&content.lines, language).filter(|_| !content.verbatim);
    &content.lines[..remark.unwrap_or(content.lines.len())]
}

/// The index of a trailing `# comment` that is meant for the patch's reader, in a language where `#` starts no valid
/// line.
fn remark_in(lines: &[Line<'_>], language: Language) -> Option<usize> {
    let remark = closing_remark(lines).filter(|_| !language.has_hash_lines())?;
    let start = syntax::line_starts(language, lines.iter().map(|line| line.as_bytes())).nth(remark);
    (start == Some(LineStart::Code)).then_some(remark)
}

/// Content as it is to stand, still with its trailing blanks.
pub type Fitted<'a> = Vec<Cow<'a, [u8]>>;
