//! Ollama's own API. Its window is not the model's, and is known only once the model is loaded.

use std::time::Duration;

use serde_json::json;

use super::Facts;
use super::answer::{ANSWER_TIMEOUT, answer, lists, tokens};
use crate::model::Model;

const LOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) async fn facts(model: &Model, http: &reqwest::Client) -> Facts {
    let shown = answer(post(model, http, "show"), ANSWER_TIMEOUT).await;
    let needs_context = shown.is_some() && model.facts.context.is_none();
    let context = if needs_context { loaded_context(model, http).await } else { None };
    Facts { context, vision: shown.and_then(|shown| lists(&shown["capabilities"], "vision")), ..Facts::default() }
}

async fn loaded_context(model: &Model, http: &reqwest::Client) -> Option<usize> {
    // Without a prompt this only loads the model, as the first request would.
    answer(post(model, http, "generate"), LOAD_TIMEOUT).await?;
    let loaded = answer(http.get(model.beside_endpoint("/../api/ps")), ANSWER_TIMEOUT).await?;
    let names = [model.name.clone(), format!("{}:latest", model.name)];
    let entry = loaded["models"].as_array()?.iter().find(|entry| names.iter().any(|name| entry["name"] == **name))?;
    tokens(&entry["context_length"])
}

fn post(model: &Model, http: &reqwest::Client, action: &str) -> reqwest::RequestBuilder {
    http.post(model.beside_endpoint(&format!("/../api/{action}"))).body(json!({"model": model.name}).to_string())
}
