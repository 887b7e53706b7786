//! Exact matches. A file is scanned once for all the locators of its edits.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem;

use super::fold::folded_hash;
use super::index::{RowIndex, word_hashes};
use super::sieve::Sieve;
use super::{Pattern, RowRange};
use crate::syntax::LineStart;
use crate::text::{Lines, Rows, trim};

/// From the top down.
pub type Matches = Rc<[RowRange]>;

/// For this many keys, a vector search for each beats one pass over the lines.
const FEW_KEYS: usize = 1;

/// A key with more rows than this has its matches remembered, since edits may share it.
const FEW_ROWS: usize = 8;

/// After about this many scans of the text, an index of its lines is the cheaper way, and then one of its words.
pub(super) const SCANS_FOR_LINES: usize = 16;
const SCANS_FOR_WORDS: usize = 256;

/// A scan passes this many lines in the time that it takes to try a pattern at one.
const LINES_FOR_A_TRY: usize = 16;

pub struct Finder<'t> {
    text: &'t Lines,
    index: RefCell<HitIndex<'t>>,
    remembered: RefCell<HashMap<Vec<u8>, Matches>>,
    /// How many lines the searches without an index have passed.
    scanned: Cell<usize>,
    by_folded_line: OnceCell<RowIndex>,
    by_word: OnceCell<RowIndex>,
    /// How many bytes the searches for near lines have read.
    pub(super) compared: Cell<usize>,
    pub(super) line_starts: OnceCell<Vec<LineStart>>,
}

/// The rows of some keys, each as a chain through `hits`.
#[derive(Default)]
struct HitIndex<'t> {
    last_hit: HashMap<&'t [u8], Option<u32>>,
    /// A row, and the same key's hit before it.
    hits: Vec<(u32, Option<u32>)>,
}

impl HitIndex<'_> {
    fn rows_up_from(&self, last: Option<u32>) -> impl Iterator<Item = usize> {
        let hit = |at: Option<u32>| Some(self.hits[at? as usize]);
        std::iter::successors(hit(last), move |it| hit(it.1)).map(|it| it.0 as usize)
    }
}

impl<'t> Finder<'t> {
    pub fn new(text: &'t Lines) -> Self {
        let (index, remembered, scanned, by_folded_line, by_word, compared, line_starts) = Default::default();
        Self { text, index, remembered, scanned, by_folded_line, by_word, compared, line_starts }
    }

