//! Rows of source with their comments and strings masked.

use super::Language;
use super::lexer::Lexer;
use crate::text::{Rows, indent, leading_spaces, trim};

/// Walks down the rows, and shows each without its comments and with its strings masked.
pub struct Code<'a> {
    rows: &'a dyn Rows,
    lexer: Lexer,
    next: usize,
    masked: Vec<u8>,
    starts_in_text: bool,
}

impl<'a> Code<'a> {
    pub fn new(language: Language, rows: &'a dyn Rows, row: usize) -> Self {
        Self { rows, lexer: Lexer::new(language), next: row, masked: Vec::new(), starts_in_text: false }
    }

    /// Stands on `row`, if that holds more than comments.
    pub fn at(language: Language, rows: &'a dyn Rows, row: usize) -> Option<Self> {
        let mut code = Self::new(language, rows, row);
        code.next_row()?;
        (!code.masked.is_empty()).then_some(code)
    }

    pub fn next_row(&mut self) -> Option<usize> {
        let row = Some(self.next).filter(|&row| row < self.rows.count())?;
        self.starts_in_text = self.lexer.is_in_text();
        self.lexer.mask(self.rows.line(row), &mut self.masked);
        // A page break is no code, and its column says nothing.
        if self.masked.trim_ascii().is_empty() {
            self.masked.clear();
        }
        self.next += 1;
        Some(row)
    }

    /// Moves to the next row that holds more than comments.
    pub fn next_filled(&mut self) -> Option<usize> {
        loop {
            let row = self.next_row()?;
            if !self.masked.is_empty() {
                return Some(row);
            }
        }
    }

    /// The row below the current one.
    pub fn below(&self) -> usize {
        self.next
    }

    /// The current row as it is written.
    pub fn line(&self) -> &'a [u8] {
        self.rows.line(self.next - 1)
    }

    pub fn text(&self) -> &[u8] {
        trim(&self.masked)
    }

    pub fn starts_in_text(&self) -> bool {
        self.starts_in_text
    }

    /// Whether a string or a backslash carries the row on to the next.
    pub fn runs_on(&self) -> bool {
        self.lexer.is_in_text() || self.text().ends_with(b"\\")
    }
}

/// The column that a line starts at.
#[inline]
pub fn depth(line: &[u8]) -> usize {
    let spaces = leading_spaces(line);
    let rest = indent(&line[spaces..]).iter();
    rest.fold(spaces, |column, &byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 })
}

/// Opened less closed brackets in masked code.
pub fn net_brackets(code: &[u8]) -> isize {
    let step = |byte: &u8| match byte {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    };
    code.iter().map(step).sum()
}
