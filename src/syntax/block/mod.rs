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

use super::Language;
use super::code::Code;
use crate::text::{Rows, trim};

pub use construct::{Arm, Construct};
pub use decorators::{decorator_end, decorators_above};
pub use element::Tags;
pub(super) use header::{outermost, past_decorators};
pub(super) use keywords::nesting;
pub use role::Role;
pub(super) use sections::headings;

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

/// The block whose header starts at `row`, or below decorators or attributes that start there.
/// What starts and ends on that one row opens no block.
pub fn block_at(language: Language, rows: &dyn Rows, row: usize) -> Option<Block> {
    let RowStatement { block, has_body, is_closed } = statement_at(language, rows, row)?;
    let kind = if has_body || block.kind == BlockKind::Type { block.kind } else { BlockKind::Data };
    let spans_rows = block.end > row + 1 || kind == BlockKind::Section;
    (is_closed && spans_rows).then_some(Block { kind, ..block })
}

/// What the lines start by declaring, past comments, decorators and attributes: a `Function`, a
/// `Type` or a `Section`.
pub fn declaration(language: Language, lines: &dyn Rows) -> Option<BlockKind> {
    let mut code = Code::new(language, lines, 0);
    let row = code.next_filled()?;
    let RowStatement { block: Block { kind, .. }, has_body, .. } = statement_at(language, lines, row)?;
    // In C a variable looks just like a prototype or a forward declaration.
    let is_sure = has_body || !language.has_macros();
    (is_sure && matches!(kind, BlockKind::Function | BlockKind::Type | BlockKind::Section)).then_some(kind)
}

pub(super) fn statement_at(language: Language, rows: &dyn Rows, row: usize) -> Option<RowStatement> {
    if row >= rows.count() {
        return None;
    }
    let line = trim(rows.line(row));
    let by_braces = |language| braces::statement(language, rows, row);
    let to_word = |statement: RowStatement| match layout::word_end(rows, row).filter(|&end| end > statement.block.end) {
        Some(end) if statement.has_body => Block { end, ..statement.block }.into(),
        Some(end) => Block { end, kind: BlockKind::Control, ..statement.block }.into(),
        None => statement,
    };
    let block = match language {
        Language::Python => return indented::python(rows, row),
        Language::Sql if matches!(Role::of(line), Role::If | Role::Loop) => {
            return keywords::statement(language, rows, row).map(to_word);
        }
        Language::Bash | Language::Lua | Language::Ruby | Language::Sql => {
            return keywords::statement(language, rows, row);
        }
        Language::Yaml => indented::yaml(rows, row),
        Language::Makefile => indented::make(rows, row),
        Language::Markdown | Language::Rst if line.starts_with(b".. ") => {
            Some(indented::deeper(Language::Plain, rows, row, BlockKind::Data))
        }
        Language::Markdown | Language::Rst => {
            let section = sections::under_heading(language, rows, row).map(RowStatement::from);
            return section.or_else(|| sample::statement(language, rows, row));
        }
        Language::Dockerfile => sections::docker(rows, row),
        Language::Plain | Language::Ini | Language::Toml if sections::is_bracketed(language, line) => {
            Some(sections::under_brackets(language, rows, row))
        }
        Language::Ini => Some(indented::deeper(language, rows, row, BlockKind::Data)),
        Language::Plain if line.ends_with(b"{") => return by_braces(Language::CLike),
        Language::Plain => layout::block(rows, row),
        Language::Html | Language::Xml | Language::JavaScript | Language::Tsx | Language::Php
            if element::starts(line) =>
        {
            element::block(language, rows, row)
        }
        // Any other line of a page that opens something belongs to its script or its style.
        Language::Html if matches!(line, [.., b'{' | b'(' | b'[']) => return by_braces(Language::JavaScript),
        Language::Html | Language::Xml => {
            layout::word_end(rows, row).map(|end| Block { kind: BlockKind::Control, body: row + 1, end })
        }
        _ if language.may_close_by_word() => return by_braces(language).map(to_word),
        _ => return by_braces(language),
    };
    block.map(RowStatement::from)
}
