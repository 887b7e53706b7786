//! Secrets that show by a name: its value, or what follows it on its line.

use std::ops::Range;

use bstr::ByteSlice;

use super::assignment::Assignment;
use super::looks::{self, looks_generated};
use super::names::{NameStrength, heads_secrets, holds_a_login, is_name_byte, speaks_of_cryptography, strength};
use super::passwords::{is_passphrase, is_weak_password, looks_like_password};
use super::place::{is_in_string, last_name, line_around, line_before, run};
use super::stand_ins::{is_label, is_placeholder, repeats};
use super::{TextKind, arguments, blocks, entry, literals};

/// The longest value, which bounds every scan.
const REACH: usize = 4096;
/// As in "the password for the admin is …".
const WORDS_BETWEEN: usize = 5;

/// The secrets that the name at `name` points to.
pub fn secrets(text: &[u8], name: Range<usize>, source: TextKind) -> Vec<Range<usize>> {
    let (near, word) = (&text[..text.len().min(name.end + REACH)], &text[name.clone()]);
    let strength = if is_key_of_a_cipher(text, name.clone()) { NameStrength::Sure } else { strength(word) };
    if strength == NameStrength::No && !word.eq_ignore_ascii_case(b"key") && !heads_secrets(word) {
        return Vec::new();
    }
    let strength = if source == TextKind::Translations { strength.min(NameStrength::Likely) } else { strength };
    let of = |assignment: Option<Assignment>| value(near, word, strength, &assignment?, source);
    let in_entry = || {
        let start = entry::value_start(near, name.clone()).filter(|_| word != b"key")?;
        Assignment::with_value(near, name.clone(), start, true)
    };
    let found = of(Assignment::at(near, name.clone(), source)).or_else(|| of(in_entry()));
    let found = found.or_else(|| arguments::command_password(near, name.clone()));
    match found.or_else(|| word_behind(near, name.clone(), strength, source)) {
        Some(secret) => vec![secret],
        None => blocks::secrets(text, name, strength),
    }
}

/// As in `Jwt:Key`, and in a `Key` under `"Jwt": {`.
fn is_key_of_a_cipher(text: &[u8], name: Range<usize>) -> bool {
    if !text[name.clone()].eq_ignore_ascii_case(b"key") {
        return false;
    }
    let section = match line_before(text, name.start).trim_ascii_start() {
        [section @ .., b':' | b'.'] => Some(section),
        b"" | b"\"" => literals::heading(text, name.start).and_then(|head| head.rsplit_once_str(":")).map(|it| it.0),
        _ => None,
    };
    section.is_some_and(|section| speaks_of_cryptography(last_name(section)))
}

/// The assigned value, if it looks secret enough for its name.
fn value(
    text: &[u8],
    name: &[u8],
    strength: NameStrength,
    assignment: &Assignment,
    source: TextKind,
) -> Option<Range<usize>> {
    let is_secret_phrase = |phrase: &[u8]| !is_placeholder(phrase) && !is_label(phrase, name);
    if source == TextKind::Settings
        && strength == NameStrength::Sure
        && let Some(phrase) = assignment.phrase().filter(|phrase| is_secret_phrase(&text[phrase.clone()]))
    {
        return Some(phrase);
    }
    let value = &text[assignment.value.clone()];
    if value.len() < 4 || is_placeholder(value) || !assignment.is_literal(source) {
        return None;
    }
    if let Some(password) = password_of_login(value).filter(|_| holds_a_login(name)) {
        return Some(assignment.value.end - password.len()..assignment.value.end);
    }
    // A message about a secret starts with a capital and ends with no number, or speaks of a password or a token.
    let is_no_message = value[0].is_ascii_lowercase() || value[value.len() - 1].is_ascii_digit();
    let is_phrase = || is_no_message && (!repeats(value) || value.contains_str("secret"));
    let is_word = || (!value.contains(&b' ') || is_phrase()) && !is_label(value, name);
    let is_secret = match strength {
        // A key that is made bytes is for a cipher.
        _ if assignment.is_bytes && assignment.is_direct => !is_label(value, name),
        // A plain `key` mostly names an entry, by a word or a hash.
        NameStrength::No if name == b"key" => value.len() >= 32 && looks::is_mixed(value) && looks::looks_random(value),
        _ if looks_generated(value) => true,
        NameStrength::Sure | NameStrength::Likely
            if assignment.is_direct && value.len() >= 16 && looks::looks_random(value) =>
        {
            true
        }
        NameStrength::Sure if assignment.is_direct => is_word(),
        NameStrength::Sure | NameStrength::Likely => {
            looks_like_password(value) || (assignment.is_direct && is_passphrase(value))
        }
        NameStrength::Faint | NameStrength::No => false,
    };
    is_secret.then(|| assignment.value.clone())
}

/// The second half of `admin:swordfish`, but not of `role:editor` or `nginx:1.25`.
fn password_of_login(value: &[u8]) -> Option<&[u8]> {
    let (user, password) =
        value.split_once_str(":").or_else(|| Some((b"neo4j".as_slice(), value.strip_prefix(b"neo4j/")?)))?;
    let is_user = user.iter().all(|&byte| is_name_byte(byte) || b".@".contains(&byte));
    let is_word = password.iter().all(|&byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
    let is_account = matches!(user, b"admin" | b"root" | b"elastic" | b"neo4j");
    let is_password = password.len() >= 5 && password.find_byteset(":/ ").is_none() && (!is_word || is_account);
    (is_user && is_password && !is_placeholder(password) && !is_label(password, b"")).then_some(password)
}

/// A word without quotes that looks like a password, soon after the name in a command, a setting or a sentence.
fn word_behind(text: &[u8], name: Range<usize>, strength: NameStrength, source: TextKind) -> Option<Range<usize>> {
    let least = if source == TextKind::Settings { NameStrength::Likely } else { NameStrength::Sure };
    if strength < least {
        return None;
    }
    let lead = line_before(text, name.start);
    let is_comment = lead.contains_str("# ") || lead.contains_str("// ");
    let is_quoted = !is_comment && is_in_string(lead);
    if source == TextKind::Code && !is_comment && !is_quoted {
        return None;
    }
    // Behind these stands something else.
    let ends: &[u8] = if is_quoted { b",;\"'`" } else { b",;" };
    let rest = run(&text[..line_around(text, name.end).end], name.end, |byte| !ends.contains(&byte));
    let mut start = name.end;
    let words = text[rest].split(|byte| b" \t|:\"'`".contains(byte)).map(|word| {
        start += word.len() + 1;
        let inner = word.trim_start_with(|it| "(*".contains(it));
        let from = start - 1 - inner.len();
        from..from + inner.trim_end_with(|it| ").*}".contains(it)).len()
    });
    let is_commit = |word: &[u8]| word.iter().all(u8::is_ascii_hexdigit) && (word.len() <= 12 || word.len() == 40);
    let is_password = |word: &[u8]| {
        let looks_so = looks_like_password(word) || (strength == NameStrength::Sure && is_weak_password(word));
        looks_so && is_name_byte(word[0]) && !is_commit(word)
    };
    // The first is what is left of the name's own word.
    let mut behind = words.skip(1).filter(|word| !word.is_empty()).take(WORDS_BETWEEN);
    behind.find(|word| is_password(&text[word.clone()]))
}
