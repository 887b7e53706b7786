//! How a line of code treats a name. Its strings and comments are masked.

use bstr::ByteSlice;

use crate::syntax::{is_word_byte, last_word, net_brackets};

/// What stands before and after each place where `name` is a whole word.
fn around<'c>(code: &'c [u8], name: &'c [u8]) -> impl Iterator<Item = (&'c [u8], &'c [u8])> {
    let parts = code.find_iter(name).map(move |at| (&code[..at], &code[at + name.len()..]));
    parts.filter(|(head, rest)| !head.last().into_iter().chain(rest.first()).any(|&byte| is_word_byte(byte)))
}

pub fn is_assigned(code: &[u8], name: &[u8]) -> bool {
    around(code, name).any(|(_, rest)| match rest.trim_ascii_start() {
        [b'=', b'=', ..] | [b':', b':', ..] | [b':'] => false,
        rest => matches!(rest, [b'=' | b':', ..]),
    })
}

/// Whether the name is used by itself or on `self`, and not as a member of something else.
pub fn is_used(code: &[u8], name: &[u8]) -> bool {
    around(code, name).any(|(head, _)| {
        let is_member = head.ends_with(b".") || head.ends_with(b"::") || head.ends_with(b"->");
        !is_member || ["self.", "this.", "Self::", "this->"].iter().any(|own| head.ends_with(own.as_bytes()))
    })
}

/// The variables that a statement sets: `a` of `let a: T = 1`, and both of `a, b := f()`. A field is no variable,
/// and neither is a named argument on a line of its own.
pub fn variables_set(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_plain = |targets: &[u8]| targets.iter().all(|&byte| is_word_byte(byte) || b" ,".contains(&byte));
    let targets = code
        .split_once_str("=")
        .filter(|(_, value)| !matches!(value, [b'=' | b'>', ..] | [.., b',']) && net_brackets(value) >= 0)
        .and_then(|(left, _)| left.split_str(":").next())
        .filter(|targets| is_plain(targets));
    let names = targets.into_iter().flat_map(|targets| targets.split_str(","));
    names.map(|target| last_word(target.trim_ascii())).filter(|name| !matches!(name, [] | [b'_']))
}
