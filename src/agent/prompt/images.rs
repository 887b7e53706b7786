//! Images for a model.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::agent::SteeringError;
use crate::model::{Image, Message, Model};

/// More than any API takes.
const MAX_READ_BYTES: u64 = 6 << 20;

#[derive(Debug, Clone)]
pub struct Attachment {
    /// As the user typed it.
    pub name: String,
    pub path: PathBuf,
    pub image: Image,
}

impl Attachment {
    pub fn read(path: &Path) -> Result<Self, SteeringError> {
        let name = path.to_string_lossy().into_owned();
        let read = || -> Result<_, Box<dyn std::error::Error>> {
            if !path.metadata()?.is_file() {
                return Err("it is not a regular file".into());
            }
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
            Ok(Self { name: name.clone(), path: dunce::canonicalize(path)?, image: Image::new(&bytes)? })
        };
        read().map_err(|why| SteeringError::file(&name, why))
    }
}

pub fn has_images(message: &Message) -> bool {
    matches!(message, Message::User { images, .. } if !images.is_empty())
}

/// The history as a model can take it: an earlier one may have had vision.
pub fn legible<'a>(messages: &'a [Message], model: &Model) -> Cow<'a, [Message]> {
    if model.vision || !messages.iter().any(has_images) {
        return messages.into();
    }
    messages.iter().map(|it| if has_images(it) { Message::user(it.text()) } else { it.clone() }).collect()
}
