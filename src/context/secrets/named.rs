//! Secrets that show by the name they are assigned to.

use std::ops::Range;

use bstr::ByteSlice;

use super::Source;
use super::shapes::run;

/// What a telling name holds. The first letter is left off where that saves a spelling.
#[rustfmt::skip]
pub const HINTS: &[&str] = &[
    "pass", "Pass", "PASS", "pwd", "Pwd", "PWD", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY", "auth", "Auth",
    "AUTH", "redential", "REDENTIAL",
];

/// Whatever is assigned to a name with this ending is secret.
#[rustfmt::skip]
const SURE_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "pwd", "secret", "secretkey", "secretkeybase", "apikey", "accesskey",
    "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "authtoken", "accesstoken", "apitoken",
    "refreshtoken",
];
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "bool", "boolean", "changeme", "empty", "example", "false", "hidden", "include", "inherit", "key", "nil", "none",
    "null", "omit", "optional", "pass", "passwd", "password", "placeholder", "pwd", "redacted", "required", "secret",
    "str", "string", "test", "text", "todo", "token", "true", "undefined", "value",
];
/// Bounds every scan, which keeps one long line from costing its square.
const REACH: usize = 4096;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The secret that is assigned to the name at `name`.
pub fn assigned(text: &[u8], name: Range<usize>, source: Source) -> Option<Range<usize>> {
    let text = &text[..text.len().min(name.end + REACH)];
    let (start, is_assignment) = value_start(text, &name)?;
    let (value, is_quoted) = value_at(text, start)?;
    let written = &text[value.clone()];
    if written.len() < 4 || is_placeholder(written) {
        return None;
    }
    let letters = letters(&text[name.clone()]);
    let is_pass = letters.ends_with("pass") && matches!(text[name.clone()], [.., b'_' | b'-', _, _, _, _]);
    let is_sure = is_assignment && (is_pass || SURE_ENDINGS.iter().any(|ending| letters.ends_with(ending)));
    let is_phrase = letters.contains("pass") && written[0].is_ascii_lowercase() && !repeats(written);
    let is_prose = written.contains(&b' ') && !is_phrase;
    let is_variable = start == name.end + 1 && text[name.end] == b'=' && !text[name].iter().any(u8::is_ascii_lowercase);
    let is_literal = is_quoted || is_bare_value(text, &value, source, is_variable);
    let is_random = written.len() >= 16 && written.find_byteset(" \\").is_none() && looks_random(written);
    (is_literal && ((is_sure && !is_prose && !is_label(written, &letters)) || (is_random && hints(&letters))))
        .then_some(value)
}

/// Whether the name's hint is a word that can mean a secret, unlike a plain `key` or that in `author`.
fn hints(letters: &str) -> bool {
    let is_key = letters.len() > 3
        && letters.ends_with("key")
        && !["public", "pub", "cache"].iter().any(|it| letters.contains(it));
    is_key
        || ["passw", "secret", "token", "credential", "apikey", "accesskey"].iter().any(|word| letters.contains(word))
        || ["auth", "authorization", "pass", "pwd"].iter().any(|word| letters.ends_with(word))
}

