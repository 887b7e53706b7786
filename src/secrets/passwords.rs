//! Whether a value looks like a password that a person chose.

use bstr::ByteSlice;

use super::looks::{
    has, has_favourite_number, has_odd_number, is_capitalized_inside, is_mixed, is_technical, is_version,
    looks_generated, looks_made_up, looks_random,
};
use super::names::words;
use super::stand_ins::{is_placeholder, repeats};

/// What rules for passwords call special characters, less those that names and paths are made of.
const SYMBOLS: &[u8] = b"!@#$%^&*?~";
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

fn has_pair(value: &[u8]) -> bool {
    [b"()", b"[]", b"{}", b"<>"].iter().any(|pair| pair.iter().all(|bracket| value.contains(bracket)))
}
