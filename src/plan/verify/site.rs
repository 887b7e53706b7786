//! One edit as a whole: the rows that it covers before and after, and the lines beside them.

use super::source::{SourceLine, SourceText};
use super::{AppliedEdit, ChangedRows, Flaw, Objection};
use crate::locate::RowRange;
use crate::patch::{Locator, Patch, Verb};
use crate::syntax::Language;

/// How many rows of comments and blanks may part an edit from the code beside it.
pub const REACH: usize = 200;

pub struct Site<'a> {
    pub language: Language,
    pub before: &'a SourceText<'a>,
    pub after: &'a SourceText<'a>,
    pub edit: &'a AppliedEdit<'a>,
    pub patch: &'a Patch<'a>,
    /// The rows of `before` that it replaces. An insert has none.
    pub old: RowRange,
    /// The rows of `after` that stand in their place, be they changed or not.
    pub new: RowRange,
    /// The last code in `old`, and in `new`.
    pub last_old: Option<SourceLine<'a>>,
    pub last_new: Option<SourceLine<'a>>,
    /// The code above, unless the edit starts with a quoted line that it keeps.
    pub above: Option<SourceLine<'a>>,
    /// The code below, unless the edit ends with a quoted line that it keeps.
    pub below: Option<SourceLine<'a>>,
}

impl<'a> Site<'a> {
    pub fn new(
        before: &'a SourceText<'a>,
        after: &'a SourceText<'a>,
        edit: &'a AppliedEdit<'a>,
        patch: &'a Patch<'a>,
    ) -> Option<Self> {
        let (first, last) = (edit.hunks.first()?, edit.hunks.last()?);
        let (kept_above, kept_below) = match edit.source.verb {
            Verb::InsertAfter | Verb::InsertBefore => (0, 0),
            _ => (first.old.start.saturating_sub(edit.target.start), edit.target.end.saturating_sub(last.old.end)),
        };
        let old = first.old.start - kept_above..last.old.end + kept_below;
        let new = first.new.start.saturating_sub(kept_above)..after.rows.count().min(last.new.end + kept_below);
        let keeps_code = |rows: RowRange| before.code(rows).next().is_some();
        // Blank lines at the end of the content do not part a kept line from the code below it.
        let has_text =
            |it: &&ChangedRows| before.lines(it.old.clone()).chain(after.lines(it.new.clone())).next().is_some();
        let last_with_text = edit.hunks.iter().rfind(has_text).unwrap_or(last);
        let above = after.code(new.start.saturating_sub(REACH)..new.start).next_back();
        let below = after.code(new.end..new.end + REACH).next();
        Some(Self {
            language: after.language,
            last_old: before.code(old.clone()).next_back(),
            last_new: after.code(new.clone()).next_back(),
            above: above.filter(|_| !keeps_code(old.start..first.old.start)),
            below: below.filter(|_| !keeps_code(last_with_text.old.end..old.end)),
            before,
            after,
            edit,
            patch,
            old,
            new,
        })
    }

    pub fn is_insert(&self) -> bool {
        matches!(self.edit.source.verb, Verb::InsertAfter | Verb::InsertBefore)
    }

    pub fn added(&self) -> impl DoubleEndedIterator<Item = SourceLine<'a>> + Clone + use<'a> {
        let after = self.after;
        self.edit.hunks.iter().flat_map(move |hunk| after.lines(hunk.new.clone()))
    }

    pub fn removed(&self) -> impl DoubleEndedIterator<Item = SourceLine<'a>> + Clone + use<'a> {
        let before = self.before;
        self.edit.hunks.iter().flat_map(move |hunk| before.lines(hunk.old.clone()))
    }

    /// Whether the added line takes the place of one that was as deep, so that its depth is not the edit's choice.
    pub fn alters_one_like(&self, line: SourceLine<'_>) -> bool {
        let hunks = self.edit.hunks;
        let hunk = hunks.get(hunks.partition_point(|hunk| hunk.new.end <= line.row));
        hunk.filter(|hunk| hunk.new.contains(&line.row) && hunk.old.len() == hunk.new.len()).is_some_and(|hunk| {
            let row = hunk.old.start + (line.row - hunk.new.start);
            self.before.lines(row..row + 1).any(|old| old.depth() == line.depth())
        })
    }

    /// The rows of `old` that neither the snippet nor the tail quotes.
    pub fn unquoted(&self) -> RowRange {
        let tail_lines = match &self.edit.source.tail {
            Some(Locator::Text(tail)) => tail.trimmed_lines().len(),
            _ => 0,
        };
        let start = if self.edit.snippet.is_empty() { self.old.start } else { self.edit.snippet.end };
        start..self.edit.target.end.saturating_sub(tail_lines).clamp(start, self.old.end.max(start))
    }

    /// A line above or below the edit as `before` has it. None if another edit wrote it, or moved it nearer.
    pub fn untouched(&self, line: SourceLine<'a>) -> Option<SourceLine<'a>> {
        let row = match line.row.checked_sub(self.new.end) {
            Some(distance) => self.old.end + distance,
            None => self.old.start.checked_sub(self.new.start.checked_sub(line.row)?)?,
        };
        self.before.lines(row..row + 1).next().filter(|old| old.text == line.text)
    }

    /// `rows` are those of `after` to show.
    pub fn object(&self, flaw: Flaw, rows: RowRange) -> Objection {
        Objection::new(self.edit.number, flaw, rows)
    }
}