fn letters(name: &[u8]) -> String {
    name.iter().filter(|byte| byte.is_ascii_alphabetic()).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

/// Where the value after a name starts, and whether it is assigned rather than only next to it.
fn value_start(text: &[u8], name: &Range<usize>) -> Option<(usize, bool)> {
    let blanks = |from: usize| run(text, from, |byte| matches!(byte, b' ' | b'\t')).end;
    let closed = run(text, name.end, |byte| b"\\\"'`]".contains(&byte)).end;
    let at = blanks(closed);
    let is_constant = || !text[name.clone()].iter().any(u8::is_ascii_lowercase);
    Some(match &text[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => (blanks(at + 2), true),
        [b':', ..] => {
            let declared = run(&text[..text.len().min(at + 32)], at + 1, |it| {
                it.is_ascii_alphanumeric() || b" &'[]<>?|_".contains(&it)
            });
            let is_typed = text[declared.end..].starts_with(b"= ") && text[declared.end - 1] == b' ';
            (blanks(if is_typed { declared.end + 1 } else { at + 1 }), true)
        }
        [b'=', ..] => (blanks(at + 1), true),
        [b'>', ..] if text[..name.start].ends_with(b"<") => (at + 1, true),
        [b'v', b'a', b'l', b'u', b'e', b'=', ..] if closed > name.end => (at + 6, true),
        [b',', ..] if closed > name.end => {
            (blanks(at + 1), is_constant() && matches!(text[..name.start], [.., b'(', b'"' | b'\'']))
        }
        [b'(', b'"' | b'\'', ..] => (at + 1, false),
        [b'"' | b'\'', ..] if at > closed => (at, closed == name.end && is_constant()),
        _ if at > name.end && closed == name.end && is_constant() => (at, text[..name.start].ends_with(b"ENV ")),
        _ => return None,
    })
}

/// The value at `start` without its quotes or scheme, and whether it has quotes.
fn value_at(text: &[u8], start: usize) -> Option<(Range<usize>, bool)> {
    let opening = match text[start..] {
        [b'"' | b'\'' | b'`', ..] => 1,
        [b'b' | b'r' | b'u' | b'L' | b'@' | b'\\', b'"' | b'\'', ..] => 2,
        _ => 0,
    };
    let scheme = ["Bearer ", "Basic ", "Token ", "token "]
        .into_iter()
        .find(|it| text[start + opening..].starts_with(it.as_bytes()));
    let from = start + opening + scheme.map_or(0, str::len);
    if opening == 0 {
        let bare = run(text, from, |byte| byte > b' ' && !b"\"'`<;\\".contains(&byte));
        return Some((from..from + text[bare].trim_end_with(|it| ",)}".contains(it)).len(), false));
    }
    let quote = &text[start + opening - if text[start] == b'\\' { 2 } else { 1 }..start + opening];
    let mut end = from;
    while !text.get(end..)?.starts_with(quote) {
        end += match text.get(end)? {
            b'\r' | b'\n' => return None,
            b'\\' if !matches!(text.get(end + 1), Some(b'\r' | b'\n')) => 2,
            _ => 1,
        };
    }
    Some((from..end, true))
}

/// Whether a word without quotes is a value, and not a name in a program or the start of a sentence.
fn is_bare_value(text: &[u8], value: &Range<usize>, source: Source, is_variable: bool) -> bool {
    let (written, rest) = (&text[value.clone()], &text[value.end..]);
    let is_tight = text[value.start - 1] == b'=' && text[value.start - 2] != b' ';
    let ends = matches!(rest[run(rest, 0, |byte| byte == b' ').end..], [] | [b'\r' | b'\n' | b'#' | b'<' | b'\\', ..]);
    let is_name = written.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.->:*&?!".contains(&byte));
    let has_digit =
        written.iter().any(u8::is_ascii_digit) && !repeats(written) && !(is_name && written.contains(&b'.'));
    match source {
        _ if written.find_byteset("([").is_some() && (source != Source::Settings || !has_digit) => false,
        Source::Settings => ends || is_tight || has_digit,
        Source::Excerpt => is_variable || (has_digit && (ends || is_tight)),
        // Only inside a string or a comment, as in `"Server=db;Password=hunter2"`.
        Source::Code => is_tight && has_digit && (!is_name || matches!(rest, [b';' | b'"' | b'\'', ..])),
    }
}

/// Whether the value speaks of a secret, as a name or a prompt does.
pub fn repeats(value: &[u8]) -> bool {
    let letters = letters(value);
    ["password", "secret", "token"].iter().any(|word| letters.contains(word))
}

/// Whether the value only names the thing, as in `OLD_PASSWORD = "old-password"` or `api_key = "STRIPE_API_KEY"`.
fn is_label(value: &[u8], name: &str) -> bool {
    let is_constant = value.contains(&b'_') && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_path = [&b"/"[..], b"./", b"~/", b"http://", b"https://"].iter().any(|start| value.starts_with(start));
    is_constant
        || is_path
        || (!value.iter().any(u8::is_ascii_digit) && name.ends_with(&letters(value)) && value.is_ascii())
}

/// Whether the value stands in for a secret: a variable, a template's hole, or a word such as `changeme`.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let all = |case: fn(&u8) -> bool| name.iter().all(|byte| case(byte) || *byte == b'_');
        all(u8::is_ascii_uppercase) || all(u8::is_ascii_lowercase)
    };
    let holds = |marks: &[&str]| marks.iter().any(|mark| value.contains_str(mark));
    match value {
        [] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] | [b'%', b's' | b'v'] => true,
        [b'$', name @ ..] if is_variable(name) => true,
        [first, rest @ ..] => {
            (b"*xX.-#0".contains(first) && rest.iter().all(|byte| byte == first))
                || holds(&["${", "{{", "#{", "{%", "<%", "...", super::PREFIX])
                // A generated key can hold these by chance.
                || (holds(&["$(", "%(", "%s"]) && !looks_random(value))
                || STAND_INS.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
                || value
                    .get(..5)
                    .is_some_and(|start| matches!(&start.to_ascii_lowercase()[..], b"your_" | b"your-" | b"your "))
        }
    }
}

/// Whether digits and letters of either case alternate more than they do in any name.
pub fn looks_random(value: &[u8]) -> bool {
    let changes = value.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'0'..=b'9', next) => next.is_ascii_alphabetic(),
        (b'a'..=b'z', next) => next.is_ascii_digit() || next.is_ascii_uppercase(),
        (first, next) => first.is_ascii_uppercase() && next.is_ascii_digit(),
    });
    let changes = changes.count();
    let has_digit = value.iter().any(u8::is_ascii_digit);
    value.is_ascii() && changes >= 4 && changes * if has_digit { 6 } else { 4 } >= value.len()
}
