//! One set of findings as terminal text, JSON, or a message for a model.

mod diagnostic;
pub mod diff;
mod findings;
pub mod followup;
mod json;
mod refused;
pub mod review;
mod summary;
mod terminal;

pub use findings::{Ending, Findings};
pub use summary::counted;
pub use terminal::{Paint, visible, visible_json};
