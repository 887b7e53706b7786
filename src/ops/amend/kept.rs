//! The patch that was last refused, was cut off or failed its check.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::chat::ChatMemory;
use crate::patch::{Answer, Patch, read_answers};
use crate::plan::Plan;
use crate::report::unsound::{self, FailedEdits};
use crate::workspace::{Error, Locked, State};

const NAME: &str = "kept.json";
const FORMAT: u32 = 1;

/// Why a patch was not applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeepReason {
    /// The model is asked for what failed or is missing.
    Refused,
    /// Its edits have their places, but a check failed or the user wants more.
    NotEnough,
    /// The user said no, so only an answer that says `AMEND` goes on from it.
    Declined,
    /// No part of it can be trusted, and the model is asked for the whole.
    Unusable,
    /// Like `Unusable`, and the model has been told to start over. Its next patch is taken by itself.
    Dismissed,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KeptPatch {
    version: u32,
    pub(super) text: String,
    pub(super) answers: Vec<Answer>,
    #[serde(rename = "setback")]
    pub(super) reason: KeepReason,
    /// The edits that the model is asked to send again, by number.
    pub(super) failed: BTreeSet<usize>,
    /// Those of them that may lack their end.
    pub(super) cut: BTreeSet<usize>,
    /// The number of the last apply before it.
    after: u64,
    /// The number of the chat that the last pack had started.
    #[serde(default)]
    chat: u64,
}

impl KeptPatch {
    /// What the user has skipped is left out.
    pub fn new(text: &str, patch: &Patch, plan: &Plan, skipped: &BTreeSet<usize>, reason: KeepReason) -> Self {
        let FailedEdits { failed, cut } = FailedEdits::of(patch, plan);
        let renumber = |numbers: BTreeSet<usize>| {
            numbers.difference(skipped).map(|&number| number - skipped.range(..number).count()).collect()
        };
        Self {
            version: FORMAT,
            text: text.into(),
            answers: patch.answers_without(text, skipped),
            reason: if unsound::can_be_amended(patch, plan) { reason } else { KeepReason::Unusable },
            failed: renumber(failed),
            cut: renumber(cut),
            after: 0,
            chat: 0,
        }
    }

    pub(super) fn load(state: State) -> Result<Option<Self>, Error> {
        let kept = state.has(NAME).then(|| state.read_json(NAME, FORMAT, |it: &Self| it.version)).transpose()?;
        let is_whole = |kept: &Self| kept.answers.iter().all(|answer| kept.text.get(answer.span.clone()).is_some());
        match kept.flatten() {
            Some(kept) if !is_whole(&kept) => {
                let why = "an answer lies outside its text".into();
                Err(Error::DamagedNote { path: state.folder("")?.join(NAME), why })
            }
            kept => Ok(kept),
        }
    }

    pub fn save(self, state: State, locked: &Locked<'_>) -> Result<(), Error> {
        Self { after: last_apply(locked)?, chat: last_chat(state)?, ..self }.write(state)
    }

    fn write(&self, state: State) -> Result<(), Error> {
        state.write(NAME, &serde_json::to_vec(self).expect("it is plain data"))
    }

    pub fn clear(state: State) -> Result<(), Error> {
        state.remove(NAME)
    }

    /// From now on every patch stands alone.
    pub fn dismiss(state: State) -> Result<(), Error> {
        Self::load(state)?.map_or(Ok(()), |kept| Self { reason: KeepReason::Dismissed, ..kept }.write(state))
    }

    pub(super) fn patch(&self) -> Patch<'_> {
        read_answers(&self.text, &self.answers)
    }

    /// Whether nothing was applied since, and no other chat has begun.
    pub(super) fn is_latest(&self, state: State, locked: &Locked<'_>) -> Result<bool, Error> {
        Ok(last_apply(locked)? == self.after && last_chat(state)? == self.chat)
    }
}

fn last_apply(locked: &Locked<'_>) -> Result<u64, Error> {
    Ok(locked.log(1)?.first().map_or(0, |apply| apply.number))
}

fn last_chat(state: State) -> Result<u64, Error> {
    Ok(ChatMemory::load(state)?.map_or(0, |memory| memory.chat()))
}
