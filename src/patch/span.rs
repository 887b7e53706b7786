//! Places in the text of a patch.

use std::ops::Range;

/// Bytes of the text that was read.
pub type Span = Range<usize>;
