//! Moving about in a text. Every step is bounded, which keeps one long line from costing its square.

use std::ops::Range;

use bstr::ByteSlice;

use super::names::is_name_byte;

pub const REACH: usize = 200;

/// The run of bytes that fit, from `from` on.
pub fn run(text: &[u8], from: usize, fits: impl Fn(u8) -> bool) -> Range<usize> {
    from..from + text[from..].iter().take_while(|&&byte| fits(byte)).count()
}

/// The end of the blanks at `from`.
pub fn blanks(text: &[u8], from: usize) -> usize {
    run(text, from, |byte| matches!(byte, b' ' | b'\t')).end
}

/// What stands before `at` on its line.
pub fn line_before(text: &[u8], at: usize) -> &[u8] {
    let near = &text[at.saturating_sub(REACH)..at];
    &near[near.rfind_byteset("\r\n").map_or(0, |end| end + 1)..]
}

pub fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let after = &text[at..text.len().min(at + REACH)];
    at - line_before(text, at).len()..at + after.find_byteset("\r\n").unwrap_or(after.len())
}

/// The lines below the one that holds `at`, without their endings. There are none if that line is very long.
pub fn lines_below(text: &[u8], at: usize) -> impl Iterator<Item = Range<usize>> {
    let own_end = text[at..text.len().min(at + REACH)].find_byte(b'\n');
    let mut next = own_end.map_or(text.len(), |end| at + end + 1);
    text[next..].lines_with_terminator().map(move |line| {
        let start = next;
        next += line.len();
        start..start + line.trim_ascii_end().len()
    })
}

/// The same for the lines above, the nearest first.
pub fn lines_above(text: &[u8], at: usize) -> impl Iterator<Item = Range<usize>> {
    let own_start = at - line_before(text, at).len();
    let mut end = if text[..own_start].ends_with(b"\n") { own_start } else { 0 };
    text[..end].lines_with_terminator().rev().map(move |line| {
        end -= line.len();
        end..end + line.trim_ascii_end().len()
    })
}

/// How far a line's text is indented. The dash of a list's item and the mark of a diff count as blanks.
pub fn depth(line: &[u8]) -> usize {
    run(line, 0, |byte| b" \t-+".contains(&byte)).end
}

/// Whether a string is open at the end of this start of a line.
pub fn is_in_string(lead: &[u8]) -> bool {
    let open = lead.iter().filter(|byte| b"\"'`".contains(byte)).fold(None, |open, quote| match open {
        None => Some(quote),
        Some(open) => Some(open).filter(|&open| open != quote),
    });
    open.is_some()
}

/// The name that ends the text, in quotes or not.
pub fn last_name(text: &[u8]) -> &[u8] {
    let text = text.trim_end_with(|it| " \t\\\"']".contains(it));
    text.rsplit(|&byte| !is_name_byte(byte)).next().unwrap_or_default()
}

/// What is between the quotes that open at `from`, on one line.
pub fn quoted(text: &[u8], from: usize) -> Option<Range<usize>> {
    let quote = *text.get(from).filter(|byte| b"\"'`".contains(byte))?;
    let inner = run(text, from + 1, |byte| byte != quote && byte >= b' ');
    (text.get(inner.end) == Some(&quote)).then_some(inner)
}

pub(super) fn replaced(
    text: &str,
    places: impl IntoIterator<Item = Range<usize>>,
    replace: impl Fn(&str) -> String,
) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for place in places {
        result.extend([&text[done..place.start], &replace(&text[place.clone()])]);
        done = place.end;
    }
    result + &text[done..]
}
