//! Matches where the locator's first line is not the whole of the file's line.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;

use super::edges::cuts_token;
use super::{Finder, Pattern, RowRange};
use crate::syntax::{Language, LineStart, is_word_byte, line_starts, words};
use crate::text::{Rows, indent, trim};

/// Whether the text is words for people, and not code that may have been commented out.
pub fn reads_as_prose(text: &[u8]) -> bool {
    text.find_byteset(b"(=;{[").is_none()
}

/// A trimmed line, cut after its comment opener and its bullet or list number.
#[derive(Debug, Clone, Copy)]
pub struct LinePrefix<'a> {
    /// All that stands before the text.
    pub marks: &'a [u8],
    pub is_comment: bool,
    pub text: &'a [u8],
}

impl<'a> LinePrefix<'a> {
    pub fn of(line: &'a [u8], language: Language) -> Self {
        let line = trim(line);
        let (mut text, mut is_comment) = (line, false);
        while let Some((word, rest)) = text.split_once_str(" ") {
            let is_run_of = |mark: u8| word.iter().all(|&byte| byte == mark);
            let opens_comment = text.len() == line.len()
                && (!language.is_prose() || language == Language::Plain && word != b"*" && !reads_as_prose(rest))
                && (word == b"*" || words(word).next().is_none() && language.may_end_in_comment(&text[..=word.len()]));
            let is_bullet = match word {
                [b'-' | b'*' | b'+' | b'>'] | b"\xE2\x80\xA2" => true,
                [number @ .., b'.' | b')'] => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
                _ => language.is_prose() && is_run_of(b'#'),
            };
            // In code, a leading `-` or `+` is an operator.
            let may_be_listed = is_comment || language.is_prose() || reads_as_prose(rest) && rest.contains(&b' ');
            if !(opens_comment || is_bullet && may_be_listed) {
                break;
            }
            (text, is_comment) = (trim(rest), is_comment || opens_comment);
        }
        Self { marks: &line[..line.len() - text.len()], is_comment, text }
    }
}

impl Finder<'_> {
    /// The matches if the first line may lack or gain a bullet, or lack a comment opener.
    pub fn with_other_lead(&self, pattern: Pattern<'_>, language: Language) -> Vec<RowRange> {
        let own = LinePrefix::of(pattern.first(), language);
        let agree = |number: usize, key: &[u8], line: &[u8]| match number {
            0 => Some(LinePrefix::of(line, language))
                .is_some_and(|it| it.text == own.text && it.is_comment >= own.is_comment),
            _ => key == line,
        };
        self.rows_with_words(own.text)
            .into_iter()
            .filter_map(|row| pattern.through_by(self.text(), row, 0, agree))
            .collect()
    }

    /// Each row and place in it where a one-line pattern stands as whole words, outside comments.
    pub fn within_lines(&self, pattern: Pattern<'_>, language: Language) -> Vec<(usize, Range<usize>)> {
        let part = trim(pattern.first());
        if pattern.lines().len() > 1 || !part.iter().any(|&byte| is_word_byte(byte)) {
            return Vec::new();
        }
        // `.lower()` says itself that it is the end of a longer name.
        let names_member = matches!(part, [b'.', next, ..] if next.is_ascii_alphabetic() || *next == b'_');
        let mut found = Vec::new();
        for row in self.rows_with_words(part).into_iter().filter(|&row| !self.starts_in_comment(row, language)) {
            let line = self.text().line(row);
            let places = memmem::find_iter(line, part).map(|at| at..at + part.len());
            let starts_whole = |start: usize| names_member || !cuts_token(line, start);
            let whole = places.filter(|place| {
                is_inner_segment(line, place) || starts_whole(place.start) && !cuts_token(line, place.end)
            });
            // Two already show that the line is no single place, however long it is.
            let live = whole.take(2).filter(|place| {
                place.start == indent(line).len() || !language.may_end_in_comment(&line[..place.start])
            });
            found.extend(live.map(|place| (row, place)));
        }
        found
    }

    /// The one place where a few words of prose stand inside a comment, if the file has them nowhere else.
    ///
    /// They are never all of its text, which may be code that is commented out.
    pub fn within_comment(&self, pattern: Pattern<'_>, language: Language) -> Option<(usize, Range<usize>)> {
        let (text, part) = (self.text(), trim(pattern.first()));
        let is_phrase = words(part).count() > 1 && part.find_byteset(b" /").is_some();
        if pattern.lines().len() > 1 || !reads_as_prose(part) || !is_phrase {
            return None;
        }
        let mut starts = memmem::find_iter(text.bytes(), part);
        let row = text.row_at(starts.next().filter(|_| starts.next().is_none())?);
        let line = text.line(row);
        let place = line.find(part).map(|start| start..start + part.len())?;
        let comment = LinePrefix::of(line, language).text;
        // One more word may be no more than the opener, as `REM` is.
        let is_all = words(line).count() < words(part).count() + 2;
        let is_code = is_all || comment.starts_with(part) && (comment == part || !reads_as_prose(comment));
        (!is_code && !cuts_token(line, place.start) && !cuts_token(line, place.end)).then_some((row, place))
    }

    fn starts_in_comment(&self, row: usize, language: Language) -> bool {
        self.line_starts.get_or_init(|| line_starts(language, self.text().iter()).collect())[row] == LineStart::Comment
    }
}

/// Whether slashes enclose the place, as they do a version in a URL. It cannot be a whole path that was misquoted.
fn is_inner_segment(line: &[u8], place: &Range<usize>) -> bool {
    line[..place.start].ends_with(b"/") && matches!(line[place.end..], [b'/', next, ..] if is_word_byte(next))
}
