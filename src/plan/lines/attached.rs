//! The decorators, comments and docstrings that belong to a line, and the comments that belong to the file.

use bstr::ByteSlice;

use super::haystack::Haystack;
use crate::locate::RowRange;
use crate::syntax::{self, BlockKind, Code, Language, LineStart, depth};
use crate::text::{Rows, is_blank, trim};

const FILE_MARKS: [&str; 5] = ["#!", "//!", "/*!", "# -*-", "/// <reference"];
const FILE_PRAGMAS: [&str; 5] = ["@ts-nocheck", "@ts-check", "@flow", "eslint-disable */", "frozen_string_literal:"];
const LINE_PRAGMAS: [&str; 4] = ["-next-line", "-ignore", "@ts-expect-error", "NOLINTNEXTLINE"];
const NOTICES: [&str; 4] = ["Copyright", "SPDX-", "Licensed ", "@license"];

/// The first row that moves with these. Decorators and comments own nothing, and so go alone.
pub fn start_of_moved(file: &Haystack<'_>, rows: &RowRange) -> usize {
    let lines: Vec<&[u8]> = rows.clone().map(|row| file.text.line(row)).collect();
    if only_annotates(file.language, &lines) { rows.start } else { attached_above(file, rows.start) }
}

/// Whether the lines hold nothing but decorators and comments.
pub fn only_annotates(language: Language, lines: &dyn Rows) -> bool {
    Code::new(language, lines, 0).next_filled().is_none() || are_decorators(language, lines)
}

/// The end of the docstring that follows a header's last row. It has to stay the first statement.
pub fn docstring_end(file: &Haystack<'_>, header: usize) -> Option<usize> {
    let text = file.text;
    if file.language != Language::Python || !trim(text.line(header)).ends_with(b":") {
        return None;
    }
    let start = (header + 1..text.count()).find(|&row| !is_blank(text.line(row)))?;
    let declares = |row: usize| file.block_at(row).is_some_and(|it| it.kind != BlockKind::Control);
    if !syntax::starts_docstring(text.line(start)) || !syntax::shallower_above(text, start).is_some_and(declares) {
        return None;
    }
    Some((start + 1..text.count()).find(|&row| file.start_of(row) == LineStart::Code).unwrap_or(text.count()))
}

/// Whether the lines hold decorators, and no other code.
pub fn are_decorators(language: Language, lines: &dyn Rows) -> bool {
    let code_from = |row: usize| Code::new(language, lines, row).next_filled();
    let mut next = code_from(0);
    while let Some(end) = next.and_then(|row| syntax::decorator_end(language, lines, row)) {
        next = code_from(end);
        if next.is_none() {
            return true;
        }
    }
    false
}

/// The first row of the decorators and comments that stand right above the row, or else the row.
pub fn attached_above(file: &Haystack<'_>, row: usize) -> usize {
    let (language, text) = (file.language, file.text);
    if language.is_prose() || row == text.count() {
        return row;
    }
    let comment_above = |end: usize| {
        end.checked_sub(1).filter(|&above| !is_blank(text.line(above)))?;
        let first = (0..end).rev().find(|&row| file.start_of(row) != LineStart::Comment)?;
        let line = trim(text.line(first));
        let is_comment = match end - first {
            1 => file.start_of(first) == LineStart::Code && language.is_comment(line),
            _ => line.starts_with(b"/*") || line.starts_with(b"<!--") || language.is_comment(line),
        };
        let speaks_of_file = FILE_MARKS.iter().any(|mark| line.starts_with_str(mark)) || says(line, &FILE_PRAGMAS);
        (is_comment && !speaks_of_file && depth(text.line(first)) == depth(text.line(row))).then_some(first)
    };
    let mut top = row;
    loop {
        top = syntax::decorators_above(language, text, top).start;
        let Some(first) = comment_above(top) else { break };
        top = first;
    }
    head_end(file).map_or(top, |end| end.clamp(top, row))
}

/// The row below the file's own comment: one that opens the file above its imports, or a licence above all code.
fn head_end(file: &Haystack<'_>) -> Option<usize> {
    let line = |row: usize| trim(file.text.line(row));
    let code = Code::new(file.language, file.text, 0).next_filled()?;
    if syntax::is_import(line(code)) && !(0..code).any(|row| line(row).is_empty()) {
        let is_for_import = |row: &usize| {
            let is_doc = file.language == Language::Rust && line(*row).starts_with(b"///");
            is_doc
                || file.start_of(*row) == LineStart::Code && LINE_PRAGMAS.iter().any(|it| line(*row).contains_str(it))
        };
        return Some((0..code).find(is_for_import).unwrap_or(code));
    }
    let notice = (0..code).rfind(|&row| says(line(row), &NOTICES))?;
    let opener = |row: usize| line(row).fields_with(char::is_whitespace).next().filter(|mark| !mark.starts_with(b"/*"));
    let goes_on =
        |row: usize| file.start_of(row) == LineStart::Comment || opener(row).is_some() && opener(row) == opener(notice);
    Some((notice + 1..code).find(|&row| !goes_on(row)).unwrap_or(code))
}

/// Whether the text of a comment's line starts with one of the phrases.
fn says(line: &[u8], phrases: &[&str]) -> bool {
    let text = line.trim_start_with(|mark| !mark.is_alphanumeric() && mark != '@');
    phrases.iter().any(|phrase| text.starts_with_str(phrase))
}
