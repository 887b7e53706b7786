//! Blocks that indentation makes.

use super::{Block, BlockKind, RowStatement, header};
use crate::syntax::Language;
use crate::syntax::code::{Code, depth, net_brackets};
use crate::syntax::words::{first_word, is_among};
use crate::text::{Rows, is_blank, trim};

/// The row and those below it that are indented further. Comments at any depth do not end it.
pub fn deeper(language: Language, rows: &dyn Rows, row: usize, kind: BlockKind) -> Block {
    let mut code = Code::new(language, rows, row + 1);
    Block { kind, body: row + 1, end: body_end(&mut code, depth(rows.line(row)), language == Language::Python) }
}

fn body_end(code: &mut Code, header_depth: usize, joins_brackets: bool) -> usize {
    let mut end = code.below();
    // A comment counts as the last line of the body only if no shallower one came before it.
    let (mut open, mut is_joined, mut is_detached) = (0, false, false);
    while let Some(row) = code.next_row() {
        let line = code.line();
        let is_inside = is_joined || depth(line) > header_depth;
        if !code.text().is_empty() {
            if !is_inside {
                break;
            }
            (end, is_detached) = (row + 1, false);
            open += if joins_brackets { net_brackets(code.text()) } else { 0 };
            is_joined = open > 0 || code.runs_on();
        } else if !is_blank(line) {
            is_detached |= !is_inside;
            end = if is_detached { end } else { row + 1 };
        }
    }
    end
}

pub fn python(rows: &dyn Rows, row: usize) -> Option<RowStatement> {
    let (mut code, mut first) = (Code::at(Language::Python, rows, row)?, row);
    let (mut text, mut is_closed) = logical_line(&mut code);
    while text.starts_with(b"@") {
        first = code.next_filled()?;
        (text, is_closed) = logical_line(&mut code);
    }
    let kind = match header::kind(Language::Python, text.strip_prefix(b"async").unwrap_or(&text), true) {
        BlockKind::Type if first_word(&text) != b"class" => BlockKind::Data,
        kind => kind,
    };
    if !text.ends_with(b":") {
        let block =
            Block { kind, body: if kind == BlockKind::Data { first + 1 } else { code.below() }, end: code.below() };
        return Some(RowStatement { block, has_body: true, is_closed });
    }
    let body = code.below();
    Some(Block { kind, body, end: body_end(&mut code, depth(rows.line(first)), true) }.into())
}

/// Joins the current row and those that brackets, strings or backslashes tie to it. False if the rows ran out.
fn logical_line(code: &mut Code) -> (Vec<u8>, bool) {
    let mut text = code.text().to_vec();
    let mut open = net_brackets(&text);
    while open > 0 || code.runs_on() {
        if code.next_filled().is_none() {
            return (text, false);
        }
        text.push(b' ');
        text.extend_from_slice(code.text());
        open += net_brackets(code.text());
    }
    (text, true)
}

pub fn yaml(rows: &dyn Rows, row: usize) -> Option<Block> {
    let code = Code::at(Language::Yaml, rows, row)?;
    let is_item = |line: &[u8]| matches!(trim(line), [b'-'] | [b'-', b' ', ..]);
    let header_depth = depth(rows.line(row));
    // A list may stand at the depth of its key, and so may the closer of a value in brackets.
    let takes_items = code.text().ends_with(b":") && !is_item(code.text());
    let takes_closer = net_brackets(code.text()) > 0;
    let mut end = deeper(Language::Yaml, rows, row, BlockKind::Data).end;
    while let Some(next) = Code::new(Language::Yaml, rows, end).next_filled() {
        let line = rows.line(next);
        let belongs = takes_items && is_item(line) || takes_closer && matches!(trim(line), [b']' | b'}', ..]);
        if !belongs || depth(line) != header_depth {
            break;
        }
        end = deeper(Language::Yaml, rows, next, BlockKind::Data).end;
    }
    Some(Block { kind: BlockKind::Data, body: row + 1, end })
}

/// The row and those that backslashes tie to it.
pub fn continued(rows: &dyn Rows, row: usize) -> Block {
    let last = (row..rows.count()).find(|&row| !trim(rows.line(row)).ends_with(b"\\"));
    Block { kind: BlockKind::Data, body: row + 1, end: last.map_or(rows.count(), |last| last + 1) }
}

pub fn make(rows: &dyn Rows, row: usize) -> Option<Block> {
    let line = rows.line(row);
    if opens_directive(line) {
        return Some(Block { kind: BlockKind::Control, body: row + 1, end: directive_end(rows, row)? });
    }
    let header = continued(rows, row);
    let colon = line.iter().position(|byte| b":=#".contains(byte)).filter(|&at| line[at] == b':');
    if line.starts_with(b"\t") || colon.is_none_or(|at| matches!(line[at + 1..], [b'=', ..] | [b':', b'=', ..])) {
        return Some(header);
    }
    let (mut end, mut next) = (header.end, header.end);
    while next < rows.count() {
        let line = rows.line(next);
        if is_blank(line) || line.starts_with(b"#") {
            next += 1;
            continue;
        }
        // A conditional belongs to the rule if it goes on with the recipe.
        let holds_recipe = opens_directive(line) && next + 1 < rows.count() && rows.line(next + 1).starts_with(b"\t");
        end = match line {
            _ if holds_recipe && !line.starts_with(b"define") => directive_end(rows, next)?,
            [b'\t', ..] => continued(rows, next).end,
            _ => break,
        };
        next = end;
    }
    Some(Block { kind: BlockKind::Data, body: header.end, end })
}

fn opens_directive(line: &[u8]) -> bool {
    !line.starts_with(b"\t") && is_among(first_word(trim(line)), "define ifeq ifneq ifdef ifndef")
}

fn directive_end(rows: &dyn Rows, row: usize) -> Option<usize> {
    let mut open = 0;
    let closer = (row..rows.count()).find(|&row| {
        let line = rows.line(row);
        open += i32::from(opens_directive(line)) - i32::from(is_among(first_word(trim(line)), "endef endif"));
        open == 0
    });
    closer.map(|row| row + 1)
}
