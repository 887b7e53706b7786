use std::ops::Range;

use bstr::ByteSlice;

use super::block::{Statement, headings, statement_at};
use super::code::{Code, depth};
use super::lexer::lines;
use super::{BlockKind, Language};
use crate::text::Rows;

/// Each level of nesting reads its rows once more, so blocks deeper than this are passed over.
const DEEPEST: usize = 6;
/// A block that never closes is read to the end of the file, so only so many are tried.
const MOST_UNCLOSED: usize = 8;

/// The lines of `text` that declare its functions, types and sections, as they stand in it and without
/// their bodies. Empty if it declares nothing.
pub fn outline(language: Language, text: &str) -> String {
    let rows: Vec<&[u8]> = lines(text.as_bytes()).collect();
    let headers = match language {
        Language::Markdown | Language::Rst => headings(language, &rows, 0).map(|it| it.row..it.body).collect(),
        Language::Plain | Language::Html | Language::Xml | Language::Json | Language::Jsonc => Vec::new(),
        _ => headers(language, &rows),
    };
    headers.into_iter().flatten().fold(String::new(), |outline, row| outline + &rows[row].to_str_lossy() + "\n")
}

fn headers(language: Language, rows: &dyn Rows) -> Vec<Range<usize>> {
    let lists_data = matches!(language, Language::Css | Language::Makefile | Language::Yaml);
    let (mut headers, mut around) = (Vec::new(), Vec::new());
    let (mut resume, mut unclosed) = (0, 0);
    let mut code = Code::new(language, rows, 0);
    while let Some(row) = code.next_filled().filter(|_| unclosed < MOST_UNCLOSED) {
        if row < resume || code.starts_in_text() {
            continue;
        }
        let Some(Statement { block, has_body, is_closed }) = statement_at(language, rows, row) else { continue };
        around.retain(|&end| end > row);
        unclosed += usize::from(!is_closed);
        let is_listed = match block.kind {
            BlockKind::Data | BlockKind::Control => lists_data && block.end > row + 1 && depth(rows.line(row)) == 0,
            _ => true,
        };
        if is_listed {
            let is_prototype = !has_body && block.kind == BlockKind::Function;
            headers.push(row..if is_prototype { block.end.max(block.body) } else { block.body });
        }
        let is_entered = !matches!(block.kind, BlockKind::Function | BlockKind::Section) && around.len() < DEEPEST;
        resume = if is_entered || !is_closed { block.body } else { block.end.max(block.body) };
        around.push(block.end);
    }
    headers
}
