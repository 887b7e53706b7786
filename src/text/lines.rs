use std::ops::Range;

use bytes::Bytes;
use wide::u8x16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineEnding {
    Lf,
    CrLf,
    Cr,
}

impl LineEnding {
    pub fn as_bytes(self) -> &'static [u8] {
        match self {
            Self::Lf => b"\n",
            Self::CrLf => b"\r\n",
            Self::Cr => b"\r",
        }
    }
}

/// Lines by their row, counted from 0, without their endings.
pub trait Rows {
    fn count(&self) -> usize;
    fn line(&self, row: usize) -> &[u8];
}

impl<T: AsRef<[u8]>> Rows for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn line(&self, row: usize) -> &[u8] {
        self[row].as_ref()
    }
}

/// A text of under 4 GiB, cut at every LF, CRLF and CR.
#[derive(Debug, Clone)]
pub struct Lines {
    bytes: Bytes,
    /// Where each line starts, and last the text's length.
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(bytes: Bytes) -> Self {
        let length = u32::try_from(bytes.len()).expect("the limit on file size keeps texts under 4 GiB");
        let mut starts = Vec::with_capacity(bytes.len() / 24 + 2);
        starts.push(0);
        let mut found = [0; 2 * STRETCH];
        for start in (0..bytes.len()).step_by(STRETCH) {
            let count = find_starts(&bytes, start, &mut found);
            starts.extend_from_slice(&found[..count]);
        }
        if starts.last() != Some(&length) {
            starts.push(length);
        }
        Self { bytes, starts }
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Where the rows stand in [`Lines::bytes`], with their endings.
    #[inline]
    pub fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] as usize..self.starts[rows.end] as usize
    }

    /// The row that holds the byte at `offset`.
    pub fn row_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= offset) - 1
    }

    /// Only the last line can lack an ending.
    pub fn ending(&self, row: usize) -> Option<LineEnding> {
        match self.bytes[self.span(row..row + 1)] {
            [.., b'\r', b'\n'] => Some(LineEnding::CrLf),
            [.., b'\n'] => Some(LineEnding::Lf),
            [.., b'\r'] => Some(LineEnding::Cr),
            _ => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let bytes = &self.bytes[..];
        self.starts.windows(2).map(|ends| without_ending(&bytes[ends[0] as usize..ends[1] as usize]))
    }

    /// For each line, the eight bytes that end with its last one that is not blank, as a little-endian number.
    ///
    /// Those of a shorter line reach into the lines above. That spares a branch which no processor could predict.
    pub fn tails(&self) -> impl Iterator<Item = u64> {
        let bytes = &self.bytes[..];
        self.starts[1..].iter().map(move |&end| match bytes[..end as usize].last_chunk::<9>() {
            Some([tail @ .., b'\n']) if !IS_TRAILING[usize::from(tail[7])] => u64::from_le_bytes(*tail),
            _ => unusual_tail(&bytes[..end as usize]),
        })
    }
}

#[cold]
fn unusual_tail(text: &[u8]) -> u64 {
    last_eight(trim_end(without_ending(text)))
}

/// What may stand between a line's text and its LF. A comparison would branch on every empty line.
static IS_TRAILING: [bool; 256] = {
    let mut table = [false; 256];
    (table[b' ' as usize], table[b'\t' as usize], table[b'\r' as usize]) = (true, true, true);
    table
};

/// The end of the text as [`Lines::tails`] gives it, with zeros before a short one.
#[inline]
pub fn last_eight(text: &[u8]) -> u64 {
    match text.last_chunk() {
        Some(&eight) => u64::from_le_bytes(eight),
        None => text.iter().fold(0, |tail, &byte| tail >> 8 | u64::from(byte) << 56),
    }
}

/// How many bytes are cut into lines at a time.
const STRETCH: usize = 1024;

