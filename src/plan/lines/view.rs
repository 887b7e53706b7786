//! A draft as a text of its own, for edits that build on earlier ones.

use bstr::ByteSlice;

use super::draft::{Draft, DraftPosition};
use crate::locate::RowRange;
use crate::text::{Lines, Rows};

pub struct DraftView {
    pub text: Lines,
    /// One for each row, and one for the end.
    pub spots: Vec<DraftPosition>,
}

impl DraftView {
    pub fn of(draft: &Draft<'_>) -> Self {
        let base = draft.base;
        let (mut bytes, mut spots) = (Vec::with_capacity(base.bytes().len()), Vec::with_capacity(base.count() + 1));
        let mut push = |line: &[u8], spot: DraftPosition| {
            bytes.extend_from_slice(line);
            bytes.push(b'\n');
            spots.push(spot);
        };
        let mut next = 0;
        for (&row, slot) in &draft.slots {
            (next..row).for_each(|row| push(base.line(row), DraftPosition { row, index: None }));
            for (index, written) in slot.above.iter().enumerate().filter(|(_, it)| it.removed_by.is_none()) {
                // A stray CR in content must not make a row that has no spot.
                push(&written.line.replace("\r", ""), DraftPosition { row, index: Some(index) });
            }
            next = row + usize::from(slot.removed_by.is_some());
        }
        (next..base.count()).for_each(|row| push(base.line(row), DraftPosition { row, index: None }));
        spots.push(DraftPosition { row: base.count(), index: None });
        Self { text: Lines::new(bytes.into()), spots }
    }

    /// The first row of the view that stands at this row of the base or below it.
    pub fn row_for(&self, base_row: usize) -> usize {
        self.spots.partition_point(|spot| spot.row < base_row)
    }

    pub fn base_rows(&self, rows: &RowRange) -> RowRange {
        self.spots[rows.start].row..self.spots[rows.end].row
    }

    /// The edits that wrote some of the rows.
    pub fn writers(&self, draft: &Draft<'_>, rows: &RowRange) -> Vec<usize> {
        let mut writers: Vec<usize> = self.spots[rows.clone()].iter().filter_map(|&it| draft.writer_of(it)).collect();
        writers.dedup();
        writers
    }
}
