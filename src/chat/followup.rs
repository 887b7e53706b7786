//! The message that waits for the chat, until `ap followup` prints it.

use serde::{Deserialize, Serialize};

pub use crate::report::followup::Skipped;
use crate::report::followup::{self as words, failed_after_apply, failed_check, skipped};
use crate::secrets::mask;
use crate::workspace::{Error, Reverted, State, Touch};

const NAME: &str = "followup.json";
const FORMAT: u32 = 1;

/// What became of the last patch.
#[derive(Debug, Clone, Copy)]
pub enum Followup<'a> {
    /// A finished message, whose quotes from files are masked.
    Refused(&'a str),
    /// `ending` finishes "the check …", such as `exited with status 1`. `left_out` tells of edits that it ran without.
    FailedCheck {
        command: &'a str,
        ending: &'a str,
        output: &'a str,
        left_out: &'a str,
    },
    /// The patch had been applied before, and stays.
    FailedAfterApply {
        command: &'a str,
        ending: &'a str,
        output: &'a str,
    },
    Skipped {
        edits: &'a [Skipped],
        others_applied: bool,
    },
    /// The user wants this of the patch before it is applied.
    Wish(&'a str),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PendingFollowup {
    pub version: u32,
    /// `refused`, `failed-check`, `skipped`, `wish`, `applied`, `shown` or `undone`.
    pub kind: String,
    /// What became of the last patch. [`Self::text`] is all that there is to say.
    pub message: String,
    /// A sentence for each apply that was undone or redone since, by its number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reverted: Vec<(u64, String)>,
    /// What the answer asked to see.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    shown: String,
}

impl Followup<'_> {
    /// The message for the model, with secrets masked.
    pub fn message(self) -> String {
        match self {
            Self::Refused(message) => mask(message).into_owned(),
            // Before a line is cut, which could leave a part of a secret that no rule knows.
            Self::FailedCheck { command, ending, output, left_out } => {
                mask(&failed_check(command, ending, &mask(output), left_out)).into_owned()
            }
            Self::FailedAfterApply { command, ending, output } => {
                mask(&failed_after_apply(command, ending, &mask(output))).into_owned()
            }
            Self::Skipped { edits, others_applied } => mask(&skipped(edits, others_applied)).into_owned(),
            Self::Wish(wish) => words::wish(wish),
        }
    }

    /// Keeps the message in place of the last. Applying a patch clears it, so record skipped edits after that.
    pub fn record(self, state: State) -> Result<(), Error> {
        let kind = match self {
            Self::Refused(_) => "refused",
            Self::FailedCheck { .. } | Self::FailedAfterApply { .. } => "failed-check",
            Self::Skipped { .. } => "skipped",
            Self::Wish(_) => "wish",
        };
        // The apply that these edits were left out of has just answered its own requests.
        let answered = if matches!(self, Self::Skipped { .. }) { PendingFollowup::load(state)? } else { None };
        let shown = answered.map(|waiting| waiting.shown).unwrap_or_default();
        PendingFollowup { kind: kind.into(), message: self.message(), shown, ..PendingFollowup::default() }.save(state)
    }
}

impl PendingFollowup {
    pub fn load(state: State) -> Result<Option<Self>, Error> {
        state.read_json(NAME, FORMAT, |it: &Self| it.version)
    }

    pub fn clear(state: State) -> Result<(), Error> {
        state.remove(NAME)
    }

    fn save(self, state: State) -> Result<(), Error> {
        state.write(NAME, &serde_json::to_vec(&Self { version: FORMAT, ..self }).expect("it is plain data"))
    }

    pub fn text(&self) -> String {
        let reverted = String::from_iter(self.reverted.iter().map(|(_, sentence)| sentence.as_str()));
        let parts = [&reverted, &self.message, &self.shown].map(String::as_str);
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
    }

    /// Adds the files that the answer asked to see, which are masked already.
    pub fn add_shown(state: State, shown: &str) -> Result<(), Error> {
        let waiting = Self::load(state)?.filter(|waiting| !waiting.message.is_empty() || !waiting.reverted.is_empty());
        let waiting = waiting.unwrap_or(Self { kind: "shown".into(), ..Self::default() });
        Self { shown: shown.into(), ..waiting }.save(state)
    }

    /// Tells of an apply that the model would not expect, unless a message about that apply waits already.
    pub fn add_applied(state: State, is_edited: bool) -> Result<(), Error> {
        let waiting = Self::load(state)?.unwrap_or_default();
        if !waiting.message.is_empty() {
            return Ok(());
        }
        Self { kind: "applied".into(), message: words::applied(is_edited), ..waiting }.save(state)
    }

    /// Tells of an undo or a redo, and drops what that makes untrue.
    pub fn add_reverted(state: State, reverted: &Reverted, is_undone: bool) -> Result<(), Error> {
        let mut waiting = Self::load(state)?.unwrap_or_default();
        if !waiting.message.starts_with(words::NOTHING_APPLIED) {
            (waiting.kind, waiting.message) = ("undone".into(), String::new());
        }
        waiting.shown.clear();
        let paths = Vec::from_iter(reverted.touches.iter().map(Touch::path).map(|path| path.as_str()));
        let sentence = words::reverted(reverted.summary.as_deref(), &paths, is_undone);
        waiting.reverted.retain(|(number, _)| *number != reverted.number);
        waiting.reverted.push((reverted.number, mask(&sentence).into_owned()));
        waiting.save(state)
    }
}
