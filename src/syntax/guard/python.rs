//! Python's rules of indentation, which its tree-sitter grammar does not enforce.

use super::SyntaxError;
use crate::syntax::Language;
use crate::syntax::code::{Code, depth, net_brackets};
use crate::syntax::lexer::lines;
use crate::syntax::words::{first_word, is_among};
use crate::text::{Rows, indent, trim};

pub fn new_error(old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let (old, new): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
    let mut after = errors(&new);
    let before = if after.is_empty() { return None } else { errors(&old) };
    let is_fresh = |error: &SyntaxError| before.iter().take(100).all(|it| trim(old[it.row]) != trim(new[error.row]));
    (after.len() > before.len()).then(|| after.swap_remove(after.iter().position(is_fresh).unwrap_or(0)))
}

#[derive(Default)]
struct Suite {
    /// The depth with a tab as up to eight columns, and as one. Python wants both to tell the same.
    depth: (usize, usize),
    /// The row of a `try` that has no handler yet.
    open_try: Option<usize>,
}

#[derive(Default)]
struct IndentChecker {
    outer: Vec<Suite>,
    suite: Suite,
    /// The row of a header whose body is still to come.
    header: Option<usize>,
    errors: Vec<SyntaxError>,
}

fn errors(rows: &dyn Rows) -> Vec<SyntaxError> {
    let (mut code, mut checker) = (Code::new(Language::Python, rows, 0), IndentChecker::default());
    let (mut open, mut is_joined) = (0, false);
    while let Some(row) = code.next_filled() {
        if !is_joined {
            checker.start_line(row, (depth(rows.line(row)), indent(rows.line(row)).len()), first_word(code.text()));
        }
        open = (open + net_brackets(code.text())).max(0);
        is_joined = open > 0 || code.runs_on();
        if !is_joined && code.text().ends_with(b":") {
            checker.header = Some(row);
        }
    }
    checker.start_line(rows.count(), (0, 0), b"");
    checker.errors
}

impl IndentChecker {
    fn start_line(&mut self, row: usize, depth: (usize, usize), word: &[u8]) {
        let is_deeper = depth.0 > self.suite.depth.0;
        match (self.header.take(), is_deeper) {
            (Some(header), false) => self.report(header, "the block that starts here has no indented body"),
            (None, true) => self.report(row, "the line is indented, but no block opens above it"),
            _ => {}
        }
        while depth.0 < self.suite.depth.0 {
            self.end_try();
            self.suite = self.outer.pop().unwrap_or_default();
        }
        if depth.0.cmp(&self.suite.depth.0) != depth.1.cmp(&self.suite.depth.1) {
            self.report(row, "the indentation mixes tabs and spaces");
        } else if depth.0 > self.suite.depth.0 && !is_deeper {
            self.report(row, "the indentation matches no outer block");
        }
        if depth.0 > self.suite.depth.0 {
            self.outer.push(std::mem::replace(&mut self.suite, Suite { depth, open_try: None }));
        }
        if !is_among(word, "except finally") {
            self.end_try();
        }
        self.suite.open_try = (word == b"try").then_some(row);
    }

    fn end_try(&mut self) {
        if let Some(row) = self.suite.open_try.take() {
            self.report(row, "the `try` has no `except` or `finally`");
        }
    }

    fn report(&mut self, row: usize, problem: &str) {
        self.errors.push(SyntaxError::new(row, problem));
    }
}
