//! A file's new bytes, told in terms of its old ones.

use serde::{Deserialize, Serialize};

use crate::text::Content;

/// Each piece is where a run of old bytes starts, its length, and how many fresh bytes follow it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Delta(Vec<(usize, usize, usize)>);

impl Delta {
    /// The delta and its fresh bytes: those of the chunks that do not point into `old`.
    pub fn between(old: &[u8], new: &Content) -> (Self, Vec<u8>) {
        let (mut pieces, mut fresh) = (Vec::<(usize, usize, usize)>::new(), Vec::new());
        for chunk in new.chunks() {
            let start = chunk.as_ptr().addr().wrapping_sub(old.as_ptr().addr());
            if start < old.len() && chunk.len() <= old.len() - start {
                pieces.push((start, chunk.len(), 0));
                continue;
            }
            match pieces.last_mut() {
                Some((_, _, following)) => *following += chunk.len(),
                None => pieces.push((0, 0, chunk.len())),
            }
            fresh.extend_from_slice(chunk);
        }
        (Self(pieces), fresh)
    }

    pub fn fresh_length(&self) -> usize {
        self.0.iter().fold(0, |sum, (_, _, fresh)| sum.saturating_add(*fresh))
    }

    /// The new bytes, unless the delta does not fit.
    pub fn apply(&self, old: &[u8], mut fresh: &[u8]) -> Option<Vec<u8>> {
        let mut new = Vec::with_capacity(old.len() + fresh.len());
        for &(start, kept, following) in &self.0 {
            new.extend_from_slice(old.get(start..)?.get(..kept)?);
            new.extend_from_slice(fresh.split_off(..following)?);
        }
        Some(new)
    }
}
