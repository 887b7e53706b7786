//! What a pack has to know of earlier packs in order to send only what is new.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use super::{RowSet, Selection};
use crate::workspace::State;

/// What the current chat has been sent so far.
pub trait Seen: Debug + Sync {
    /// What the pack that started the chat chose.
    fn selection(&self) -> Option<&Selection>;

    /// The files that it was shown, or whose names it was told.
    fn paths(&self) -> Vec<&str>;

    fn file(&self, path: &str) -> Option<SeenFile<'_>>;

    /// The text that the file had at the last pack, with masks, if that is still kept.
    fn packed_text(&self, path: &str, state: State) -> Option<Vec<u8>>;
}

/// How much of a file a chat was shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Visibility {
    Name,
    Outline,
    Parts,
    Whole,
}

#[derive(Debug, Clone, Copy)]
pub struct SeenFile<'a> {
    pub visibility: Visibility,
    /// Of the text that the file had at the last pack.
    pub digest: u64,
    /// The rows of that text which were left out, if it was shown in parts.
    pub gaps: &'a RowSet,
}

impl SeenFile<'_> {
    /// Those of the packed text's `count` rows that the chat has not seen.
    pub fn unseen_rows(&self, count: usize) -> RowSet {
        if self.visibility < Visibility::Parts { (0..count).into() } else { self.gaps.clone() }
    }
}
