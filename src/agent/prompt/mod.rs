//! What goes to the model beside the user's words: files, sources, rules, images and the diff under review.
//!
//! Each only adds to the end of the conversation.

pub mod compose;
mod digest;
pub mod images;
pub mod mentions;
pub mod packing;
mod review;
pub mod rules;
pub mod snapshots;
pub mod sources;
mod surroundings;
