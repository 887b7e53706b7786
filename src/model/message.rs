use std::ops::AddAssign;

use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::Value;

// The smallest limits among the three APIs.
const MAX_IMAGE_BYTES: usize = 5 << 20;
const MAX_IMAGE_SIDE: usize = 8000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Assistant(Reply),
    /// The result of one of the last reply's calls.
    Tool {
        call_id: String,
        text: String,
        failed: bool,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::User { text, .. } | Self::Assistant(Reply { text, .. }) | Self::Tool { text, .. } => text,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Empty unless the reply is whole.
    pub calls: Vec<Call>,
    /// The tools that a reply which is not whole had called.
    #[serde(skip)]
    pub dropped_tools: Vec<String>,
    pub stop: Stop,
    /// The server's own word for `stop`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stop_reason: String,
    pub usage: Usage,
    /// In dollars, if the server counted the tokens and their price is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The reply as the provider sent it, with its reasoning and signatures.
    pub(super) native: Vec<Value>,
    /// What `native` may be sent back to. Anything else gets `text` and `calls`.
    pub(super) origin: String,
}

impl Reply {
    /// The text to send back, since an empty message is an error on some APIs.
    pub(super) fn text_or_placeholder(&self) -> Option<&str> {
        match (self.text.trim().is_empty(), self.calls.is_empty()) {
            (false, _) => Some(&self.text),
            (true, true) => Some("(no text)"),
            (true, false) => None,
        }
    }

    pub(super) fn native_for(&self, origin: &str) -> Option<&[Value]> {
        (self.origin == origin && !self.native.is_empty()).then_some(&self.native)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so perhaps not JSON.
    pub arguments: String,
}

impl Call {
    pub fn parsed_arguments(&self) -> serde_json::Result<serde_json::Map<String, Value>> {
        serde_json::from_str(if self.arguments.trim().is_empty() { "{}" } else { &self.arguments })
    }

    /// The arguments to send back: servers reject a history that holds broken JSON.
    pub(super) fn valid_arguments(&self) -> &str {
        if serde_json::from_str::<serde_json::Map<_, _>>(&self.arguments).is_ok() { &self.arguments } else { "{}" }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Done,
    CutOff,
    Refused,
    /// The provider wants the same conversation again, to go on with this reply.
    Paused,
    /// It ended for a reason that is not known to mean "whole", such as a malformed call.
    Broken,
    /// It ended normally, with neither text nor a call.
    Empty,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Those read from the cache and those written to it are among these.
    pub input: u64,
    pub cached: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_written: u64,
    pub output: u64,
}

fn is_zero(tokens: &u64) -> bool {
    *tokens == 0
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.cache_written = self.cache_written.saturating_add(more.cache_written);
        self.output = self.output.saturating_add(more.output);
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub(super) media_type: String,
    pub(super) base64: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("it is not a PNG, JPEG, GIF or WebP image")]
    Format,
    #[error("it is larger than 5 MiB")]
    TooLarge,
    #[error("it has more than 8,000 pixels on a side")]
    TooManyPixels,
}

impl Image {
    pub fn new(bytes: &[u8]) -> Result<Self, ImageError> {
        let format = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "png",
            [0xff, 0xd8, 0xff, ..] => "jpeg",
            [b'G', b'I', b'F', b'8', ..] => "gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
            _ => return Err(ImageError::Format),
        };
        if bytes.len() > MAX_IMAGE_BYTES {
            return Err(ImageError::TooLarge);
        }
        if imagesize::blob_size(bytes).is_ok_and(|size| size.width.max(size.height) > MAX_IMAGE_SIDE) {
            return Err(ImageError::TooManyPixels);
        }
        Ok(Self { media_type: format!("image/{format}"), base64: base64::prelude::BASE64_STANDARD.encode(bytes) })
    }

    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// Whether the reply is meant to change files.
    pub wants_patch: bool,
    /// The same for all requests that share a prefix.
    pub cache_key: &'a str,
}
