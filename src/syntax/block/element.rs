//! Elements of HTML, XML and JSX.

use bstr::ByteSlice;

use super::{Block, BlockKind};
use crate::syntax::Language;
use crate::syntax::lexer::Lexer;
use crate::syntax::words::{is_among, is_word_byte};
use crate::text::{Rows, trim};

const VOID: &str = "area base br col embed hr img input link meta source track wbr";

pub fn starts(line: &[u8]) -> bool {
    matches!(line, [b'<', next, ..] if next.is_ascii_alphabetic() || *next == b'>')
}

fn name(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_word_byte(byte) || b"-:.".contains(&byte)).count()]
}

/// An opening tag whose `>` is still to come.
#[derive(Default)]
struct Tag {
    quote: Option<u8>,
    braces: usize,
}

impl Tag {
    fn ends_at(&mut self, byte: u8) -> bool {
        match (self.quote, byte) {
            (Some(quote), _) => self.quote = (byte != quote).then_some(quote),
            (None, b'"' | b'\'') if self.braces == 0 => self.quote = Some(byte),
            (None, b'{') => self.braces += 1,
            (None, b'}') => self.braces = self.braces.saturating_sub(1),
            (None, _) => return byte == b'>' && self.braces == 0,
        }
        false
    }
}

/// Counts the elements of one name line by line, leaving out those in comments.
pub struct Tags<'a> {
    name: &'a [u8],
    is_void: bool,
    lexer: Lexer,
    masked: Vec<u8>,
    pending: Option<Tag>,
    open: i32,
    has_opened: bool,
}

impl<'a> Tags<'a> {
    fn new(name: &'a [u8], is_void: bool) -> Self {
        let lexer = Lexer::new(Language::Xml);
        Self { name, is_void, lexer, masked: Vec::new(), pending: None, open: 0, has_opened: false }
    }

    /// For the last element that the line closes.
    pub fn closed_by(line: &'a [u8]) -> Option<Self> {
        let rest = &line[line.rfind("</")? + 2..];
        rest[name(rest).len()..].starts_with(b">").then(|| Self::new(name(rest), false))
    }

    pub fn feed(&mut self, line: &[u8]) {
        self.lexer.mask(line, &mut self.masked);
        let text = &self.masked;
        for (at, &byte) in text.iter().enumerate() {
            if let Some(tag) = &mut self.pending {
                if tag.ends_at(byte) {
                    self.open += i32::from(!self.is_void && !text[..at].ends_with(b"/"));
                    (self.pending, self.has_opened) = (None, true);
                }
            } else if byte == b'<' {
                let rest = text[at + 1..].strip_prefix(b"/").unwrap_or(&text[at + 1..]);
                if name(rest) == self.name && (!self.name.is_empty() || rest.starts_with(b">")) {
                    if text[at + 1] == b'/' { self.open -= 1 } else { self.pending = Some(Tag::default()) }
                }
            }
        }
    }

    /// Opened less closed so far.
    pub fn open(&self) -> i32 {
        self.open + i32::from(self.pending.is_some())
    }
}

pub fn block(language: Language, rows: &dyn Rows, row: usize) -> Option<Block> {
    let own = name(&trim(rows.line(row))[1..]);
    let mut tags = Tags::new(own, language != Language::Xml && is_among(own, VOID));
    let mut body = None;
    for row in row..rows.count() {
        tags.feed(rows.line(row));
        body = body.or(tags.has_opened.then_some(row + 1));
        if tags.pending.is_none() && tags.open <= 0 {
            return Some(Block { kind: BlockKind::Data, body: body?, end: row + 1 });
        }
    }
    None
}
