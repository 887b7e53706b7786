//! What a parser has against a text.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    /// Where in the new text, from 0.
    pub row: usize,
    /// Such as "a `}` is missing".
    pub problem: String,
}

impl SyntaxError {
    pub(super) fn new(row: usize, problem: impl Into<String>) -> Self {
        Self { row, problem: problem.into() }
    }
}

/// An error that a grammar finds.
pub(super) struct ParseFault {
    pub(super) row: usize,
    /// All that the parser could not place.
    pub(super) rows: Range<usize>,
    /// The kinds of the token at fault and of the node around it, which the same slip has anywhere.
    pub(super) shape: (u16, u16),
    /// Whether the grammar is a fair judge there: not in a Rust macro, nor outside a C function, where
    /// any word may be a macro.
    pub(super) is_judged: bool,
    pub(super) problem: String,
}
