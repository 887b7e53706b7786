//! Matches that differ from their locator only in spacing or typography.

use bstr::ByteSlice;

use super::finder::SCANS_FOR_LINES;
use super::fold::{fold, folded_hash, strings};
use super::{Finder, Pattern, RowRange};
use crate::syntax::{Language, is_word_byte};
use crate::text::Rows;

impl Finder<'_> {
    /// The matches once both sides are folded. Spacing inside a string counts: `split(", ")` is not `split(",")`.
    pub fn folded(&self, pattern: Pattern<'_>, language: Language) -> Vec<RowRange> {
        let (offset, rows) = self.scanned_like(pattern).unwrap_or_else(|| {
            let (offset, rows) = self.rows_like(pattern);
            (offset, rows.collect())
        });
        let agree = |_, key: &[u8], line: &[u8]| {
            key == line || (fold(key) == fold(line) && strings(key, language) == strings(line, language))
        };
        rows.into_iter().filter_map(|row| pattern.through_by(self.text(), row, offset, agree)).collect()
    }

    /// Like [`Finder::rows_like`], while a scan is cheaper than the index. Folding leaves the words of ASCII lines whole.
    fn scanned_like(&self, pattern: Pattern<'_>) -> Option<(usize, Vec<usize>)> {
        let keys = pattern.keys().enumerate().filter(|(_, key)| key.is_ascii() && !self.has_scanned(SCANS_FOR_LINES));
        let words =
            keys.flat_map(|(offset, key)| key.split(|&byte| !is_word_byte(byte)).map(move |word| (word, offset, key)));
        let (word, offset, key) = words.max_by_key(|(word, ..)| word.len()).filter(|(word, ..)| !word.is_empty())?;
        let (text, hash) = (self.text(), folded_hash(key));
        let marked = self.rows_found_by(<[u8]>::find_non_ascii_byte);
        let mut rows: Vec<usize> =
            self.rows_holding(word).chain(marked).filter(|&row| folded_hash(text.line(row)) == hash).collect();
        rows.sort_unstable();
        rows.dedup();
        Some((offset, rows))
    }
}
