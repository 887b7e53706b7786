//! Matches that differ only in how the text was typed: spacing, typography and normalisation.

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use super::edges::is_operator;
use crate::syntax::{Language, Lexer, Token, is_word_byte};

/// The line with plain marks, and with a space only where it parts two names or two operators.
pub(super) fn fold(line: &[u8]) -> Vec<u8> {
    let plain = plain_marks(line);
    let mut folded: Vec<u8> = Vec::with_capacity(plain.len());
    for word in plain.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        if folded.last().is_some_and(|&last| would_fuse(last, word[0])) {
            folded.push(b' ');
        }
        folded.extend_from_slice(word);
    }
    folded
}

/// The line's strings, with plain marks.
pub(super) fn strings(line: &[u8], language: Language) -> Vec<u8> {
    let (plain, mut strings) = (plain_marks(line), Vec::new());
    if !language.is_prose() {
        Lexer::new(language).scan(&plain, |token| {
            if let Token::Text(range) = token {
                strings.extend_from_slice(&plain[range]);
            }
        });
    }
    strings
}

fn would_fuse(left: u8, right: u8) -> bool {
    (is_word_byte(left) && is_word_byte(right)) || (is_operator(left) && (right == left || right == b'='))
}

fn plain_marks(line: &[u8]) -> Vec<u8> {
    // Bytes of an unknown encoding are no marks.
    let Some(text) = line.to_str().ok().filter(|text| !text.is_ascii()) else { return line.to_vec() };
    let mut plain = String::with_capacity(text.len());
    for character in text.nfd() {
        match plain_mark(character) {
            Some(mark) => plain.push_str(mark),
            None => plain.push(character),
        }
    }
    plain.into_bytes()
}

/// What a keyboard has for a typographic or invisible mark.
pub fn plain_mark(character: char) -> Option<&'static str> {
    match character {
        '‘' | '’' | '‚' | '‛' | '′' => Some("'"),
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => Some("\""),
        '\u{2010}'..='\u{2015}' | '−' => Some("-"),
        '…' => Some("..."),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => Some(""),
        _ => (character.is_whitespace() && !character.is_ascii()).then_some(" "),
    }
}

/// Equal for lines that fold to the same text.
pub(super) fn folded_hash(line: &[u8]) -> u32 {
    let hash = |plain: &[u8]| {
        let mix = |hash: u32, &byte: &u8| if byte <= b' ' { hash } else { hash.rotate_left(5) ^ u32::from(byte) };
        plain.iter().fold(0, mix)
    };
    if line.is_ascii() { hash(line) } else { hash(&plain_marks(line)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(left: &str, right: &str) -> bool {
        let same = fold(left.as_bytes()) == fold(right.as_bytes());
        assert!(!same || folded_hash(left.as_bytes()) == folded_hash(right.as_bytes()));
        same
    }

    #[test]
    fn typing_is_forgiven() {
        assert!(same("x = -1", "x=-1"));
        assert!(same("say(“it’s”) – now…", "say(\"it's\") - now..."));
        assert!(same("let\u{a0}café\u{200b}", "let  cafe\u{301}"));
    }

    #[test]
    fn names_and_operators_are_not() {
        assert!(!same("in t", "int"));
        assert!(!same("a - -b", "a--b"));
        assert!(!same("a > = b", "a >= b"));
        assert!(!same("café", "cafe"));
    }
}
