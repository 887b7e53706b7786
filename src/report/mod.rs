//! One set of findings as terminal text, JSON, or a message for a model.

#[cfg(feature = "workspace")]
mod diagnostic;
#[cfg(feature = "workspace")]
pub mod diff;
mod findings;
pub mod followup;
mod json;
mod numbers;
mod refused;
#[cfg(feature = "workspace")]
pub mod review;
#[cfg(feature = "workspace")]
mod summary;
#[cfg(feature = "workspace")]
mod terminal;
pub mod unsound;

pub use findings::{Ending, Findings};
pub use json::{Diagnostic, Quote};
pub use numbers::{counted, grouped};
#[cfg(feature = "workspace")]
pub use terminal::{Paint, one_line, visible, visible_json};
