//! Asks the model's own server.

use super::answer::{ANSWER_TIMEOUT, answer};
use super::{Facts, listing, ollama};
use crate::model::Model;

/// What the model's own server says. Many have no list, so a failure is no error: it leaves the gaps.
pub(in crate::model) async fn from_server(model: &Model, http: &reqwest::Client) -> Facts {
    if model.provider.name == "ollama" {
        return ollama::facts(model, http).await;
    }
    let list = answer(http.get(model.beside_endpoint("/models")), ANSWER_TIMEOUT).await;
    list.and_then(|list| listing::facts(&list, &model.name)).unwrap_or_default()
}
