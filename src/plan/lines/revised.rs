//! A draft's result: by rows and by hunks for the checks, and as slices of the old bytes for the writer.

use std::cell::Cell;
use std::ops::Range;

use bytes::Bytes;

use super::draft::{ChangeKind, Draft};
use super::gaps;
use crate::plan::verify::ChangedRows;
use crate::text::{Content, LineEnding, Lines, Rows};

pub struct Revised<'d> {
    base: &'d Lines,
    written: Vec<(&'d [u8], LineEnding)>,
    /// From the top down.
    runs: Vec<RowRun>,
    /// The run that was read last. The checks read around one edit, so the next row is mostly in it or near it.
    last_read: Cell<usize>,
    /// By their edit, and then from the top down.
    hunks: Vec<ChangedRows>,
}

/// Rows of the result that follow each other in the base, or among the written lines.
struct RowRun {
    first_row: usize,
    is_written: bool,
    source: Range<usize>,
}

impl<'d> Revised<'d> {
    /// With only the edits that `keep` accepts.
    pub fn new(draft: &'d Draft<'_>, keep: &dyn Fn(usize) -> bool) -> Self {
        let base = draft.base;
        let changes = gaps::merge(base, draft.changes(keep));
        let mut revised =
            Self { base, written: Vec::new(), runs: Vec::new(), last_read: Cell::new(0), hunks: Vec::new() };
        let mut next = 0;
        for at_row in changes.chunk_by(|above, below| above.row == below.row) {
            let (row, next_row) = (at_row[0].row, at_row[at_row.len() - 1].next_row());
            revised.extend(false, next..row);
            // New lines end as the line does that they replace, or else as the one above.
            let ending = ending_near(base, if next_row > row { row } else { row.saturating_sub(1) });
            for change in at_row {
                let count = revised.count();
                if let ChangeKind::Add { line, .. } = change.kind {
                    revised.extend(true, revised.written.len()..revised.written.len() + 1);
                    revised.written.push((line, ending));
                }
                revised.note(ChangedRows {
                    edit: change.edit,
                    old: row..change.next_row(),
                    new: count..revised.count(),
                });
            }
            next = next_row;
        }
        revised.extend(false, next..base.count());
        revised.hunks.sort_by_key(|hunk| hunk.edit);
        revised
    }

    pub fn hunks_of(&self, edit: usize) -> &[ChangedRows] {
        let start = self.hunks.partition_point(|hunk| hunk.edit < edit);
        &self.hunks[start..self.hunks.partition_point(|hunk| hunk.edit <= edit)]
    }

    /// How many lines were added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        (self.written.len(), self.hunks.iter().map(|hunk| hunk.old.len()).sum())
    }

    /// The text, which shares the base's bytes. With no `final_newline` given, the base's choice stays.
    pub fn to_content(&self, final_newline: Option<bool>) -> Content {
        let base = self.base;
        let lacks_newline = base.count().checked_sub(1).is_some_and(|last| base.ending(last).is_none());
        let mut fresh = Vec::new();
        let mut pieces: Vec<(bool, Range<usize>)> = Vec::with_capacity(self.runs.len() + 1);
        for RowRun { is_written, source, .. } in &self.runs {
            let start = fresh.len();
            if *is_written {
                for (line, ending) in &self.written[source.clone()] {
                    fresh.extend_from_slice(line);
                    fresh.extend_from_slice(ending.as_bytes());
                }
            } else {
                pieces.push((false, base.span(source.clone())));
                if lacks_newline && source.end == base.count() {
                    fresh.extend_from_slice(ending_near(base, source.end - 1).as_bytes());
                }
            }
            if fresh.len() > start {
                pieces.push((true, start..fresh.len()));
            }
        }
        let fresh = Bytes::from(fresh);
        let slice = |(is_fresh, bytes): (bool, Range<usize>)| if is_fresh { &fresh } else { base.bytes() }.slice(bytes);
        let mut pieces: Vec<Bytes> = pieces.into_iter().map(slice).collect();
        let wants_newline = final_newline.unwrap_or(!lacks_newline);
        if !wants_newline && let Some(last) = pieces.last_mut() {
            last.truncate(last.len() - if last.ends_with(b"\r\n") { 2 } else { 1 });
        }
        pieces.into_iter().collect()
    }

    fn extend(&mut self, is_written: bool, source: Range<usize>) {
        let first_row = self.count();
        match self.runs.last_mut() {
            _ if source.is_empty() => {}
            Some(last) if last.is_written == is_written && last.source.end == source.start => {
                last.source.end = source.end
            }
            _ => self.runs.push(RowRun { first_row, is_written, source }),
        }
    }

    fn note(&mut self, hunk: ChangedRows) {
        match self.hunks.last_mut() {
            Some(last)
                if last.edit == hunk.edit && last.old.end == hunk.old.start && last.new.end == hunk.new.start =>
            {
                (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end);
            }
            _ => self.hunks.push(hunk),
        }
    }
}

impl Rows for Revised<'_> {
    fn count(&self) -> usize {
        self.runs.last().map_or(0, |last| last.first_row + last.source.len())
    }

    fn line(&self, row: usize) -> &[u8] {
        let last = self.last_read.get();
        let holds_row = |&index: &usize| {
            self.runs.get(index).is_some_and(|run| (run.first_row..run.first_row + run.source.len()).contains(&row))
        };
        let near = [last, last + 1, last.wrapping_sub(1), last + 2, last.wrapping_sub(2)].into_iter().find(holds_row);
        self.last_read.set(near.unwrap_or_else(|| self.runs.partition_point(|run| run.first_row <= row) - 1));
        let run = &self.runs[self.last_read.get()];
        let index = run.source.start + row - run.first_row;
        if run.is_written { self.written[index].0 } else { self.base.line(index) }
    }
}

/// The row's ending, or that of the row above a last line that has none.
fn ending_near(text: &Lines, row: usize) -> LineEnding {
    (0..text.count().min(row + 1)).rev().find_map(|row| text.ending(row)).unwrap_or(LineEnding::Lf)
}
