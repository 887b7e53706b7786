//! Brackets, strings and comments that lack their other end.

use bstr::ByteSlice;

use super::SyntaxError;
use super::conditionals::splits_brackets_anew;
use crate::syntax::block::nesting;
use crate::syntax::brackets::closer_of;
use crate::syntax::branches::Branches;
use crate::syntax::code::{Code, depth};
use crate::syntax::lexer::{Lexer, lines};
use crate::syntax::{Language, first_word, is_among, last_word};
use crate::text::trim;

pub fn new_error(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let mut after = errors(language, new);
    let before = if after.is_empty() { return None } else { errors(language, old) };
    if after.len() <= before.len() || language.has_preprocessor() && splits_brackets_anew(language, old, new) {
        return None;
    }
    let is_fresh = |error: &SyntaxError| before.first().is_none_or(|old| old.problem != error.problem);
    Some(after.swap_remove(after.iter().position(is_fresh).unwrap_or(0)))
}

pub fn has_more_errors(language: Language, old: &[u8], new: &[u8]) -> bool {
    let count = errors(language, new).len();
    count > 0 && count > errors(language, old).len()
}

/// Ruby has literals that the lexer cannot follow. So an error counts only if the edges of the lines show it too.
pub fn new_in_ruby(old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let step = |line: &[u8]| match first_word(line) {
        b"end" => -1,
        _ if last_word(line) == b"end" || line.starts_with(b"#") => 0,
        word if is_among(word, "def class module if unless case while until for begin") => 1,
        _ => isize::from(last_word(line) == b"do" || line.ends_with(b"|") && line.contains_str(" do |")),
    };
    let open_blocks = |text| lines(text).map(trim).map(step).sum::<isize>();
    new_in_words(Language::Ruby, old, new).filter(|_| open_blocks(new) != open_blocks(old))
}

/// A block that lacks its other end, in a language where words such as `end` or `fi` close blocks.
pub fn new_in_words(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let unpaired = |text| {
        let rows: Vec<_> = lines(text).collect();
        let (mut code, mut open) = (Code::new(language, &rows, 0), Vec::new());
        while let Some(row) = code.next_filled() {
            let Some(count) = open.len().checked_add_signed(nesting(language, code.text())) else {
                return Some(SyntaxError::new(row, "the line closes a block that is not open"));
            };
            open.resize(count, row);
        }
        let string = code.runs_on().then(|| SyntaxError::new(rows.len() - 1, "a string is never closed"));
        string.or(open.pop().map(|row| SyntaxError::new(row, "a block is never closed")))
    };
    unpaired(new).filter(|_| unpaired(old).is_none())
}

struct OpenBracket {
    bracket: u8,
    row: usize,
    depth: usize,
}

impl OpenBracket {
    fn unclosed(&self) -> SyntaxError {
        SyntaxError::new(self.row, format!("a `{}` is missing", char::from(closer_of(self.bracket))))
    }
}

fn errors(language: Language, text: &[u8]) -> Vec<SyntaxError> {
    let (mut lexer, mut branches) = (Lexer::new(language), Branches::default());
    let (mut code, mut errors, mut open) = (Vec::new(), Vec::new(), Vec::<OpenBracket>::new());
    // The first opener that took a closer from further left, which is likely the one that lacks its own.
    let mut suspect = None;
    let mut last_in_code = 0;
    for (row, line) in lines(text).enumerate() {
        last_in_code = if lexer.is_in_code() { row } else { last_in_code };
        lexer.mask(line, &mut code);
        if language.has_preprocessor() && !branches.counts(line, &code) {
            continue;
        }
        let depth = depth(line);
        for &bracket in code.iter().filter(|byte| matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}')) {
            if b"([{".contains(&bracket) {
                open.push(OpenBracket { bracket, row, depth });
                continue;
            }
            // Looking past a few openers finds the pair of a closer that comes too early.
            match open.iter().rev().take(3).position(|opener| closer_of(opener.bracket) == bracket) {
                None => errors.push(SyntaxError::new(row, format!("a `{}` closes nothing", char::from(bracket)))),
                Some(skipped) => {
                    errors.extend(open.drain(open.len() - skipped..).map(|opener| opener.unclosed()));
                    let opener = open.pop().filter(|opener| opener.depth > depth && code.trim_ascii() == b"}");
                    suspect = suspect.or(opener);
                }
            }
        }
    }
    if !lexer.is_in_code() && language != Language::Php {
        errors.insert(0, SyntaxError::new(last_in_code, "a string or a comment is never closed"));
    }
    if let (Some(suspect), Some(outermost)) = (suspect, open.first_mut())
        && suspect.row > outermost.row
    {
        *outermost = suspect;
    }
    errors.extend(open.iter().map(OpenBracket::unclosed));
    errors
}
