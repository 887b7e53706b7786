//! A text with edits laid over it. Rows keep their numbers, and each change remembers its edit.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::written::{self, WrittenLine};
use crate::locate::RowRange;
use crate::syntax::Language;
use crate::text::{Lines, Rows, is_blank, trim};

/// One run of lines to take out, and the lines to put in their place.
#[derive(Debug, Clone)]
pub struct Splice<'a> {
    pub rows: RowRange,
    pub lines: Vec<Cow<'a, [u8]>>,
    /// Whether the lines belong to the row above, as those of INSERT_AFTER do. They then go before what other edits put
    /// there.
    pub clings_above: bool,
    /// How many blank lines at its start and its end are spacing, which merges with the blank lines beside it.
    pub gaps: (usize, usize),
    /// Whether the blank lines on both sides of its rows merge.
    pub joins_gaps: bool,
}

impl<'a> Splice<'a> {
    pub fn new(rows: RowRange, lines: Vec<Cow<'a, [u8]>>, clings_above: bool) -> Self {
        Self { rows, lines, clings_above, gaps: (0, 0), joins_gaps: false }
    }

    pub fn into_owned(self) -> Splice<'static> {
        let lines = self.lines.into_iter().map(|line| Cow::Owned(line.into_owned())).collect();
        Splice { rows: self.rows, lines, clings_above: self.clings_above, gaps: self.gaps, joins_gaps: self.joins_gaps }
    }
}

/// One line that goes in above a row of the base, or that row going out.
#[derive(Debug, Clone, Copy)]
pub struct LineChange<'d> {
    pub row: usize,
    pub edit: usize,
    pub kind: ChangeKind<'d>,
}

#[derive(Debug, Clone, Copy)]
pub enum ChangeKind<'d> {
    Add { line: &'d [u8], is_gap: bool },
    Remove { joins_gaps: bool },
}

impl LineChange<'_> {
    /// The row of the base that follows it.
    pub fn next_row(&self) -> usize {
        self.row + usize::from(matches!(self.kind, ChangeKind::Remove { .. }))
    }

    pub fn borders_on_gap(&self) -> bool {
        matches!(self.kind, ChangeKind::Add { is_gap: true, .. } | ChangeKind::Remove { joins_gaps: true })
    }
}

pub struct Draft<'t> {
    pub base: &'t Lines,
    language: Language,
    pub(super) slots: BTreeMap<usize, RowSlot<'t>>,
    /// The hashes of the written lines, trimmed. Only edits that build on others need them.
    written_keys: OnceCell<HashSet<u64>>,
}

/// What has happened at one row of the base.
#[derive(Default)]
pub(super) struct RowSlot<'t> {
    pub above: Vec<WrittenLine<'t>>,
    pub removed_by: Option<usize>,
    joins_gaps: bool,
}

