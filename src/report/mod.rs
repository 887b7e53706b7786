//! One set of findings as terminal text, JSON, or a message for a model.

mod terminal;

pub use terminal::{Paint, visible};
