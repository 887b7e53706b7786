//! Chat Completions, with the ways in which its many servers differ.

use std::ops::ControlFlow;

use serde_json::{Map, Value, json};

use super::stop::StopReason;
use super::stream::{ReplyStream, append, count, items, text};
use crate::model::{Call, Message, Model, ModelError, Progress, Reply, Request, Stop, Usage};

pub(super) fn body(model: &Model, request: &Request, origin: &str) -> Value {
    let system = json!({"role": "system", "content": request.system});
    let messages = request.messages.iter().map(|each| message(each, model, origin));
    let tools: Vec<_> = request.tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    let caches_on_request = model.choice.name.starts_with("openrouter/anthropic/");
    // Mistral sends its counts unasked, and has rejected the field that asks for them.
    let counts_unasked = model.url.host_str().is_some_and(|host| host.ends_with(".mistral.ai"));
    let mut body = json!({
        "tools": tools,
        "stream_options": (!counts_unasked).then(|| json!({"include_usage": true})),
        "max_tokens": model.max_output,
        "grammar": (model.grammar && request.wants_patch).then_some(include_str!("../../../grammar/ap.gbnf")),
        "reasoning_effort": model.effort,
        "cache_control": caches_on_request.then(|| json!({"type": "ephemeral"})),
    });
    body["messages"] = [system].into_iter().chain(messages).collect();
    body
}

fn message(message: &Message, model: &Model, origin: &str) -> Value {
    match message {
        Message::User { text, images } if images.is_empty() => json!({"role": "user", "content": text}),
        Message::User { text, images } => {
            let images =
                images.iter().map(|image| json!({"type": "image_url", "image_url": {"url": image.data_url()}}));
            json!({"role": "user", "content": images.chain([json!({"type": "text", "text": text})]).collect::<Value>()})
        }
        Message::Assistant(reply) => sent_back(reply, model, origin),
        Message::Tool { call_id, text, .. } => json!({"role": "tool", "tool_call_id": call_id, "content": text}),
    }
}

/// The reply with what its model wants of each one, even of another model's.
fn sent_back(reply: &Reply, model: &Model, origin: &str) -> Value {
    let mut message = match reply.native_for(origin) {
        Some([native]) => native.clone(),
        _ if model.is_served_by("gemini") => with_unchecked_signatures(assistant(reply)),
        _ => assistant(reply),
    };
    if model.is_served_by("deepseek") && text(&message["reasoning_content"]).is_empty() {
        message["reasoning_content"] = " ".into();
    }
    message
}

fn with_unchecked_signatures(mut message: Value) -> Value {
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        call["extra_content"] = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
    }
    message
}

fn assistant(reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text_or_placeholder().unwrap_or_default()});
    if !reply.calls.is_empty() {
        let function = |call: &Call| json!({"name": call.name, "arguments": call.valid_arguments()});
        let calls =
            reply.calls.iter().map(|call| json!({"id": call.id, "type": "function", "function": function(call)}));
        message["tool_calls"] = calls.collect();
    }
    message
}

#[derive(Default)]
pub(super) struct Chunks {
    text: String,
    /// The fields of reasoning, under the names that this server gave them.
    reasoning: Map<String, Value>,
    calls: Vec<PartialCall>,
    refused: bool,
    reason: StopReason,
    usage: Value,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    call: Call,
    /// Gemini's thought signature.
    extra_content: Option<Value>,
}

impl Chunks {
    fn take_text(&mut self, fragment: &str, progress: &mut dyn FnMut(Progress)) {
        self.text += fragment;
        progress(Progress::Text(fragment));
    }

    /// Mistral's reasoning models send a list of parts where the others send a text.
    fn take_content(&mut self, content: &Value, progress: &mut dyn FnMut(Progress)) {
        self.take_text(text(content), progress);
        for part in items(content) {
            for thought in items(&part["thinking"]) {
                progress(Progress::Reasoning(text(&thought["text"])));
            }
            if part["type"] == "text" {
                self.take_text(text(&part["text"]), progress);
            }
        }
    }

