//! A diff that a program made: its numbers, counts and old lines are all true, so nothing has to be looked for.

use std::borrow::Cow;

use super::align;
use super::already_applied::maybe_applied;
use super::edit::TextEdit;
use super::verdict::{EditVerdict, Placement};
use crate::locate::{Line, RowRange};
use crate::patch::Position;
use crate::plan::Rule;
use crate::text::{Lines, Rows, blob_id, is_blank};

/// A hunk of a diff, with its rows in the old file and in the new.
struct PlacedHunk<'e, 'a> {
    edit: &'e TextEdit<'a>,
    old: RowRange,
    new: RowRange,
}

/// A verdict on each edit. None unless they are such a diff, or its `index` line names the file as its result.
pub fn verdicts<'a>(text: &Lines, edits: &[TextEdit<'a>], new_blob: Option<&str>) -> Option<Vec<EditVerdict<'a>>> {
    let hunks = hunks(edits)?;
    let shows_new_side = hunks.iter().all(|hunk| has_lines(text, &hunk.new, hunk.edit.content));
    if shows_new_side && new_blob.is_some_and(|id| id.len() >= 7 && blob_id(text.bytes()).starts_with(id)) {
        return Some(hunks.into_iter().map(|hunk| EditVerdict::AlreadyApplied(hunk.new, Rule::IndexLine)).collect());
    }
    if !hunks.iter().all(|hunk| has_lines(text, &hunk.old, hunk.edit.old_side) && hunk.fits_edges(text)) {
        return None;
    }
    // If the new side is there already: a line or two may well be added twice, but more suggest a second run.
    let is_repeat = shows_new_side && new_blob.is_none() && hunks.iter().map(PlacedHunk::growth).sum::<usize>() > 2;
    let verdict =
        |hunk: PlacedHunk<'_, 'a>| if is_repeat { maybe_applied([hunk.new]).into() } else { hunk.as_written(text) };
    Some(hunks.into_iter().map(verdict).collect())
}

/// None unless each has true counts, and numbers that agree with those of the hunks above it.
fn hunks<'e, 'a>(edits: &'e [TextEdit<'a>]) -> Option<Vec<PlacedHunk<'e, 'a>>> {
    let mut hunks: Vec<PlacedHunk<'e, 'a>> = Vec::new();
    for edit in edits {
        let Position::Rows { old, new } = edit.position.filter(|_| edit.source.counted && !edit.is_recorded)? else {
            return None;
        };
        let (old_end, new_end) = hunks.last().map_or((0, 0), |above| (above.old.end, above.new.end));
        if old.checked_sub(old_end)? != new.checked_sub(new_end)? {
            return None;
        }
        hunks.push(PlacedHunk { edit, old: old..old + edit.old_side.len(), new: new..new + edit.content.len() });
    }
    Some(hunks)
}

fn has_lines(text: &Lines, rows: &RowRange, lines: &[Line<'_>]) -> bool {
    rows.end <= text.count() && rows.clone().zip(lines).all(|(row, line)| text.line(row) == line.as_bytes())
}

impl<'a> PlacedHunk<'_, 'a> {
    /// As in git, context on one side only means that the file ends on the other.
    fn fits_edges(&self, text: &Lines) -> bool {
        let (old, new) = (self.edit.old_side, self.edit.content);
        match (old.first() == new.first(), old.last() == new.last()) {
            (true, false) => self.old.end == text.count(),
            (false, true) => self.old.start == 0,
            _ => true,
        }
    }

    /// How many more lines with text it leaves.
    fn growth(&self) -> usize {
        let with_text = |lines: &[Line<'_>]| lines.iter().filter(|line| !is_blank(line.as_bytes())).count();
        with_text(self.edit.content).saturating_sub(with_text(self.edit.old_side))
    }

    fn as_written(&self, text: &Lines) -> EditVerdict<'a> {
        let content = self.edit.content.iter().map(|line| Cow::Borrowed(line.as_bytes())).collect();
        let splices = align::splices(text, self.edit, &self.old, &self.old, content);
        if splices.is_empty() {
            return EditVerdict::NoOp(self.old.clone(), Vec::new());
        }
        let placement = Placement::new(self.old.clone(), self.old.clone(), splices, Rule::AsWritten);
        EditVerdict::Placed(Placement { may_repeat: false, ..placement })
    }
}
