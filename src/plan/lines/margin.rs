//! Content at column 0 that may be meant for it, although its snippet was only written there.

use std::ops::Range;

use super::depth::shallower_above;
use super::request::{Request, is_declaration};
use super::search::Search;
use crate::locate::{Line, Pattern, RowRange, blanks_below, first_word, is_word_byte};
use crate::plan::Cause;
use crate::syntax::{self, BlockKind, Language};
use crate::text::{Rows, indent, solid, trim, trim_end};

impl Search<'_, '_> {
    /// Whether content that is inserted between the line `above` and the top level is no part of that line's block.
    pub fn belongs_at_top(&self, request: &Request<'_>, content: Pattern<'_>, above: &[u8]) -> Result<bool, Cause> {
        let lines: Vec<&[u8]> = content.lines().iter().map(|line| line.as_bytes()).collect();
        let blank_lines = solid(&request.edit.content.lines).start;
        match self.language {
            _ if syntax::declaration(self.language, &lines) == Some(BlockKind::Section) => Ok(true),
            Language::Python if content.first().starts_with(b"if __name__ ==") => Ok(true),
            Language::Python if is_declaration(request.content, self.language) => Ok(false),
            // Only the top level is set apart by two blank lines, and nothing runs after a `return`.
            Language::Python if blank_lines > 1 => Ok(true),
            Language::Python if matches!(first_word(trim(above)), b"return" | b"raise") => Err(Cause::UnclearDepth),
            Language::Makefile => Ok(lines.iter().any(|line| !indent(line).is_empty())),
            Language::Yaml if blank_lines > 0 && !indent(above).is_empty() && !content.first().starts_with(b"-") => {
                Err(Cause::UnclearDepth)
            }
            _ => Ok(false),
        }
    }

    pub fn is_method(&self, content: Pattern<'_>) -> bool {
        let header = content.keys().find(|key| key.starts_with(b"def ") || key.starts_with(b"async def "));
        let takes_self = |header| [b"(self", &b"(cls"[..]].iter().any(|it| memchr::memmem::find(header, it).is_some());
        !content.keys().any(|key| key.starts_with(b"class ")) && header.is_some_and(takes_self)
    }

    pub fn is_in_class_body(&self, row: usize) -> bool {
        let text = self.text();
        let header = shallower_above(text, row, indent(text.line(row)).len());
        header.is_some_and(|header| trim(text.line(header)).starts_with(b"class "))
    }

    /// Whether a replacement for a function's last statements ends with a declaration, which nothing there could use.
    pub fn may_leave_its_function(&self, content: Pattern<'_>, Range { start, end }: RowRange) -> bool {
        if self.language != Language::Python {
            return false;
        }
        let text = self.text();
        let declares = |line: &[u8]| syntax::declaration(self.language, &vec![line]).is_some();
        let is_statement = |line: &&[u8]| line.first().is_some_and(|&byte| is_word_byte(byte));
        let mut statements = content.written().filter(is_statement).map(declares);
        let next = end + blanks_below(text, end, usize::MAX);
        let ends_there = |header: &[u8]| next == text.count() || indent(text.line(next)).len() <= header.len();
        statements.next() == Some(false)
            && statements.next_back() == Some(true)
            && self
                .function_around(start)
                .is_some_and(|header| header != indent(text.line(start)) && ends_there(header))
    }

    /// The indentation of the outermost function that holds the row.
    pub fn function_around(&self, row: usize) -> Option<&[u8]> {
        let text = self.text();
        let above = |&row: &usize| shallower_above(text, row, indent(text.line(row)).len());
        let is_function =
            |row: &usize| syntax::declaration(self.language, &vec![text.line(*row)]) == Some(BlockKind::Function);
        std::iter::successors(Some(row), above).filter(is_function).last().map(|row| indent(text.line(row)))
    }

    /// The lines of a shell's here-documents with their last words, which close them only at column 0.
    pub fn here_documents(&self, content: &[Line<'_>]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut lines = content.iter().enumerate().filter(|_| self.language == Language::Bash);
        while let Some((row, line)) = lines.next() {
            let Some((_, rest)) = line.rsplit_once("<<") else { continue };
            let word = first_word(rest.trim_start_matches([' ', '\'', '"', '\\']).as_bytes());
            if word.first().is_some_and(u8::is_ascii_alphabetic) && !line.contains("<<<") && !line.contains("((") {
                found.extend(
                    lines.find(|(_, line)| trim_end(line.as_bytes()) == word).map(|(last, _)| row + 1..last + 1),
                );
            }
        }
        found
    }
}