    fn take_reasoning(&mut self, delta: &Value, progress: &mut dyn FnMut(Progress)) {
        let mut shown = false;
        for field in ["reasoning_content", "reasoning"] {
            if let Some(fragment) = delta[field].as_str() {
                append(self.reasoning.entry(field).or_insert(Value::Null), fragment);
                if !std::mem::replace(&mut shown, true) {
                    progress(Progress::Reasoning(fragment));
                }
            }
        }
        for detail in items(&delta["reasoning_details"]) {
            if let Value::Array(details) = self.reasoning.entry("reasoning_details").or_insert(json!([])) {
                add_detail(details, detail);
            }
        }
    }

    fn take_call(&mut self, delta: &Value) {
        let (index, id) = (delta["index"].as_u64(), text(&delta["id"]));
        // Some servers leave the index out, and some give every call the same one.
        let continues = |partial: &PartialCall| match (index, id) {
            (None, "") => text(&delta["function"]["name"]).is_empty(),
            (Some(_), "") => partial.index == index,
            (None, id) => partial.call.id == id,
            (Some(_), id) => partial.index == index && partial.call.id == id,
        };
        let at = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            let id = if id.is_empty() { new_call_id() } else { id.into() };
            self.calls.push(PartialCall { index, call: Call { id, ..Call::default() }, extra_content: None });
            self.calls.len() - 1
        });
        let partial = &mut self.calls[at];
        if partial.call.name.is_empty() {
            partial.call.name = text(&delta["function"]["name"]).into();
        }
        match &delta["function"]["arguments"] {
            whole @ Value::Object(_) => partial.call.arguments = whole.to_string(),
            fragment => partial.call.arguments += text(fragment),
        }
        partial.extra_content = delta.get("extra_content").cloned().or(partial.extra_content.take());
    }
}

/// Nine letters or digits, which is all that Mistral's templates take.
fn new_call_id() -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(9).collect()
}

fn usage(counts: &Value) -> Usage {
    let details = &counts["prompt_tokens_details"];
    Usage {
        input: count(&counts["prompt_tokens"]),
        cached: count(&details["cached_tokens"]).max(count(&counts["prompt_cache_hit_tokens"])),
        cache_written: count(&details["cache_write_tokens"]),
        output: count(&counts["completion_tokens"]),
    }
}

/// With the user's own key at OpenRouter, `cost` is only its fee.
fn charged(counts: &Value) -> Option<f64> {
    let upstream = counts["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| counts["is_byok"] == true);
    Some(counts["cost"].as_f64()? + upstream.unwrap_or_default())
}

/// OpenRouter streams one block of reasoning as many, and its signature covers the whole.
fn add_detail(details: &mut Vec<Value>, detail: &Value) {
    let continues = |last: &&mut Value| {
        last["type"] == detail["type"] && last["index"] == detail["index"] && detail["data"].is_null()
    };
    match (details.last_mut().filter(continues).and_then(Value::as_object_mut), detail.as_object()) {
        (Some(last), Some(fields)) => {
            for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                let whole = last.entry(name).or_insert(Value::Null);
                match name.as_str() {
                    "text" | "summary" | "signature" => append(whole, text(value)),
                    _ => *whole = value.clone(),
                }
            }
        }
        _ => details.push(detail.clone()),
    }
}

