//! A file's new bytes, told in terms of its old ones.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::text::Content;

/// Each piece is where a run of old bytes starts, its length, and how many fresh bytes follow it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Delta(Vec<(usize, usize, usize)>);

impl Delta {
    /// The delta and its fresh bytes: those of the chunks that do not point into `old`.
    pub fn between(old: &[u8], new: &Content) -> (Self, Vec<u8>) {
        let (mut pieces, mut fresh) = (Vec::<(usize, usize, usize)>::new(), Vec::new());
        for (chunk, place) in new.chunks_in(old) {
            if let Some(start) = place {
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

    /// The old bytes, as chunks that point into `new` wherever it has them. The delta of an undo so stays small.
    pub fn reversed(&self, old: &Bytes, new: &Bytes) -> Content {
        let (mut chunks, mut old_at, mut new_at) = (Vec::new(), 0, 0_usize);
        for &(start, kept, following) in &self.0 {
            let shared = new.get(new_at..).and_then(|rest| rest.get(..kept));
            if start >= old_at && shared.is_some() && shared == old.get(start..).and_then(|rest| rest.get(..kept)) {
                chunks.extend([old.slice(old_at..start), new.slice(new_at..new_at + kept)]);
                old_at = start + kept;
            }
            new_at = new_at.saturating_add(kept).saturating_add(following);
        }
        chunks.into_iter().chain([old.slice(old_at..)]).collect()
    }

    /// The new bytes, unless the delta does not fit.
    pub fn apply(&self, old: &Bytes, fresh: &[u8]) -> Option<Content> {
        let mut fresh = Bytes::copy_from_slice(fresh);
        let mut chunks = Vec::with_capacity(2 * self.0.len());
        for &(start, kept, following) in &self.0 {
            chunks.push(old.slice_ref(old.get(start..)?.get(..kept)?));
            chunks.push((following <= fresh.len()).then(|| fresh.split_to(following))?);
        }
        Some(chunks.into_iter().collect())
    }
}
