//! The well-known functions that take a secret as an argument. There, even a plain word is one.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::names::is_name_byte;
use super::place::{REACH, quoted, run};
use super::stand_ins::{is_label, is_placeholder};

/// Which argument, from 0, is the secret.
#[derive(Clone, Copy)]
enum ArgumentPosition {
    At(usize),
    /// The one after the user's name, before which a handle may stand.
    AfterUser,
    /// The last of two or three.
    Last,
    /// What follows the colon in the first, which is `user:password`.
    AfterColon,
}
use ArgumentPosition::{AfterColon, AfterUser, At, Last};

/// How the functions' names end, in lower case. The first that fits counts.
#[rustfmt::skip]
const CALLS: &[(&str, ArgumentPosition)] = &[
    ("plainauth", At(2)), ("login", AfterUser), ("logon", AfterUser), ("auth", At(1)), ("auth=", At(1)),
    ("authentication", At(1)), ("auth.basic", At(1)), ("credential", At(1)), ("credentials", At(1)),
    ("credentials::new", At(1)), ("userpassword", At(1)), ("bind_s", At(1)), ("ldap_bind", At(2)),
    ("wifi.begin", At(1)), ("getconnection", Last), ("mysqli", At(2)), ("mysqli_connect", At(2)),
    ("mysql_connect", At(2)), ("mysql.connect", At(2)), ("mysqldb.connect", At(2)), ("oracle.connect", At(1)),
    ("oracledb.connect", At(1)), ("oci_connect", At(1)), ("dbi->connect", At(2)), ("new pdo", At(2)),
    ("sequelize", At(2)), ("sign", At(1)), ("signwith", At(1)), ("signedstring", At(0)), ("jwt.verify", At(1)),
    ("jwt.encode", At(1)), ("jwt.decode", At(1)), ("jwt::encode", At(1)), ("createhmac", At(1)), ("hash_hmac", At(2)),
    ("hmac256", At(0)), ("hmac512", At(0)), ("cookieparser", At(0)), ("ftp", At(2)), ("ftp_tls", At(2)),
    ("create_superuser", At(2)), ("create_user", At(2)), ("bcrypt.hash", At(0)), ("hashsync", At(0)), ("hashpw", At(0)),
    ("password_hash", At(0)), ("hash_password", At(0)), ("hashpassword", At(0)), ("make_password", At(0)),
    ("frompassword", At(0)), ("hash::make", At(0)), ("passwordencoder.encode", At(0)), ("from_secret", At(0)),
    ("aes.encrypt", At(1)), ("aes.decrypt", At(1)), ("btoa", AfterColon), ("b64encode", AfterColon),
    ("base64_encode", AfterColon),
];
/// Other functions of the same names take these there.
const OPTIONS: &[&str] = &["base64", "base64url", "binary", "es256", "hs256", "rs256", "sha256", "sha512", "utf-8"];
/// What may stand between an argument's start and its string.
const LEADS: &[&str] = &["[]byte(", "Buffer.from(", "key=", "b", ""];

pub fn secrets(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // The last letters of a name rule out nearly every bracket.
    static ENDINGS: LazyLock<Vec<u32>> =
        LazyLock::new(|| CALLS.iter().flat_map(|(name, _)| ending(name.as_bytes())).collect());
    let brackets =
        memchr::memchr_iter(b'(', text).filter(|&at| ending(&text[..at]).is_some_and(|it| ENDINGS.contains(&it)));
    brackets.filter_map(|bracket| secret(text, bracket))
}

/// The last three bytes, whatever their case.
fn ending(name: &[u8]) -> Option<u32> {
    let [first, second, third] = name.last_chunk::<3>()?.map(|byte| byte.to_ascii_lowercase());
    Some(u32::from_ne_bytes([first, second, third, 0]))
}

fn secret(text: &[u8], bracket: usize) -> Option<Range<usize>> {
    let is_called = |name: &&str| {
        let Some(start) = bracket.checked_sub(name.len()) else { return false };
        // `assign` is no `sign`.
        let starts_word =
            text[start].is_ascii_uppercase() || !text[..start].last().is_some_and(u8::is_ascii_alphabetic);
        text[start..bracket].eq_ignore_ascii_case(name.as_bytes()) && (starts_word || name.contains('.'))
    };
    let &(_, place) = CALLS.iter().find(|(name, _)| is_called(name))?;
    let strings = string_arguments(&text[..text.len().min(bracket + 2 * REACH)], bracket + 1);
    let position = match place {
        At(position) => position,
        AfterUser if matches!(strings[..], [None, Some(_), Some(_), ..]) => 2,
        AfterUser => 1,
        AfterColon => 0,
        Last => strings.len().clamp(2, 3) - 1,
    };
    let mut word = strings.into_iter().nth(position)??;
    if matches!(place, AfterColon) {
        let user = run(text, word.start, is_name_byte);
        let is_login = matches!(text[user.end..word.end], [b':', next, ..] if !b"/ ".contains(&next));
        word.start = is_login.then_some(user.end + 1)?;
    }
    let value = &text[word.clone()];
    let is_sentence = value.contains(&b' ') && value[0].is_ascii_uppercase();
    let is_option = OPTIONS.iter().any(|option| value.eq_ignore_ascii_case(option.as_bytes()));
    (value.len() >= 5 && !is_sentence && !is_option && !is_placeholder(value) && !is_label(value, b"")).then_some(word)
}

/// For each argument from `from` on, its text if it is a string.
pub fn string_arguments(text: &[u8], from: usize) -> Vec<Option<Range<usize>>> {
    let string_at = |start: usize| {
        let start = run(text, start, |byte| byte.is_ascii_whitespace()).end;
        quoted(text, start + LEADS.iter().find(|lead| text[start..].starts_with_str(lead))?.len())
    };
    let (mut strings, mut at, mut depth) = (vec![string_at(from)], from, 0);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' | b'\'' | b'`' => at = quoted(text, at).map_or(text.len(), |string| string.end),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => strings.push(string_at(at + 1)),
            _ => {}
        }
        at += 1;
    }
    strings
}
