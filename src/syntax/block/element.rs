//! Elements of HTML, XML and JSX.

use super::{Block, BlockKind};
use crate::syntax::Language;
use crate::syntax::code::Code;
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

pub fn block(language: Language, rows: &dyn Rows, row: usize) -> Option<Block> {
    let own = name(&trim(rows.line(row))[1..]);
    let is_void = language != Language::Xml && is_among(own, VOID);
    let mut code = Code::new(Language::Xml, rows, row);
    let (mut tag, mut open, mut body) = (None::<Tag>, 0, None);
    while let Some(row) = code.next_filled() {
        let text = code.text();
        for (at, &byte) in text.iter().enumerate() {
            if let Some(pending) = &mut tag {
                if pending.ends_at(byte) {
                    open += i32::from(!is_void && !text[..at].ends_with(b"/"));
                    body = body.or(Some(row + 1));
                    tag = None;
                }
            } else if byte == b'<' {
                let rest = text[at + 1..].strip_prefix(b"/").unwrap_or(&text[at + 1..]);
                if name(rest) == own && (!own.is_empty() || rest.starts_with(b">")) {
                    if text[at + 1] == b'/' { open -= 1 } else { tag = Some(Tag::default()) }
                }
            }
        }
        if tag.is_none() && open <= 0 {
            return Some(Block { kind: BlockKind::Data, body: body?, end: row + 1 });
        }
    }
    None
}
