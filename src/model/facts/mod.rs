//! What a model can do and what it costs, from the settings, a table, or its own server.

mod answer;
mod listing;
mod ollama;
mod price;
mod server;
mod table;

use serde::Deserialize;

pub(super) use price::Price;
pub(super) use server::from_server;
pub(super) use table::from_table;

/// What one source knows of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Facts {
    /// The window, in tokens.
    pub context: Option<usize>,
    /// The most tokens that a reply can have.
    pub output_limit: Option<usize>,
    pub vision: Option<bool>,
    pub price: Option<Price>,
    /// Nothing for a model that thinks adaptively.
    pub thinking: Option<OlderThinking>,
}

/// How a Claude without adaptive thinking is told to think.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum OlderThinking {
    Budget,
    BudgetAndEffort,
}

impl Facts {
    /// These facts, with their gaps filled from others.
    pub fn or(self, others: Self) -> Self {
        Self {
            context: self.context.or(others.context),
            output_limit: self.output_limit.or(others.output_limit),
            vision: self.vision.or(others.vision),
            price: self.price.or(others.price),
            thinking: self.thinking.or(others.thinking),
        }
    }
}