impl ReplyStream for Chunks {
    fn take(&mut self, event: Value, progress: &mut dyn FnMut(Progress)) -> Result<ControlFlow<()>, ModelError> {
        if event["usage"].is_object() {
            self.usage = event["usage"].clone();
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        self.take_reasoning(delta, progress);
        self.refused |= !text(&delta["refusal"]).is_empty();
        self.take_content(&delta["content"], progress);
        self.take_text(text(&delta["refusal"]), progress);
        items(&delta["tool_calls"]).iter().for_each(|call| self.take_call(call));
        self.reason.take(text(&choice["finish_reason"]))?;
        Ok(ControlFlow::Continue(()))
    }

    /// Gemini has its thinking only in the total.
    fn uncounted_output(&self) -> u64 {
        count(&self.usage["total_tokens"]).saturating_sub(usage(&self.usage).total())
    }

    fn into_reply(self: Box<Self>) -> Option<Reply> {
        let (stop, stop_reason) = self.reason.given()?;
        let stop = if self.refused { Stop::Refused } else { stop };
        let (usage, cost) = (usage(&self.usage), charged(&self.usage));
        let (calls, extras): (_, Vec<_>) = self.calls.into_iter().map(|part| (part.call, part.extra_content)).unzip();
        let mut reply = Reply { text: self.text, calls, stop, stop_reason, usage, cost, ..Reply::default() };
        let mut native = assistant(&reply);
        native.as_object_mut()?.extend(self.reasoning);
        for (at, extra) in extras.into_iter().enumerate().filter_map(|(at, extra)| Some((at, extra?))) {
            native["tool_calls"][at]["extra_content"] = extra;
        }
        reply.native = vec![native];
        Some(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Api, decode};
    use super::*;

    fn reply(deltas: Value, reason: &str) -> Reply {
        let chunks = items(&deltas).iter().map(|delta| json!({"choices": [{"delta": delta}]}));
        decode(Api::Chat, chunks.chain([json!({"choices": [{"finish_reason": reason}]})]).collect()).unwrap()
    }

    #[test]
    fn interleaved_calls_are_joined_by_index() {
        let call = |index, id: &str, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": "read", "arguments": arguments}}]});
        let deltas = json!([call(0, "a", "{\"x\""), call(1, "b", "{"), call(0, "", ":1}"), call(0, "c", "{}")]);
        let whole = reply(deltas.clone(), "tool_calls");
        assert_eq!(whole.calls.iter().map(|call| &*call.arguments).collect::<Vec<_>>(), ["{\"x\":1}", "{", "{}"]);
        assert_eq!(whole.native[0]["tool_calls"][1]["function"], json!({"name": "read", "arguments": "{}"}));
        assert_eq!(reply(deltas, "length").calls, []);
    }

    #[test]
    fn whole_calls_without_an_index_keep_their_signatures() {
        let first = json!({"id": "a", "function": {"name": "read", "arguments": "{}"}, "extra_content": {"s": 1}});
        let second = json!({"function": {"name": "find", "arguments": {"glob": "*"}}});
        let reply = reply(json!([{"tool_calls": [first, second]}]), "stop");
        assert_eq!(reply.native[0]["tool_calls"][0]["extra_content"], json!({"s": 1}));
        assert_eq!((&*reply.calls[1].arguments, reply.calls[1].id.is_empty()), ("{\"glob\":\"*\"}", false));
    }

    #[test]
    fn fragments_of_reasoning_become_one_signed_block() {
        let detail = |text: &str, signature: Option<&str>| json!([{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]);
        let deltas = json!([
            {"reasoning_details": detail("a", None)}, {"reasoning_details": detail("b", Some("S")), "content": "hi"},
        ]);
        assert_eq!(reply(deltas, "stop").native[0]["reasoning_details"], detail("ab", Some("S")));
    }

    #[test]
    fn a_later_stop_does_not_take_back_a_failure() {
        let chunk = |reason| json!({"choices": [{"delta": {"content": "a"}, "finish_reason": reason}]});
        for reasons in [["OTHER", "stop"], ["stop", "OTHER"]] {
            assert_eq!(decode(Api::Chat, json!(reasons.map(chunk))).unwrap().stop, Stop::Broken);
        }
    }

    #[test]
    fn a_refusal_is_one_whatever_the_reason_says() {
        assert_eq!(reply(json!([{"refusal": "no"}]), "stop").stop, Stop::Refused);
    }
}