impl<'t> Draft<'t> {
    pub fn new(base: &'t Lines, language: Language) -> Self {
        Self { base, language, slots: BTreeMap::new(), written_keys: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// An edit that removed text from the rows.
    pub fn remover_of(&self, rows: &RowRange) -> Option<usize> {
        let mut with_text = self.slots.range(rows.clone()).filter(|(_, slot)| slot.removed_by.is_some());
        with_text.find(|(row, _)| !is_blank(self.base.line(**row)))?.1.removed_by
    }

    /// An edit that removed text from the rows, or put lines between them.
    pub fn changer_of(&self, rows: &RowRange) -> Option<usize> {
        let inner = rows.end.min(rows.start + 1)..rows.end;
        self.remover_of(rows).or_else(|| self.slots.range(inner).find_map(|(_, slot)| Some(slot.above.first()?.by)))
    }

    /// The edit that wrote the first line above the row.
    pub fn first_writer_at(&self, row: usize) -> Option<usize> {
        Some(self.slots.get(&row)?.above.first()?.by)
    }

    /// An edit that has already put just these lines at the splice's place.
    pub fn repeater_of(&self, splice: &Splice<'_>) -> Option<usize> {
        let above = &self.slots.get(&splice.rows.start).filter(|_| !splice.lines.is_empty())?.above;
        let is_same = |run: &&[WrittenLine<'_>]| run.iter().map(|written| &written.line).eq(&splice.lines);
        above.chunk_by(|left, right| left.by == right.by).find(is_same).map(|run| run[0].by)
    }

    /// The edit that wrote the line, if one did.
    pub fn writer_of(&self, spot: DraftPosition) -> Option<usize> {
        spot.index.map(|index| self.slots[&spot.row].above[index].by)
    }

    pub fn may_have_written(&self, key: &[u8]) -> bool {
        let lines = self.slots.values().flat_map(|slot| &slot.above);
        self.written_keys.get_or_init(|| lines.map(|it| xxh3_64(trim(&it.line))).collect()).contains(&xxh3_64(key))
    }

    /// The lines that were written, and that no later edit took out again.
    pub fn written_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.slots.values().flat_map(|slot| &slot.above).filter(|it| it.removed_by.is_none()).map(|it| &*it.line)
    }

    /// The lines that one edit wrote.
    pub fn lines_of(&self, edit: usize) -> impl Iterator<Item = &[u8]> {
        self.slots.values().flat_map(|slot| &slot.above).filter(move |it| it.by == edit).map(|it| &*it.line)
    }

    /// The lines that stand written, each with the row that it stands above and its edit.
    pub fn written_lines_mut(&mut self) -> impl Iterator<Item = (usize, usize, &mut Cow<'t, [u8]>)> {
        let written = self.slots.iter_mut().flat_map(|(&row, slot)| slot.above.iter_mut().map(move |it| (row, it)));
        written.filter(|(_, it)| it.removed_by.is_none()).map(|(row, it)| (row, it.by, &mut it.line))
    }

    /// Each row that was removed, with its edit.
    pub fn removals(&self) -> impl Iterator<Item = (usize, usize)> {
        self.slots.iter().filter_map(|(&row, slot)| Some((row, slot.removed_by?)))
    }

    /// Replaces or removes a row that no edit has removed, or only a skipped one.
    pub fn overwrite(&mut self, edit: usize, row: usize, line: Option<Vec<u8>>) {
        let slot = self.slots.entry(row).or_default();
        slot.removed_by = Some(edit);
        slot.above.extend(line.map(|line| WrittenLine {
            line: line.into(),
            by: edit,
            removed_by: None,
            clings_above: false,
            is_gap: false,
        }));
    }

    /// Applies splices that are in order, whose rows count lines of the base or, if it is given, of `view`.
    pub fn apply(&mut self, edit: usize, splices: Vec<Splice<'t>>, view: Option<&[DraftPosition]>) {
        let spot = |row: usize| view.map_or(DraftPosition { row, index: None }, |view| view[row]);
        // From the bottom up, so that a view's indices hold.
        for splice in splices.into_iter().rev() {
            let above = splice.rows.start.checked_sub(1).filter(|_| splice.clings_above).map(spot);
            let place = match above {
                Some(DraftPosition { row, index: Some(index) }) => DraftPosition { row, index: Some(index + 1) },
                Some(DraftPosition { row, index: None }) => DraftPosition { row: row + 1, index: Some(0) },
                None if splice.clings_above && view.is_none() => self.top(),
                None => spot(splice.rows.start),
            };
            for DraftPosition { row, index } in splice.rows.clone().map(spot) {
                let slot = self.slots.entry(row).or_default();
                slot.joins_gaps |= splice.joins_gaps;
                let removed_by = match index {
                    Some(index) => &mut slot.above[index].removed_by,
                    None => &mut slot.removed_by,
                };
                removed_by.get_or_insert(edit);
            }
            self.write(edit, splice, place);
        }
    }

    /// The start of the file, past what earlier edits have put at that very place.
    fn top(&self) -> DraftPosition {
        let written = self.slots.get(&0).into_iter().flat_map(|slot| &slot.above);
        DraftPosition { row: 0, index: Some(written.take_while(|line| line.clings_above).count()) }
    }

    fn write(&mut self, edit: usize, splice: Splice<'t>, DraftPosition { row, index }: DraftPosition) {
        if splice.lines.is_empty() {
            return;
        }
        if let Some(keys) = self.written_keys.get_mut() {
            keys.extend(splice.lines.iter().map(|line| xxh3_64(trim(line))));
        }
        let slot = self.slots.entry(row).or_default();
        // Lines that go in before a row also go before what another edit has put in its place.
        let replacement = || slot.above.iter().position(|line| Some(line.by) == slot.removed_by && line.by != edit);
        let mut index = index.or_else(replacement).unwrap_or(slot.above.len());
        if !slot.above.is_empty() && splice.rows.is_empty() {
            let below = if row < self.base.count() { self.base.line(row) } else { b"" };
            let own = Vec::from_iter(splice.lines.iter().map(|line| &**line));
            index = match splice.clings_above {
                true => written::past_block(self.language, &slot.above, index, &own),
                false => written::above_decorators(self.language, &slot.above, index, &own, below),
            };
        }
        let (text, clings_above) = (splice.gaps.0..splice.lines.len() - splice.gaps.1, splice.clings_above);
        let lines = splice.lines.into_iter().enumerate().map(|(at, line)| WrittenLine {
            line,
            by: edit,
            removed_by: None,
            clings_above,
            is_gap: !text.contains(&at),
        });
        slot.above.splice(index..index, lines);
    }

    /// What the edits that are kept come to, from the top down.
    pub fn changes(&self, keep: &dyn Fn(usize) -> bool) -> Vec<LineChange<'_>> {
        let mut changes = Vec::with_capacity(self.slots.len() * 2);
        for (&row, slot) in &self.slots {
            for WrittenLine { line, by, is_gap, removed_by, .. } in &slot.above {
                if keep(*by) && !removed_by.is_some_and(keep) {
                    changes.push(LineChange { row, edit: *by, kind: ChangeKind::Add { line, is_gap: *is_gap } });
                }
            }
            if let Some(edit) = slot.removed_by.filter(|&edit| keep(edit)) {
                changes.push(LineChange { row, edit, kind: ChangeKind::Remove { joins_gaps: slot.joins_gaps } });
            }
        }
        changes
    }
}

/// A line of the draft: a row of the base, or the written line with that index above the row.
#[derive(Debug, Clone, Copy)]
pub struct DraftPosition {
    pub row: usize,
    pub index: Option<usize>,
}
