//! The text of a patch or a chat answer, within the limit on its size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::context::is_prompt;
use crate::patch::MAX_PATCH_BYTES;
use crate::report::followup::is_followup;
use crate::text::{DecodeError, decode_input};

#[derive(Debug, Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("{name} is larger than the limit of {} MiB for a patch", MAX_PATCH_BYTES >> 20)]
    TooLarge { name: String },
    #[error("{name} holds the prompt that `ap context` wrote, and not an answer to it")]
    Prompt { name: String },
    #[error("{name} holds the message that `ap followup` wrote, and not an answer to it")]
    Followup { name: String },
    #[error("cannot read {name}: {cause}")]
    Undecodable { name: String, cause: DecodeError },
}

impl Input {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let name = path.display().to_string();
        match File::open(path).and_then(|file| Ok((file.metadata()?.len(), file))) {
            Ok((size, _)) if size > MAX_PATCH_BYTES => Err(InputError::TooLarge { name }),
            Ok((size, file)) => Self::read_sized(name, file, size as usize),
            Err(cause) => Err(InputError::Unreadable { name, cause }),
        }
    }

    pub fn read(name: &str, source: impl Read) -> Result<Self, InputError> {
        Self::read_sized(name.into(), source, 0)
    }

    fn read_sized(name: String, source: impl Read, size: usize) -> Result<Self, InputError> {
        let mut bytes = Vec::with_capacity(size + 1);
        match source.take(MAX_PATCH_BYTES + 1).read_to_end(&mut bytes) {
            Err(cause) => Err(InputError::Unreadable { name, cause }),
            Ok(size) if size as u64 > MAX_PATCH_BYTES => Err(InputError::TooLarge { name }),
            Ok(_) => match into_text(bytes) {
                // The guide's example is in it, and any patch among its files.
                Ok(text) if is_prompt(text.as_bytes()) => Err(InputError::Prompt { name }),
                Ok(text) if is_followup(&text) => Err(InputError::Followup { name }),
                Ok(text) => Ok(Self { name, text }),
                Err(cause) => Err(InputError::Undecodable { name, cause }),
            },
        }
    }
}

/// Plain UTF-8 is its own text, and needs no copy.
fn into_text(bytes: Vec<u8>) -> Result<String, DecodeError> {
    match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => Ok(text),
        Ok(text) => Ok(decode_input(text.as_bytes())?.into()),
        Err(other) => Ok(decode_input(other.as_bytes())?.into()),
    }
}
