//! The first half of a MOVE: which lines go, and what stays of the blank lines around them.

use std::collections::BTreeSet;
use std::iter::successors;

use super::{MovedLines, is_edge, text_above, text_from};
use crate::locate::{RowRange, blanks_above, blanks_below};
use crate::plan::lines::attached::start_of_moved;
use crate::plan::lines::choice::Choice;
use crate::plan::lines::draft::{Draft, Splice};
use crate::plan::lines::haystack::Haystack;
use crate::plan::lines::substitution::{Substitution, substitute_at};
use crate::plan::lines::verdict::{EditVerdict, Placement};
use crate::plan::lines::view::DraftView;
use crate::plan::{Cause, LocatorPart};
use crate::syntax::{self, Language, depth, shallower_above};
use crate::text::{Lines, Rows, is_blank, overlap};

/// Takes out the target that ends at `end`, with the decorators and comments above it.
pub fn splice<'a>(file: &Haystack<'_>, choice: &Choice, end: usize) -> EditVerdict<'a> {
    let Some(first) = text_from(file.text, choice.rows.start).filter(|&row| row < end) else {
        return EditVerdict::Refused(Cause::NotFound(LocatorPart::Snippet).into());
    };
    let end = end - blanks_above(file.text, end, usize::MAX);
    let target = start_of_moved(file, &(first..end))..end;
    EditVerdict::Placed(Placement::new(choice.rows.clone(), target.clone(), removal(target), choice.rule))
}

pub fn removal<'a>(rows: RowRange) -> Vec<Splice<'a>> {
    vec![Splice { joins_gaps: true, ..Splice::new(rows, Vec::new(), false) }]
}

/// The rows of the view that hold the target, as earlier edits have changed it. The error is the number of an edit that
/// crosses the target's edge.
pub fn in_view(language: Language, draft: &Draft<'_>, view: &DraftView, target: &RowRange) -> Result<RowRange, usize> {
    let remover = |row: usize| draft.remover_of(&(row..row + 1));
    for edge in [target.start, target.end].into_iter().filter(|&edge| edge > 0) {
        if let Some(other) = remover(edge).filter(|&other| remover(edge - 1) == Some(other)) {
            return Err(other);
        }
    }
    // Of the lines that were written at its two edges, only those go along that have become a part of it.
    let (text, margin) = (&view.text, depth(draft.base.line(target.start)));
    let is_own = |row: &usize| {
        let spot = view.spots[*row];
        let is_inside = spot.row > target.start || draft.writer_of(spot).is_none_or(|it| remover(spot.row) == Some(it));
        is_inside && !is_blank(text.line(*row))
    };
    let (start, end) = (view.row_for(target.start), view.row_for(target.end));
    let Some(first) = (start..end).find(is_own) else { return Err(draft.changer_of(target).unwrap_or_default()) };
    let appended = (end..text.count()).take_while(|&row| {
        let is_written = view.spots[row].row == target.end && view.spots[row].index.is_some();
        is_written && (is_blank(text.line(row)) || depth(text.line(row)) > margin)
    });
    let end = end + appended.count();
    let end = end - blanks_above(text, end, usize::MAX);
    Ok(start_of_moved(&Haystack::new(text, language), &(first..end))..end)
}

/// The lines at these rows of the view, as the file's REPLACE_ALL edits leave them.
pub fn carried(
    file: &Haystack<'_>,
    view: &DraftView,
    rows: &RowRange,
    substitutions: &[Substitution<'_>],
) -> MovedLines {
    let line = |row: usize| {
        let (spot, line) = (view.spots[row], view.text.line(row));
        let substituted = substitute_at(substitutions, spot.row, line).filter(|_| spot.index.is_none());
        substituted.map_or_else(|| line.to_vec(), |it| it.line)
    };
    let base = view.base_rows(rows);
    let reaching = substitutions.iter().filter(|it| overlap(&it.rows, &base));
    let substituted = reaching.map(|it| it.old.to_vec()).collect();
    let owners = successors(Some(rows.start), |&row| shallower_above(&view.text, row)).skip(1);
    let owners = owners.map(|row| view.text.line(row).to_vec()).collect();
    let moved = MovedLines { lines: rows.clone().map(line).collect(), gap: None, owners, substituted };
    MovedLines { gap: gap_around(file.language, file.text, &base, &moved), ..moved }
}

/// How many blank lines are to surround the moved lines. A declaration takes the larger of its two old gaps. Other
/// lines take the smaller, since they may just have started or ended a paragraph.
fn gap_around(language: Language, text: &Lines, rows: &RowRange, moved: &MovedLines) -> Option<usize> {
    let lines = moved.rows();
    let gap = |neighbour: Option<usize>, blanks: usize| (!is_edge(text, neighbour, depth(lines[0]))).then_some(blanks);
    let above = gap(text_above(text, rows.start), blanks_above(text, rows.start, usize::MAX));
    let below = gap(text_from(text, rows.end), blanks_below(text, rows.end, usize::MAX));
    let gaps = above.into_iter().chain(below);
    if syntax::declaration(language, &lines).is_some() {
        gaps.max()
    } else if lines.len() > 1 || language.is_prose() {
        gaps.min()
    } else {
        Some(above.unwrap_or(0).min(below.unwrap_or(0)))
    }
}

/// Where a cut took the first or the last lines of a file or a block, the gap that set them apart goes too.
///
/// `cuts` are the edits' numbers and their targets in the file.
pub fn close_gaps(draft: &mut Draft<'_>, cuts: &[(usize, RowRange)]) {
    if cuts.is_empty() {
        return;
    }
    let (view, base) = (DraftView::of(draft), draft.base);
    let (text, mut closed) = (&view.text, BTreeSet::new());
    for (number, target) in cuts.iter().filter(|(_, target)| !target.is_empty()) {
        let (hole, margin) = (view.row_for(target.start + 1), depth(base.line(target.start)));
        let rows = if is_edge(text, text_from(text, hole), margin) {
            hole - blanks_above(text, hole, usize::MAX)..hole
        } else if is_edge(text, text_above(text, hole), margin) {
            hole..hole + blanks_below(text, hole, usize::MAX)
        } else {
            continue;
        };
        let splices = rows.filter(|&row| closed.insert(row)).flat_map(|row| removal(row..row + 1));
        draft.apply(*number, splices.collect(), Some(&view.spots));
    }
}
