//! OpenAI's Responses.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::stop::StopReason;
use super::stream::{ReplyStream, count, items, text};
use crate::model::{Call, Message, Model, ModelError, Progress, Reply, Request, Stop, Usage};

pub(super) fn body(model: &Model, request: &Request, origin: &str) -> Value {
    let tools = request.tools.iter().map(|tool| {
        let mut function = json!(tool);
        function["type"] = "function".into();
        // Strict schemas cannot have optional arguments.
        function["strict"] = false.into();
        function
    });
    let mut body = json!({
        "instructions": request.system,
        "tools": tools.collect::<Value>(),
        "store": false,
        "prompt_cache_key": request.cache_key,
        "max_output_tokens": model.max_output,
        "reasoning": model.effort.as_ref().map(|effort| json!({"effort": effort})),
    });
    body["input"] = request.messages.iter().flat_map(|message| input(message, origin)).collect();
    body
}

fn input(message: &Message, origin: &str) -> Vec<Value> {
    match message {
        Message::User { text, images } => {
            let images = images.iter().map(|i| json!({"type": "input_image", "image_url": i.data_url(), "detail": "auto"}));
            let content: Value = images.chain([json!({"type": "input_text", "text": text})]).collect();
            vec![json!({"type": "message", "role": "user", "content": content})]
        }
        Message::Assistant(reply) => reply.native_for(origin).map(<[_]>::to_vec).unwrap_or_else(|| {
            let said = reply.text_or_placeholder().map(|text| {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
            });
            let calls = reply.calls.iter().map(|call| {
                json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.valid_arguments()})
            });
            said.into_iter().chain(calls).collect()
        }),
        Message::Tool { call_id, text, .. } => {
            vec![json!({"type": "function_call_output", "call_id": call_id, "output": text})]
        }
    }
}

#[derive(Default)]
pub(super) struct Items {
    done: Vec<Value>,
    /// For a reply that is cut off before its message is done.
    streamed: String,
    reason: StopReason,
    usage: Usage,
}

impl Items {
    /// `status` is the one in the event's name.
    fn take_end(&mut self, response: &Value, status: &str) -> Result<(), ModelError> {
        let (counts, details) = (&response["usage"], &response["usage"]["input_tokens_details"]);
        self.usage = Usage {
            input: count(&counts["input_tokens"]),
            cached: count(&details["cached_tokens"]),
            cache_written: count(&details["cache_write_tokens"]),
            output: count(&counts["output_tokens"]),
        };
        if self.done.is_empty() {
            self.done = items(&response["output"]).to_vec();
        }
        let reasons = [text(&response["incomplete_details"]["reason"]), text(&response["status"]), status];
        reasons.into_iter().try_for_each(|reason| self.reason.take(reason))
    }
}

impl ReplyStream for Items {
    fn take(&mut self, event: Value, progress: &mut dyn FnMut(Progress)) -> Result<ControlFlow<()>, ModelError> {
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => {
                self.streamed += text(&event["delta"]);
                progress(Progress::Text(text(&event["delta"])));
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                progress(Progress::Reasoning(text(&event["delta"])));
            }
            "response.output_item.done" => self.done.push(event["item"].clone()),
            "response.failed" => return Err(ModelError::from_event(&json!({"error": event["response"]["error"]}))),
            kind @ ("response.completed" | "response.incomplete") => {
                self.take_end(&event["response"], kind.trim_start_matches("response."))?;
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn into_reply(self: Box<Self>) -> Option<Reply> {
        let (mut stop, stop_reason) = self.reason.given()?;
        let of_type = |kind: &'static str| self.done.iter().filter(move |item| item["type"] == kind);
        let parts = || of_type("message").flat_map(|message| items(&message["content"]));
        if parts().any(|part| part["type"] == "refusal") {
            stop = Stop::Refused;
        }
        let said: Vec<_> = parts().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect();
        let calls = of_type("function_call").map(|call| {
            let [id, name, arguments] = ["call_id", "name", "arguments"].map(|field| text(&call[field]).into());
            Call { id, name, arguments }
        });
        let (text, calls) = (if said.is_empty() { self.streamed } else { said.join("\n") }, calls.collect());
        Some(Reply { text, calls, stop, stop_reason, usage: self.usage, native: self.done, ..Reply::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Api, decode};
    use super::*;
    use crate::model::ErrorClass;

    #[test]
    fn overflow_is_recognised_inside_a_stream() {
        let error = json!({"code": "context_length_exceeded", "message": "too much"});
        for event in [
            json!({"type": "response.failed", "response": {"error": error}}),
            json!({"type": "error", "error": error}),
            json!({"type": "error", "code": "context_length_exceeded", "message": "too much"}),
        ] {
            let error = decode(Api::Responses, json!([event])).unwrap_err();
            assert_eq!(
                (error.class, &*error.message),
                (ErrorClass::Overflow, "the server broke off its reply: too much")
            );
        }
    }

    #[test]
    fn an_incomplete_reply_keeps_its_text_and_loses_its_calls() {
        let events = json!([
            {"type": "response.output_item.done", "item": {"type": "function_call", "call_id": "a", "name": "run"}},
            {"type": "response.output_text.delta", "delta": "half"},
            {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}},
        ]);
        let expected = Reply {
            text: "half".into(),
            dropped_tools: vec!["run".into()],
            stop: Stop::CutOff,
            stop_reason: "max_output_tokens".into(),
            ..Reply::default()
        };
        assert_eq!(decode(Api::Responses, events).unwrap(), expected);
    }
}
