use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Content;

const UTF_8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// How a file's text is stored, so that it can be written back the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The bytes as they are: UTF-8, or an encoding that nobody stated.
    Plain,
    Utf8WithBom,
    Utf16 {
        big_endian: bool,
        bom: bool,
    },
    /// An encoding that the user stated.
    Legacy(&'static Encoding),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is binary: it has a NUL byte and no byte order mark")]
    Binary,
    #[error("it is not valid {0}")]
    Malformed(&'static str),
}

/// A file's text without its BOM, and the form to write it back in.
///
/// A `stated` encoding serves only files that have no BOM and do not read as non-ASCII UTF-8.
pub fn decode(bytes: Bytes, stated: Option<&'static Encoding>) -> Result<(Bytes, Form), DecodeError> {
    let (encoding, bom) = match (Encoding::for_bom(&bytes), stated) {
        (Some((encoding, bom)), _) if encoding == UTF_8 => return Ok((bytes.slice(bom..), Form::Utf8WithBom)),
        (Some(marked), _) => marked,
        (None, Some(stated)) if is_utf16(stated) && (bytes.is_empty() || bytes.contains(&0)) => (stated, 0),
        _ if memchr::memchr(0, &bytes).is_some() => return Err(DecodeError::Binary),
        (None, Some(stated))
            if stated.output_encoding() != UTF_8 && (bytes.is_ascii() || str::from_utf8(&bytes).is_err()) =>
        {
            (stated, 0)
        }
        (None, _) => return Ok((bytes, Form::Plain)),
    };
    let malformed = DecodeError::Malformed(encoding.name());
    let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom..]) else {
        return Err(malformed);
    };
    let form = if is_utf16(encoding) {
        Form::Utf16 { big_endian: encoding == UTF_16BE, bom: bom > 0 }
    } else if *encoding.encode(&text).0 == *bytes {
        Form::Legacy(encoding)
    } else {
        // Some encodings have two spellings of a character, and writing back would change one.
        return Err(malformed);
    };
    Ok((text.into_owned().into(), form))
}

/// The text of a patch or a chat answer: as its BOM says, else UTF-8.
pub fn decode_input(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    encoding
        .decode_without_bom_handling_and_without_replacement(&bytes[bom..])
        .ok_or(DecodeError::Malformed(encoding.name()))
}

fn is_utf16(encoding: &Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

impl Form {
    /// The first character of `text` that this form has no bytes for.
    pub fn cannot_hold(self, text: &str) -> Option<char> {
        let Self::Legacy(encoding) = self else { return None };
        text.chars().filter(|character| !character.is_ascii()).find(|character| {
            let mut buffer = [0; 4];
            let text = &*character.encode_utf8(&mut buffer);
            encoding.decode_without_bom_handling(&encoding.encode(text).0).0 != text
        })
    }

    /// The reverse of [`decode`]. New text must have passed [`Form::cannot_hold`].
    pub fn encode(self, text: Content) -> Content {
        match self {
            Self::Plain => text,
            Self::Utf8WithBom => [Bytes::from_static(UTF_8_BOM)].iter().chain(text.chunks()).cloned().collect(),
            Self::Utf16 { big_endian, bom } => {
                let text = text.to_bytes();
                let text = String::from_utf8_lossy(&text);
                let units = bom.then_some(0xFEFF).into_iter().chain(text.encode_utf16());
                let mut bytes = Vec::with_capacity(2 * text.len() + 2);
                units.for_each(|unit| bytes.extend(if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() }));
                bytes.into()
            }
            Self::Legacy(encoding) => encoding.encode(&String::from_utf8_lossy(&text.to_bytes())).0.into_owned().into(),
        }
    }
}
