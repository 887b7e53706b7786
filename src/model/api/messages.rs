//! Anthropic's Messages.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use super::stop::StopReason;
use super::stream::{ReplyStream, append, count, text};
use crate::model::facts::OlderThinking;
use crate::model::{Call, Message, Model, ModelError, Progress, Reply, Request, Usage};

/// This API wants a limit.
const DEFAULT_MAX_OUTPUT: usize = 32_000;
const SMALLEST_THINKING_BUDGET: usize = 1024;

pub(super) fn body(model: &Model, request: &Request, origin: &str) -> Value {
    let tools = (request.tools.iter())
        .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}));
    // Roles alternate, and the results of one reply's calls must share a message.
    let is_reply = |message: &Message| matches!(message, Message::Assistant(_));
    let turns = request.messages.chunk_by(|a, b| is_reply(a) == is_reply(b));
    let messages = turns.map(|turn| {
        let role = if is_reply(&turn[0]) { "assistant" } else { "user" };
        json!({"role": role, "content": turn.iter().flat_map(|message| blocks(message, origin)).collect::<Value>()})
    });
    let most = model.facts.output_limit.unwrap_or(DEFAULT_MAX_OUTPUT);
    let max_tokens = model.max_output.unwrap_or(most.min(model.context / 4));
    let effort = model.effort.as_deref();
    let takes_effort = model.facts.thinking != Some(OlderThinking::Budget);
    let mut body = json!({
        "system": request.system,
        "tools": tools.collect::<Value>(),
        "max_tokens": max_tokens,
        // Here it marks the last block without touching the messages.
        "cache_control": {"type": "ephemeral"},
        "thinking": effort.and_then(|effort| thinking(model, effort, max_tokens)),
        "output_config": effort.filter(|_| takes_effort).map(|effort| json!({"effort": effort})),
    });
    body["messages"] = messages.collect();
    body
}

fn thinking(model: &Model, effort: &str, max_tokens: usize) -> Option<Value> {
    if model.facts.thinking.is_none() {
        return Some(json!({"type": "adaptive"}));
    }
    let wanted = match effort {
        "low" => 2048,
        "medium" => 8192,
        _ => 24_576,
    };
    // The answer shares the limit with the thinking.
    let budget = (max_tokens / 2).min(wanted);
    (budget >= SMALLEST_THINKING_BUDGET).then(|| json!({"type": "enabled", "budget_tokens": budget}))
}

fn blocks(message: &Message, origin: &str) -> Vec<Value> {
    let text_block = |text: &str| json!({"type": "text", "text": text});
    match message {
        Message::User { text, images } => {
            let sources =
                images.iter().map(|i| json!({"type": "base64", "media_type": i.media_type, "data": i.base64}));
            sources.map(|source| json!({"type": "image", "source": source})).chain([text_block(text)]).collect()
        }
        Message::Assistant(reply) => reply.native_for(origin).map(<[_]>::to_vec).unwrap_or_else(|| {
            let calls = reply.calls.iter().map(|call| {
                let input = call.parsed_arguments().unwrap_or_default();
                json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
            });
            reply.text_or_placeholder().map(text_block).into_iter().chain(calls).collect()
        }),
        Message::Tool { call_id, text, failed } => {
            vec![json!({"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed})]
        }
    }
}

#[derive(Default)]
pub(super) struct Blocks {
    /// Each block by its index, with the JSON text of its input.
    blocks: BTreeMap<u64, (Map<String, Value>, String)>,
    reason: StopReason,
    usage: Map<String, Value>,
}

impl Blocks {
    fn take_usage(&mut self, usage: &Value) {
        let known = usage.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.usage.extend(known.map(|(name, value)| (name.clone(), value.clone())));
    }

    fn take_delta(&mut self, index: u64, delta: &Value, progress: &mut dyn FnMut(Progress)) {
        let (block, input) = self.blocks.entry(index).or_default();
        let mut add = |field: &str| {
            append(block.entry(field).or_insert(Value::Null), text(&delta[field]));
            text(&delta[field])
        };
        match text(&delta["type"]) {
            "text_delta" => progress(Progress::Text(add("text"))),
            "thinking_delta" => progress(Progress::Reasoning(add("thinking"))),
            "signature_delta" => _ = add("signature"),
            "input_json_delta" => *input += text(&delta["partial_json"]),
            _ => {}
        }
    }
}

impl ReplyStream for Blocks {
    fn take(&mut self, event: Value, progress: &mut dyn FnMut(Progress)) -> Result<ControlFlow<()>, ModelError> {
        match text(&event["type"]) {
            "message_start" => self.take_usage(&event["message"]["usage"]),
            "content_block_start" => {
                let block = &event["content_block"];
                progress(Progress::Text(text(&block["text"])));
                self.blocks
                    .insert(count(&event["index"]), (block.as_object().cloned().unwrap_or_default(), String::new()));
            }
            "content_block_delta" => self.take_delta(count(&event["index"]), &event["delta"], progress),
            "message_delta" => {
                self.take_usage(&event["usage"]);
                self.reason.take(text(&event["delta"]["stop_reason"]))?;
            }
            "message_stop" => return Ok(ControlFlow::Break(())),
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn into_reply(self: Box<Self>) -> Option<Reply> {
        let tokens = |field| self.usage.get(field).map_or(0, count);
        let (cached, cache_written) = (tokens("cache_read_input_tokens"), tokens("cache_creation_input_tokens"));
        let input = tokens("input_tokens").saturating_add(cached).saturating_add(cache_written);
        let usage = Usage { input, cached, cache_written, output: tokens("output_tokens") };
        let (stop, stop_reason) = self.reason.given()?;
        let mut reply = Reply { stop, stop_reason, usage, ..Reply::default() };
        for (block, input) in self.blocks.into_values() {
            let mut block = Value::Object(block);
            if block["type"] == "tool_use" {
                let arguments = if input.is_empty() { block["input"].to_string() } else { input };
                let call = Call { id: text(&block["id"]).into(), name: text(&block["name"]).into(), arguments };
                block["input"] = call.parsed_arguments().unwrap_or_default().into();
                reply.calls.push(call);
            }
            reply.text += text(&block["text"]);
            // The API sends blank text blocks, and rejects them.
            if block["type"] != "text" || !text(&block["text"]).trim().is_empty() {
                reply.native.push(block);
            }
        }
        Some(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Api, decode};
    use super::*;

    #[test]
    fn blocks_are_kept_in_order_and_cached_tokens_count_as_input() {
        let start =
            |index, block: &Value| json!({"type": "content_block_start", "index": index, "content_block": block});
        let kept = [
            json!({"type": "redacted_thinking", "data": "opaque"}),
            json!({"type": "thinking", "thinking": "", "signature": "S"}),
            json!({"type": "tool_use", "id": "a", "name": "find", "input": {"glob": "*"}}),
        ];
        let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300});
        let events = json!([
            {"type": "message_start", "message": {"usage": usage}},
            start(0, &kept[0]), start(1, &kept[1]), {"type": "ping"}, start(2, &json!({"type": "text", "text": ""})),
            start(3, &kept[2]),
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": null, "output_tokens": 7}},
        ]);
        let reply = decode(Api::Messages, events).unwrap();
        assert_eq!(reply.native, kept);
        assert_eq!(reply.calls[0].arguments, r#"{"glob":"*"}"#);
        assert_eq!(reply.usage, Usage { input: 321, cached: 20, cache_written: 300, output: 7 });
    }
}
