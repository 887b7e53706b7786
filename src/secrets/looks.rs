//! What a value looks like: generated, or chosen as a password.

use bstr::ByteSlice;

use super::names::words;
use super::stand_ins::{is_placeholder, repeats};

/// What rules for passwords call special characters, less those that names and paths are made of.
const SYMBOLS: &[u8] = b"!@#$%^&*?~";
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

/// Whether it is one word with digits or symbols where no name, path, address or pattern has them:
/// `Summer2024` and `p@ssW0rd`, but not `sha256`, `db-prod-01` or `logs/2024.txt`.
pub fn looks_like_password(value: &[u8]) -> bool {
    let has_digit = has(value, u8::is_ascii_digit);
    if value.len() < 8 || !(has_digit || has(value, |byte| matches!(byte, b'@' | b'!'))) {
        return false;
    }
    let letters = value.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    if letters < 3 || has(value, |&byte| byte <= b' ' || byte == b'\\') {
        return false;
    }
    let symbols = value.iter().filter(|byte| SYMBOLS.contains(byte)).count();
    let is_odd = match symbols {
        0 => {
            has_odd_number(value)
                && !is_long_name(value)
                && (value.find_byteset("./:").is_none() || looks_generated(value))
        }
        _ => has_digit || (is_mixed(value) && value[1..value.len() - 1].find_byteset("@!").is_some()),
    };
    is_odd && !is_structured(value) && !is_placeholder(value)
}

/// As in `0002_add_index` and `Tls12CipherSuite`.
fn is_long_name(value: &[u8]) -> bool {
    let words = words(value);
    let has_words = words.iter().filter(|word| word.len() >= 3).count() >= if value.contains(&b'_') { 1 } else { 3 };
    let numbers = || value.split(|byte| !byte.is_ascii_digit()).filter(|number| !number.is_empty());
    let is_scrambled = numbers().count() > 1 && (looks_generated(value) || looks_random(value));
    let is_scrambled = is_scrambled || numbers().any(|number| number.len() > 5);
    has_words && !is_scrambled && !looks_made_up(value) && !has_favourite_number(value) && !is_capitalized_inside(value)
}

/// People put a year or `123` into a password.
fn has_favourite_number(value: &[u8]) -> bool {
    let mut numbers = value.split(|byte| !byte.is_ascii_digit());
    numbers.any(|number| matches!(number, [b'1', b'2', b'3', ..] | [b'1', b'9', _, _] | [b'2', b'0', _, _]))
}

/// Whether some of its parts between dashes start with a capital, and some do not. No style of names has that.
fn is_capitalized_inside(value: &[u8]) -> bool {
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

/// Whether it is one word with any digit, such as `falcon7x`. Only the surest name makes that a password.
pub fn is_weak_password(value: &[u8]) -> bool {
    let mut numbers = value.split(|byte| !byte.is_ascii_digit()).filter(|number| !number.is_empty());
    (8..=24).contains(&value.len())
        && value.iter().all(u8::is_ascii_alphanumeric)
        && value[0].is_ascii_alphabetic()
        && numbers.any(|number| !is_technical(number))
        && words(value).len() <= 2
        && !repeats(value)
}

/// As in `correct-horse-battery`.
pub fn is_passphrase(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || *byte == b'-');
    // As in the header `x-csrf-token`.
    let is_name = value.starts_with(b"x-") || value.ends_with(b"-token") || value.ends_with(b"-password");
    is_plain && !is_name && value.len() >= 16 && value[0] != b'-' && value.find_iter("-").count() >= 2
}

/// Also those of `str2int` and `utf8`.
fn is_technical(number: &[u8]) -> bool {
    matches!(number, b"2" | b"8") || TECHNICAL_NUMBERS.iter().any(|it| it.as_bytes() == number)
}

/// Whether it has all four kinds of characters, which gives a password away with no name near it.
pub fn is_strong_password(value: &[u8]) -> bool {
    let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"!@#$%^&*_-".contains(byte);
    value.len() <= 40
        && kinds.iter().all(|kind| has(value, kind))
        && value.find_byteset("!@#").is_some_and(|at| at > 0)
        && value.iter().all(is_plain)
        && (has_odd_number(value) || looks_random(value))
        && looks_like_password(value)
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

/// Whether it is a URL, a path, an address, an option, markup, a pattern or code.
fn is_structured(value: &[u8]) -> bool {
    let is_address = value.rsplit_once_str(".").is_some_and(|(start, domain)| {
        start.contains(&b'@') && domain.len() >= 2 && domain.iter().all(u8::is_ascii_alphabetic)
    });
    let starts = [
        "/", "./", "../", "~/", "-", "^", "*.", "0x", "xn--", "&#", "sha1-", "sha256", "sha384-", "sha512-", "CVE-",
        "GHSA-",
    ];
    let has_syntax = value.trim_end_with(|it| it == '=').find_byteset("()[]{}<>|=,;\"'`").is_some();
    let escapes = value.windows(3).filter(|it| it[0] == b'%' && it[1].is_ascii_digit() && it[2].is_ascii_hexdigit());
    is_address
        || escapes.count() >= 2
        || value.find_iter(":").count() >= 2
        || value.rsplit_once_str("@").is_some_and(|(_, version)| is_version(version))
        || value.contains_str("://")
        || starts.iter().any(|start| value.starts_with_str(start))
        || (has_syntax && !(looks_random(value) && value.find_byteset(SYMBOLS).is_some() && !has_pair(value)))
}

/// As in `5.1.1`, `^2.0` and `v1.2.0-beta`.
pub fn is_version(value: &[u8]) -> bool {
    let mut parts = value.trim_start_with(|it| "^~>=v".contains(it)).split_str(".");
    let is_major = parts.next().is_some_and(|it| (1..=4).contains(&it.len()) && it.iter().all(u8::is_ascii_digit));
    is_major && parts.next().is_some_and(|minor| minor.first().is_some_and(u8::is_ascii_digit))
}

fn has_pair(value: &[u8]) -> bool {
    [b"()", b"[]", b"{}", b"<>"].iter().any(|pair| pair.iter().all(|bracket| value.contains(bracket)))
}

pub fn is_mixed(word: &[u8]) -> bool {
    has(word, u8::is_ascii_uppercase) && (has(word, u8::is_ascii_lowercase) || has(word, u8::is_ascii_digit))
}

pub fn has(value: &[u8], kind: impl Fn(&u8) -> bool) -> bool {
    value.iter().any(kind)
}
