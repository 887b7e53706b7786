//! Tells code from strings and comments, a line at a time.

use std::borrow::Cow;
use std::ops::Range;

use super::Language;
use super::delimited::Delimited;
use super::literals::Literal;
use super::rules::LexerRules;
use super::words::first_word;
use crate::text::{leading_spaces, trim};

pub enum Token {
    Bracket(u8),
    /// A string or another literal, with any code that is set into it.
    Text(Range<usize>),
    Comment(Range<usize>),
}

#[derive(Debug, Clone)]
struct Open {
    span: &'static Delimited,
    close: Cow<'static, [u8]>,
    /// How many comments are open inside this one.
    nested: usize,
}

/// Code inside a string, such as `${...}`.
#[derive(Debug, Clone)]
struct Hole {
    string: Open,
    brackets: [u8; 2],
    depth: usize,
}

enum LexerStop {
    Closed(usize),
    Hole(usize),
    EndOfLine { is_escaped: bool },
}

#[derive(Debug, Clone)]
pub struct Lexer {
    rules: &'static LexerRules,
    open: Option<Open>,
    holes: Vec<Hole>,
    heredoc: Option<Vec<u8>>,
}

impl Lexer {
    pub fn new(language: Language) -> Self {
        Self { rules: language.rules(), open: None, holes: Vec::new(), heredoc: None }
    }

    /// Whether the next line starts outside every string and comment.
    pub fn is_in_code(&self) -> bool {
        self.open.is_none() && self.holes.is_empty() && self.heredoc.is_none()
    }

    pub fn is_in_here_document(&self) -> bool {
        self.heredoc.is_some()
    }

    pub fn is_in_text(&self) -> bool {
        !self.is_in_code() && !self.open.as_ref().is_some_and(|open| open.span.is_comment)
    }

    pub fn ends_in_comment(mut self, line: &[u8]) -> bool {
        // A comment is still open if it would take in one more byte.
        let longer = [line, b" "].concat();
        let mut end = 0;
        self.scan(&longer, |token| {
            if let Token::Comment(range) = token {
                end = range.end;
            }
        });
        end == longer.len()
    }

    /// Writes the line to `code`, with spaces for its comments and quotes for its strings. Gives the brackets that it
    /// opens, less those that it closes.
    pub fn mask(&mut self, line: &[u8], code: &mut Vec<u8>) -> isize {
        let mut net_brackets = 0;
        code.clear();
        code.extend_from_slice(line);
        self.scan(line, |token| match token {
            Token::Bracket(b'(' | b'[' | b'{') => net_brackets += 1,
            Token::Bracket(_) => net_brackets -= 1,
            Token::Text(range) => code[range].fill(b'"'),
            Token::Comment(range) => code[range].fill(b' '),
        });
        net_brackets
    }

    pub fn scan(&mut self, line: &[u8], mut emit: impl FnMut(Token)) {
        if let Some(tag) = &self.heredoc {
            if ends_heredoc(line, tag) {
                let end = line.len() - line.trim_ascii_start().len() + tag.len();
                self.heredoc = None;
                emit(Token::Text(0..end));
                self.scan_from(line, end, &mut emit);
            } else {
                emit(Token::Text(0..line.len()));
            }
            return;
        }
        let start = if self.is_in_code() { leading_spaces(line) } else { 0 };
        self.scan_from(line, start, &mut emit);
    }

    fn scan_from(&mut self, line: &[u8], mut at: usize, emit: &mut impl FnMut(Token)) {
        let stops = &self.rules.stops;
        loop {
            if let Some(open) = self.open.take() {
                at = self.read_span(open, line, at..at, emit);
            }
            let skipped = line[at..].iter().position(|&byte| stops[usize::from(byte)]);
            if !self.holes.is_empty() {
                emit(Token::Text(at..skipped.map_or(line.len(), |skipped| at + skipped + 1)));
            }
            let Some(skipped) = skipped else { return };
            at = self.read_stop(line, at + skipped, emit);
            if at == line.len() {
                return;
            }
        }
    }

