//! A shell's here-document or an XML tag around a patch, which ends it as a fence would.

use crate::patch::read::cursor::InputLine;

#[derive(Debug, Clone, Copy)]
pub enum Wrapper<'a> {
    HereDocument(&'a str),
    Tag(&'a str),
}

fn word(text: &str) -> Option<&str> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count();
    (length > 0).then(|| &text[..length])
}

impl<'a> Wrapper<'a> {
    /// The wrapper that the line above a patch opens.
    pub fn opened_by(text: &'a str) -> Option<Self> {
        match text.split_once("<<") {
            Some((_, rest)) => word(rest.trim_start_matches(['-', ' ', '\'', '"', '\\'])).map(Self::HereDocument),
            None => word(text.trim_end().strip_suffix('>')?.strip_prefix('<')?).map(Self::Tag),
        }
    }

    pub fn end(self, lines: &[InputLine<'_>]) -> Option<usize> {
        match self {
            Self::HereDocument(delimiter) => lines.iter().position(|line| line.text == delimiter),
            Self::Tag(name) => lines.iter().rposition(|line| {
                line.text.trim_end().strip_prefix("</").and_then(|rest| rest.strip_suffix('>')) == Some(name)
            }),
        }
    }
}
