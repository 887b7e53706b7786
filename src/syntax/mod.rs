//! Where a block ends, and whether a file still parses.
//!
//! Brackets, blocks and outlines rest on one small lexer. Only [`new_error`] starts a real parser.

mod block;
mod brackets;
mod branches;
mod code;
mod comments;
mod definition;
mod delimited;
mod duplicates;
mod guard;
mod language;
mod lexer;
mod line_start;
mod literals;
mod names;
mod outline;
mod paragraph;
mod rules;
mod statements;
#[cfg(test)]
mod tests;
mod top_level;
mod words;

pub use block::{Arm, Block, BlockKind, Construct, Role, Tags, block_at, declaration, decorator_end, decorators_above};
pub use brackets::Brackets;
pub use code::{Code, depth, net_brackets};
pub use comments::may_be_comment;
pub use definition::{Definition, DefinitionKind};
pub use duplicates::duplicates;
pub use guard::{has_grammar, new_error, new_error_in_edited};
pub use language::Language;
pub use lexer::{Lexer, Token};
pub use line_start::{LineStart, LineStarts, line_starts, starts_docstring};
pub use names::names;
pub use outline::outline;
pub use paragraph::{documented_by, stands_apart};
pub use statements::{Statement, is_import, statements};
pub use top_level::{
    is_in_class_body, is_label, is_method, is_top_level, may_leave_its_function, outermost_function, shallower_above,
};
pub use words::{first_word, is_among, is_word_byte, last_word, words};
