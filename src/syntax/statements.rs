//! A file's statements as a tree, and what each declares.

use std::ops::Range;

use bstr::ByteSlice;

use super::block::{self, headings, statement_at};
use super::code::Code;
use super::words::{first_word, is_among, last_word, words};
use super::{BlockKind, Language};
use crate::text::{Rows, trim};

/// Each level of nesting reads its rows once more, so blocks deeper than this are not entered.
const DEEPEST: usize = 6;
/// A block that never closes is read to the end of the file, so only so many are tried.
const MOST_UNCLOSED: usize = 8;
/// A name stands within the first rows of a header, decorators included.
const HEADER_ROWS: usize = 40;
const FUNCTION_KEYWORDS: &str = "fn def function func fun sub macro_rules";
const TYPE_KEYWORDS: &str = "class struct enum union trait impl interface mod module namespace object record protocol \
                             extension actor type message service";
const TEST_CALLS: &str = "describe context it test suite specify scenario";

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: BlockKind,
    /// From its first decorator to the row above its body.
    pub header: Range<usize>,
    /// One past its last row.
    pub end: usize,
    /// The index of the statement that it stands in.
    pub parent: Option<usize>,
}

/// The statements in the order of their rows. Those inside a block are listed if `enters` says so of the block.
/// In a document they are the sections.
pub fn statements(language: Language, rows: &dyn Rows, enters: impl Fn(&Statement) -> bool) -> Vec<Statement> {
    match language {
        Language::Markdown | Language::Rst => sections(language, rows),
        Language::Plain | Language::Html | Language::Xml | Language::Json | Language::Jsonc => Vec::new(),
        _ => in_code(language, rows, enters),
    }
}

fn sections(language: Language, rows: &dyn Rows) -> Vec<Statement> {
    let headers: Vec<Range<usize>> = headings(language, rows, 0).map(|it| it.row..it.body).collect();
    let ends = headers.iter().skip(1).map(|next| next.start).chain([rows.count()]);
    let section = |(header, end): (&Range<usize>, usize)| Statement {
        kind: BlockKind::Section,
        header: header.clone(),
        end,
        parent: None,
    };
    headers.iter().zip(ends).map(section).collect()
}

fn in_code(language: Language, rows: &dyn Rows, enters: impl Fn(&Statement) -> bool) -> Vec<Statement> {
    let (mut found, mut around) = (Vec::<Statement>::new(), Vec::<usize>::new());
    let (mut resume, mut unclosed) = (0, 0);
    let mut code = Code::new(language, rows, 0);
    while let Some(row) = code.next_filled().filter(|_| unclosed < MOST_UNCLOSED) {
        if row < resume || code.starts_in_text() {
            continue;
        }
        let Some(block::RowStatement { block, has_body, is_closed }) = statement_at(language, rows, row) else {
            continue;
        };
        around.retain(|&outer| found[outer].end > row);
        unclosed += usize::from(!is_closed);
        let end = block.end.max(block.body);
        let is_prototype = !has_body && block.kind == BlockKind::Function;
        let header = row..if is_prototype { end } else { block.body };
        let statement = Statement { kind: block.kind, header, end, parent: around.last().copied() };
        let is_entered = !is_closed || around.len() < DEEPEST && enters(&statement);
        resume = if is_entered { block.body } else { end };
        around.push(found.len());
        found.push(statement);
    }
    found
}

impl Statement {
    pub fn rows(&self) -> Range<usize> {
        self.header.start..self.end
    }

    /// The name of the function, type, section or value that it declares.
    pub fn name(&self, language: Language, rows: &dyn Rows) -> Option<String> {
        if self.kind == BlockKind::Section {
            let title = self.header.clone().map(|row| rows.line(row).to_str_lossy());
            let mut titles = title.map(|line| line.trim_matches(|it: char| !it.is_alphanumeric()).to_owned());
            return titles.find(|title| !title.is_empty());
        }
        let header = self.outer_header(language, rows);
        let name = match self.kind {
            BlockKind::Control => None,
            BlockKind::Type => word_after(&header, "for").or_else(|| word_after(&header, TYPE_KEYWORDS)),
            BlockKind::Function => function_name(language, &header),
            _ => word_after(&header, "define").or_else(|| assigned_name(language, &header)),
        };
        name.filter(|name| !name.is_empty()).map(|name| name.to_str_lossy().into())
    }

