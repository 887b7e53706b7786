//! The input, line by line.

use crate::patch::{FaultKind, Patch, Span, Value};
use crate::text::{Fence, is_blank};

/// A line without its margin and its ending.
#[derive(Debug, Clone, Copy)]
pub struct InputLine<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl<'a> InputLine<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Span {
        self.start..self.end()
    }

    pub fn is_blank(&self) -> bool {
        is_blank(self.text.as_bytes())
    }

    pub fn is_comment(&self) -> bool {
        self.text.trim_ascii_start().starts_with('#')
    }

    /// Markdown lets a fence stand up to three columns in.
    pub fn fence(&self) -> Option<Fence<'a>> {
        let text = self.text.trim_start_matches(' ');
        Fence::parse(text).filter(|_| self.text.len() - text.len() <= 3)
    }

    pub fn is_significant(&self) -> bool {
        !self.is_blank() && !self.is_comment()
    }
}

/// `lines` as a value, which stands at `fallback` if there are none.
pub fn value_of<'a>(lines: &[InputLine<'a>], verbatim: bool, fallback: usize) -> Value<'a> {
    let mut filled = lines.iter().filter(|line| !line.is_blank());
    let span = match filled.next() {
        Some(first) => first.start..filled.next_back().unwrap_or(first).end(),
        None => fallback..fallback,
    };
    Value { lines: lines.iter().map(|line| line.text.into()).collect(), verbatim, span }
}

/// A place in the input. Cloning one is the way to look ahead.
#[derive(Debug, Clone)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    newline: u8,
    /// The indentation or `>` marks that a list or a quotation puts before every line of a patch.
    pub margin: &'a str,
    /// Blanks were added to the ends of lines, as a terminal does to text copied from it.
    pub padded: bool,
    /// How many bytes [`Self::back_up`] has gone back over.
    reread: usize,
}

impl<'a> Cursor<'a> {
    pub fn starting_at(text: &'a str, start: usize) -> Self {
        let newline = if memchr::memchr(b'\n', &text.as_bytes()[start..]).is_some() { b'\n' } else { b'\r' };
        let at = Self::first_line(text).max(start);
        Self { text, at, newline, margin: "", padded: false, reread: 0 }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn input_length(&self) -> usize {
        self.text.len()
    }

    pub fn peek(&self) -> Option<InputLine<'a>> {
        self.clone().next()
    }

    /// The lines ahead that are neither blank nor comments.
    pub fn significant(&self) -> impl Iterator<Item = InputLine<'a>> + use<'a> {
        self.clone().filter(InputLine::is_significant)
    }

    /// Makes `line` the next one.
    pub fn rewind_to(&mut self, line: InputLine<'a>) {
        self.at = self.line_start(line.start);
    }

    /// Goes back to a line that proved to lie past the end of a patch. Reading stays linear because there is a limit
    /// to that, which no real answer comes near.
    pub fn back_up(&mut self, line: InputLine<'a>, patch: &mut Patch<'a>) {
        self.reread += self.at - line.start;
        if self.reread > 16 * self.text.len() + (1 << 20) {
            patch.fault(FaultKind::Tangled, line.span());
            self.at = self.text.len();
        } else {
            self.rewind_to(line);
        }
    }

    /// Goes on from the middle of a line.
    pub fn move_to(&mut self, offset: usize) {
        self.at = offset;
    }

    pub fn follows_a_blank(&self, line: InputLine<'a>) -> bool {
        let above = self.line_start(self.line_start(line.start).saturating_sub(1).max(Self::first_line(self.text)));
        Self { at: above, ..*self }.next().is_some_and(|line| line.is_blank())
    }

    pub fn ends_with_crlf(&self, line_end: usize) -> bool {
        self.text.as_bytes()[line_end..].starts_with(b"\r\n")
    }

    /// The first line in `span`, below its first, that has text but lacks the margin.
    pub fn line_outside_margin(&self, span: Span) -> Option<InputLine<'a>> {
        let lines = Self { at: self.line_start(span.start), margin: "", ..*self };
        lines
            .skip(1)
            .take_while(|line| line.start < span.end)
            .find(|line| !line.text.starts_with(self.margin) && !self.margin.starts_with(line.text.trim_ascii_end()))
    }

    fn line_start(&self, offset: usize) -> usize {
        match &self.text.as_bytes()[..offset] {
            [.., last] if *last == self.newline => offset,
            above => memchr::memrchr(self.newline, above).map_or(Self::first_line(self.text), |at| at + 1),
        }
    }

    fn first_line(text: &str) -> usize {
        text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len()
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = InputLine<'a>;

    #[inline]
    fn next(&mut self) -> Option<InputLine<'a>> {
        let bytes = self.text.as_bytes();
        let rest = bytes.get(self.at..).filter(|rest| !rest.is_empty())?;
        let mut start = self.at;
        let mut end = start + memchr::memchr(self.newline, rest).unwrap_or(rest.len());
        self.at = bytes.len().min(end + 1);
        while end > start && (bytes[end - 1] == b'\r' || self.padded && matches!(bytes[end - 1], b' ' | b'\t')) {
            end -= 1;
        }
        if !self.margin.is_empty() {
            start += self.margin.bytes().zip(&bytes[start..end]).take_while(|(margin, byte)| margin == *byte).count();
        }
        Some(InputLine { text: &self.text[start..end], start })
    }
}

/// A line's indentation and quotation marks, and the rest.
pub fn split_margin(line: &str) -> (&str, &str) {
    let bytes = line.as_bytes();
    let mut length = 0;
    // Three in a row are a marker, not a quotation.
    while matches!(bytes.get(length), Some(b' ' | b'\t' | b'>')) && !bytes[length..].starts_with(b">>>") {
        length += 1;
    }
    line.split_at(length)
}
