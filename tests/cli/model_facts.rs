//! Where a model's window, limits, vision and price come from.

use ap::internals::model::{Client, Message, Usage};
use serde_json::{Value, json};

use crate::model_client::{client, send};
use crate::model_server::{Answer, Server};

fn window_and_vision(client: &Client) -> (usize, bool) {
    (client.model().context, client.model().vision)
}

fn listing(list: Value) -> Server {
    Server::new([]).with_page("/v1/models", list)
}

/// In millionths of a dollar.
fn cost(model: &str, settings: &str, answer: Answer) -> Option<f64> {
    let reply = send(&client(&Server::new([answer]), model, settings), "system", &[Message::user("hi")]).unwrap();
    reply.cost.map(|dollars| (dollars * 1e6).round())
}

#[test]
fn a_hosted_model_is_in_the_table_and_its_server_is_not_asked() {
    let server = Server::new([Answer::text("Hi.")]);
    assert_eq!(window_and_vision(&client(&server, "openai/gpt-4o", "")), (128_000, true));
    assert_eq!(window_and_vision(&client(&server, "openai/o3-mini", "")), (200_000, false));
    assert_eq!(window_and_vision(&client(&server, "openai/o3-mini", "context = 9\nvision = true")), (9, true));
    send(&client(&server, "anthropic/claude-opus-4-6", ""), "system", &[Message::user("hi")]).unwrap();
    assert_eq!((&server.requests()[0].body["max_tokens"], server.visited().len()), (&json!(128_000), 0));
}

#[test]
fn another_model_is_looked_up_in_its_servers_list() {
    let blind = json!({"supported": false});
    for (model, entry, expected) in [
        ("compatible/m", json!({"max_model_len": 32_768}), (32_768, true)),
        ("compatible/m", json!({"max_context_length": 9000, "capabilities": {"vision": false}}), (9000, false)),
        ("compatible/m", json!({"context_window": 9000}), (9000, true)),
        ("compatible/m", json!({"context_length": 0}), (128_000, true)),
        ("compatible/absent", json!({"context_length": 9000}), (128_000, true)),
        ("anthropic/m", json!({"max_input_tokens": 9000, "capabilities": {"image_input": blind}}), (9000, false)),
        (
            "openrouter/m:nitro",
            json!({"context_length": 9000, "architecture": {"input_modalities": ["text"]}}),
            (9000, false),
        ),
    ] {
        let mut entry = entry;
        entry["id"] = "m".into();
        let server = listing(json!({"data": [{"id": "other", "context_length": 1}, entry]}));
        assert_eq!(window_and_vision(&client(&server, model, "")), expected, "{entry}");
    }
}

#[test]
fn llama_cpp_lists_its_one_model_under_any_name_and_the_settings_win() {
    let server = listing(json!({
        "models": [{"model": "a.gguf", "capabilities": ["completion"]}],
        "data": [{"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 8192, "n_ctx_train": 131_072}}],
    }));
    assert_eq!(window_and_vision(&client(&server, "compatible/m", "")), (8192, false));
    assert_eq!(window_and_vision(&client(&server, "compatible/m", "context = 5000")), (5000, false));
}

#[test]
fn a_list_that_is_missing_or_strange_leaves_the_assumptions() {
    for server in [Server::new([]), listing(json!("no list")), listing(json!({"data": [7, {"id": "m"}]}))] {
        assert_eq!(window_and_vision(&client(&server, "compatible/m", "")), (128_000, true));
    }
}

#[test]
fn ollamas_window_is_the_one_that_it_loaded_the_model_with() {
    let server = Server::new([])
        .with_page("/api/show", json!({"capabilities": ["tools"], "model_info": {"qwen.context_length": 262_144}}))
        .with_page("/api/generate", json!({"done": true}))
        .with_page("/api/ps", json!({"models": [{"name": "m:latest", "context_length": 32_768}]}));
    assert_eq!(window_and_vision(&client(&server, "ollama/m", "context = 5000")), (5000, false));
    assert_eq!(server.visited(), ["/api/show"]);
    assert_eq!(window_and_vision(&client(&server, "ollama/m", "")), (32_768, false));
    assert_eq!(client(&server, "ollama/other", "").model().context, 4096);
}

#[test]
fn a_reply_costs_its_tokens_with_the_cached_ones_priced_as_such() {
    // The scripted reply has 60 fresh tokens, 40 cached ones and 20 of output.
    let hi = || Answer::text("Hi.");
    assert_eq!(cost("anthropic/claude-opus-4-6", "", hi()), Some(60.0 * 5.0 + 40.0 * 0.5 + 20.0 * 25.0));
    assert_eq!(cost("openai/gpt-4o", "", hi()), Some(60.0 * 2.5 + 40.0 * 1.25 + 20.0 * 10.0));
    assert_eq!(cost("compatible/m", "price = { input = 2, output = 10, cache-read = 1 }", hi()), Some(360.0));
    assert_eq!(cost("compatible/m", "", hi()), None);
}

#[test]
fn openrouter_lists_its_prices_and_says_what_it_charged() {
    let priced = |prompt| listing(json!({"data": [{"id": "m", "pricing": {"prompt": prompt, "completion": "0.5"}}]}));
    let usage = Usage { input: 4, output: 2, ..Usage::default() };
    assert_eq!(client(&priced("0.25"), "openrouter/m", "").model().cost(usage), Some(2.0));
    assert_eq!(client(&priced("-1"), "openrouter/m", "").model().cost(usage), None);

    let charged = |is_byok| {
        let usage =
            json!({"cost": 0.000_005, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.000_1}});
        Answer::events([json!({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}], "usage": usage})])
    };
    assert_eq!(cost("openrouter/m", "", charged(false)), Some(5.0));
    assert_eq!(cost("openrouter/m", "", charged(true)), Some(105.0));
    assert_eq!(cost("compatible/m", "", charged(false)), None);
}
