//! Rows by hash. An index costs as much as dozens of scans, so a finder builds one only after that many.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::text::Lines;

/// A hash in the upper half and a row in the lower, sorted.
pub(super) struct RowIndex(Vec<u64>);

impl RowIndex {
    pub fn new<'t, Hashes: IntoIterator<Item = u32>>(text: &'t Lines, hashes: impl Fn(&'t [u8]) -> Hashes) -> Self {
        let entries = |(line, row): (_, u64)| hashes(line).into_iter().map(move |hash| u64::from(hash) << 32 | row);
        let mut entries: Vec<u64> = text.iter().zip(0..).flat_map(entries).collect();
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }

    /// Which of the hashes has the fewest rows, and those from the top down.
    pub fn rarest<I: Iterator<Item = u32>>(
        &self,
        hashes: I,
    ) -> Option<(usize, impl Iterator<Item = usize> + use<'_, I>)> {
        let (number, entries) = hashes.map(|hash| self.entries(hash)).enumerate().min_by_key(|(_, it)| it.len())?;
        Some((number, self.0[entries].iter().map(|&entry| entry as u32 as usize)))
    }

    fn entries(&self, hash: u32) -> Range<usize> {
        let end_of = |hash: u64| self.0.partition_point(|entry| entry >> 32 < hash);
        end_of(hash.into())..end_of(u64::from(hash) + 1)
    }
}

/// The hash of each run of ASCII letters, digits and underscores.
pub(super) fn word_hashes(line: &[u8]) -> impl Iterator<Item = u32> {
    let words = line.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').filter(|word| !word.is_empty());
    words.map(|word| xxh3_64(word) as u32)
}
