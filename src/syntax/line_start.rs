//! Whether a line starts in code, or inside a comment or a string.

use std::cell::RefCell;

use super::Language;
use super::lexer::Lexer;
use super::words::first_word;
use crate::text::Rows;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineStart {
    Code,
    Comment,
    /// A string or a here-document, with the line that closes it. Its indentation is part of its value.
    String,
    /// A Python string that is a statement of its own, so that no code reads its value.
    Docstring,
}

/// Where each line starts, if the first one starts in code.
pub fn line_starts<'a>(
    language: Language,
    lines: impl IntoIterator<Item = &'a [u8]>,
) -> impl Iterator<Item = LineStart> {
    let mut scanner = Scanner::new(language);
    lines.into_iter().map(move |line| scanner.start_of_next(line))
}

/// [`line_starts`] of one text, which is read once, and only as far down as it is asked about.
pub struct LineStarts(RefCell<(Vec<LineStart>, Scanner)>);

impl LineStarts {
    pub fn new(language: Language) -> Self {
        Self(RefCell::new((Vec::new(), Scanner::new(language))))
    }

    pub fn at(&self, rows: &dyn Rows, row: usize) -> LineStart {
        let (known, scanner) = &mut *self.0.borrow_mut();
        known.extend((known.len()..=row).map(|row| scanner.start_of_next(rows.line(row))));
        known[row]
    }
}

struct Scanner {
    language: Language,
    lexer: Lexer,
    code: Vec<u8>,
    open_brackets: isize,
    is_continued: bool,
    is_docstring: bool,
}

impl Scanner {
    fn new(language: Language) -> Self {
        let lexer = Lexer::new(language);
        Self { language, lexer, code: Vec::new(), open_brackets: 0, is_continued: false, is_docstring: false }
    }

    fn start_of_next(&mut self, line: &[u8]) -> LineStart {
        let start = match (self.lexer.is_in_code(), self.lexer.is_in_text()) {
            (true, _) => LineStart::Code,
            (_, true) if self.is_docstring => LineStart::Docstring,
            (_, true) => LineStart::String,
            _ => LineStart::Comment,
        };
        if self.language != Language::Python {
            self.lexer.scan(line, |_| {});
            return start;
        }
        let starts_statement = start == LineStart::Code && self.open_brackets <= 0 && !self.is_continued;
        self.open_brackets = (self.open_brackets + self.lexer.mask(line, &mut self.code)).max(0);
        self.is_continued = self.code.ends_with(b"\\");
        let may_be_docstring = self.lexer.is_in_text() && (starts_statement || start == LineStart::Docstring);
        self.is_docstring = may_be_docstring && is_only_a_string(&self.code);
        start
    }
}

/// Whether masked code is one string, perhaps with a prefix such as `r`.
fn is_only_a_string(code: &[u8]) -> bool {
    let code = code.trim_ascii();
    let prefix = first_word(code);
    matches!(prefix, b"" | b"r" | b"R" | b"u") && code[prefix.len()..].iter().all(|&byte| byte == b'"')
}

pub fn starts_docstring(line: &[u8]) -> bool {
    let text = line.trim_ascii_start();
    let text = text.strip_prefix(b"r").unwrap_or(text);
    text.starts_with(b"\"\"\"") || text.starts_with(b"'''")
}

#[cfg(test)]
mod tests {
    use super::LineStart::{Code, Comment, Docstring, String};
    use super::*;

    fn starts(path: &str, text: &str) -> Vec<LineStart> {
        line_starts(Language::of(path), text.lines().map(str::as_bytes)).collect()
    }

    #[test]
    fn only_a_string_that_is_a_statement_is_a_docstring() {
        assert_eq!(starts("a.py", "r'''a\n\n'''\nb = '''\n'''"), [Code, Docstring, Docstring, Code, String]);
        assert_eq!(starts("a.py", "run(\n'''a\n''')\nb = \\\n'''\n'''"), [Code, Code, String, Code, Code, String]);
    }

    #[test]
    fn strings_and_comments_take_in_their_last_line() {
        assert_eq!(starts("a.sh", "cat <<EOF\na\nEOF\nb"), [Code, String, String, Code]);
        assert_eq!(starts("a.js", "/* `\n*/ a(`\n`)\nb"), [Code, Comment, String, Code]);
    }
}
