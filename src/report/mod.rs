//! One set of findings as terminal text, JSON, or a message for a model.

pub mod diff;
pub mod followup;
mod terminal;

pub use terminal::{Paint, visible};
