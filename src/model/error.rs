use std::time::Duration;

use serde_json::Value;

use super::without_keys;

const MAX_MESSAGE_CHARS: usize = 600;

/// What a caller can do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Cancelled,
    /// The conversation does not fit the model's window.
    Overflow,
    /// The model or its server cannot call tools.
    NoTools,
    /// The key is missing, wrong or not allowed to do this.
    Unauthorized,
    /// The same request may succeed later.
    Transient,
    Rejected,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub fault: Fault,
    /// Free of keys.
    pub message: String,
    pub(super) retry_after: Option<Duration>,
}

/// The APIs have no common codes for these, so their words are all there is to go by.
const PHRASES: &[(&str, Fault)] = &[
    ("context_length_exceeded", Fault::Overflow),
    ("exceed_context_size_error", Fault::Overflow),
    ("exceeds the maximum number of tokens", Fault::Overflow),
    ("exceed context limit", Fault::Overflow),
    ("maximum context length", Fault::Overflow),
    ("prompt is too long", Fault::Overflow),
    ("does not support tools", Fault::NoTools),
    ("that support tool use", Fault::NoTools),
    ("--enable-auto-tool-choice", Fault::NoTools),
    ("requires --jinja", Fault::NoTools),
    ("insufficient_quota", Fault::Rejected),
    ("enforced_spend_limit_reached", Fault::Rejected),
];

impl ModelError {
    pub(super) fn new(fault: Fault, message: &str) -> Self {
        Self { fault, message: without_keys(message).chars().take(MAX_MESSAGE_CHARS).collect(), retry_after: None }
    }

    pub(super) fn from_status(status: u16, body: &str) -> Self {
        let fault = match status {
            401 | 403 => Fault::Unauthorized,
            413 => Fault::Overflow,
            408 | 409 | 429 | 500.. => Fault::Transient,
            _ => Fault::Rejected,
        };
        let said = serde_json::from_str(body).ok().and_then(|body| explanation(&body));
        let message = format!("the server answered {status}: {}", said.as_deref().unwrap_or(body.trim()));
        Self::new(fault_in(body).unwrap_or(fault), &message)
    }

    /// An error that arrived inside a stream.
    pub(super) fn from_event(event: &Value) -> Self {
        let whole = event.to_string();
        let lasting = whole.contains("\"invalid_");
        let fault = fault_in(&whole).unwrap_or(if lasting { Fault::Rejected } else { Fault::Transient });
        Self::new(fault, &format!("the server broke off its reply: {}", explanation(event).unwrap_or(whole)))
    }

    /// An error of the connection, with the causes that its own message leaves out.
    pub(super) fn from_transport(what: &str, error: &(dyn std::error::Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Self::new(Fault::Transient, &format!("{what}: {root}"))
    }
}

fn fault_in(body: &str) -> Option<Fault> {
    let body = body.to_lowercase();
    PHRASES.iter().find(|(phrase, _)| body.contains(phrase)).map(|(_, fault)| *fault)
}

fn explanation(body: &Value) -> Option<String> {
    let places = ["/error/message", "/0/error/message", "/message", "/error", "/detail"];
    places.into_iter().find_map(|place| Some(body.pointer(place)?.as_str()?.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_body_outranks_the_status() {
        for (status, body, fault) in [
            (429, r#"{"error":{"message":"slow down"}}"#, Fault::Transient),
            (429, r#"{"error":{"code":"insufficient_quota"}}"#, Fault::Rejected),
            (400, r#"[{"error":{"message":"Input exceeds the maximum number of tokens"}}]"#, Fault::Overflow),
            (400, r#"{"error":"m does not support tools"}"#, Fault::NoTools),
            (529, "<html>", Fault::Transient),
            (404, "", Fault::Rejected),
        ] {
            assert_eq!(ModelError::from_status(status, body).fault, fault, "{body}");
        }
        let error = ModelError::from_status(400, r#"[{"error":{"message":"no"}}]"#);
        assert_eq!(error.message, "the server answered 400: no");
    }
}