    /// Reads what starts at `at`, and returns where to go on.
    #[inline]
    fn read_stop(&mut self, line: &[u8], at: usize, emit: &mut impl FnMut(Token)) -> usize {
        let byte = line[at];
        let reader = self.rules.readers.iter().find(|(first, _)| *first == byte);
        match (reader.and_then(|(_, read)| read(line, at)), byte) {
            (Some(Literal::Ordinary), _) => at + 1,
            (Some(Literal::Whole(end)), _) => {
                emit(Token::Text(at..end));
                end
            }
            (Some(Literal::Heredoc { tag, end }), _) => {
                self.heredoc = Some(tag);
                emit(Token::Text(at..end));
                end
            }
            (Some(Literal::Open { span, text, close }), _) => {
                self.read_span(Open { span, close: close.into(), nested: 0 }, line, at..text, emit)
            }
            (None, b'\\') => line.len().min(at + 2),
            (None, b'(' | b')' | b'[' | b']' | b'{' | b'}') => {
                self.count_bracket(byte, emit);
                at + 1
            }
            (None, _) => match self.rules.spans.iter().find(|span| opens(span, line, at)) {
                Some(span) => {
                    let open = Open { span, close: span.close.into(), nested: 0 };
                    self.read_span(open, line, at..at + span.open.len(), emit)
                }
                None => at + 1,
            },
        }
    }

    #[inline]
    fn count_bracket(&mut self, bracket: u8, emit: &mut impl FnMut(Token)) {
        match self.holes.last_mut() {
            None => emit(Token::Bracket(bracket)),
            Some(hole) if bracket == hole.brackets[0] => hole.depth += 1,
            Some(hole) if bracket != hole.brackets[1] => {}
            Some(hole) if hole.depth > 0 => hole.depth -= 1,
            Some(_) => self.open = self.holes.pop().map(|hole| hole.string),
        }
    }

    /// Reads on from `mark`, which is empty if the span was open already.
    fn read_span(&mut self, mut open: Open, line: &[u8], mark: Range<usize>, emit: &mut impl FnMut(Token)) -> usize {
        let span = open.span;
        let end = match open.find_stop(line, mark.end) {
            LexerStop::Closed(end) => end,
            LexerStop::Hole(end) => {
                let brackets = if line[end - 1] == b'(' { *b"()" } else { *b"{}" };
                self.holes.push(Hole { string: open, brackets, depth: 0 });
                end
            }
            LexerStop::EndOfLine { is_escaped } if is_escaped || span.is_multiline => {
                self.open = Some(open);
                line.len()
            }
            // A lone quote is a character of some text that the rules do not know.
            LexerStop::EndOfLine { .. } if !mark.is_empty() => return mark.end,
            LexerStop::EndOfLine { .. } => line.len(),
        };
        emit(if span.is_comment { Token::Comment(mark.start..end) } else { Token::Text(mark.start..end) });
        end
    }
}

impl Open {
    fn find_stop(&mut self, line: &[u8], mut at: usize) -> LexerStop {
        let Some(&closer) = self.close.first() else { return LexerStop::Closed(line.len()) };
        let inner = self.span.holes.first().map_or(self.span.open[0], |hole| hole[0]);
        while let Some(skipped) = memchr::memchr3(closer, inner, b'\\', &line[at..]) {
            at += skipped;
            let rest = &line[at..];
            if rest.starts_with(&self.close) {
                at += self.close.len();
                if self.nested == 0 {
                    return LexerStop::Closed(at);
                }
                self.nested -= 1;
            } else if self.span.nests && rest.starts_with(self.span.open) {
                at += self.span.open.len();
                self.nested += 1;
            } else if let Some(hole) = self.span.holes.iter().find(|hole| rest.starts_with(hole)) {
                return LexerStop::Hole(at + hole.len());
            } else if self.span.has_escapes && rest[0] == b'\\' {
                if rest.len() == 1 {
                    return LexerStop::EndOfLine { is_escaped: true };
                }
                at += 2;
            } else {
                at += 1;
            }
        }
        LexerStop::EndOfLine { is_escaped: false }
    }
}

#[inline]
fn opens(span: &Delimited, line: &[u8], at: usize) -> bool {
    span.open[0] == line[at]
        && line[at..].starts_with(span.open)
        && (!span.stands_apart || matches!(line[..at], [] | [.., b' ' | b'\t' | b';']))
}

fn ends_heredoc(line: &[u8], tag: &[u8]) -> bool {
    let line = trim(line);
    first_word(line) == tag && matches!(line[tag.len()..], [] | [b';' | b',' | b')', ..])
}

/// The lines of a text, cut as [`crate::text::Lines`] cuts them, with no index built.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        let ([b'\r', b'\n', rest @ ..] | [_, rest @ ..] | rest) = rest;
        text = rest;
        Some(line)
    })
}
