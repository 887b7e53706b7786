//! The lines that own those below them without a bracket: by indentation, as a section, or as a label.

use crate::locate::RowRange;
use crate::plan::verify::source::{SourceLine, SourceText};
use crate::syntax::{Block, BlockKind, Language, LineStart, first_word, is_among, starts_docstring};

#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub line: SourceLine<'a>,
    pub block: Block,
}

impl<'a> Header<'a> {
    /// A quick look, which does not read the block.
    pub fn may_be(source: &SourceText<'_>, line: SourceLine<'_>) -> bool {
        let next = || source.lines(line.row + 1..line.row + 2).next();
        match source.language {
            Language::Toml | Language::Ini => line.trimmed.starts_with(b"["),
            Language::Dockerfile => first_word(line.text) == b"FROM",
            Language::Markdown => line.trimmed.starts_with(b"#"),
            Language::Rst => line.has_words() && next().is_some_and(|rule| !rule.has_words()),
            Language::Makefile => line.trimmed.contains(&b':'),
            Language::Python | Language::Yaml => true,
            _ => is_label(line),
        }
    }

    pub fn at(source: &SourceText<'a>, line: SourceLine<'a>) -> Option<Self> {
        let block = Self::may_be(source, line).then(|| source.block(line))??;
        let is_header = match source.language {
            language if language.has_sections() => block.kind == BlockKind::Section,
            Language::Python => block.kind != BlockKind::Data,
            _ => true,
        };
        (is_header && source.is_code(line)).then_some(Self { line, block })
    }

    /// The header in `rows` that owns the line `below` them.
    pub fn of(source: &SourceText<'a>, rows: &RowRange, below: SourceLine<'_>) -> Option<Self> {
        let (language, mut upward) = (source.language, source.code(rows.clone()).rev());
        let header = if language.has_sections() {
            upward.find_map(|line| Self::at(source, line))?
        } else {
            let is_outer = |line: &SourceLine<'_>| is_outer(language, *line, below) && !line.closes();
            Self::at(source, upward.find(|line| is_outer(line) && (!language.is_indented() || source.is_code(*line)))?)?
        };
        Some(header).filter(|header| (header.block.body..header.block.end).contains(&below.row))
    }

    /// Its statements above the row `end`, without a docstring.
    pub fn body(self, source: &SourceText<'a>, end: usize) -> Vec<SourceLine<'a>> {
        let is_statement =
            |line: &SourceLine<'_>| source.start_of(*line) != LineStart::Docstring && !starts_docstring(line.text);
        source.code(self.block.body..end).filter(is_statement).collect()
    }
}

/// Whether `line` is nested less deeply than `other`. A YAML item may stand in the column of its key.
pub fn is_outer(language: Language, line: SourceLine<'_>, other: SourceLine<'_>) -> bool {
    let is_item =
        |line: SourceLine<'_>| language == Language::Yaml && matches!(line.trimmed, [b'-'] | [b'-', b' ', ..]);
    (line.depth(), is_item(line)) < (other.depth(), is_item(other))
}

/// A branch of a `switch`, or of Ruby's `case`.
pub fn is_label(line: SourceLine<'_>) -> bool {
    let word = first_word(line.trimmed);
    word == b"when" && !line.trimmed.ends_with(b"{") || is_among(word, "case default") && line.trimmed.ends_with(b":")
}
