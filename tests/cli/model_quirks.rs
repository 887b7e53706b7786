//! Where servers are stricter or stranger than their API. The scripted server fails a request that they would reject.

use std::cell::RefCell;
use std::time::Duration;

use ap::internals::model::{Call, ErrorClass, Image, Message, ModelError, Progress, Reply, Request, Stop, ToolSpec};
use serde_json::{Value, json};

use crate::model_client::{client, request, send};
use crate::model_server::{Answer, MODELS, Server};

fn reply_to_hi(model: &str, answer: Answer) -> Result<Reply, ModelError> {
    send(&client(&Server::new([answer]), model, "retries = 0"), "system", &[Message::user("hi")])
}

/// The class of the answer, and the wait before a second try if there is one.
fn outcome(model: &str, answer: Answer) -> (ErrorClass, Option<Duration>) {
    let (server, retry) = (Server::new([answer]), RefCell::new(None));
    let mut watch = |progress: Progress| {
        if let Progress::Retry { cause, wait } = progress {
            retry.replace(Some((cause.class, Some(wait))));
        }
    };
    let cancelled = || retry.borrow().is_some();
    let sent = client(&server, model, "").send(&request("system", &[Message::user("hi")]), &cancelled, &mut watch);
    retry.take().unwrap_or_else(|| (sent.unwrap_err().class, None))
}

/// A reply of no model in particular.
fn reply(text: &str, call_ids: &[&str]) -> Message {
    let mut reply = Reply::default();
    reply.text = text.into();
    reply.calls =
        call_ids.iter().map(|id| Call { id: id.to_string(), name: "read".into(), arguments: "{}".into() }).collect();
    Message::Assistant(reply)
}

fn result(call_id: &str, text: &str, failed: bool) -> Message {
    Message::Tool { call_id: call_id.into(), text: text.into(), failed }
}

/// The body of the request for these messages.
fn sent(model: &str, settings: &str, messages: &[Message]) -> Value {
    let server = Server::new([Answer::text("Fine.")]);
    send(&client(&server, model, settings), "system", messages).unwrap();
    server.requests().remove(0).body
}

fn chunk(delta: Value, reason: Option<&str>) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": reason}]})
}

#[test]
fn only_a_known_reason_makes_a_reply_whole() {
    for model in MODELS {
        for (reason, stop) in [
            ("content_filter: RECITATION", Stop::Refused),
            ("SAFETY", Stop::Refused),
            ("function_call_filter: MALFORMED_FUNCTION_CALL", Stop::Broken),
            ("schema_enforcement_failed", Stop::Broken),
            ("a_reason_of_next_year", Stop::Broken),
            ("MAX_TOKENS", Stop::CutOff),
        ] {
            let reply = reply_to_hi(model, Answer::text("half").and_call("run", "{}").stopping(reason)).unwrap();
            assert_eq!((reply.stop, &*reply.stop_reason, reply.calls.len()), (stop, reason, 0), "{model}");
        }
        assert_eq!(reply_to_hi(model, Answer::text(" \n").reasoning("only this")).unwrap().stop, Stop::Empty);
    }
    for reason in ["STOP", "eos", "tool_calls"] {
        assert_eq!(reply_to_hi("compatible/m", Answer::text("all").stopping(reason)).unwrap().stop, Stop::Done);
    }
}

#[test]
fn gemini_names_its_wait_in_the_body_and_a_days_quota_is_final() {
    let exhausted = |quota: &str| {
        let details = json!([
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"},
        ]);
        let error = json!({"code": 429, "message": "You exceeded your current quota", "details": details});
        outcome("gemini/m", Answer::json(429, json!([{"error": error}])))
    };
    assert_eq!(
        exhausted("GenerateRequestsPerMinutePerProjectPerModel"),
        (ErrorClass::Busy, Some(Duration::from_secs(37)))
    );
    assert_eq!(exhausted("GenerateRequestsPerDayPerProjectPerModel"), (ErrorClass::QuotaSpent, None));
}

#[test]
fn gemini_gets_its_own_signatures_back_and_a_waiver_for_other_calls() {
    let signed = json!({"google": {"thought_signature": "S"}});
    let call = json!({"id": "own", "function": {"name": "read", "arguments": "{}"}, "extra_content": signed});
    let model = "gemini/gemini-3";
    let own = reply_to_hi(model, Answer::events([chunk(json!({"tool_calls": [call]}), Some("stop"))])).unwrap();
    let messages = [
        Message::user("hi"),
        reply("", &["a"]),
        result("a", "1", false),
        Message::Assistant(own),
        result("own", "2", false),
    ];
    let body = sent(model, "", &messages);
    let signature = |at: usize| &body["messages"][at]["tool_calls"][0]["extra_content"]["google"]["thought_signature"];
    assert_eq!([signature(2), signature(4)], ["skip_thought_signature_validator", "S"]);
}

