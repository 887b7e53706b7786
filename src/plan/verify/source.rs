//! One side of a revision, as the checks read it.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::locate::likeness;
use crate::syntax::{self, Block, Definition, Language, LineStart, LineStarts, Role, Token, depth, is_word_byte};
use crate::text::{Rows, trim};

pub struct SourceText<'a> {
    pub language: Language,
    pub rows: &'a dyn Rows,
    /// It takes a pass over all the text above a line, so it is asked only about lines that are suspect.
    starts: LineStarts,
    /// It takes a pass over the whole text.
    trimmed_lines: OnceCell<HashSet<Vec<u8>>>,
}

/// A line that is not blank.
#[derive(Clone, Copy)]
pub struct SourceLine<'a> {
    pub row: usize,
    pub text: &'a [u8],
    pub trimmed: &'a [u8],
}

impl<'a> SourceText<'a> {
    pub fn new(language: Language, rows: &'a dyn Rows) -> Self {
        Self { language, rows, starts: LineStarts::new(language), trimmed_lines: OnceCell::new() }
    }

    /// The lines that are not blank.
    pub fn lines(&self, rows: Range<usize>) -> impl DoubleEndedIterator<Item = SourceLine<'a>> + Clone + use<'a> {
        let all = self.rows;
        (rows.start..rows.end.min(all.count())).filter_map(move |row| {
            let text = all.line(row);
            Some(SourceLine { row, text, trimmed: trim(text) }).filter(|line| !line.trimmed.is_empty())
        })
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = SourceLine<'a>> + Clone + use<'a> {
        self.lines(0..self.rows.count())
    }

    /// The lines that are neither blank nor comments.
    pub fn code(&self, rows: Range<usize>) -> impl DoubleEndedIterator<Item = SourceLine<'a>> + Clone + use<'a> {
        let language = self.language;
        self.lines(rows).filter(move |line| !language.is_comment(line.trimmed))
    }

    pub fn start_of(&self, line: SourceLine<'_>) -> LineStart {
        self.starts.at(self.rows, line.row)
    }

    pub fn is_code(&self, line: SourceLine<'_>) -> bool {
        self.start_of(line) == LineStart::Code
    }

    pub fn block(&self, header: SourceLine<'_>) -> Option<Block> {
        syntax::block_at(self.language, self.rows, header.row)
    }

    pub fn definition(&self, line: SourceLine<'a>) -> Option<Definition<'a>> {
        Definition::on(self.language, line.text)
    }

    /// One past the decorator that starts on the line.
    pub fn decorator_end(&self, line: SourceLine<'_>) -> Option<usize> {
        syntax::decorator_end(self.language, self.rows, line.row)
    }

    /// Whether a line is this one, but for its indentation.
    pub fn has(&self, line: SourceLine<'_>) -> bool {
        self.trimmed_lines.get_or_init(|| self.all().map(|own| own.trimmed.to_vec()).collect()).contains(line.trimmed)
    }

    /// Whether two lines differ at most in a comment, in the kind of their quotes, or in a last `;` or `,`.
    pub fn says_the_same(&self, line: SourceLine<'_>, other: SourceLine<'_>) -> bool {
        if line.trimmed[0] != other.trimmed[0] && is_word_byte(line.trimmed[0]) || line.depth() != other.depth() {
            return false;
        }
        let may_be = || !self.language.is_prose() && line.lead() == other.lead();
        line.equals(other) || may_be() && self.statement(line).is_some_and(|own| Some(own) == self.statement(other))
    }

    fn statement(&self, line: SourceLine<'_>) -> Option<Vec<u8>> {
        let mut code = line.trimmed.replace("'", "\"");
        syntax::Lexer::new(self.language).scan(line.trimmed, |token| {
            if let Token::Comment(range) = token {
                code[range].fill(b' ');
            }
        });
        Some(trim(&code).trim_end_with(|mark| matches!(mark, ';' | ',')).to_vec())
            .filter(|code| code.iter().any(|&byte| is_word_byte(byte)))
    }

    /// The line without its comments, and with quotes for its strings.
    pub fn masked(&self, line: SourceLine<'_>) -> Vec<u8> {
        let mut code = Vec::new();
        syntax::Lexer::new(self.language).mask(line.trimmed, &mut code);
        trim(&code).to_vec()
    }
}

impl SourceLine<'_> {
    pub fn depth(self) -> usize {
        depth(self.text)
    }

    /// A comma at the end does not count, since the last item of a list may lack it.
    pub fn equals(self, other: SourceLine<'_>) -> bool {
        let [own, others] = [self.trimmed, other.trimmed].map(|text| text.strip_suffix(b",").unwrap_or(text));
        own == others && self.depth() == other.depth()
    }

    /// Its start, up to where a comment or a string could begin: `self.log(` of `self.log("a")`.
    fn lead(&self) -> &[u8] {
        let is_plain = |byte: &&u8| is_word_byte(**byte) || b" .(:".contains(byte);
        trim(&self.trimmed[..self.trimmed.iter().take_while(is_plain).count()])
    }

    /// Whether the two are so alike that one is the other, altered.
    pub fn is_version_of(self, other: SourceLine<'_>) -> bool {
        likeness(self.trimmed, other.trimmed) >= 0.6
    }

    /// False for a line of punctuation, such as `});`.
    pub fn has_words(self) -> bool {
        self.trimmed.iter().any(|&byte| is_word_byte(byte))
    }

    /// Whether it starts with a closing bracket, word or tag.
    pub fn closes(self) -> bool {
        match self.trimmed[0] {
            b')' | b']' | b'}' => true,
            b'e' | b'f' | b'd' | b'<' => Role::of(self.trimmed) == Role::End,
            _ => false,
        }
    }

    pub fn rows(self) -> Range<usize> {
        self.row..self.row + 1
    }

    /// For a message. A long line is cut before its first value, since half a secret could not be masked.
    pub fn shown(self) -> String {
        const LONGEST: usize = 60;
        let Some(start) = self.trimmed.get(..=LONGEST) else { return self.trimmed.to_str_lossy().into() };
        let end = start.find_byteset(b"\"'=:").or(start.rfind_byte(b' ')).unwrap_or(0);
        format!("{}…", start[..end].to_str_lossy())
    }
}
