//! The signs that a result is broken, or worth parsing.

use bstr::ByteSlice;

use super::lines::{Draft, Side};
use crate::locate::Line;
use crate::syntax::{Brackets, Language};
use crate::text::{Lines, Rows, indent, trim};

/// The three kinds of bracket weigh so differently that one sum counts them all.
static WEIGHTS: [i64; 256] = {
    let mut weights = [0; 256];
    (weights[b'(' as usize], weights[b')' as usize]) = (1, -1);
    (weights[b'[' as usize], weights[b']' as usize]) = (1 << 15, -1 << 15);
    (weights[b'{' as usize], weights[b'}' as usize]) = (1 << 30, -1 << 30);
    weights
};

/// Whether the changed lines alone hint that the file's bracket balance has changed.
///
/// They are counted twice: as bytes, which strings and comments can fool, and as code, which a
/// start in the middle of a comment can.
pub fn brackets_shift(draft: &Draft<'_>, language: Language, keep: &dyn Fn(usize) -> bool) -> bool {
    let mut surplus = 0;
    let (mut old, mut new) = (Brackets::new(language), Brackets::new(language));
    draft.visit_changes(keep, |line, side| {
        let (sign, brackets) = if side == Side::Old { (-1, &mut old) } else { (1, &mut new) };
        brackets.feed(line);
        let weight: i64 = line.iter().map(|&byte| WEIGHTS[usize::from(byte)]).sum();
        surplus += sign * weight;
    });
    surplus != 0 || old.open() != new.open()
}

/// Whether lines that are inserted above the row, from column 0, part a Python block from its header, or cut it in two.
pub fn splits_block(text: &Lines, row: usize, inserted: &[Line<'_>]) -> bool {
    let mut inserted = inserted.iter().map(|line| line.as_bytes()).filter(is_code);
    let Some(first) = inserted.next().filter(|line| indent(line).is_empty()) else { return false };
    let last = inserted.next_back().unwrap_or(first);
    let above = (0..row).rev().map(|row| text.line(row)).find(is_code);
    let below = (row..text.count()).map(|row| text.line(row)).find(is_code);
    let is_at_odds = |upper: &[u8], lower: &[u8]| match trim(upper) {
        [.., b':'] => indent(lower).len() <= indent(upper).len(),
        [.., b'(' | b'[' | b'{' | b',' | b'\\'] => false,
        _ => indent(lower).len() > indent(upper).len(),
    };
    below.is_some_and(|below| {
        !indent(below).is_empty() && (is_at_odds(last, below) || above.is_some_and(|above| is_at_odds(above, first)))
    })
}

/// Whether a bare `...` stands for lines or a body. Few languages allow that, so the parser can tell.
pub fn has_bare_ellipsis(content: &[Line<'_>]) -> bool {
    let ends_in_dots = |line: &str| line.trim_ascii_end().trim_end_matches(['}', ';', ' ']).ends_with("...");
    content.iter().any(|line| ends_in_dots(line) && (line.trim() == "..." || line.contains("{ ... }")))
}

/// Whether Python has a `...` beside another statement. It parses, but means something only as a whole body.
///
/// `before` is the file up to the content's place.
pub fn elides_statements(before: &[u8], content: &[Line<'_>]) -> bool {
    let has_odd_quotes = |text: &[u8]| (text.find_iter("\"\"\"").count() + text.find_iter("'''").count()) % 2 == 1;
    let (mut above, mut is_in_string) = (None::<&Line<'_>>, has_odd_quotes(before));
    content.iter().filter(|line| is_code(&line.as_bytes())).any(|line| {
        is_in_string ^= has_odd_quotes(line.as_bytes());
        // A docstring may stand beside it, and a list may hold it.
        let is_statement = !is_in_string && !line.trim_end().ends_with([',', '"', '\'']);
        let own = Some(line).filter(|_| is_statement);
        std::mem::replace(&mut above, own).zip(own).is_some_and(|(above, line)| {
            indent(above.as_bytes()) == indent(line.as_bytes()) && (above.trim() == "...") != (line.trim() == "...")
        })
    })
}

fn is_code(line: &&[u8]) -> bool {
    !matches!(trim(line), [] | [b'#', ..])
}
