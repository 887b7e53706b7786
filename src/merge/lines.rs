//! The merge of lines. Unlike git's and `similar`'s own, it merges changes on adjacent lines.

use std::ops::Range;

use crate::text::{Difference, differences, whole_lines};

/// One of the two changed versions. In a pair of anything, ours comes first.
pub struct MergeSide<'a> {
    pub lines: Vec<&'a [u8]>,
    changes: Vec<Difference>,
}

impl<'a> MergeSide<'a> {
    pub fn new(base: &[&'a [u8]], text: &'a [u8]) -> Self {
        let lines = whole_lines(text);
        Self { changes: differences(base, &lines), lines }
    }

    /// The base's row for one of this side, unless this side wrote it.
    pub fn base_row(&self, row: usize) -> Option<usize> {
        match self.changes[..self.changes.partition_point(|change| change.new.start <= row)].last() {
            Some(change) => row.checked_sub(change.new.end).map(|below| change.old.end + below),
            None => Some(row),
        }
    }
}

#[derive(Default)]
pub struct Merged<'a> {
    pub lines: Vec<&'a [u8]>,
    /// For each line, its row on each side that has it.
    pub origins: Vec<[Option<usize>; 2]>,
}

impl<'a> Merged<'a> {
    /// `starts` has the row of the first line on each side that has these lines.
    fn extend(&mut self, lines: &[&'a [u8]], starts: [Option<usize>; 2]) {
        self.lines.extend(lines);
        self.origins.extend((0..lines.len()).map(|offset| starts.map(|start| Some(start? + offset))));
    }

    /// For rising rows of the result, the runs of our lines that are them or stand above them.
    pub fn our_rows_near(&self, rows: &[usize]) -> Vec<Conflict> {
        let mut runs = Vec::<Conflict>::new();
        for &row in rows {
            let ours = self.origins.iter().take(row + 1).rev().find_map(|[ours, _]| *ours).unwrap_or(0);
            match runs.last_mut() {
                Some(last) if ours <= last.end => last.end = ours + 1,
                _ => runs.push(ours..ours + 1),
            }
        }
        runs
    }
}

pub fn merge<'a>(base: &[&'a [u8]], sides: &[MergeSide<'a>; 2]) -> Result<Merged<'a>, Vec<Conflict>> {
    let [mut ours, mut theirs] = sides.each_ref().map(|side| SideCursor { changes: &side.changes, taken: 0 });
    let (mut merged, mut conflicts, mut done) = (Merged::default(), Vec::new(), 0);
    // At one row an insertion comes first, since it stands above the lines that start there.
    while let Some(mut rows) =
        [&ours, &theirs].into_iter().filter_map(SideCursor::peek).min_by_key(|rows| (rows.start, rows.end))
    {
        merged.extend(&base[done..rows.start], [Some(ours.row(done)), Some(theirs.row(done))]);
        let (our_start, their_start) = (ours.row(rows.start), theirs.row(rows.start));
        while ours.take(&mut rows) | theirs.take(&mut rows) {}
        done = rows.end;
        let old = &base[rows];
        let (our, their) = (&sides[0].lines[our_start..ours.row(done)], &sides[1].lines[their_start..theirs.row(done)]);
        let chosen = if our == old { their } else { our };
        let joins_lines = !chosen.is_empty() && merged.lines.last().is_some_and(|last| !last.ends_with(b"\n"));
        if joins_lines || (our != old && their != old && our != their) {
            conflicts.push(our_start..ours.row(done));
        } else {
            merged.extend(chosen, [(chosen == our).then_some(our_start), (chosen == their).then_some(their_start)]);
        }
    }
    merged.extend(&base[done..], [Some(ours.row(done)), Some(theirs.row(done))]);
    if conflicts.is_empty() { Ok(merged) } else { Err(conflicts) }
}

/// How far the merge has come in one side's changes.
struct SideCursor<'a> {
    changes: &'a [Difference],
    taken: usize,
}

impl SideCursor<'_> {
    /// The base's rows of the next change.
    fn peek(&self) -> Option<Range<usize>> {
        self.changes.get(self.taken).map(|change| change.old.clone())
    }

    /// Takes the next change if it overlaps the base's `rows`, and widens them to hold it.
    fn take(&mut self, rows: &mut Range<usize>) -> bool {
        let Some(next) = self.peek().filter(|next| next.start < rows.end || next == rows) else { return false };
        rows.end = rows.end.max(next.end);
        self.taken += 1;
        true
    }

    /// This side's row for one of the base that lies past all changes taken.
    fn row(&self, base_row: usize) -> usize {
        self.changes[..self.taken].last().map_or(base_row, |last| base_row - last.old.end + last.new.end)
    }
}

/// Rows of our side, from 0, that cannot be merged with the other's change.
pub type Conflict = Range<usize>;
