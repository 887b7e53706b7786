//! Picks the rules that find the end of a statement, by language.

use super::role::Role;
use super::{Block, BlockKind, RowStatement, braces, element, indented, keywords, layout, sample, sections};
use crate::syntax::Language;
use crate::syntax::code::Code;
use crate::text::{Rows, trim};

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

pub(in crate::syntax) fn statement_at(language: Language, rows: &dyn Rows, row: usize) -> Option<RowStatement> {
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
            return section.or_else(|| statement_in_sample(language, rows, row));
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

fn statement_in_sample(document: Language, rows: &dyn Rows, row: usize) -> Option<RowStatement> {
    let sample = sample::Sample::around(document, rows, row)?;
    if let Some(language) = sample.language() {
        return statement_at(language, &sample, row);
    }
    // Without a label the text may be prose, so only a declaration counts.
    [Language::Python, Language::CLike, Language::Plain].into_iter().find_map(|language| {
        let statement = statement_at(language, &sample, row)?;
        let header = trim(rows.line(statement.block.body - 1));
        let is_declaration = matches!(statement.block.kind, BlockKind::Function | BlockKind::Type);
        let fits = language == Language::Plain || header.ends_with(b":") == (language == Language::Python);
        (is_declaration && statement.has_body && fits).then_some(statement)
    })
}
