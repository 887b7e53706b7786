//! Runs take turns.

use std::fs::File;

use super::commit::PENDING;
use super::error::Doing;
use super::{Error, Recovery, Workspace, recover, survey};

/// The turn of this run, until it is dropped.
#[derive(Debug)]
pub struct Locked<'a> {
    pub(super) workspace: &'a Workspace,
    recovery: Option<Recovery>,
    _turn: File,
}

impl Workspace {
    /// Whether a commit is under way or was cut short, so that even a reader should take the lock once.
    pub fn is_unsettled(&self) -> bool {
        self.state().path().join(PENDING).exists()
    }

    /// Waits for other runs, then rolls back a commit that was cut short.
    pub fn lock(&self) -> Result<Locked<'_>, Error> {
        // The lock is on the root itself, so that a run that changes nothing creates nothing.
        let turn = match File::open(self.root()).and_then(|root| root.lock().map(|()| root)) {
            Ok(root) => root,
            // Windows and NFS lock only files.
            Err(_) => {
                let path = self.state().folder("")?.join("lock");
                let file = survey::options().write(true).create(true).open(&path);
                file.and_then(|file| file.lock().map(|()| file)).doing("lock", path)?
            }
        };
        let recovery = if self.state().exists()? { recover::recover(self)? } else { None };
        Ok(Locked { workspace: self, recovery, _turn: turn })
    }
}

impl Locked<'_> {
    /// What was done about an interrupted commit, which the user should be told.
    pub fn recovery(&self) -> Option<Recovery> {
        self.recovery.clone()
    }
}
