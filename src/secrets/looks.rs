//! What a value looks like: generated, or chosen as a password.

use bstr::ByteSlice;

use super::names::words;

/// The numbers in the names of algorithms, types and encodings.
#[rustfmt::skip]
const TECHNICAL_NUMBERS: &[&str] = &[
    "16", "20", "32", "64", "128", "192", "224", "256", "384", "509", "512", "521", "1024", "1305", "2048", "4096",
    "8601", "8859", "25519",
];

/// Whether it is random, or has a longer run of letters and digits than a word is.
pub fn looks_generated(value: &[u8]) -> bool {
    let is_long = |word: &[u8]| match has(word, u8::is_ascii_digit) {
        true => word.len() >= 16 && has(word, u8::is_ascii_alphabetic),
        false => word.len() >= 26 && !has(word, u8::is_ascii_uppercase),
    };
    let has_long_word = || value.split(|byte| !byte.is_ascii_alphanumeric()).any(is_long);
    let is_one_word = value.find_byteset(" \\").is_none();
    value.len() >= 16 && (is_noise(value) || (is_one_word && (has_long_word() || looks_random(value))))
}

/// Whether digits and letters of either case alternate more than they do in any name.
pub fn looks_random(value: &[u8]) -> bool {
    let changes = value.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'0'..=b'9', next) => next.is_ascii_alphabetic(),
        (b'a'..=b'z', next) => next.is_ascii_digit() || next.is_ascii_uppercase(),
        (first, next) => first.is_ascii_uppercase() && next.is_ascii_digit(),
    });
    let changes = changes.count();
    value.is_ascii() && changes >= 4 && changes * if has(value, u8::is_ascii_digit) { 6 } else { 4 } >= value.len()
}

/// Whether it is drawn from all printable characters, blanks included, as WordPress's keys are.
pub fn is_noise(value: &[u8]) -> bool {
    if value.len() < 40 || value.contains(&b'\\') {
        return false;
    }
    let start = &value[..value.len().min(64)];
    let count = |kind: fn(&u8) -> bool| start.iter().filter(|byte| kind(byte)).count();
    let has_every_kind = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_punctuation]
        .into_iter()
        .all(|kind| count(kind) * 8 >= start.len());
    let different = (b' '..=b'~').filter(|byte| start.contains(byte)).count();
    let has_word = start.split(|byte| !byte.is_ascii_lowercase()).any(|word| word.len() > 6);
    has_every_kind && !has_word && different * 5 >= start.len() * 3 && count(u8::is_ascii_whitespace) <= 4
}

/// People put a year or `123` into a password.
pub(super) fn has_favourite_number(value: &[u8]) -> bool {
    let mut numbers = value.split(|byte| !byte.is_ascii_digit());
    numbers.any(|number| matches!(number, [b'1', b'2', b'3', ..] | [b'1', b'9', _, _] | [b'2', b'0', _, _]))
}

/// Whether some of its parts between dashes start with a capital, and some do not. No style of names has that.
pub(super) fn is_capitalized_inside(value: &[u8]) -> bool {
    let starts = || value.split_str("-").filter_map(|part| part.get(..2));
    starts().any(|start| start[0].is_ascii_lowercase())
        && starts().any(|start| start[0].is_ascii_uppercase() && !start[1].is_ascii_uppercase())
}

/// Whether a password shows the habits of a person who had to mix cases and digits: `Dr0pZone`, `Winter2024`.
pub fn looks_made_up(value: &[u8]) -> bool {
    let stands_for_letter = |three: &[u8]| match three {
        // As in `Log4j`.
        [_, b'4', b'j'] => false,
        [before, b'0' | b'1' | b'3' | b'4' | b'5' | b'7', after] => {
            before.is_ascii_alphabetic() && after.is_ascii_lowercase()
        }
        _ => false,
    };
    let has_both_cases = has(value, u8::is_ascii_uppercase) && has(value, u8::is_ascii_lowercase);
    let is_short_word = words(value).len() <= 2
        && matches!(value, [first, .., last] if first.is_ascii_alphabetic() && !last.is_ascii_alphabetic());
    let has_habit = value.windows(3).any(stands_for_letter) || (is_short_word && has_favourite_number(value));
    value.len() <= 24 && has_both_cases && has_habit && value.find_byteset("./:+=").is_none()
}

/// Whether it is as long and as random as the keys that services issue. Such a string tells a model nothing.
pub fn looks_like_key(value: &[u8]) -> bool {
    let is_hex = value.iter().all(u8::is_ascii_hexdigit);
    let is_ordered = value.windows(4).any(|four| four.is_sorted_by(|left, right| left + 1 == *right || left == right));
    let is_plain = value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    let numbers = value.split(|byte| !byte.is_ascii_digit()).filter(|number| !number.is_empty()).count();
    let has_length = if is_hex { (32..=64).contains(&value.len()) } else { (12..=64).contains(&value.len()) };
    let has_word = !is_hex && value.split(|byte| !byte.is_ascii_lowercase()).any(|word| word.len() > 6);
    has_length && is_plain && numbers >= 3 && looks_random(value) && !is_ordered && !has_word
}

/// Also those of `str2int` and `utf8`.
pub(super) fn is_technical(number: &[u8]) -> bool {
    matches!(number, b"2" | b"8") || TECHNICAL_NUMBERS.iter().any(|it| it.as_bytes() == number)
}

/// A name has a number only at the end of a word, and then a small or a well-known one.
pub fn has_odd_number(value: &[u8]) -> bool {
    let mut at = 0;
    value.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()).any(|run| {
        let (before, after) = (value[..at].last(), value.get(at + run.len()));
        at += run.len();
        let is_inside = [before, after].iter().all(|byte| byte.is_some_and(u8::is_ascii_alphabetic));
        match run {
            _ if !run[0].is_ascii_digit() || is_technical(run) => false,
            [_] => is_inside && (after.is_some_and(u8::is_ascii_lowercase) || looks_random(value)),
            // `db-01` and `node-18` are names, and `graph-Walker-31` is none.
            [_, _] => before.is_some_and(u8::is_ascii_alphabetic) || (after.is_none() && is_capitalized_inside(value)),
            _ => true,
        }
    })
}

/// As in `5.1.1`, `^2.0` and `v1.2.0-beta`.
pub fn is_version(value: &[u8]) -> bool {
    let mut parts = value.trim_start_with(|it| "^~>=v".contains(it)).split_str(".");
    let is_major = parts.next().is_some_and(|it| (1..=4).contains(&it.len()) && it.iter().all(u8::is_ascii_digit));
    is_major && parts.next().is_some_and(|minor| minor.first().is_some_and(u8::is_ascii_digit))
}

pub fn is_mixed(word: &[u8]) -> bool {
    has(word, u8::is_ascii_uppercase) && (has(word, u8::is_ascii_lowercase) || has(word, u8::is_ascii_digit))
}

pub fn has(value: &[u8], kind: impl Fn(&u8) -> bool) -> bool {
    value.iter().any(kind)
}
