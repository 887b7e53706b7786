//! A draft as a text of its own, for edits that build on earlier ones.

use std::iter::successors;
use std::ops::Range;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::draft::{Draft, Written};
use crate::locate::Finder;
use crate::text::{Lines, Rows, is_blank, trim};

/// A line of the draft: a row of the base, or the written line with that index above the row.
#[derive(Debug, Clone, Copy)]
pub struct Spot {
    pub row: usize,
    pub(super) index: Option<usize>,
}

pub struct View {
    pub text: Lines,
    /// One for each row, and one for the end.
    pub spots: Vec<Spot>,
    /// Whether the draft may go on above it, and below it.
    pub is_cut: (bool, bool),
}

/// By the hash of its key, the row above which a line was written and where its text is. None for several.
#[derive(Default)]
pub(super) struct WrittenKeys(HashMap<u64, Option<(usize, Range<usize>)>>);

impl WrittenKeys {
    pub fn add(&mut self, line: &[u8], row: usize, text: Range<usize>) {
        let hash = xxh3_64(trim(&as_one_row(line).collect::<Vec<u8>>()));
        self.0.entry(hash).and_modify(|only| *only = None).or_insert(Some((row, text)));
    }
}

/// A stray CR in content must not make a row that has no spot.
fn as_one_row(line: &[u8]) -> impl Iterator<Item = u8> {
    line.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n'))
}

