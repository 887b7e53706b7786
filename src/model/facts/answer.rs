//! Reads what a server says of its models.

use std::time::Duration;

use reqwest::RequestBuilder;
use serde_json::Value;

use crate::model::body::body_up_to;

/// A run starts without the facts sooner than it waits for them.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: usize = 16 << 20;

pub(super) async fn answer(request: RequestBuilder, timeout: Duration) -> Option<Value> {
    let mut response = request.timeout(timeout).send().await.ok()?.error_for_status().ok()?;
    serde_json::from_slice(&body_up_to(&mut response, MAX_ANSWER_BYTES).await).ok()
}

/// A count of tokens. Servers give 0 for one that they do not know.
pub(super) fn tokens(value: &Value) -> Option<usize> {
    value.as_u64().filter(|tokens| *tokens > 0)?.try_into().ok()
}

/// Whether a list holds the word, if it is a list.
pub(super) fn lists(value: &Value, word: &str) -> Option<bool> {
    Some(value.as_array()?.iter().any(|item| item == word))
}
