//! Strings that look like a password or a key, where their statement makes them one.
//!
//! Such strings are rare. So the search starts from them, and needs to know no language's way to pass a value.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::{looks_like_key, looks_made_up};
use super::names::{NameStrength, heads_secrets, is_name_byte, is_neutral, is_public, strength, uses_a_secret, words};
use super::passwords::{is_strong_password, is_weak_password, looks_like_password};
use super::place::{REACH, blanks, depth, last_name, line_around, line_before, lines_above, run};
use super::stand_ins::is_placeholder;

/// How many lines above a string its statement may start.
const MAX_LINES: usize = 8;

pub fn in_quotes(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let words = memchr::memchr3_iter(b'"', b'\'', b'`', text).filter_map(|quote| quoted_word(text, quote));
    words.filter_map(|word| secret_in(text, word, 1))
}

/// In settings and scripts, a string needs no quotes.
pub fn bare(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    let words = text.split(|&byte| byte <= b' ' || b"=>".contains(&byte)).map(move |word| {
        let start = next;
        next += word.len() + 1;
        start..start + word.len()
    });
    words.filter(|word| (8..REACH).contains(&word.len())).filter_map(|word| secret_in(text, word, 0))
}

/// The string, or the password if it is `user:password`. `quotes` is how many bytes enclose it on each side.
fn secret_in(text: &[u8], word: Range<usize>, quotes: usize) -> Option<Range<usize>> {
    let user = run(&text[..word.end], word.start, |byte| byte.is_ascii_lowercase());
    let value = if text[user.end..word.end].starts_with(b":") { user.end + 1..word.end } else { word.clone() };
    let whole = word.start - quotes..word.end + quotes;
    if quotes > 0 && is_made_bytes(text, &whole) && is_key_material(text, whole.clone(), &text[word.clone()]) {
        return Some(word);
    }
    let is_candidate = looks_like_password(&text[value.clone()]) || is_weak_password(&text[value.clone()]);
    (is_candidate && is_secret(text, whole, &text[value.clone()])).then_some(value)
}

/// The string that opens at `quote`, if it has no blank and is long enough for a password.
fn quoted_word(text: &[u8], quote: usize) -> Option<Range<usize>> {
    let before = &text[..quote];
    // Most quotes close a string, or open one that soon has a blank.
    let start: &[u8; 8] = text[quote + 1..].first_chunk()?;
    if start.iter().fold(false, |ends, &byte| ends | (byte <= b' ') | (byte == text[quote])) {
        return None;
    }
    let before = if let [before @ .., b'b' | b'r' | b'u' | b'L' | b'N'] = before { before } else { before };
    if !matches!(
        before,
        [] | [.., b' ' | b'\t' | b'\n' | b'(' | b'[' | b'{' | b',' | b'=' | b':' | b'>' | b'@' | b'\\']
    ) {
        return None;
    }
    let word = run(&text[..text.len().min(quote + REACH)], quote + 1, |byte| byte > b' ' && byte != text[quote]);
    let is_closed = text.get(word.end) == Some(&text[quote]);
    // The quotes are escaped if the string stands in another.
    is_closed.then(|| word.start..word.end - usize::from(text[word.end - 1] == b'\\'))
}

/// `string` is where the value stands, with its quotes.
fn is_secret(text: &[u8], string: Range<usize>, value: &[u8]) -> bool {
    let is_quoted = matches!(text[string.start], b'"' | b'\'' | b'`');
    let lead = line_before(text, string.start);
    let lead = if is_quoted { lead.trim_end_with(|it| "bruLN@\\".contains(it)) } else { lead }.trim_ascii_end();
    let names = || statement(text, string.clone()).flat_map(|part| part.split(|&byte| !is_name_byte(byte)));
    let is_weak = !looks_like_password(value);
    let is_distinctive = !is_weak && (looks_made_up(value) || looks_like_key(value));
    let tells = |name: &[u8]| match strength(name) {
        NameStrength::Sure => true,
        // Settings and comments speak of tokens and connections on lines that hold many other words.
        _ if !is_quoted && !is_distinctive => false,
        NameStrength::Likely => !is_weak,
        // A key may be that of an entry, unless the string is a telling one or is made bytes.
        _ if is_key(name) && (is_distinctive || (!is_weak && is_made_bytes(text, &string))) => !names().any(is_public),
        _ => uses_a_secret(name) && (!is_weak || follows_string(lead)),
    };
    match (owner(lead), &text[blanks(text, string.end)..]) {
        // It names an entry.
        (_, [b':', b' ' | b'"' | b'{', ..] | [b'=', b'>', ..]) => false,
        (_, [b'=', ..]) if !is_quoted => false,
        _ if is_strong_password(value) => true,
        // In `login(password=typed, host="db2024")` the string is the host's.
        (Some(owner), _) if !is_neutral(owner) && !lead.ends_with(b"key=") => {
            let is_under_heading =
                || is_distinctive && !is_public(owner) && heading(text, string.start).is_some_and(heads);
            (!is_weak && strength(owner) >= NameStrength::Likely) || is_under_heading()
        }
        _ if names().any(tells) => true,
        _ if is_weak => false,
        // With no name near, it takes the look of the value and the place of an argument: `add_user shop Dr0pZone`.
        _ if !is_quoted => looks_made_up(value) && lead.fields().count() >= 2 && !lead.contains(&b'#'),
        _ if !is_argument(lead) => looks_made_up(value) && matches!(lead, [.., b'"' | b'\'']),
        // As in `FTP(host, "upload", "Dr0pZone")`.
        _ if follows_string(lead) && looks_made_up(value) => true,
        _ => {
            let is_word_and_number = follows_string(lead) && is_weak_password(value);
            (is_distinctive || is_word_and_number) && !names().any(is_public)
        }
    }
}