/// Where lines start after the endings in the stretch from `start`. Gives how many there are.
#[inline]
fn find_starts(text: &[u8], start: usize, found: &mut [u32; 2 * STRETCH]) -> usize {
    let stretch = &text[start..text.len().min(start + STRETCH)];
    let has_cr = memchr::memchr(b'\r', stretch).is_some();
    // Lines are short, so one comparison of a whole block beats a search for each of them.
    let mut count = 0;
    let mut note = |block: &[u8; 64], start: usize| {
        let mut ends = places_of(b'\n', block);
        if has_cr {
            let next_is_lf = ends >> 1 | u64::from(text.get(start + 64) == Some(&b'\n')) << 63;
            ends |= places_of(b'\r', block) & !next_is_lf;
        }
        loop {
            // Writing four whether or not they are there leaves most blocks without a branch.
            for _ in 0..4 {
                found[count % found.len()] = start as u32 + ends.trailing_zeros() + 1;
                count += usize::from(ends != 0);
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
    };
    let (blocks, rest) = stretch.as_chunks::<64>();
    let mut last = None;
    if !rest.is_empty() {
        last.insert([0; 64])[..rest.len()].copy_from_slice(rest);
    }
    for (number, block) in blocks.iter().chain(&last).enumerate() {
        note(block, start + 64 * number);
    }
    count
}

/// A bit for each byte of the block that is `byte`.
#[inline]
fn places_of(byte: u8, block: &[u8; 64]) -> u64 {
    let quarters = block.as_chunks::<16>().0.iter().rev();
    quarters
        .fold(0, |bits, &quarter| bits << 16 | u64::from(u8x16::from(quarter).simd_eq(u8x16::splat(byte)).to_bitmask()))
}

#[inline]
fn without_ending(line: &[u8]) -> &[u8] {
    match line {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n' | b'\r'] | line => line,
    }
}

impl Rows for Lines {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn line(&self, row: usize) -> &[u8] {
        without_ending(&self.bytes[self.span(row..row + 1)])
    }
}

/// An empty range overlaps one that has rows on both sides of it.
pub fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

/// The spaces and tabs that a line starts with.
#[inline]
pub fn indent(line: &[u8]) -> &[u8] {
    let spaces = leading_spaces(line);
    &line[..spaces + line[spaces..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

/// Every check asks this of most lines, so it looks at eight bytes at a time.
#[inline]
pub fn leading_spaces(line: &[u8]) -> usize {
    let mut count = 0;
    while let Some(&eight) = line[count..].first_chunk::<8>() {
        let others = u64::from_le_bytes(eight) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return count + others.trailing_zeros() as usize / 8;
        }
        count += 8;
    }
    count + line[count..].iter().take_while(|&&byte| byte == b' ').count()
}

#[inline]
pub fn trim_end(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t'] = line {
        line = rest;
    }
    line
}

/// A line without the spaces and tabs at its ends: the part that a locator matches.
#[inline]
pub fn trim(line: &[u8]) -> &[u8] {
    trim_end(&line[indent(line).len()..])
}

#[inline]
pub fn is_blank(line: &[u8]) -> bool {
    trim_end(line).is_empty()
}

/// What is left of the lines without the blank ones at both ends.
pub fn non_blank_range(lines: &[impl AsRef<str>]) -> Range<usize> {
    let has_text = |line: &_| !is_blank(AsRef::<str>::as_ref(line).as_bytes());
    match lines.iter().position(has_text) {
        Some(first) => first..lines.iter().rposition(has_text).unwrap_or(first) + 1,
        None => 0..0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ending_is_found_at_every_place_of_a_block() {
        for ending in ["\n", "\r\n", "\r"] {
            for length in 0..130 {
                let first = "x".repeat(length);
                let lines = Lines::new(format!("{first}{ending}{ending}y").into());
                assert_eq!(lines.iter().collect::<Vec<_>>(), [first.as_bytes(), b"", b"y"]);
                assert_eq!(lines.ending(0).unwrap().as_bytes(), ending.as_bytes());
            }
        }
    }
}
