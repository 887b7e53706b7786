//! What the readers of the three streams share.

use std::ops::ControlFlow;
use std::time::Duration;

use serde_json::Value;

use crate::model::{ModelError, Reply};

/// What happens while a reply arrives.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// The text so far is void, and the request will be sent again.
    Retry {
        cause: &'a ModelError,
        wait: Duration,
    },
}

/// The state of one API's stream.
pub(super) trait ReplyStream {
    /// Takes an event, and breaks after the last.
    fn take(&mut self, event: Value, progress: &mut dyn FnMut(Progress)) -> Result<ControlFlow<()>, ModelError>;

    /// The tokens of reasoning that the server left out of its count of the output.
    fn uncounted_output(&self) -> u64 {
        0
    }

    /// Nothing, unless the server gave a reason for stopping.
    fn into_reply(self: Box<Self>) -> Option<Reply>;
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds a fragment to a text that arrives in pieces.
pub(super) fn append(whole: &mut Value, fragment: &str) {
    match whole {
        Value::String(whole) => whole.push_str(fragment),
        _ => *whole = fragment.into(),
    }
}
