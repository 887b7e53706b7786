//! Where a word ends, for a locator that matches only a part of a line.
//!
//! | cut | [`cuts_word`] | [`cuts_token`] |
//! | --- | --- | --- |
//! | `re‸try`, `3‸.5` | yes | yes |
//! | `self.‸count`, `web/‸build` | no | yes |
//! | `a >‸= b` | no | yes |
//! | `f(‸x)` | no | no |
//!
//! REPLACE_ALL renames `count` in `self.count`, so it needs only whole words. A snippet has to name one place, so it
//! needs whole tokens.

use bstr::ByteSlice;

use crate::syntax::Language;

pub(super) fn is_operator(byte: u8) -> bool {
    b"+-*/%&|^<>=!".contains(&byte)
}

/// Whether a cut at `at` parts a name or a number.
pub fn cuts_word(line: &[u8], at: usize, language: Language) -> bool {
    let (mut left, mut right) = (line[..at].chars().rev(), line[at..].chars());
    let (Some(before), Some(after)) = (left.next(), right.next()) else { return false };
    let is_letter = |it: char| is_name_char(it, language);
    let joins = |first: Option<char>, mark: char, second: Option<char>| match (first, mark, second) {
        (Some(first), '.', Some(second)) => first.is_ascii_digit() && second.is_ascii_digit(),
        (Some(first), '-', Some(second)) => has_hyphens_in_names(language) && is_letter(first) && is_letter(second),
        _ => false,
    };
    (is_letter(before) && is_letter(after))
        || joins(left.next(), before, Some(after))
        || joins(Some(before), after, right.next())
}

/// Whether a cut at `at` parts a word, a qualified name, a path or an operator, in any language.
pub fn cuts_token(line: &[u8], at: usize) -> bool {
    cuts_word(line, at, WIDEST_NAMES) || cuts_qualified_name(line, at) || is_between_operators(line, at)
}

/// A language whose names may hold all the characters that those of the others do.
const WIDEST_NAMES: Language = Language::JavaScript;

fn cuts_qualified_name(line: &[u8], at: usize) -> bool {
    const SEPARATORS: [&str; 5] = ["::", "->", ".", "-", "/"];
    const SIGILS: [&str; 4] = ["@", "#", "!", "\\"];
    let (before, after) = line.split_at(at);
    let is_letter = |it: Option<char>| it.is_some_and(|it| is_name_char(it, WIDEST_NAMES));
    let follows_mark = SEPARATORS.iter().chain(&SIGILS).any(|mark| before.ends_with_str(mark));
    let mut past_separator = SEPARATORS.iter().filter_map(|mark| after.strip_prefix(mark.as_bytes()));
    let name_goes_on = past_separator.any(|rest| is_letter(rest.chars().next()));
    (follows_mark && is_letter(after.chars().next())) || (name_goes_on && is_letter(before.chars().next_back()))
}

fn is_between_operators(line: &[u8], at: usize) -> bool {
    line[..at].last().zip(line.get(at)).is_some_and(|(&left, &right)| is_operator(left) && is_operator(right))
}

fn is_name_char(character: char, language: Language) -> bool {
    // Elsewhere `$name` is a use of `name`.
    let takes_dollars = language.is_script() || language == Language::Java;
    character.is_alphanumeric() || matches!(character, '_' | '\u{fffd}') || (character == '$' && takes_dollars)
}

fn has_hyphens_in_names(language: Language) -> bool {
    use Language::{Css, Html, Ini, Json, Jsonc, Toml, Xml, Yaml};
    matches!(language, Css | Html | Ini | Json | Jsonc | Toml | Xml | Yaml)
}

/// `==` is no part of `===`. Angle brackets follow each other without making an operator.
pub(super) fn cuts_operator(line: &[u8], at: usize) -> bool {
    let is_between_brackets = matches!((line[..at].last(), line.get(at)), (Some(b'>'), Some(b'>' | b'<')));
    is_between_operators(line, at) && !is_between_brackets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_inside_a_token_is_seen() {
        for cut in [
            "self.|count",
            "retries=3|0",
            "rate = 3|.5",
            "a >|= b",
            "max-|width",
            "web/|build/",
            "web|/build",
            "$|name",
            "gr|öße",
            "!|ready",
        ] {
            assert!(cuts_token(cut.replace('|', "").as_bytes(), cut.find('|').unwrap()), "{cut}");
        }
        for cut in ["f(|x)", "a, |b", "ends here|.", "“|quoted”", "x=|1"] {
            assert!(!cuts_token(cut.replace('|', "").as_bytes(), cut.find('|').unwrap()), "{cut}");
        }
    }
}