    /// `Server` for Go's `func (s *Server) Run()` and for `void Server::run()` in C++.
    pub fn receiver(&self, language: Language, rows: &dyn Rows) -> Option<String> {
        let line = rows.line(self.header.start);
        let before = match language {
            Language::Go => line.strip_prefix(b"func (")?.split(|byte| b")[".contains(byte)).next()?,
            Language::Cpp => line.split_once_str("(")?.0.rsplit_once_str("::")?.0,
            _ => return None,
        };
        Some(last_word(before).to_str_lossy().into())
    }

    pub fn is_import(&self, language: Language, rows: &dyn Rows) -> bool {
        // As in `if TYPE_CHECKING:` and `try:`, a block may be there for its imports.
        let row = if self.kind == BlockKind::Control { self.header.end } else { self.header.start };
        let lines = (row..self.header.end.max(row + 1).min(self.end)).map(|row| trim(rows.line(row)));
        self.parent.is_none() && !language.is_prose() && lines.into_iter().any(is_import)
    }

    /// Whether it is a call such as `it("adds", () => {`.
    pub fn is_test_call(&self, rows: &dyn Rows) -> bool {
        let line = trim(rows.line(self.header.start));
        let call = first_word(line);
        let opens_call = matches!(line[call.len()..], [b'(' | b'.', ..] | [b' ', b'"' | b'\'' | b'A'..=b'Z', ..]);
        is_among(call, TEST_CALLS) && opens_call && self.end > self.header.start + 1
    }

    /// The header's code in one line, without decorators and with empty brackets: `fn get<>() -> u8 {`.
    pub(super) fn outer_header(&self, language: Language, rows: &dyn Rows) -> Vec<u8> {
        let mut code = Code::new(language, rows, self.header.start);
        let mut header = Vec::new();
        let end = self.header.end.min(self.header.start + HEADER_ROWS);
        while code.next_row().is_some_and(|row| row < end) {
            header.extend(code.text());
            header.push(b' ');
        }
        block::outermost(block::past_decorators(language, &header))
    }
}

pub fn is_import(line: &[u8]) -> bool {
    let mut keywords = words(line).filter(|word| !is_among(word, "pub crate super global"));
    let is_statement = !line[first_word(line).len()..].trim_ascii_start().starts_with(b"=");
    match keywords.next().unwrap_or_default() {
        b"import" | b"from" | b"use" | b"using" | b"package" | b"require" | b"require_relative" => is_statement,
        b"include" => line.starts_with(b"#"),
        b"mod" | b"extern" => line.ends_with(b";") && !line.contains(&b'(') && words(line).count() <= 3,
        b"const" | b"let" | b"var" | b"local" => line.contains_str("= require"),
        _ => false,
    }
}

/// The word that follows the first of these keywords. Of a path such as `io::Write`, its end.
fn word_after<'a>(header: &'a [u8], keywords: &str) -> Option<&'a [u8]> {
    let mut paths = header.split(|&byte| !(super::is_word_byte(byte) || b":.".contains(&byte)));
    paths.find(|word| is_among(word, keywords))?;
    paths.filter(|word| !is_among(word, keywords)).find_map(|path| words(path).last())
}

fn function_name(language: Language, header: &[u8]) -> Option<&[u8]> {
    let before = |marks: &str| &header[..header.find_byteset(marks).unwrap_or(header.len())];
    let has_keywords = !matches!(language, Language::C | Language::Cpp | Language::CSharp | Language::Java);
    let by_keyword = words(before("=")).skip_while(|word| !is_among(word, FUNCTION_KEYWORDS)).nth(1);
    // Ruby's `def self.total` and Lua's `function M.total` are named by their ends.
    let by_keyword = by_keyword.and_then(|name| word_after(header, FUNCTION_KEYWORDS).or(Some(name)));
    by_keyword
        .filter(|_| has_keywords)
        .or_else(|| assigned_name(language, header))
        .or_else(|| words(before("=(")).last())
}

/// `limit` in `const limit: usize = 3`, `static int limit = 3` and `limit: 3`.
fn assigned_name(language: Language, header: &[u8]) -> Option<&[u8]> {
    let ends = if language.has_macros() { "=(" } else { "=(:" };
    let end = header.find_byteset(ends).filter(|&end| header[end] != b'(')?;
    words(&header[..end]).last()
}
