//! The answer to `GET /models`, in which each server has its own names for the same facts.

use serde_json::Value;

use super::answer::{lists, tokens};
use super::{Facts, Price};
use crate::config::Rates;

const CONTEXT_PLACES: &[&str] = &[
    "/meta/n_ctx",         // llama.cpp
    "/max_model_len",      // vLLM, SGLang
    "/context_length",     // OpenRouter, Together
    "/max_context_length", // Mistral
    "/context_window",     // Groq
    "/max_input_tokens",   // Anthropic
];

pub(super) fn facts(list: &Value, name: &str) -> Option<Facts> {
    let entries = list.get("data").unwrap_or(list).as_array()?;
    let named = |name: &str| entries.iter().find(|entry| entry["id"] == name);
    // OpenRouter does not list variants such as `NAME:nitro`.
    let without_variant = || named(name.rsplit_once(':')?.0);
    // llama.cpp serves its one model under any name.
    let only = || entries.first().filter(|entry| entries.len() == 1 && entry["owned_by"] == "llamacpp");
    let entry = named(name).or_else(without_variant).or_else(only)?;
    Some(Facts {
        context: CONTEXT_PLACES.iter().find_map(|place| tokens(entry.pointer(place)?)),
        output_limit: tokens(&entry["max_tokens"]),
        vision: vision(list, entry),
        price: rates(&entry["pricing"]).map(Price::from),
        thinking: None,
    })
}

fn vision(list: &Value, entry: &Value) -> Option<bool> {
    let of_llama_cpp = || {
        let details = list["models"].as_array()?.iter().find(|details| details["model"] == entry["id"])?;
        lists(&details["capabilities"], "multimodal")
    };
    lists(&entry["architecture"]["input_modalities"], "image")
        .or(entry["capabilities"]["vision"].as_bool())
        .or(entry["capabilities"]["image_input"]["supported"].as_bool())
        .or_else(of_llama_cpp)
}

/// OpenRouter's prices are texts, in dollars for one token, and -1 where they vary.
fn rates(pricing: &Value) -> Option<Rates> {
    let rate = |name: &str| Some(pricing[name].as_str()?.parse::<f64>().ok().filter(|rate| *rate >= 0.0)? * 1e6);
    Some(Rates {
        input: rate("prompt")?,
        output: rate("completion")?,
        cache_read: rate("input_cache_read"),
        cache_write: rate("input_cache_write"),
    })
}
