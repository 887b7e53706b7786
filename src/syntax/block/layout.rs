//! Blocks in languages whose words are not known for sure. A closing word at the header's depth ends them.

use super::role::{Closer, Role, opens};
use super::{Block, BlockKind, indented};
use crate::syntax::Language;
use crate::syntax::code::{depth, net_brackets};
use crate::syntax::comments::may_be_comment;
use crate::syntax::words::{first_word, is_among};
use crate::text::{Rows, is_blank, trim};

/// Headers that never close are read past, so a walk gives up after so many.
const MOST_OPEN: usize = 8;

/// One past the closing word of the block that starts at `row`.
pub fn word_end(rows: &dyn Rows, row: usize) -> Option<usize> {
    let (header, level) = (trim(rows.line(row)), depth(rows.line(row)));
    if Role::of(header).is_branch() || header.ends_with(b"{") {
        return None;
    }
    // Only a sure header may have a body that is not indented.
    let is_sure = opens(header);
    let mut open = vec![header];
    // Whether the last line was deeper, and whether the last one at this depth was part of a header in `open`.
    let (mut was_deeper, mut is_tracked) = (false, true);
    for row in (row + 1..rows.count()).filter(|&row| !is_blank(rows.line(row))) {
        let (line, own) = (trim(rows.line(row)), depth(rows.line(row)));
        if own > level {
            was_deeper = true;
            continue;
        }
        if let Some(closer) = Closer::of(line).filter(|_| own == level) {
            if !is_sure && (!was_deeper || is_continued(header, line)) {
                return None;
            }
            let closes_other = closer.name.is_empty() && was_deeper && !is_tracked;
            match open.iter().rposition(|header| !closes_other && closer.fits(header)) {
                Some(0) => return Some(row + 1),
                Some(inner) => open.truncate(inner),
                None if is_sure => {}
                None => return None,
            }
        } else if own == level && carries_on(line, is_sure) {
            is_tracked |= Role::of(line).is_branch();
        } else if may_be_comment(line) && (is_sure || was_deeper) {
            continue;
        } else if own < level || !is_sure || open.len() == MOST_OPEN || matches!(line, [b'{'] | [b'}', ..]) {
            return None;
        } else {
            is_tracked = opens(line);
            open.extend(is_tracked.then_some(line));
        }
        was_deeper = false;
    }
    None
}

/// Whether the deeper lines below `header` only finish its expression, so that `closer` is not its own.
fn is_continued(header: &[u8], closer: &[u8]) -> bool {
    matches!(header, [.., b'=' | b',' | b'\\']) || net_brackets(header) > 0 && net_brackets(closer) == 0
}

/// A branch, the end of a long header, or a part of a routine as Pascal and Ada have them.
fn carries_on(line: &[u8], is_sure: bool) -> bool {
    Role::of(line).is_branch()
        || is_sure && (line.starts_with(b")") || is_among(first_word(line), "when after"))
        || is_sure && is_among(&line.to_ascii_lowercase(), "begin var const is exception do then")
}

/// The block in a file of no known language: to its closing word or bracket, or else as far as it is indented.
pub fn block(rows: &dyn Rows, row: usize) -> Option<Block> {
    let line = trim(rows.line(row));
    let kind = match line {
        _ if reads_as_function(line) => BlockKind::Function,
        [.., b':'] => BlockKind::Data,
        _ if may_be_comment(line) && !opens(line) => return None,
        _ => BlockKind::Control,
    };
    let end = word_end(rows, row).unwrap_or_else(|| indented_end(rows, row));
    (end > row + 1 || kind != BlockKind::Control).then_some(Block { kind, body: row + 1, end })
}

fn indented_end(rows: &dyn Rows, row: usize) -> usize {
    let deeper = |row| indented::deeper(Language::Plain, rows, row, BlockKind::Data).end;
    let (mut last, mut end) = (row, deeper(row));
    while net_brackets(rows.line(last)) > 0 || matches!(trim(rows.line(last)), [.., b'(' | b'[' | b'{']) {
        let next = (end..rows.count()).find(|&next| !is_blank(rows.line(next)));
        let is_closer = |line| matches!(trim(line), [b')' | b']' | b'}', ..]) && depth(line) == depth(rows.line(row));
        let Some(closer) = next.filter(|&next| is_closer(rows.line(next))) else { break };
        (last, end) = (closer, deeper(closer));
    }
    end
}

fn reads_as_function(line: &[u8]) -> bool {
    let mut words = line.split(|byte| matches!(byte, b' ' | b'(')).filter(|word| !word.is_empty());
    let first = words.find(|word| !is_among(word, "Public Private Shared local")).unwrap_or_default();
    is_among(first, "def defp defn defun defmodule function proc func Sub Function") || line.ends_with(b"= do")
}
