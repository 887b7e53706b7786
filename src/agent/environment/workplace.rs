//! Where an agent's commands run.

use std::io;
use std::path::{Path, PathBuf};

use crate::agent::{AgentError, Session};
use crate::config::Config;
use crate::git::GitOverlay;
use crate::process::{Mount, Sandbox};
use crate::validate::{CheckoutWatcher, Doubt};

/// How commands get to see the session's files.
#[derive(Debug)]
pub enum Arrangement {
    /// The worktree lies over the checkout, so they find all that they would find there.
    Overlay,
    /// They run in the checkout, which gets each step at once.
    InPlace,
    /// They run in the worktree's own folder, since the system gave this reason against an overlay.
    Apart(String),
}

/// Keeps the files in place for as long as a command needs them.
#[derive(Debug)]
pub struct Workplace {
    /// Stands for the project's root.
    pub folder: PathBuf,
    sandbox: Sandbox,
    overlay: Option<GitOverlay>,
}

impl Workplace {
    pub(super) fn new(folder: &Path, sandbox: Sandbox, overlay: Option<GitOverlay>) -> Self {
        Self { folder: folder.into(), sandbox, overlay }
    }

    pub fn sandbox(&self) -> &Sandbox {
        self.overlay.as_ref().map_or(&self.sandbox, |overlay| &overlay.sandbox)
    }

    /// Sees whether a check gets past the overlay.
    pub fn watch_checkout(&self) -> Result<Option<CheckoutWatcher>, Doubt> {
        self.overlay.as_ref().map(|overlay| CheckoutWatcher::new(&overlay.changed)).transpose()
    }

    /// Sees whether a command opens the changed files that the overlay shows.
    pub fn watch_overlay(&self) -> Result<CheckoutWatcher, Doubt> {
        let changed = self.overlay.iter().flat_map(|overlay| &overlay.changed);
        CheckoutWatcher::new(&Vec::from_iter(changed.map(|path| self.sandbox().reach(path))))
    }
}

/// The sandbox that all of a session's commands start from.
pub fn arrange(session: &Session, config: &Config, in_place: bool) -> Result<(Arrangement, Sandbox), AgentError> {
    let worktree = &session.worktree;
    let (further, [checkout, repository, _]) = (config.writable(), worktree.protected());
    let own = [worktree.top()].into_iter().chain(in_place.then_some(checkout));
    let folders = Vec::from_iter(own.chain(further.iter().map(PathBuf::as_path)));
    let sandbox = Sandbox::confined(&folders, &worktree.protected(), &session.caches())?;
    if in_place {
        // Its hooks and settings would run a command's code outside the sandbox.
        let guarded = sandbox.with_mounts(&[Mount::ReadOnly(repository.into())], &session.caches().join("mounts"));
        return Ok((Arrangement::InPlace, guarded.unwrap_or(sandbox).with_pnpm_store(checkout)));
    }
    let refused = |error: io::Error| Arrangement::Apart(error.to_string());
    Ok((worktree.can_overlay(&sandbox).map_or_else(refused, |()| Arrangement::Overlay), sandbox))
}