#[test]
fn geminis_thinking_counts_as_output() {
    let usage = json!({"usage": {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 905}});
    let server = Server::new([Answer::events([chunk(json!({"content": "Hi."}), Some("stop")), usage])]);
    let reply = send(&client(&server, "gemini/m", "max-output = 50"), "system", &[Message::user("hi")]).unwrap();
    assert_eq!((reply.usage.output, reply.stop), (805, Stop::Done));
}

#[test]
fn openai_reports_limits_and_blocks_inside_a_stream() {
    let failed = |code: &str, message: &str| {
        let response = json!({"error": {"code": code, "message": message}});
        outcome("openai/m", Answer::events([json!({"type": "response.failed", "response": response})]))
    };
    let limit = failed("rate_limit_exceeded", "Rate limit reached on tokens per min. Please try again in 2.5s.");
    assert_eq!(limit, (ErrorClass::Busy, Some(Duration::from_millis(2500))));
    assert_eq!(failed("bio_policy", "This was flagged."), (ErrorClass::Blocked, None));
    assert_eq!(failed("insufficient_quota", "You exceeded your current quota."), (ErrorClass::QuotaSpent, None));
    assert_eq!(failed("server_error", "Something failed.").0, ErrorClass::Transient);
}

#[test]
fn a_request_larger_than_a_minutes_quota_is_an_overflow() {
    let message = "Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000.";
    let body = json!({"error": {"code": "rate_limit_exceeded", "message": message}});
    assert_eq!(outcome("openai/m", Answer::json(429, body)), (ErrorClass::Overflow, None));
}

#[test]
fn a_schema_with_branches_at_its_top_is_sent_as_one_object() {
    let branch = |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
    for (model, keyword) in MODELS.into_iter().flat_map(|model| ["oneOf", "anyOf", "allOf"].map(|key| (model, key))) {
        let parameters = json!({keyword: [branch("by_id"), branch("by_name")]});
        let tools = &[ToolSpec { name: "look".into(), description: String::new(), parameters }];
        let (server, messages) = (Server::new([Answer::text("Fine.")]), [Message::user("hi")]);
        client(&server, model, "")
            .send(&Request { tools, ..request("system", &messages) }, &|| false, &mut |_| {})
            .unwrap();
        let offered = server.requests()[0].body["tools"].to_string();
        assert!(offered.contains("by_id") && offered.contains("by_name"), "{offered}");
        assert_eq!(offered.contains("required"), keyword == "allOf");
    }
}

#[test]
fn an_empty_error_still_says_that_it_failed() {
    let body = sent("anthropic/m", "", &[Message::user("hi"), reply("", &["a"]), result("a", " \n", true)]);
    let block = &body["messages"][2]["content"][0];
    assert_eq!((&block["is_error"], &block["content"]), (&json!(true), &json!("(failed, with no output)")));
}

#[test]
fn an_image_may_have_8000_pixels_a_side() {
    let gif = |width: u16, height: u16| [&b"GIF89a"[..], &width.to_le_bytes(), &height.to_le_bytes(), &[0; 9]].concat();
    assert!(Image::new(&gif(8000, 8000)).is_ok());
    for too_large in [gif(8001, 1), gif(1, 8001)] {
        assert!(Image::new(&too_large).unwrap_err().to_string().contains("8,000 pixels"));
    }
}

#[test]
fn an_older_claude_thinks_within_a_budget() {
    for (model, settings, thinking, has_effort) in [
        ("claude-haiku-4-5", "effort = 'medium'", json!({"type": "enabled", "budget_tokens": 8192}), false),
        (
            "claude-opus-4-5",
            "effort = 'high'\nmax-output = 4000",
            json!({"type": "enabled", "budget_tokens": 2000}),
            true,
        ),
        ("claude-haiku-4-5", "effort = 'low'\nmax-output = 1000", Value::Null, false),
        ("claude-opus-4-6", "effort = 'high'", json!({"type": "adaptive"}), true),
    ] {
        let body = sent(&format!("anthropic/{model}"), settings, &[Message::user("hi")]);
        assert_eq!((&body["thinking"], body.get("output_config").is_some()), (&thinking, has_effort), "{model}");
    }
}

#[test]
fn snapshots_last_as_long_as_claudes_cache() {
    for model in ["anthropic/m", "openrouter/anthropic/m"] {
        assert_eq!(client(&Server::new([]), model, "").model().snapshot_life, Duration::from_secs(300));
    }
}

