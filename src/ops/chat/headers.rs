//! The headers of the blocks around a line, which tell it from its duplicates.

use crate::syntax::{BlockKind, Language, block_at};
use crate::text::{Lines, Rows, indent, is_blank, trim};

const MAX_HEADERS: usize = 3;
const MAX_HEADER_BYTES: usize = 160;
const ROWS_SEARCHED: usize = 3000;

/// The outermost first.
pub fn enclosing(language: Language, lines: &Lines, row: usize) -> Vec<String> {
    let (mut headers, mut depth) = (Vec::new(), indent(lines.line(row)).len());
    for above in (row.saturating_sub(ROWS_SEARCHED)..row).rev() {
        let line = lines.line(above);
        let (own, may_be_section) = (indent(line).len(), matches!(line.first(), Some(b'[' | b'#')));
        if is_blank(line) || line.len() > MAX_HEADER_BYTES || (own >= depth && !may_be_section) {
            continue;
        }
        let Some(block) = block_at(language, lines, above).filter(|block| block.end > row) else { continue };
        if own < depth || block.kind == BlockKind::Section {
            depth = own;
            if block.kind != BlockKind::Control {
                headers.push(String::from_utf8_lossy(trim(line)).into_owned());
            }
        }
    }
    headers.truncate(MAX_HEADERS);
    headers.reverse();
    headers
}
