//! Runs take turns.

use std::fs::{self, File, TryLockError};
use std::sync::OnceLock;
use std::{env, io};

use xxhash_rust::xxh3::xxh3_64;

use super::error::IoContext;
use super::state::{PENDING, TENTATIVE};
use super::{Error, Recovery, Workspace, disk, recover};

const LOCK: &str = "lock";

/// The turn of this run, until it is dropped.
#[derive(Debug)]
pub struct Locked<'a> {
    pub(super) workspace: &'a Workspace,
    recovery: Option<Recovery>,
    _turn: File,
    /// Only on Windows, where the turn is one user's: what keeps other users out, once there is a state.
    state_lock: OnceLock<File>,
}

impl Workspace {
    /// Whether a commit is under way or was cut short, so that even a reader should take the lock once.
    pub fn is_unsettled(&self) -> bool {
        self.state().has(PENDING) || self.state().has(TENTATIVE)
    }

    /// Waits for other runs, then rolls back a commit that was cut short.
    pub fn lock(&self) -> Result<Locked<'_>, Error> {
        self.lock_or_wait(&mut || ())
    }

    /// The same, and calls `on_wait` if another run has the turn.
    pub fn lock_or_wait(&self, on_wait: &mut dyn FnMut()) -> Result<Locked<'_>, Error> {
        // No lock is made in the project, so that a run that changes nothing creates nothing.
        let turn = if cfg!(windows) { self.lock_in_temp_folder(on_wait)? } else { self.lock_root(on_wait)? };
        let mut locked = Locked { workspace: self, recovery: None, _turn: turn, state_lock: OnceLock::new() };
        if self.state().exists()? {
            locked.lock_state()?;
            locked.recovery = recover::recover(self)?;
        }
        locked.take_back_abandoned().map(|()| locked)
    }

    fn lock_root(&self, on_wait: &mut dyn FnMut()) -> Result<File, Error> {
        let locked = File::open(self.root()).and_then(|root| take_turn(root, on_wait));
        // NFS locks only files.
        locked.or_else(|_| self.lock_file(LOCK, on_wait))
    }

    /// Windows cannot lock a folder, but gives each user a temporary folder of their own.
    fn lock_in_temp_folder(&self, on_wait: &mut dyn FnMut()) -> Result<File, Error> {
        let folder = env::temp_dir().join("ap-locks");
        let path = folder.join(format!("{:016x}", xxh3_64(self.root().as_os_str().as_encoded_bytes())));
        let file = fs::create_dir_all(folder).and_then(|()| disk::open_marker(&path));
        file.and_then(|file| take_turn(file, on_wait)).doing("lock", path)
    }

    /// The turn among runs that test or commit, until the file is dropped. It holds up no other run.
    ///
    /// Taken before planning, it lets each of them build on the last, and not fail on its changes.
    pub fn queue_for_guards(&self, on_wait: &mut dyn FnMut()) -> Result<File, Error> {
        self.lock_file("guards.lock", on_wait)
    }

    /// A lock in the state, unless another run has it.
    pub(crate) fn try_lock_file(&self, name: &str) -> Result<Option<File>, Error> {
        let path = self.state().folder("")?.join(name);
        let file = disk::open_marker(&path).doing("lock", &path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            tried => tried.map(|()| Some(file)).map_err(io::Error::from).doing("lock", path),
        }
    }

    pub(crate) fn lock_file(&self, name: &str, on_wait: &mut dyn FnMut()) -> Result<File, Error> {
        let path = self.state().folder("")?.join(name);
        disk::open_marker(&path).and_then(|file| take_turn(file, on_wait)).doing("lock", path)
    }
}

/// Locks the file. If it has to wait for that, it calls `on_wait` first.
pub(crate) fn take_turn(file: File, on_wait: &mut dyn FnMut()) -> io::Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            on_wait();
            file.lock()?;
        }
        tried => tried?,
    }
    Ok(file)
}

impl Locked<'_> {
    /// To be called before the first write, which may be what makes the state.
    pub(super) fn lock_state(&self) -> Result<(), Error> {
        if cfg!(windows) && self.state_lock.get().is_none() {
            let file = self.workspace.lock_file(LOCK, &mut || ())?;
            self.state_lock.get_or_init(|| file);
        }
        Ok(())
    }

    /// What was done about an interrupted commit, which the user should be told.
    pub fn recovery(&self) -> Option<Recovery> {
        self.recovery.clone()
    }
}
