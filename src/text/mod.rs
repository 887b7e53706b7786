//! Bytes to lines and back, losing nothing.

mod content;
mod encoding;
mod lines;

pub use content::Content;
pub use encoding::{DecodeError, Form, decode, decode_input};
pub use lines::{LineEnding, Lines, Rows, indent, is_blank, trim, trim_end};
