//! The three wire formats. Each turns a request into JSON, and a stream's events into a reply.
//! Fields, events and values that we do not know are passed over, or sent back as they came.

mod chat;
mod messages;
mod responses;
mod stop;
mod stream;

use std::ops::ControlFlow;

use serde_json::Value;
use sse_stream::Sse;
use xxhash_rust::xxh3::xxh3_64;

pub use stream::Progress;

use self::stream::ReplyStream;
use super::provider::Api;
use super::{ErrorClass, Model, ModelError, Reply, Request, Stop, history, schema};

/// Names all that a reply's reasoning is bound to. Claude's signatures cover the prompt and the tools too.
pub(super) fn origin(model: &Model, request: &Request) -> String {
    match model.provider.api {
        Api::Messages => {
            let preamble = serde_json::json!([request.system, request.tools]).to_string();
            format!("{} {:x}", model.choice.name, xxh3_64(preamble.as_bytes()))
        }
        Api::Chat | Api::Responses => model.choice.name.clone(),
    }
}

pub(super) fn body(model: &Model, request: &Request, origin: &str) -> Value {
    let messages = &history::mended(request.messages, model.provider.api, origin);
    let tools = &Vec::from_iter(request.tools.iter().map(schema::flattened));
    let request = &Request { messages, tools, ..*request };
    let mut body = match model.provider.api {
        Api::Chat => chat::body(model, request, origin),
        Api::Messages => messages::body(model, request, origin),
        Api::Responses => responses::body(model, request, origin),
    };
    body["model"] = model.name.as_str().into();
    body["stream"] = true.into();
    if let Some(fields) = body.as_object_mut() {
        // What is unset or empty is left out: strict servers reject both.
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
        fields.extend(model.body.clone());
    }
    body
}

pub(super) struct Decoder(Box<dyn ReplyStream>);

impl Decoder {
    pub fn new(api: Api) -> Self {
        Self(match api {
            Api::Chat => Box::<chat::Chunks>::default(),
            Api::Messages => Box::<messages::Blocks>::default(),
            Api::Responses => Box::<responses::Items>::default(),
        })
    }

    pub fn feed(&mut self, sent: &Sse, progress: &mut dyn FnMut(Progress)) -> Result<ControlFlow<()>, ModelError> {
        let event: Value = match sent.data.as_deref().unwrap_or_default().trim() {
            "" => return Ok(ControlFlow::Continue(())),
            "[DONE]" => return Ok(ControlFlow::Break(())),
            // Skipping it could drop a line from the middle of a patch.
            data => serde_json::from_str(data)
                .map_err(|error| ModelError::from_transport("an event is not JSON", &error))?,
        };
        if sent.event.as_deref() == Some("error") || event["type"] == "error" || !event["error"].is_null() {
            return Err(ModelError::from_event(&event));
        }
        self.0.take(event, progress)
    }

    pub fn finish(self, max_output: Option<usize>) -> Result<Reply, ModelError> {
        let uncounted_output = self.0.uncounted_output();
        let mut reply = self
            .0
            .into_reply()
            .ok_or_else(|| ModelError::new(ErrorClass::Transient, "the reply broke off before its end"))?;
        // llama.cpp's Responses calls a reply complete that ran into the limit.
        if reply.stop == Stop::Done && max_output.is_some_and(|limit| reply.usage.output >= limit as u64) {
            reply.stop = Stop::CutOff;
        }
        reply.usage.output = reply.usage.output.saturating_add(uncounted_output);
        if reply.stop == Stop::Done && reply.text.trim().is_empty() && reply.calls.is_empty() {
            reply.stop = Stop::Empty;
        }
        // No call of a broken reply runs, and the APIs reject a call or reasoning with nothing after it.
        if !matches!(reply.stop, Stop::Done | Stop::Paused) {
            reply.dropped_tools = reply.calls.drain(..).map(|call| call.name).collect();
            reply.native.clear();
        }
        Ok(reply)
    }
}

#[cfg(test)]
fn decode(api: Api, events: Value) -> Result<Reply, ModelError> {
    let mut decoder = Decoder::new(api);
    for event in stream::items(&events) {
        if decoder.feed(&Sse::default().data(event.to_string()), &mut |_| {})?.is_break() {
            break;
        }
    }
    decoder.finish(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_may_show_only_in_the_events_name() {
        let sent = Sse::default().event("error").data(r#"{"code":500,"message":"no parse","type":"server_error"}"#);
        for api in [Api::Chat, Api::Messages, Api::Responses] {
            assert!(Decoder::new(api).feed(&sent, &mut |_| {}).unwrap_err().message.ends_with("no parse"));
        }
    }
}
