//! Entries that keep a name in one field and its value in another.
//!
//! ```text
//! <key>password</key> <string>…</string>      {"key": "password", "type": "text", "value": "…"}
//! <string name="api_key">…</string>           variable "password" { default = "…" }
//! ```

use std::ops::Range;

use bstr::ByteSlice;

use super::names::{is_name_byte, is_neutral, letters};
use super::place::{blanks, depth, last_name, line_around, line_before, lines_above, lines_below, run};

/// An entry has few fields.
const MAX_LINES: usize = 8;

/// Where the value starts, if the name at `name` is that of an entry.
pub fn value_start(text: &[u8], name: Range<usize>) -> Option<usize> {
    let end = run(text, name.end, |byte| byte == b'"' || byte == b'\'').end;
    let lead = line_before(text, name.start).trim_end_with(|it| it.is_ascii_alphanumeric() || "._-/".contains(it));
    // .NET separates a name's sections by colons.
    let lead = lead.rfind_byteset("\"'").filter(|_| end > name.end).map_or(lead, |quote| &lead[..quote]).trim_end();
    let is_named_by = |marks: &[u8]| {
        let field = lead.split_last().filter(|(mark, _)| marks.contains(mark));
        field.is_some_and(|(_, field)| is_naming(last_name(field)))
    };
    match text[blanks(text, end)..] {
        [b'<', b'/', ..] if is_named_by(b">") => next_element(text, end),
        // An element with attributes.
        [b'a'..=b'z', ..] if lead.ends_with(b"<") => tag_end(text, end),
        _ if is_named_by(b":=") => {
            // What follows an `<input>` is not its text.
            let own_text = || tag_end(text, end).filter(|_| lead.contains(&b'<') && !lead.contains_str("<input"));
            beside(text, name.start..end).or_else(|| next_element(text, end)).or_else(own_text)
        }
        [b'{', ..] | [b':', b'\r' | b'\n', ..] | [b':', b' ', b'{', ..] => below(text, name.start..end),
        _ => None,
    }
}

fn is_naming(field: &[u8]) -> bool {
    let letters = letters(field);
    letters.ends_with("name") || letters.ends_with("key")
}

/// What follows the tag that `from` is in.
fn tag_end(text: &[u8], from: usize) -> Option<usize> {
    let end = from + text[from..line_around(text, from).end].find_byte(b'>')?;
    (text[end - 1] != b'/').then_some(end + 1)
}

/// The text of an element such as `<value>` that follows the tag which `from` is in. One for its type may come first.
fn next_element(text: &[u8], from: usize) -> Option<usize> {
    let open = run(text, tag_end(text, from)?, |byte| byte.is_ascii_whitespace()).end;
    if text[open..].starts_with(b"<!--") {
        return next_element(text, open);
    }
    let tag = run(text, open + usize::from(text.get(open) == Some(&b'<')), is_name_byte);
    match text.get(tag.end)? {
        b'>' if is_neutral(&text[tag.clone()]) => Some(tag.end + 1),
        b'>' if text[tag.clone()].ends_with(b"type") => next_element(text, run(text, tag.end, |byte| byte != b'<').end),
        _ => None,
    }
}

/// The value among the other fields of the name's object, tag or item.
fn beside(text: &[u8], name: Range<usize>) -> Option<usize> {
    let line = line_around(text, name.start);
    let (before, after) = (&text[line.start..name.start], &text[name.end..line.end.max(name.end)]);
    let (open, close) = (before.rfind_byteset("{<("), after.find_byteset("}>)"));
    let on_line = line.start + open.unwrap_or(0)..name.end + close.unwrap_or(after.len());
    let own_depth = depth(&text[line.clone()]);
    let starts_item = |line: &[u8]| line.trim_start().starts_with(b"- ") || line.trim_start().starts_with(b"<");
    let is_field = |line: &Range<usize>| {
        let line = &text[line.clone()];
        (depth(line) >= own_depth || open.is_some()) && line.find_byteset("{}").is_none_or(|at| at > depth(line))
    };
    let later = lines_below(text, name.end).take_while(|line| close.is_none() && is_field(line));
    let later = later.take_while(|line| !starts_item(&text[line.clone()]));
    let is_first = open.is_some() || starts_item(before);
    let earlier = lines_above(text, name.start).take(MAX_LINES).take_while(|line| !is_first && is_field(line));
    // The line with the item's dash is its first.
    let earlier = earlier
        .scan(false, |is_past, line| (!std::mem::replace(is_past, starts_item(&text[line.clone()]))).then_some(line));
    let is_flat = |line: &Range<usize>| !text[line.clone()].contains(&b'{') || text[line.clone()].contains_str("alue");
    [on_line]
        .into_iter()
        .chain(later.take(MAX_LINES).chain(earlier).filter(is_flat))
        .find_map(|part| neutral_field(text, part))
}

/// The value in the block that the name opens.
fn below(text: &[u8], name: Range<usize>) -> Option<usize> {
    let line = line_around(text, name.end);
    let own_depth = depth(&text[line.clone()]);
    let close = text[name.end..line.end].find_byte(b'}').map(|at| name.end + at);
    let inner = lines_below(text, name.end).filter(|line| !line.is_empty());
    let inner = inner.take_while(|line| close.is_none() && depth(&text[line.clone()]) > own_depth);
    // In a deeper block, `value` is that of something else.
    let mut field_depth = None;
    let fields = inner.take(2 * MAX_LINES).filter(|line| {
        let depth = depth(&text[line.clone()]);
        *field_depth.get_or_insert(depth) == depth
    });
    let on_line = name.end..close.unwrap_or(line.end);
    [on_line].into_iter().chain(fields).find_map(|part| neutral_field(text, part))
}

/// Where the value of a field such as `value` or `default` starts.
fn neutral_field(text: &[u8], part: Range<usize>) -> Option<usize> {
    let mut marks = part.clone().filter(|&at| matches!(text[at], b':' | b'='));
    marks.find(|&at| is_neutral(last_name(&text[part.start..at]))).map(|at| blanks(text, at + 1))
}
