//! Gaps: the blank lines at the ends of content in plain AP, and how they merge with those of the file.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::draft::{ChangeKind, LineChange, Splice};
use super::edit::{Gaps, TextEdit};
use super::haystack::Haystack;
use crate::locate::{RowRange, blanks_above, blanks_below};
use crate::patch::Verb;
use crate::syntax::{self, depth};
use crate::text::{Lines, Rows, is_blank};

/// The gaps of content that goes in above the row.
///
/// The blank line that ends an INSERT_BEFORE is meant if it keeps the target as far apart as it was:
///
/// ```text
/// test("mid", () => {});    <- the content
///
/// test("max", () => {       <- the target, which had a blank line above it
/// ```
pub fn of_insert(file: &Haystack<'_>, edit: &TextEdit<'_>, row: usize) -> Gaps {
    let gaps = edit.gaps;
    if !gaps.has_separator || edit.verb() != Verb::InsertBefore || row == file.text.count() {
        return gaps;
    }
    let was_apart = match blanks_above(file.text, row, usize::MAX) {
        _ if row == 0 => usize::MAX,
        // Content that asks for a gap in any case gets the one that is usual in the file.
        0 if gaps.below > 0 => next_gap(file.text, row),
        gap => gap,
    };
    let is_meant = gaps.below < was_apart && syntax::stands_apart(file.language, &edit.content_lines(), file.text, row);
    Gaps { below: gaps.below + usize::from(is_meant), ..gaps }
}

/// The size of the first gap below the row that sets apart a line of the row's depth.
fn next_gap(text: &Lines, row: usize) -> usize {
    let is_sibling = |&other: &usize| !is_blank(text.line(other)) && depth(text.line(other)) == depth(text.line(row));
    let mut gaps = (row + 1..text.count()).filter(is_sibling).map(|other| blanks_above(text, other, usize::MAX));
    gaps.find(|&gap| gap > 0).unwrap_or(0)
}

pub fn are_there(text: &Lines, gaps: Gaps, rows: &RowRange) -> bool {
    let has_above = rows.start == 0 || blanks_above(text, rows.start, gaps.above) == gaps.above;
    has_above && (rows.end == text.count() || blanks_below(text, rows.end, gaps.below) == gaps.below)
}

/// Puts the gaps at the two ends of the target, and marks a deletion as one that may join two gaps.
pub fn add(splices: &mut Vec<Splice<'_>>, edit: &TextEdit<'_>, gaps: Gaps, target: &RowRange) {
    let blank_lines = |count: usize| repeat_n(Cow::default(), count);
    if edit.only_deletes() && !edit.verbatim {
        splices.iter_mut().for_each(|splice| splice.joins_gaps = true);
    }
    if gaps.above > 0 {
        if splices.first().is_none_or(|first| first.rows.start > target.start) {
            splices.insert(0, Splice::new(target.start..target.start, Vec::new(), false));
        }
        splices[0].lines.splice(..0, blank_lines(gaps.above));
        splices[0].gaps.0 = gaps.above;
    }
    if gaps.below > 0 {
        if splices.last().is_none_or(|last| last.rows.end < target.end) {
            splices.push(Splice::new(target.end..target.end, Vec::new(), true));
        }
        let last = splices.last_mut().expect("one was just added");
        last.lines.extend(blank_lines(gaps.below));
        last.gaps.1 = gaps.below;
    }
}

/// Where two gaps meet, keeps only the larger: one blank line of the content next to two of the file gives two. The
/// same goes for the gaps on both sides of a deletion.
///
/// It looks at the changes of all edits together, since one may fill the hole that another leaves.
pub fn merge<'d>(base: &Lines, changes: Vec<LineChange<'d>>) -> Vec<LineChange<'d>> {
    if !changes.iter().any(LineChange::borders_on_gap) {
        return changes;
    }
    let has_no_text = |change: &LineChange<'_>| !matches!(change.kind, ChangeKind::Add { line, .. } if !is_blank(line));
    let is_same_gap = |above: &LineChange<'_>, below: &LineChange<'_>| {
        has_no_text(above) && has_no_text(below) && (above.next_row()..below.row).all(|row| is_blank(base.line(row)))
    };
    let mut merged: Vec<LineChange<'d>> = Vec::with_capacity(changes.len());
    let mut rest = &changes[..];
    for run in changes.chunk_by(is_same_gap) {
        rest = &rest[run.len()..];
        if !run.iter().any(LineChange::borders_on_gap) {
            merged.extend(run);
            continue;
        }
        // The file's blank lines count as far as the nearest text, which a change may have written.
        let (first, last) = (run[0].row, run[run.len() - 1].next_row());
        let room_above = first - merged.last().map_or(0, LineChange::next_row);
        let room_below = rest.first().map_or(base.count(), |next| next.row) - last;
        let rows = first - blanks_above(base, first, room_above)..last + blanks_below(base, last, room_below);
        let is_at_edge = (rows.start == 0 && merged.is_empty()) || (rows.end == base.count() && rest.is_empty());
        merged.extend(merge_run(run, rows, is_at_edge));
    }
    merged
}

/// The changes of one run of blank lines, which takes in `rows` of the file, without the lines that are too many.
fn merge_run<'d>(run: &[LineChange<'d>], rows: RowRange, is_at_edge: bool) -> Vec<LineChange<'d>> {
    let mut kept_rows: Vec<usize> = Vec::new();
    let (mut largest_kept, mut next) = (0, rows.start);
    for (row, after) in run.iter().map(|change| (change.row, change.next_row())).chain([(rows.end, rows.end)]) {
        largest_kept = largest_kept.max(row - next);
        kept_rows.extend(next..row);
        next = after;
    }
    let is_added = |change: &LineChange<'_>| matches!(change.kind, ChangeKind::Add { .. });
    let by_edit = run.chunk_by(|above, below| above.edit == below.edit);
    let largest_added = by_edit.map(|changes| changes.iter().filter(|it| is_added(it)).count()).max().unwrap_or(0);
    // At an edge of the file there is nothing to set the content apart from.
    let size = if is_at_edge { largest_kept } else { largest_kept.max(largest_added) };

    let mut to_add = size.saturating_sub(kept_rows.len());
    let mut merged = Vec::new();
    for &change in run {
        if !is_added(&change) {
            merged.push(change);
        } else if to_add > 0 {
            merged.push(change);
            to_add -= 1;
        }
    }
    for &row in kept_rows.iter().skip(size) {
        let above = run.iter().rfind(|change| change.row <= row).unwrap_or(&run[0]);
        merged.push(LineChange { row, edit: above.edit, kind: ChangeKind::Remove { joins_gaps: true } });
    }
    merged.sort_by_key(|change| change.row);
    merged
}
