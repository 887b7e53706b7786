//! Secrets that show by the name they are assigned to.

use std::ops::Range;

use bstr::ByteSlice;

use super::Source;
use super::assignment::Assignment;
use super::shapes::is_mixed;

/// What a telling name holds. The first letter is left off where that saves a spelling.
#[rustfmt::skip]
pub const HINTS: &[&str] = &[
    "pass", "Pass", "PASS", "pwd", "Pwd", "PWD", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY", "auth", "Auth",
    "AUTH", "redential", "REDENTIAL", "salt", "SALT",
];

/// Whatever is assigned to a name with this ending is secret.
#[rustfmt::skip]
const SURE_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "pwd", "secret", "secretkey", "secretkeybase", "apikey", "accesskey",
    "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "authtoken", "accesstoken", "apitoken",
    "refreshtoken",
];
const STAGES: &[&str] = &["dev", "live", "prod", "production", "staging", "test"];
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "bool", "boolean", "empty", "example", "false", "hidden", "include", "inherit", "key", "nil", "none",
    "null", "omit", "optional", "pass", "passwd", "password", "placeholder", "pwd", "redacted", "required",
    "str", "string", "test", "text", "todo", "token", "true", "undefined", "value",
];
/// Bounds every scan, which keeps one long line from costing its square.
const REACH: usize = 4096;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The secret that is assigned to the name at `name`.
pub fn assigned(text: &[u8], name: Range<usize>, source: Source) -> Option<Range<usize>> {
    let assignment = Assignment::at(&text[..text.len().min(name.end + REACH)], name.clone())?;
    let (name, value) = (&text[name], &text[assignment.value.clone()]);
    if source == Source::Settings
        && let Some(phrase) = assignment.phrase().filter(|phrase| is_secret_phrase(name, &text[phrase.clone()]))
    {
        return Some(phrase);
    }
    if value.len() < 4 || is_placeholder(value) || !assignment.is_literal(source) {
        return None;
    }
    let letters = letters(name);
    let is_phrase = letters.contains("pass") && value[0].is_ascii_lowercase() && !repeats(value);
    let is_prose = value.contains(&b' ') && !is_phrase;
    let is_sure = assignment.is_direct && is_sure(name, &letters) && !is_prose && !is_label(value, &letters);
    // A plain `key` mostly names an entry, by a word or a hash.
    let is_key = name == b"key" && value.len() >= 32 && is_mixed(value) && looks_random(value);
    (is_sure || (looks_generated(value) && (is_key || hints(name, &letters)))).then_some(assignment.value)
}

fn is_secret_phrase(name: &[u8], phrase: &[u8]) -> bool {
    let letters = letters(name);
    is_sure(name, &letters) && !is_placeholder(phrase) && !is_label(phrase, &letters)
}

/// Whether anything that is assigned to the name is secret.
fn is_sure(name: &[u8], letters: &str) -> bool {
    let letters = STAGES.iter().find_map(|stage| letters.strip_suffix(stage)).unwrap_or(letters);
    let is_pass = letters.ends_with("pass") && matches!(name, [_, _, _, _] | [.., b'_' | b'-', _, _, _, _]);
    is_pass || SURE_ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// Whether the name's hint is a word that can mean a secret, unlike a plain `key` or that in `author`.
fn hints(name: &[u8], letters: &str) -> bool {
    let is_key = name != b"key" && letters.ends_with("key") && !["pub", "cache"].iter().any(|it| letters.contains(it));
    is_key
        || ["passw", "secret", "token", "credential", "apikey", "accesskey"].iter().any(|word| letters.contains(word))
        || ["auth", "authorization", "pass", "pwd", "salt"].iter().any(|word| letters.ends_with(word))
}

/// Whether it is random, or has a longer run of letters and digits than a word is.
pub fn looks_generated(value: &[u8]) -> bool {
    let is_long = |word: &[u8]| match word.iter().any(u8::is_ascii_digit) {
        true => word.len() >= 16 && word.iter().any(u8::is_ascii_alphabetic),
        false => word.len() >= 26 && !word.iter().any(u8::is_ascii_uppercase),
    };
    let has_long_word = value.split(|byte| !byte.is_ascii_alphanumeric()).any(is_long);
    value.len() >= 16 && value.find_byteset(" \\").is_none() && (has_long_word || looks_random(value))
}

fn letters(name: &[u8]) -> String {
    name.iter().filter(|byte| byte.is_ascii_alphabetic()).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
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
        // What lies between two strings, as in `"password="+word+"&"`.
        [b'+', .., b'+'] | [b'.', .., b'.'] | [b',', .., b','] => true,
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