fn is_key(name: &[u8]) -> bool {
    words(name).iter().any(|word| word == "key" || word == "keys")
}

fn is_made_bytes(text: &[u8], string: &Range<usize>) -> bool {
    match (&text[..string.start], &text[string.end..]) {
        (_, rest @ [b'.', ..]) => {
            [".as_bytes(", ".getBytes(", ".toByteArray("].iter().any(|call| rest.starts_with_str(call))
        }
        (lead @ [.., b'('], _) => ["[]byte(", "GetBytes(", "hmac.new("].iter().any(|call| lead.ends_with_str(call)),
        (lead, _) => lead.ends_with(b"hmac.new(b"),
    }
}

/// Whether bytes go into a function that takes a key, as in `hmac.New(sha256.New, []byte("…"))`.
fn is_key_material(text: &[u8], string: Range<usize>, value: &[u8]) -> bool {
    let mut callers =
        line_before(text, string.start).split_str("(").map(|part| part.rsplit_str(" ").next().unwrap_or_default());
    let takes_key = |callee: &[u8]| {
        let words = words(callee);
        let has = |word: &str| words.iter().any(|it| it == word);
        has("hmac")
            || has("cipher")
            || (has("cookie") && has("store"))
            || (has("key") && (has("secret") || has("security")))
    };
    !is_placeholder(value) && callers.any(takes_key)
}

/// A password tends to follow the user's name.
fn follows_string(lead: &[u8]) -> bool {
    matches!(lead, [.., b'"' | b'\'', b','])
}

/// Whether the line opens a block of secrets.
fn heads(line: &[u8]) -> bool {
    line.split(|&byte| !is_name_byte(byte)).any(|name| heads_secrets(name) || strength(name) == NameStrength::Sure)
        && !line.contains(&b'(')
}

/// The line that opens the block or the list which `at` is in.
pub fn heading(text: &[u8], at: usize) -> Option<&[u8]> {
    let own = &text[line_around(text, at)];
    // A line that closes a bracket stands as deep as the one that opened it.
    let own_depth = depth(own) + usize::from(matches!(own.trim_ascii_start(), [b'}' | b']' | b')', ..]));
    let mut above = lines_above(text, at).take(MAX_LINES).map(|line| &text[line]);
    above.find(|line| !line.is_empty() && depth(line) < own_depth).filter(|line| line.len() < REACH)
}

/// The name that is given the value which follows `lead`.
fn owner(lead: &[u8]) -> Option<&[u8]> {
    match lead {
        [name @ .., b':', b'='] | [name @ .., b'=', b'>'] => Some(last_name(name)),
        [.., b'=' | b'!' | b'?', b'=' | b':'] => None,
        [name @ .., b'=' | b':'] => Some(last_name(name)).filter(|name| !name.is_empty()),
        _ => None,
    }
}

/// Whether a call is open at the end of `lead`.
fn is_argument(lead: &[u8]) -> bool {
    let mut closed = 0;
    let open = lead.iter().rposition(|&byte| {
        closed += i32::from(b")]}".contains(&byte)) - i32::from(b"([{".contains(&byte));
        closed < 0
    });
    open.is_some_and(|at| matches!(lead[..=at], [.., name, b'('] if is_name_byte(name) || name == b')'))
}

/// The parts of the statement around a string: its line, and the line that opened the list which it is in.
fn statement(text: &[u8], string: Range<usize>) -> impl Iterator<Item = &[u8]> {
    let before = line_before(text, string.start).rsplit_str(";").next().unwrap_or_default();
    let after = &text[string.end..line_around(text, string.end).end];
    let goes_on = |head: &&[u8]| match head {
        [.., b'(', b'{'] | [.., b'(', b' ', b'{'] => true,
        [.., b'{' | b':' | b'>' | b';'] | [.., b' ', b'd', b'o'] => false,
        _ => true,
    };
    [before, after].into_iter().chain(heading(text, string.start).filter(goes_on))
}
