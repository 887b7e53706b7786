//! The block that a line opens.

mod braces;
mod construct;
mod decorators;
mod element;
mod header;
mod indented;
mod keywords;
mod layout;
mod role;
mod sample;
mod sections;
mod statement;

pub use construct::{Arm, Construct};
pub use decorators::{decorator_end, decorators_above};
pub use element::Tags;
pub(super) use header::{outermost, past_decorators};
pub(super) use keywords::nesting;
pub use role::Role;
pub(super) use sections::headings;
pub(super) use statement::statement_at;
pub use statement::{block_at, declaration};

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

/// What starts at a row, be it a block or not.
pub(super) struct RowStatement {
    pub block: Block,
    /// Whether it has a body. A prototype and a bare decorated line have none.
    pub has_body: bool,
    /// False if the rows ran out before its closer.
    pub is_closed: bool,
}

impl From<Block> for RowStatement {
    fn from(block: Block) -> Self {
        Self { block, has_body: true, is_closed: true }
    }
}
