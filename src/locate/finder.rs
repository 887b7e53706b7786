//! Exact matches. A file is scanned once for all the locators of its edits.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem;

use super::{Pattern, RowRange};
use crate::text::{Lines, Rows, trim, trim_end};

/// From the top down.
pub type Matches = Rc<[RowRange]>;

/// For this many keys, a vector search for each beats one pass over the lines.
const FEW_KEYS: usize = 6;

/// A key with more rows than this has its matches remembered, since edits may share it.
const FEW_ROWS: usize = 8;

pub struct Finder<'t> {
    text: &'t Lines,
    index: RefCell<Index<'t>>,
    remembered: RefCell<HashMap<Vec<u8>, Matches>>,
    /// The hash of each line's folded text above its row, sorted.
    pub(super) folded: OnceCell<Vec<u64>>,
    /// How many bytes the searches for near lines have read.
    pub(super) compared: Cell<usize>,
}

/// The rows of some keys, each as a chain through `hits`.
#[derive(Default)]
struct Index<'t> {
    last_hit: HashMap<&'t [u8], Option<u32>>,
    /// A row, and the same key's hit before it.
    hits: Vec<(u32, Option<u32>)>,
}

impl<'t> Finder<'t> {
    pub fn new(text: &'t Lines) -> Self {
        let (index, remembered) = Default::default();
        Self { text, index, remembered, folded: OnceCell::new(), compared: Cell::new(0) }
    }

    pub fn text(&self) -> &'t Lines {
        self.text
    }

    /// Looks for all the patterns in one pass, so that finding each costs next to nothing.
    pub fn prepare(&self, patterns: impl Iterator<Item = Pattern<'t>>) {
        let Index { last_hit, hits } = &mut *self.index.borrow_mut();
        let keys: Vec<&[u8]> = patterns.map(|it| it.pivot().1).filter(|key| !last_hit.contains_key(key)).collect();
        if keys.len() <= FEW_KEYS {
            return;
        }
        let sieve = Sieve::new(&keys);
        let mut wanted: HashMap<&[u8], Option<u32>> = keys.into_iter().map(|key| (key, None)).collect();
        for (line, row) in self.text.iter().zip(0..) {
            if sieve.may_hold(trim_end(line))
                && let Some(last) = wanted.get_mut(trim(line))
            {
                hits.push((row, last.replace(hits.len() as u32)));
            }
        }
        if last_hit.is_empty() { *last_hit = wanted } else { last_hit.extend(wanted) }
    }

    pub fn exact(&self, pattern: Pattern<'_>) -> Matches {
        let name = || pattern.keys().collect::<Vec<_>>().join(&b'\n');
        if !self.remembered.borrow().is_empty()
            && let Some(matches) = self.remembered.borrow().get(&name())
        {
            return matches.clone();
        }
        let (offset, key) = pattern.pivot();
        let rows = self.rows_of(key);
        if let [row] = rows[..] {
            return pattern.through(self.text, row, offset).map_or_else(Matches::default, |only| [only].into());
        }
        let matches: Matches = rows.iter().filter_map(|&row| pattern.through(self.text, row, offset)).collect();
        if rows.len() > FEW_ROWS {
            self.remembered.borrow_mut().insert(name(), matches.clone());
        }
        matches
    }

    /// The rows that are the key but for the blanks at their ends.
    pub fn rows_of(&self, key: &[u8]) -> Vec<usize> {
        let index = self.index.borrow();
        let Some(&last) = index.last_hit.get(key) else {
            return self.rows_holding(key).filter(|&row| trim(self.text.line(row)) == key).collect();
        };
        let hit = |at: Option<u32>| Some(index.hits[at? as usize]);
        let mut rows: Vec<usize> = std::iter::successors(hit(last), |it| hit(it.1)).map(|it| it.0 as usize).collect();
        rows.reverse();
        rows
    }

    /// The rows with `part`, which is not empty, anywhere in them.
    pub(super) fn rows_holding(&self, part: &[u8]) -> impl Iterator<Item = usize> {
        let (text, searcher, mut from) = (self.text, memmem::Finder::new(part), 0);
        std::iter::from_fn(move || {
            let row = text.row_at(from + searcher.find(&text.bytes()[from..])?);
            from = text.span(row..row + 1).end;
            Some(row)
        })
    }
}

/// Turns most lines away by their last bytes, so that their indentation need not even be skipped.
struct Sieve {
    /// A bit for the last eight bytes of each key that has as many.
    bits: Vec<u64>,
    shift: u32,
    /// The last bytes of the shorter keys.
    short: [bool; 256],
}

impl Sieve {
    fn new(keys: &[&[u8]]) -> Self {
        let words = keys.len().next_power_of_two();
        let mut sieve = Self { bits: vec![0; words], shift: u64::BITS - (words * 64).ilog2(), short: [false; 256] };
        for key in keys {
            match (sieve.bit(key), key.last()) {
                (Some(bit), _) => sieve.bits[bit / 64] |= 1 << (bit % 64),
                (None, last) => sieve.short[usize::from(*last.unwrap_or(&0))] = true,
            }
        }
        sieve
    }

    #[inline]
    fn may_hold(&self, line: &[u8]) -> bool {
        self.bit(line).is_some_and(|bit| self.bits[bit / 64] & (1 << (bit % 64)) != 0)
            || line.last().is_some_and(|&last| self.short[usize::from(last)])
    }

    #[inline]
    fn bit(&self, text: &[u8]) -> Option<usize> {
        Some((u64::from_le_bytes(*text.last_chunk()?).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize)
    }
}
