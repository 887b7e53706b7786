//! Where a block ends, and whether a file still parses.
#![allow(unused_variables)]

use crate::text::Rows;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Plain text, or a language that is not known.
    Plain,
}

impl Language {
    pub fn of(path: &str) -> Self {
        Self::Plain
    }

    /// Whether indentation alone makes blocks (Python, YAML, Makefile).
    pub fn is_indented(self) -> bool {
        false
    }

    /// Whether the file is text for people (Markdown, reST, plain text) rather than code or data.
    pub fn is_prose(self) -> bool {
        true
    }

    /// Whether a line such as `# Some words` can stand in the language. True where it is unknown.
    pub fn has_hash_lines(self) -> bool {
        true
    }

    /// Whether `text`, the start of a line, ends inside a comment.
    pub fn ends_in_comment(self, text: &[u8]) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Function,
    /// A class, struct, enum, trait, impl, interface, module or namespace.
    Type,
    /// A `[section]` or a heading.
    Section,
    /// A keyed or assigned value, a call with a callback, an element, a CSS rule, a make target.
    Data,
    /// `if`, `for`, `try`, `match`, `case`, a bare brace and the like.
    Control,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub kind: BlockKind,
    /// The first row below the header, which may take several lines and a brace on its own.
    pub body: usize,
    /// One past the last row: the closer, or the last line of the body that is not blank.
    pub end: usize,
}

/// The block whose header starts at `row`, or below decorators or attributes that start there.
pub fn block_at(language: Language, rows: &dyn Rows, row: usize) -> Option<Block> {
    None
}

/// What the lines start by declaring, past comments, decorators and attributes: a `Function`, a
/// `Type` or a `Section`.
pub fn declaration(language: Language, lines: &dyn Rows) -> Option<BlockKind> {
    None
}

/// Counts brackets line by line, leaving out those in strings and comments. In prose none count.
#[derive(Debug, Clone)]
pub struct Brackets;

impl Brackets {
    pub fn new(language: Language) -> Self {
        Self
    }

    pub fn feed(&mut self, line: &[u8]) {}

    /// Opened less closed so far, for `()`, `[]` and `{}`.
    pub fn open(&self) -> [i32; 3] {
        [0; 3]
    }
}

/// Whether the two texts differ in their bracket balance. Far quicker than [`new_error`].
pub fn balance_differs(language: Language, old: &[u8], new: &[u8]) -> bool {
    false
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    /// Where in the new text, from 0.
    pub row: usize,
    /// Such as "a `}` is missing".
    pub problem: String,
}

/// An error that `new` has and `old` did not.
pub fn new_error(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    None
}
