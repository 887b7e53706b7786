//! Asks the history what has been applied.

use bytes::Bytes;
use foldhash::HashSet;

use super::error::IoContext;
use super::history::{History, TurnKind};
use super::record::{self, Operation, Record};
use super::trail::Trail;
use super::{Apply, Error, Locked, survey};
use crate::plan::RelPath;

/// How many of the newest applies are asked for their single edits.
const RECENT_APPLIES: usize = 32;

impl Locked<'_> {
    /// The number of the apply of this patch, if it is not undone and the files are as it left them.
    pub fn applied(&self, patch: u128) -> Result<Option<u64>, Error> {
        let history = History::read(self.workspace)?;
        match history.turns.iter().rfind(|turn| turn.patch == patch) {
            Some(turn) if turn.kind != TurnKind::Undo => {
                Ok(self.stands(&history.record(turn)?)?.then_some(turn.number))
            }
            _ => Ok(None),
        }
    }

    /// Those of the edits that a recent apply wrote which is not undone, each with the newest such apply.
    ///
    /// The files are not looked at: whether an edit's result still stands is for the caller to see.
    pub fn applied_edits(&self, wanted: &[u64]) -> Result<Vec<(u64, u64)>, Error> {
        let history = History::read(self.workspace)?;
        if history.turns.is_empty() {
            return Ok(Vec::new());
        }
        let mut wanted: HashSet<u64> = wanted.iter().copied().collect();
        let mut found = Vec::new();
        for turn in history.applies_in_force(RECENT_APPLIES) {
            let edits = record::edits(&history.folder(turn)).unwrap_or_default();
            found.extend(edits.into_iter().filter(|edit| wanted.remove(edit)).map(|edit| (edit, turn.number)));
        }
        Ok(found)
    }

    /// The bytes before and after the newest apply, for those of its files that are wanted and are as it left them.
    pub(crate) fn last_replacements(
        &self,
        is_wanted: impl Fn(&RelPath) -> bool,
    ) -> Result<Vec<(RelPath, [Bytes; 2])>, Error> {
        let history = History::read(self.workspace)?;
        let Some(turn) = history.applies_in_force(usize::MAX).next() else { return Ok(Vec::new()) };
        let Some(record) = history.sound_record(turn)? else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for (index, operation) in record.operations.iter().enumerate().filter(|(_, it)| is_wanted(it.path())) {
            let Operation::Replace { path, new, .. } = operation else { continue };
            let at = self.workspace.confined(path)?.unwrap_or_default();
            if survey::digest(&at).doing("read", path.as_str())? == Some(new.digest)
                && let Ok((before, after)) = record.both_sides(&history.folder(turn), index)
            {
                found.push((path.clone(), [before, after.to_bytes()]));
            }
        }
        Ok(found)
    }

    /// Whether the history holds an apply of this patch that is not undone, whatever was edited since.
    pub fn is_in_force(&self, patch: u128) -> Result<bool, Error> {
        let history = History::read(self.workspace)?;
        Ok(history.turns.iter().rfind(|turn| turn.patch == patch).is_some_and(|turn| turn.kind != TurnKind::Undo))
    }

    /// The number of the newest apply, or 0.
    pub(crate) fn last_number(&self) -> Result<u64, Error> {
        Ok(History::read(self.workspace)?.last_number())
    }

    /// The newest applies, newest first.
    pub fn log(&self, limit: usize) -> Result<Vec<Apply>, Error> {
        let history = History::read(self.workspace)?;
        let applies = history.turns.iter().rev().filter(|turn| turn.kind == TurnKind::Apply).take(limit);
        applies.map(|turn| Ok(history.describe(turn, history.sound_record(turn)?.as_ref()))).collect()
    }

    fn stands(&self, record: &Record) -> Result<bool, Error> {
        let mut trail = Trail::default();
        trail.extend(record.operations.iter().cloned());
        for (index, operation) in record.operations.iter().enumerate() {
            let is_free = |path: &RelPath| -> Result<bool, Error> {
                Ok(trail.touches(path, index + 1)
                    || !survey::exists(&self.workspace.at(path)).doing("look at", path.as_str())?)
            };
            let path = trail.follow(operation.path(), index + 1..trail.end());
            let at = self.workspace.confined(&path)?.unwrap_or_default();
            let found = survey::look(&at).doing("look at", path.as_str())?;
            let digest = || survey::digest(&at).doing("read", path.as_str());
            let stands = match operation {
                Operation::Replace { old, new, .. } => {
                    let mode = found.map(|found| survey::stamp(&found).mode);
                    digest()? == Some(new.digest) && (old.mode == new.mode || mode == Some(new.mode))
                }
                Operation::Add { new, .. } => digest()? == Some(new.digest),
                Operation::MakeFolder { .. } => found.is_some(),
                Operation::Remove { path, .. } => is_free(path)?,
                Operation::Move { from, .. } => found.is_some() && is_free(from)?,
            };
            if !stands {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
