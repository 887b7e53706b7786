//! Every candidate for a locator. Choosing among them is the planner's job.

mod finder;
mod fold;
mod fragment;
mod index;
mod loose;
mod marks;
mod nearest;
mod pattern;
mod sieve;

pub use finder::{Finder, Matches};
pub use fold::plain_mark;
pub use fragment::{Lead, first_word, is_word_byte, reads_as_prose};
pub use loose::{Loose, Way};
pub use marks::{Marks, Unmarked, closing_remark, line_number};
pub use nearest::{Near, likeness, resemblance};
pub use pattern::{Line, Pattern, RowRange, blanks_above, blanks_below};
