//! Places the line edits of one file, and lays them over its text.
//!
//! Each edit passes through five stages, which are functions with plain values between them:
//!
//! | stage | gives |
//! | --- | --- |
//! | [`candidates`] | every match of its locators |
//! | [`choice`] | the one that is meant, and the rule that says so |
//! | [`extent`] | the rows of its target |
//! | [`fit`] | its content at the right depth |
//! | [`splice`] | the least that has to change |
//!
//! [`place`] runs them and collects the splices in a [`draft`], whose result is a [`Revised`] text.
//! A MOVE has a fit and a splice of its own, in [`moving`]. A REPLACE_ALL has no one place: see [`everywhere`].

mod align;
mod already_applied;
mod attached;
mod candidates;
mod choice;
mod compete;
mod depth;
mod draft;
mod edit;
mod everywhere;
mod extent;
mod fit;
mod gaps;
mod haystack;
mod mend;
mod moving;
mod place;
mod program;
mod revised;
mod siblings;
mod splice;
mod stages;
mod strings;
mod substitution;
mod verdict;
mod view;
mod written;

pub use compete::competitors;
pub use edit::{TextEdit, whole_file_lines};
pub use moving::{Arrival, Moves};
pub use place::{Placed, place_all};
pub use revised::Revised;
pub use verdict::{EditVerdict, Placement, Remains};