#[test]
fn any_conversation_is_taken_by_every_server_and_loses_no_words() {
    let models = ["anthropic/m", "openai/m", "compatible/mistral", "gemini/gemini-3", "deepseek/deepseek-v"];
    let mut random = fastrand::Rng::with_seed(19);
    for model in models {
        let server = Server::answering(|_| Answer::text("Fine."));
        let client = client(&server, model, "");
        for _ in 0..60 {
            let messages = Vec::from_iter((0..random.usize(0..9)).map(|number| {
                let text = if random.u8(0..4) == 0 { String::new() } else { format!("words {number}") };
                let ids = ["functions.read:0", "call_0"];
                match random.u8(0..3) {
                    0 => Message::user(text),
                    1 => reply(&text, &ids[..random.usize(0..3)]),
                    _ => result(ids[random.usize(0..2)], &text, random.bool()),
                }
            }));
            send(&client, "system", &messages).unwrap_or_else(|error| panic!("{model}: {error}: {messages:?}"));
            let text = server.requests().pop().unwrap().text();
            assert!(messages.iter().all(|message| text.contains(message.text())), "{model}: {messages:?}");
        }
    }
}

#[test]
fn a_message_that_got_no_reply_stays_a_block_of_its_own_for_claudes_cache() {
    let body = sent("anthropic/m", "", &["interrupted", "next"].map(Message::user));
    let blocks = ["interrupted", "next"].map(|text| json!({"type": "text", "text": text}));
    assert_eq!(body["messages"], json!([{"role": "user", "content": blocks}]));
}

#[test]
fn mistrals_content_may_be_a_list_of_parts() {
    let thought = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]});
    let answer = Answer::events([
        chunk(json!({"content": [thought, {"type": "text", "text": "one "}]}), None),
        chunk(json!({"content": "two"}), Some("stop")),
    ]);
    let (server, mut reasoning) = (Server::new([answer]), String::new());
    let mut collect = |progress: Progress| {
        if let Progress::Reasoning(text) = progress {
            reasoning += text;
        }
    };
    let reply =
        client(&server, "compatible/m", "").send(&request("system", &[Message::user("hi")]), &|| false, &mut collect);
    assert_eq!((&*reply.unwrap().text, &*reasoning), ("one two", "Let me see."));
}

#[test]
fn deepseek_gets_reasoning_with_every_reply() {
    let model = "deepseek/deepseek-v";
    let [whole, cut] = [Answer::text("whole").reasoning("a thought"), Answer::text("cut").reasoning("lost").cut_off()]
        .map(|answer| Message::Assistant(reply_to_hi(model, answer).unwrap()));
    let user = || Message::user("more");
    let body = sent(model, "", &[user(), whole, user(), cut, user(), reply("foreign", &[]), user()]);
    assert_eq!([2, 4, 6].map(|at| &body["messages"][at]["reasoning_content"]), ["a thought", " ", " "]);
}

#[test]
fn openrouter_encloses_the_providers_error() {
    let enclosing = |reason: &str| {
        let raw = json!({"error": {"message": reason}}).to_string();
        json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}})
    };
    for answer in [Answer::json(400, enclosing("bad schema")), Answer::events([enclosing("bad schema")])] {
        let error = reply_to_hi("openrouter/m", answer).unwrap_err();
        assert!(error.class == ErrorClass::Rejected && error.message.ends_with("error: bad schema"), "{error}");
    }
    assert_eq!(outcome("openrouter/m", Answer::json(400, enclosing("prompt is too long"))).0, ErrorClass::Overflow);
}

#[test]
fn a_402_is_tried_again_only_if_it_names_a_wait() {
    let unpaid = || Answer::json(402, json!({"error": {"message": "This would exceed your available credits."}}));
    assert_eq!(outcome("openrouter/m", unpaid().retry_after(120)), (ErrorClass::Busy, Some(Duration::from_secs(120))));
    assert_eq!(outcome("openrouter/m", unpaid()), (ErrorClass::QuotaSpent, None));
}

#[test]
fn an_overflow_is_known_in_each_servers_words_and_wrapping() {
    for message in [
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Trying to keep the first 9000 tokens when context the overflows. The model is loaded with context length of only 4096",
        "Context size has been exceeded.",
        "The input (9000 tokens) is longer than the model's context length (4096 tokens).",
        "This model's maximum prompt length is 4096 but the request contains 9000 tokens.",
        "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "Your input exceeds the context window of this model.",
        "input length and `max_tokens` exceed context limit",
    ] {
        let error = json!({"error": {"message": message}});
        for answer in [
            Answer::json(400, json!({"error": message})),
            Answer::json(400, json!({"object": "error", "message": message})),
            Answer::json(200, error.clone()),
            Answer::events([error.clone()]),
        ] {
            assert_eq!(outcome("compatible/m", answer), (ErrorClass::Overflow, None), "{message}");
        }
    }
}
