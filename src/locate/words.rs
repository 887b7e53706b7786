//! Where a text stands in a line as whole words, as REPLACE_ALL takes them.

use std::ops::Range;

use bstr::ByteSlice;

use super::edges::{cuts_operator, cuts_word};
use crate::syntax::{Language, is_word_byte};

/// Each place where `words` stand whole: `n` in `self.n` and `n-1`, but not in `len` or `\n`.
pub fn whole_words<'a>(line: &'a [u8], words: &'a [u8], language: Language) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    let takes_hyphens = is_hyphenated(words);
    std::iter::from_fn(move || {
        loop {
            let start = from + line.get(from..)?.find(words)?;
            let place = start..start + words.len();
            let cuts = |at: usize| {
                cuts_word(line, at, language) || cuts_operator(line, at) || (takes_hyphens && cuts_hyphenated(line, at))
            };
            if cuts(place.start) || cuts(place.end) || is_escaped(line, start, language) {
                from = start + 1;
            } else {
                from = place.end;
                return Some(place);
            }
        }
    })
}

/// `\n` is an escape, but PHP's `App\User` is a name in a namespace.
fn is_escaped(line: &[u8], start: usize, language: Language) -> bool {
    let is_class = || line[start].is_ascii_uppercase() && line.get(start + 1).is_some_and(u8::is_ascii_alphabetic);
    line[..start].ends_with(b"\\") && !(language == Language::Php && is_class())
}

/// `--dry` and `my-app` are names in which `-` joins, whatever the language.
fn is_hyphenated(words: &[u8]) -> bool {
    let is_one_name = words.iter().all(|&byte| is_word_byte(byte) || byte == b'-');
    let starts_part = |pair: &[u8]| pair[0] == b'-' && pair[1].is_ascii_alphabetic();
    is_one_name && words.windows(2).any(starts_part)
}

fn cuts_hyphenated(line: &[u8], at: usize) -> bool {
    let joins_at = |hyphen: usize| {
        let around = hyphen.checked_sub(1).and_then(|start| line.get(start..start + 3));
        matches!(around, Some(&[left, b'-', right]) if is_word_byte(left) && is_word_byte(right))
    };
    joins_at(at) || joins_at(at.saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        for (path, line, words, count) in [
            ("a.py", r#"self.n = len(n-1) + n_max + "\n" + ñn + “n”"#, "n", 3),
            ("a.js", "$el = el + `${el}`", "el", 2),
            ("a.sh", "NAME=$NAME", "NAME", 2),
            ("a.css", "color: red; background-color: red", "color", 1),
            ("a.toml", "1.2 1.2.3 0.1.2 1.20", "1.2", 1),
            ("a.js", "a == b === c", "==", 1),
            ("a.rs", "Vec<Box<T>>", "Box<T>", 1),
            ("a.sh", "run --dry --dry-run", "--dry", 1),
            ("a.md", "my-app, my-app-server, not-my-app", "my-app", 1),
            ("a.php", r"use App\User; new User();", "User", 2),
            ("a.php", r#"n("\n")"#, "n", 1),
            ("a.py", "ba.a.a", "a.a", 1),
        ] {
            assert_eq!(whole_words(line.as_bytes(), words.as_bytes(), Language::of(path)).count(), count, "{line}");
        }
    }
}
