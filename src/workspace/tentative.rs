//! An apply that stands only if its run confirms it. If the run is killed first, the next one undoes it.

use std::fs::File;
use std::io::Read;

use super::error::IoContext;
use super::history::{History, TurnKind};
use super::state::TENTATIVE;
use super::{Error, Locked, Note, survey};

#[derive(Debug)]
#[must_use]
pub struct Tentative {
    after: u64,
    _alive: File,
}

impl Locked<'_> {
    /// Makes the next apply a tentative one. It must follow under this same lock.
    pub fn begin_tentative(&self) -> Result<Tentative, Error> {
        self.lock_state()?;
        let (state, after) = (self.workspace.state(), self.last_number()?);
        let path = state.path().join(TENTATIVE);
        state.write(TENTATIVE, after.to_string().as_bytes())?;
        let marker = survey::options().read(true).write(true).open(&path);
        let alive = marker.and_then(|file| file.sync_data().and_then(|()| file.lock()).map(|()| file));
        Ok(Tentative { after, _alive: alive.doing("lock", path)? })
    }

    pub fn confirm(&self, _: Tentative) -> Result<(), Error> {
        self.workspace.state().remove(TENTATIVE)
    }

    /// Undoes the apply, if it was made and still stands, and tells whether it did.
    pub fn take_back(&self, tentative: Tentative) -> Result<bool, Error> {
        let latest = History::read(self.workspace)?.latest();
        let apply = latest.range(tentative.after + 1..).map(|(_, turn)| turn).find(|turn| turn.patch != Note::ASIDE);
        let undone = match apply.filter(|turn| turn.kind == TurnKind::Apply) {
            Some(turn) => self.roll_back_apply(turn.number),
            None => Ok(false),
        };
        // Where later edits are in the way, another try would fail as well, and block every command.
        if undone.as_ref().err().is_none_or(Error::is_refusal) {
            self.confirm(tentative)?;
        }
        undone
    }

    /// Undoes an apply whose check or git commit has failed. False if there was nothing left to undo.
    pub fn roll_back_apply(&self, number: u64) -> Result<bool, Error> {
        match self.undo(Some(number)) {
            Ok(_) => Ok(true),
            Err(Error::UndoneAlready(_) | Error::NoEffect { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Takes back the tentative apply of a run that has died.
    pub(super) fn take_back_abandoned(&self) -> Result<(), Error> {
        let path = self.workspace.state().path().join(TENTATIVE);
        let Ok(mut marker) = survey::options().read(true).write(true).open(&path) else { return Ok(()) };
        if marker.try_lock().is_err() {
            return Ok(());
        }
        let mut text = String::new();
        marker.read_to_string(&mut text).doing("read", &path)?;
        let Ok(after) = text.parse::<u32>() else { return self.workspace.state().remove(TENTATIVE) };
        match self.take_back(Tentative { after: after.into(), _alive: marker }) {
            Ok(false) => {}
            Ok(true) => self.workspace.tell("a patch whose check was cut short was taken back"),
            Err(error) if error.is_refusal() => {
                self.workspace.tell(&format!("a patch whose check was cut short is still applied, untested: {error}"));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