    pub fn text(&self) -> &'t Lines {
        self.text
    }

    /// Looks for all the patterns in one pass, so that finding each costs next to nothing.
    pub fn prepare(&self, patterns: impl Iterator<Item = Pattern<'t>>) {
        let HitIndex { last_hit, hits } = &mut *self.index.borrow_mut();
        let keys: Vec<&[u8]> = patterns.map(|it| it.pivot().1).filter(|key| !last_hit.contains_key(key)).collect();
        if keys.len() <= FEW_KEYS {
            return;
        }
        let sieve = Sieve::new(&keys);
        let mut wanted: HashMap<&[u8], Option<u32>> = keys.into_iter().map(|key| (key, None)).collect();
        hits.reserve(wanted.len());
        for row in sieve.rows_of(self.text) {
            if let Some(last) = wanted.get_mut(trim(self.text.line(row as usize))) {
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
        let (offset, rows) = self.candidates(pattern);
        if let [row] = rows[..] {
            return pattern.through(self.text, row, offset).map_or_else(Matches::default, |only| [only].into());
        }
        let most_compared = rows.len().saturating_mul(pattern.lines().len());
        self.scanned.update(|lines| lines.saturating_add(rows.len() * LINES_FOR_A_TRY));
        let matches: Matches = if most_compared > 2 * self.text.count() {
            pattern.everywhere(self.text).into()
        } else {
            rows.iter().filter_map(|&row| pattern.through(self.text, row, offset)).collect()
        };
        if rows.len() > FEW_ROWS {
            self.remembered.borrow_mut().insert(name(), matches.clone());
        }
        matches
    }

    /// Whether a row is the key but for the blanks at its ends.
    pub fn has_line(&self, key: &[u8]) -> bool {
        let is_key = |row: usize| trim(self.text.line(row)) == key;
        match self.index.borrow().last_hit.get(key) {
            Some(last) => last.is_some(),
            None if !self.has_scanned(SCANS_FOR_LINES) => self.rows_holding(key).any(is_key),
            None => self.by_line().rarest([folded_hash(key)].into_iter()).is_some_and(|(_, mut rows)| rows.any(is_key)),
        }
    }

    /// The number of one of the pattern's keys, and at least all the rows that are this key.
    fn candidates(&self, pattern: Pattern<'_>) -> (usize, Vec<usize>) {
        let ((offset, key), index) = (pattern.pivot(), self.index.borrow());
        let last = index.last_hit.get(key).copied();
        let is_rare = last.is_some_and(|last| last.is_none_or(|at| index.hits[at as usize].1.is_none()));
        if !is_rare && self.has_scanned(SCANS_FOR_LINES) {
            let (offset, rows) = self.rows_like(pattern);
            return (offset, rows.collect());
        }
        let Some(last) = last else {
            return (offset, self.rows_holding(key).filter(|&row| trim(self.text.line(row)) == key).collect());
        };
        let mut rows: Vec<usize> = index.rows_up_from(last).collect();
        rows.reverse();
        (offset, rows)
    }

    /// The number of the pattern's rarest key, and at least all the rows that fold to the same text as that.
    pub(super) fn rows_like(&self, pattern: Pattern<'_>) -> (usize, impl Iterator<Item = usize>) {
        self.by_line().rarest(pattern.keys().map(folded_hash)).expect("a pattern has a key")
    }

    fn by_line(&self) -> &RowIndex {
        self.by_folded_line.get_or_init(|| RowIndex::new(self.text, |line| [folded_hash(line)]))
    }

    /// At least all the rows that have `part` in them without a cut through a word.
    pub(super) fn rows_with_words(&self, part: &[u8]) -> Vec<usize> {
        let by_word = || self.by_word.get_or_init(|| RowIndex::new(self.text, word_hashes));
        match self.has_scanned(SCANS_FOR_WORDS).then(|| by_word().rarest(word_hashes(part))).flatten() {
            Some((_, rows)) => rows.collect(),
            None => self.rows_holding(part).collect(),
        }
    }

    pub(super) fn has_scanned(&self, times: usize) -> bool {
        self.scanned.get() > times.saturating_mul(self.text.count())
    }

    /// The rows with `part`, which is not empty, anywhere in them.
    pub(super) fn rows_holding(&self, part: &[u8]) -> impl Iterator<Item = usize> {
        let searcher = memmem::Finder::new(part);
        self.rows_found_by(move |rest| searcher.find(rest))
    }

    /// Each row in which `find` finds a byte.
    pub(super) fn rows_found_by(&self, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = usize> {
        self.scanned.update(|lines| lines.saturating_add(self.text.count()));
        let (text, mut from) = (self.text, 0);
        std::iter::from_fn(move || {
            let row = text.row_at(from + find(&text.bytes()[from..])?);
            from = text.span(row..row + 1).end;
            Some(row)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::locate::Line;
    use crate::syntax::Language;

    fn lines(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<&'static str>> {
        let kinds = [
            "a",
            "a",
            "a",
            "  a ",
            "",
            "b",
            "a + b",
            "a+b",
            "ab + b;",
            "- a b",
            "# a + b",
            "é a",
            "+",
            "a\u{200b}b +b;",
        ];
        prop::collection::vec(prop::sample::select(kinds.to_vec()), count)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_indexes_find_what_a_try_at_every_row_finds(text in lines(1..60), wanted in lines(1..5)) {
            let text = Lines::new(text.join("\n").into());
            let wanted: Vec<Line<'_>> = wanted.into_iter().map(Line::from).collect();
            let Some(pattern) = Pattern::new(&wanted) else { return Ok(()) };
            let expected: Vec<RowRange> = (0..text.count()).filter_map(|row| pattern.through(&text, row, 0)).collect();
            prop_assert_eq!(&pattern.everywhere(&text), &expected);

            let (fresh, indexed) = (Finder::new(&text), Finder::new(&text));
            indexed.scanned.set(usize::MAX);
            for finder in [&fresh, &indexed] {
                prop_assert_eq!(&finder.exact(pattern)[..], &expected);
                let key = trim(pattern.first());
                prop_assert_eq!(finder.has_line(key), text.iter().any(|line| trim(line) == key));
            }
            let language = Language::Python;
            prop_assert_eq!(indexed.folded(pattern, language), Finder::new(&text).folded(pattern, language));
            prop_assert_eq!(indexed.within_lines(pattern, language), fresh.within_lines(pattern, language));
            prop_assert_eq!(indexed.with_other_lead(pattern, language), fresh.with_other_lead(pattern, language));
        }
    }
}
