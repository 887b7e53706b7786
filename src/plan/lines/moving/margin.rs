//! The indentation that moved lines take from their new neighbours.

use std::iter::successors;

use super::{text_above, text_from};
use crate::plan::lines::haystack::Haystack;
use crate::syntax::{self, Code, Language, Role, depth, first_word, is_among, net_brackets, shallower_above};
use crate::text::{Lines, Rows, indent, is_blank, trim};

/// The margin of lines that go right above the row. Above a closer or a label, they are the last of the block before.
pub fn above(file: &Haystack<'_>, row: usize) -> Vec<u8> {
    let (language, text, line) = (file.language, file.text, file.text.line(row));
    if is_aside(language, text, row) {
        return match code_above(file, row).next() {
            Some(last) if closes(line) => below(file, last),
            _ => code_from(file, row).map_or_else(Vec::new, |next| above(file, next)),
        };
    }
    if !closes(line) && !is_case(language, line) {
        return indent(line).to_vec();
    }
    let mut lines = code_above(file, row).map(|row| text.line(row)).peekable();
    // The body of a namespace, or of a conditional in a Makefile, is often not indented.
    let is_flat = lines.peek().is_some_and(|last| {
        language == Language::Makefile || language.has_braces() && matches!(trim(last), [.., b';' | b'}'])
    });
    match lines.take_while(|inner| depth(inner) > depth(line)).min_by_key(|inner| depth(inner)) {
        Some(inner) => indent(inner).to_vec(),
        None if is_flat => indent(line).to_vec(),
        None => inside(text, row),
    }
}

/// The margin of lines that go right below the row.
pub fn below(file: &Haystack<'_>, row: usize) -> Vec<u8> {
    let (text, next) = (file.text, code_from(file, row + 1));
    if is_aside(file.language, text, row) {
        return next.map_or_else(Vec::new, |next| above(file, next));
    }
    let (line, first) = (text.line(row), continued_from(text, row));
    let is_last_of_several = first < row && !line.ends_with(b"\\");
    match next.map(|row| text.line(row)) {
        Some(next) if is_last_of_several && matches!(trim(line), [.., b':' | b'{']) => indent(next).to_vec(),
        _ if is_last_of_several => indent(text.line(first)).to_vec(),
        Some(next) if depth(next) > depth(line) => indent(next).to_vec(),
        Some(next) if net_brackets(line) > 0 && closes(next) => inside(text, row),
        // The last line of a call or a list that is spread over several.
        _ if net_brackets(line) < 0 && !closes(line) => {
            indent(text.line(shallower_above(text, row).unwrap_or(row))).to_vec()
        }
        _ => indent(line).to_vec(),
    }
}

/// The margin of a `case` that goes in at the row: that of the other cases there.
pub fn of_case(file: &Haystack<'_>, row: usize, is_before: bool) -> Option<Vec<u8>> {
    let (text, last) = (file.text, code_above(file, row).next()?);
    let next = code_from(file, row).filter(|&next| is_before || depth(text.line(next)) >= depth(text.line(last)));
    let outer = successors(Some(last), |&row| shallower_above(text, row))
        .take_while(|&row| !is_among(first_word(trim(text.line(row))), "switch match select class struct"));
    let mut lines = next.into_iter().chain(outer).map(|row| text.line(row));
    lines.find(|line| is_case(file.language, line)).map(|line| indent(line).to_vec())
}

/// The margin of directives that go beside the row: that of a directive there.
pub fn of_directive(file: &Haystack<'_>, row: usize, is_before: bool) -> Option<Vec<u8>> {
    let row = if is_before && closes(file.text.line(row)) { text_above(file.text, row)? } else { row };
    is_aside(file.language, file.text, row).then(|| indent(file.text.line(continued_from(file.text, row))).to_vec())
}

/// Whether the line is a label such as `case 1:` or `private:`, which owns the lines down to the next.
pub fn is_case(language: Language, line: &[u8]) -> bool {
    let word = first_word(trim(line));
    match language {
        Language::Ruby => word == b"when",
        _ if language.has_braces() || language == Language::Python => {
            is_among(word, "case default public protected private")
                && Code::at(language, &vec![line], 0).is_some_and(|code| code.text().ends_with(b":"))
        }
        _ => false,
    }
}

/// Whether the row's column says nothing about the code around it: a preprocessor's line, or the label of a `goto`.
pub fn is_aside(language: Language, rows: &dyn Rows, row: usize) -> bool {
    let has_directives = matches!(language, Language::C | Language::Cpp | Language::CSharp | Language::CLike);
    has_directives && trim(rows.line(continued_from(rows, row))).starts_with(b"#")
        || syntax::is_label(language, rows.line(row))
}

/// The first of the rows that backslashes join to this one.
fn continued_from(rows: &dyn Rows, row: usize) -> usize {
    row - (0..row).rev().take_while(|&above| rows.line(above).ends_with(b"\\")).count()
}

fn code_above(file: &Haystack<'_>, row: usize) -> impl Iterator<Item = usize> {
    successors(text_above(file.text, row), |&row| text_above(file.text, row))
        .filter(|&row| !is_aside(file.language, file.text, row))
}

fn code_from(file: &Haystack<'_>, row: usize) -> Option<usize> {
    successors(text_from(file.text, row), |&row| text_from(file.text, row + 1))
        .find(|&row| !is_aside(file.language, file.text, row))
}

fn closes(line: &[u8]) -> bool {
    let is_keyword = matches!(Role::of(line), Role::End | Role::Else | Role::Branch | Role::Finally);
    is_keyword || matches!(trim(line), [b'}' | b']' | b')', ..] | [b'<', b'/', ..])
}

/// One level deeper than the row, for a block that has no line to go by.
fn inside(text: &Lines, row: usize) -> Vec<u8> {
    let level = text
        .iter()
        .filter(|line| !trim(line).starts_with(b"*") && !is_blank(line))
        .map(indent)
        .find(|it| !it.is_empty());
    [indent(text.line(row)), level.unwrap_or(b"    ")].concat()
}
