//! A locator as the format compares it: blank lines, and blanks at the ends of a line, do not count.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::text::{Lines, Rows, is_blank, non_blank_range, trim};

pub type Line<'a> = Cow<'a, str>;

/// Rows of a text, from 0. A match starts and ends on a line that is not blank.
pub type RowRange = Range<usize>;

/// Lines of which the first and the last are not blank.
#[derive(Debug, Clone, Copy)]
pub struct Pattern<'a> {
    lines: &'a [Line<'a>],
}

/// How many blank lines, up to `limit`, end just above `row`.
pub fn blanks_above(text: &Lines, row: usize, limit: usize) -> usize {
    (0..row).rev().take(limit).take_while(|&row| is_blank(text.line(row))).count()
}

/// How many blank lines, up to `limit`, start at `row`.
pub fn blanks_below(text: &Lines, row: usize, limit: usize) -> usize {
    (row..text.count()).take(limit).take_while(|&row| is_blank(text.line(row))).count()
}

impl<'a> Pattern<'a> {
    /// None if there is no text to look for.
    pub fn new(lines: &'a [Line<'a>]) -> Option<Self> {
        Some(Self { lines: &lines[non_blank_range(lines)] }).filter(|pattern| !pattern.lines.is_empty())
    }

    pub fn lines(self) -> &'a [Line<'a>] {
        self.lines
    }

    /// The lines that are not blank, as they were written.
    pub fn written(self) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
        self.lines.iter().map(|line| line.as_bytes()).filter(|line| !is_blank(line))
    }

    pub fn keys(self) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
        self.written().map(trim)
    }

    pub fn first(self) -> &'a [u8] {
        self.lines[0].as_bytes()
    }

    pub fn last(self) -> &'a [u8] {
        self.lines[self.lines.len() - 1].as_bytes()
    }

    /// The key to search by, and how many keys stand above it. The longest is seldom a common one.
    pub fn pivot(self) -> (usize, &'a [u8]) {
        self.keys().enumerate().max_by_key(|(_, key)| key.len()).unwrap_or_default()
    }

    pub fn ends_with(self, other: Pattern<'_>) -> bool {
        let mut own = self.keys().rev();
        other.keys().rev().all(|key| own.next() == Some(key))
    }

    /// The match whose key number `offset` stands at `row`.
    pub fn through(self, text: &Lines, row: usize, offset: usize) -> Option<RowRange> {
        self.through_by(text, row, offset, |_, key, line| key == line)
    }

    /// The same, where `agree` is given a key's number, the key and the file's trimmed line.
    pub fn through_by(
        self,
        text: &Lines,
        row: usize,
        offset: usize,
        mut agree: impl FnMut(usize, &[u8], &[u8]) -> bool,
    ) -> Option<RowRange> {
        let has_text = |row: &usize| !is_blank(text.line(*row));
        let start = match offset.checked_sub(1) {
            Some(skipped) => (0..row).rev().filter(has_text).nth(skipped)?,
            None => Some(row).filter(|row| *row < text.count()).filter(has_text)?,
        };
        let mut rows = (start..text.count()).filter(has_text);
        let mut last = start;
        for (number, key) in self.keys().enumerate() {
            last = rows.next().filter(|&row| agree(number, key, trim(text.line(row))))?;
        }
        Some(start..last + 1)
    }

    /// All matches, by Knuth, Morris and Pratt: linear also where the text and the pattern repeat their lines.
    pub(super) fn everywhere(self, text: &Lines) -> Vec<RowRange> {
        let keys: Vec<&[u8]> = self.keys().collect();
        // For each count of matched keys, how many still match once the start has moved on.
        let mut fallback = vec![0; keys.len() + 1];
        let advance = |fallback: &[usize], mut matched: usize, line: &[u8]| {
            while matched > 0 && keys.get(matched) != Some(&line) {
                matched = fallback[matched];
            }
            matched + usize::from(keys[matched] == line)
        };
        for (number, key) in keys.iter().enumerate().skip(1) {
            fallback[number + 1] = advance(&fallback, fallback[number], key);
        }
        let rows: Vec<usize> = (0..text.count()).filter(|&row| !is_blank(text.line(row))).collect();
        let mut matched = 0;
        let ending_at = |(number, &row): (usize, &usize)| {
            matched = advance(&fallback, matched, trim(text.line(row)));
            (matched == keys.len()).then(|| rows[number + 1 - matched]..row + 1)
        };
        rows.iter().enumerate().filter_map(ending_at).collect()
    }

    /// The match that ends at the last line with text above `row`.
    pub fn ending_above(self, text: &Lines, row: usize) -> Option<RowRange> {
        self.through(text, row, self.keys().count())
    }

    /// The match that starts at the first line with text from `row` on.
    pub fn starting_from(self, text: &Lines, row: usize) -> Option<RowRange> {
        self.through(text, row + blanks_below(text, row, usize::MAX), 0)
    }

    /// Each written line with the row that it matched.
    pub fn beside(self, text: &Lines, rows: RowRange) -> impl Iterator<Item = (&'a [u8], usize)> + Clone {
        self.written().zip(rows.filter(|&row| !is_blank(text.line(row))))
    }
}

impl PartialEq for Pattern<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.keys().eq(other.keys())
    }
}

impl Eq for Pattern<'_> {}

impl Hash for Pattern<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.keys().for_each(|key| key.hash(hasher));
    }
}
