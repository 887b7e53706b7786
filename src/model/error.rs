use std::time::Duration;

use serde_json::Value;

use super::{wait, without_keys};

const MAX_MESSAGE_CHARS: usize = 600;

/// What a caller can do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorClass {
    Cancelled,
    /// The conversation does not fit the model's window.
    Overflow,
    /// The model or its server cannot call tools.
    NoTools,
    /// The key is missing, wrong or not allowed to do this.
    Unauthorized,
    /// The same request may succeed in a moment.
    Transient,
    /// A rate limit or a full server. The same request may succeed in a minute.
    Busy,
    /// The credit, or the quota for the day, is used up.
    QuotaSpent,
    /// The provider's policy forbids the request.
    Blocked,
    Rejected,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub class: ErrorClass,
    /// Free of keys.
    pub message: String,
    pub(super) retry_after: Option<Duration>,
}

/// The APIs have no common codes for these, so their words are all there is to go by. The first match counts.
const PHRASES: &[(&str, ErrorClass)] = &[
    ("exceeds the maximum number of tokens", ErrorClass::Overflow),
    ("exceeds the maximum allowed length", ErrorClass::Overflow),
    ("maximum prompt length", ErrorClass::Overflow),
    ("prompt is too long", ErrorClass::Overflow),
    ("reduce the length of the messages", ErrorClass::Overflow),
    // One request has more tokens than the quota of a whole minute.
    ("request too large", ErrorClass::Overflow),
    ("does not support tools", ErrorClass::NoTools),
    ("that support tool use", ErrorClass::NoTools),
    ("--enable-auto-tool-choice", ErrorClass::NoTools),
    ("requires --jinja", ErrorClass::NoTools),
    ("insufficient_quota", ErrorClass::QuotaSpent),
    ("enforced_spend_limit_reached", ErrorClass::QuotaSpent),
    ("credit balance is too low", ErrorClass::QuotaSpent),
    // As in Gemini's GenerateRequestsPerDayPerProjectPerModel. It comes with a delay of seconds all the same.
    ("perday", ErrorClass::QuotaSpent),
    ("rate_limit_exceeded", ErrorClass::Busy),
    ("rate_limit_error", ErrorClass::Busy),
    ("overloaded_error", ErrorClass::Busy),
];

impl ModelError {
    pub(super) fn new(class: ErrorClass, message: &str) -> Self {
        Self { class, message: without_keys(message).chars().take(MAX_MESSAGE_CHARS).collect(), retry_after: None }
    }

    pub(super) fn from_status(status: u16, body: &str) -> Self {
        Self::from_body(&format!("the server answered {status}"), body, fault_of_status(status.into()))
    }

    /// An error that arrived inside a stream. OpenRouter and llama.cpp give it a status as its code.
    pub(super) fn from_event(event: &Value) -> Self {
        let whole = event.to_string();
        let usual = match error_in(event)["code"].as_u64() {
            Some(status @ 400..600) => fault_of_status(status),
            _ if whole.contains("\"invalid_") => ErrorClass::Rejected,
            _ => ErrorClass::Transient,
        };
        Self::from_body("the server broke off its reply", &whole, usual)
    }

    fn from_body(what: &str, body: &str, usual: ErrorClass) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let error = error_in(&parsed);
        let said = explanation(error).unwrap_or_else(|| body.trim().into());
        let codes = ["code", "type"].map(|field| error[field].as_str().unwrap_or_default()).join(" ");
        let class = if codes.contains("_policy") {
            ErrorClass::Blocked
        } else if speaks_of_overflow(&format!("{codes} {said}")) {
            ErrorClass::Overflow
        } else {
            fault_in(body).unwrap_or(usual)
        };
        Self { retry_after: wait::wait_in(body), ..Self::new(class, &format!("{what}: {said}")) }
    }

    /// An error of the connection, with the causes that its own message leaves out.
    pub(super) fn from_transport(what: &str, error: &(dyn std::error::Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Self::new(ErrorClass::Transient, &format!("{what}: {root}"))
    }
}

fn fault_of_status(status: u64) -> ErrorClass {
    match status {
        401 | 403 => ErrorClass::Unauthorized,
        402 => ErrorClass::QuotaSpent,
        413 => ErrorClass::Overflow,
        429 | 529 => ErrorClass::Busy,
        408 | 409 | 500.. => ErrorClass::Transient,
        _ => ErrorClass::Rejected,
    }
}

/// Each server words it differently, but most name the window and say that something is more than it.
fn speaks_of_overflow(text: &str) -> bool {
    let text = text.to_lowercase().replace('_', " ");
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    has_any(&["context length", "context size", "context window", "context limit"])
        && has_any(&["exceed", "greater than", "longer than", "larger than", "maximum", "overflow"])
}

fn fault_in(body: &str) -> Option<ErrorClass> {
    let body = body.to_lowercase();
    PHRASES.iter().find(|(phrase, _)| body.contains(phrase)).map(|(_, class)| *class)
}

/// The error itself, which may be wrapped in an object, and by Gemini in an array too.
fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").filter(|error| !error.is_null()).unwrap_or(body)
}

fn explanation(error: &Value) -> Option<String> {
    let said = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str)?;
    // OpenRouter says "Provider returned error", and encloses the provider's own answer.
    let enclosed = match &error["metadata"]["raw"] {
        Value::Null => return Some(said.into()),
        Value::String(raw) => raw.clone(),
        raw => raw.to_string(),
    };
    let reason = serde_json::from_str(&enclosed).ok().and_then(|body| explanation(error_in(&body)));
    Some(format!("{said}: {}", reason.unwrap_or(enclosed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_outranks_the_status() {
        for (status, body, class) in [
            (429, r#"{"error":{"message":"slow down"}}"#, ErrorClass::Busy),
            (429, r#"{"error":{"code":"insufficient_quota"}}"#, ErrorClass::QuotaSpent),
            (400, r#"[{"error":{"message":"Input exceeds the maximum number of tokens"}}]"#, ErrorClass::Overflow),
            (400, r#"{"error":"m does not support tools"}"#, ErrorClass::NoTools),
            (500, r#"{"error":"context deadline exceeded"}"#, ErrorClass::Transient),
            (400, r#"{"error":{"message":"unknown field cache_policy"}}"#, ErrorClass::Rejected),
            (502, "<html>", ErrorClass::Transient),
            (404, "", ErrorClass::Rejected),
        ] {
            assert_eq!(ModelError::from_status(status, body).class, class, "{body}");
        }
        let error = ModelError::from_status(400, r#"[{"error":{"message":"no"}}]"#);
        assert_eq!(error.message, "the server answered 400: no");
    }
}
