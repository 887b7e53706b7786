use std::ops::Range;

use bytes::Bytes;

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
        for at in memchr::memchr2_iter(b'\n', b'\r', &bytes) {
            if bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n') {
                starts.push(at as u32 + 1);
            }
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
        (0..self.count()).map(|row| self.line(row))
    }
}

impl Rows for Lines {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn line(&self, row: usize) -> &[u8] {
        match &self.bytes[self.span(row..row + 1)] {
            [line @ .., b'\r', b'\n'] | [line @ .., b'\n' | b'\r'] | line => line,
        }
    }
}

/// The spaces and tabs that a line starts with.
#[inline]
pub fn indent(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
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
