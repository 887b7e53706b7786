//! One set of findings as terminal text, JSON, or a message for a model.

pub mod diff;
mod terminal;

pub use terminal::{Paint, visible};
