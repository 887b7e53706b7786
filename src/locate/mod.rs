//! Every candidate for a locator. Choosing among them is the planner's job.

mod edges;
mod finder;
mod fold;
mod fragment;
mod fuzzy;
mod index;
mod marks;
mod nearest;
mod pattern;
mod retyped;
mod sieve;
mod words;

pub use edges::cuts_word;
pub use finder::{Finder, Matches};
pub use fold::plain_mark;
pub use fragment::{LinePrefix, reads_as_prose};
pub use fuzzy::{Deviation, Fuzzy, Tolerance};
pub use marks::{Marks, Unmarked, closing_remark, line_number};
pub use nearest::likeness;
pub use pattern::{Line, Pattern, RowRange, blanks_above, blanks_below};
pub use words::whole_words;