impl Draft<'_> {
    pub fn may_have_written(&self, key: &[u8]) -> bool {
        self.written_keys().0.contains_key(&xxh3_64(key))
    }

    pub fn view(&self) -> View {
        let mut spots = Vec::with_capacity(self.base.count() + 1);
        let mut next = 0;
        for (&row, slot) in &self.slots {
            spots.extend((next..row).map(|row| Spot { row, index: None }));
            let standing = slot.above.iter().enumerate().filter(|(_, line)| line.removed_by.is_none());
            spots.extend(standing.map(|(index, _)| Spot { row, index: Some(index) }));
            next = row + usize::from(slot.removed_by.is_some());
        }
        spots.extend((next..=self.base.count()).map(|row| Spot { row, index: None }));
        self.view_of(spots, (false, false))
    }

    /// About how many lines it has.
    pub fn size(&self) -> usize {
        self.base.count() + self.written_keys().0.len()
    }

    /// The line with this key, if it is plain to see that the draft has no other. `finder` is the base's.
    pub fn only_line(&self, key: &[u8], finder: &Finder<'_>) -> Option<Spot> {
        const MANY: usize = 3;
        let written = match self.written_keys().0.get(&xxh3_64(key)) {
            Some(only) => Some(only.clone()?),
            None => None,
        };
        let rows = Some(finder.some_rows(key, MANY)).filter(|rows| rows.len() < MANY)?;
        let mut kept = rows.into_iter().map(|row| Spot { row, index: None }).filter(|&spot| self.stands(spot));
        match (written, kept.next(), kept.next()) {
            (None, only, None) => only,
            (Some((row, text)), None, _) => {
                Some(Spot { row, index: Some(self.above(row).iter().rposition(|line| line.text == text)?) })
            }
            _ => None,
        }
    }

    /// A line between `reach` lines with text on either side.
    pub fn view_around(&self, middle: Spot, reach: usize) -> View {
        let mut spots = self.walk(self.before(middle), Self::before, reach);
        let is_cut_above = spots.iter().filter(|&&spot| !is_blank(self.line(spot))).count() == reach;
        spots.reverse();
        // The last of them stands for the end.
        spots.extend(self.walk(Some(middle), Self::after, reach + 2));
        let is_cut_below = spots.last().is_some_and(|&last| !self.is_end(last));
        self.view_of(spots, (is_cut_above, is_cut_below))
    }

    /// The lines that stand, until `count` of them have text.
    fn walk(&self, first: Option<Spot>, next: fn(&Self, Spot) -> Option<Spot>, mut count: usize) -> Vec<Spot> {
        let is_wanted = |spot: &Spot| {
            let is_wanted = count > 0;
            count -= usize::from(is_wanted && !self.is_end(*spot) && !is_blank(self.line(*spot)));
            is_wanted
        };
        successors(first, |&spot| next(self, spot)).filter(|&spot| self.stands(spot)).take_while(is_wanted).collect()
    }

    fn stands(&self, spot: Spot) -> bool {
        match spot.index {
            Some(index) => self.above(spot.row)[index].removed_by.is_none(),
            None => self.slots.get(&spot.row).is_none_or(|slot| slot.removed_by.is_none()),
        }
    }

    /// The next spot up. Of written lines it passes over those that were removed.
    fn before(&self, Spot { row, index }: Spot) -> Option<Spot> {
        let above = self.above(row);
        match above[..index.unwrap_or(above.len())].iter().rposition(|line| line.removed_by.is_none()) {
            None => Some(Spot { row: row.checked_sub(1)?, index: None }),
            index => Some(Spot { row, index }),
        }
    }

    fn after(&self, spot: Spot) -> Option<Spot> {
        let (row, from) = spot.index.map_or((spot.row + 1, 0), |index| (spot.row, index + 1));
        let index = self.above(row)[from..].iter().position(|line| line.removed_by.is_none()).map(|at| from + at);
        (!self.is_end(spot)).then_some(Spot { row, index })
    }

    fn is_end(&self, spot: Spot) -> bool {
        spot.index.is_none() && spot.row == self.base.count()
    }

    fn above(&self, row: usize) -> &[Written] {
        self.slots.get(&row).map_or(&[], |slot| &slot.above)
    }

    fn line(&self, Spot { row, index }: Spot) -> &[u8] {
        index.map_or_else(|| self.base.line(row), |index| self.text_of(&self.above(row)[index]))
    }

    fn view_of(&self, spots: Vec<Spot>, is_cut: (bool, bool)) -> View {
        let mut bytes = Vec::new();
        for &spot in &spots[..spots.len() - 1] {
            match spot.index {
                Some(_) => bytes.extend(as_one_row(self.line(spot))),
                None => bytes.extend_from_slice(self.line(spot)),
            }
            bytes.push(b'\n');
        }
        View { text: Lines::new(bytes.into()), spots, is_cut }
    }

    fn written_keys(&self) -> &WrittenKeys {
        self.keys.get_or_init(|| {
            let mut keys = WrittenKeys::default();
            for (&row, slot) in &self.slots {
                slot.above.iter().for_each(|line| keys.add(self.text_of(line), row, line.text.clone()));
            }
            keys
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::draft::Splice;
    use super::*;

    #[test]
    fn the_view_around_a_line_is_that_part_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let base = Lines::new("a\n\nb\nc\n\n\nd\ne\nf\n".into());
        for _ in 0..200 {
            let mut draft = Draft::new(&base);
            for edit in 0..8 {
                let view = draft.view();
                let start = random.usize(..=view.text.count());
                let rows = start..view.text.count().min(start + random.usize(..3));
                let key = format!("new {edit}").into_bytes();
                let lines = vec![key.clone().into(), [&b""[..], b"x"][random.usize(..2)].into()];
                draft.apply(edit, &[Splice { rows, lines, clings_above: random.bool() }], Some(&view));

                let middle = draft.only_line(&key, &Finder::new(&base)).unwrap();
                let (whole, near) = (draft.view(), draft.view_around(middle, 2));
                let solid: Vec<usize> =
                    (0..whole.text.count()).filter(|&row| !is_blank(whole.text.line(row))).collect();
                let at = solid.iter().position(|&row| whole.text.line(row) == key).unwrap();
                let first = at.checked_sub(2).map_or(0, |above| solid[above]);
                let end = solid.get(at + 3).copied().unwrap_or(whole.text.count());
                assert_eq!(near.text.bytes(), &whole.text.bytes()[whole.text.span(first..end)]);
                assert_eq!(format!("{:?}", near.spots), format!("{:?}", &whole.spots[first..=end]));
                assert_eq!(near.is_cut, (at >= 2, end < whole.text.count()));
            }
        }
    }
}
