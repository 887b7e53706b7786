//! Bytes to lines and back, losing nothing.

mod blob;
mod content;
mod difference;
mod encoding;
mod fence;
mod lines;

pub use blob::blob_id;
pub use content::Content;
pub use difference::{Difference, differences, whole_lines};
pub use encoding::{DecodeError, Form, decode, decode_input};
pub use fence::Fence;
pub use lines::{
    LineEnding, Lines, Rows, indent, is_blank, last_eight, leading_spaces, non_blank_range, overlap, trim, trim_end,
};
