//! Which edits of a patch earlier runs took. The files alone cannot tell a DELETE that is done from a mistyped one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::workspace::{Error, Locked, State};

const NAME: &str = "picks.json";
const FORMAT: u32 = 1;
const MAX_PICKS: usize = 100;

/// Some edits of a patch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pick {
    /// The digest of the patch's text.
    patch: u64,
    edits: BTreeSet<usize>,
}

#[derive(Default, Serialize, Deserialize)]
struct Picks {
    version: u32,
    /// With the number of the apply that took each, the oldest first.
    applies: Vec<(u64, Pick)>,
}

impl Picks {
    fn load(state: State) -> Result<Self, Error> {
        Ok(state.read_json(NAME, FORMAT, |it: &Self| it.version)?.unwrap_or_default())
    }
}

impl Pick {
    pub fn new(text: &str, edits: impl IntoIterator<Item = usize>) -> Self {
        Self { patch: xxh3_64(text.as_bytes()), edits: edits.into_iter().collect() }
    }

    /// The edits of the same patch that earlier applies took, unless those are undone.
    pub fn taken_before(&self, state: State, locked: &Locked<'_>) -> Result<BTreeSet<usize>, Error> {
        let mut applies = Picks::load(state)?.applies;
        applies.retain(|(_, pick)| pick.patch == self.patch);
        let Some(&(oldest, _)) = applies.first() else { return Ok(BTreeSet::new()) };
        let newest = locked.log(1)?.first().map_or(0, |apply| apply.number);
        let log = locked.log((newest + 1).saturating_sub(oldest) as usize)?;
        applies.retain(|(number, _)| log.iter().any(|apply| apply.number == *number && !apply.undone));
        Ok(applies.into_iter().flat_map(|(_, pick)| pick.edits).collect())
    }

    /// Notes that the apply with this number took the edits.
    pub fn record(&self, state: State, number: u64) -> Result<(), Error> {
        let mut applies = Picks::load(state)?.applies;
        applies.drain(..applies.len().saturating_sub(MAX_PICKS - 1));
        applies.push((number, self.clone()));
        state.write(NAME, &serde_json::to_vec(&Picks { version: FORMAT, applies }).expect("it is plain data"))
    }
}
