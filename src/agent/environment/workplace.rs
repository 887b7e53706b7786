//! Where an agent's commands run.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Environment;
use crate::agent::permissions::{MAX_PROBE_BYTES, Visible};
use crate::agent::{AgentError, Session};
use crate::config::Config;
use crate::git::GitOverlay;
use crate::process::{Mount, Sandbox, Shell};
use crate::validate::{CheckoutWatcher, Doubt};

/// If it takes longer to find out what a command would show, the user is asked.
const PROBE_TIME: Duration = Duration::from_secs(10);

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
    pub fn sandbox(&self) -> &Sandbox {
        self.overlay.as_ref().map_or(&self.sandbox, |overlay| &overlay.sandbox)
    }

    /// Sees whether a check gets past the overlay.
    pub fn witness(&self) -> Result<Option<CheckoutWatcher>, Doubt> {
        self.overlay.as_ref().map(|overlay| CheckoutWatcher::new(&overlay.changed)).transpose()
    }

    /// Sees whether a command opens the changed files that the overlay shows.
    pub fn witness_inside(&self) -> Result<CheckoutWatcher, Doubt> {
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

impl Environment {
    pub fn workplace(&self) -> Result<Workplace, AgentError> {
        let is_overlaid = matches!(self.arrangement, Arrangement::Overlay);
        let overlay = is_overlaid.then(|| self.session.worktree.overlay(&self.sandbox)).transpose()?;
        Ok(Workplace { folder: self.command_folder().into(), sandbox: self.sandbox.clone(), overlay })
    }

    /// What commands know as the project's root.
    pub fn command_folder(&self) -> &Path {
        match self.arrangement {
            Arrangement::Overlay | Arrangement::InPlace => &self.session.checkout,
            Arrangement::Apart(_) => self.session.worktree.root(),
        }
    }

    /// Whether a script needs no permission, since it only reads what the model may see anyway.
    pub fn is_only_read_by(&self, script: &str) -> bool {
        let run = |script: &str| {
            let workplace = self.workplace().ok()?;
            let shell = Shell::new(script, &workplace.folder);
            let (output_limit, time_limit) = (2 * MAX_PROBE_BYTES, PROBE_TIME);
            let shell = Shell { sandbox: Some(workplace.sandbox()), output_limit, time_limit, ..shell };
            let finished = shell.run(&self.cancel, &mut |_| {}).ok()?;
            (finished.end.is_success() && finished.output.len() < MAX_PROBE_BYTES).then_some(finished.output)
        };
        let (worktree, checkout) = (&self.session.worktree, &self.session.checkout);
        let (folder, secrets) = (self.command_folder(), &self.secrets());
        let visible = Visible { worktree: worktree.root(), top: worktree.top(), checkout, folder, secrets, run: &run };
        cfg!(unix) && visible.is_only_read_by(script)
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.arrangement, Arrangement::InPlace)
    }
}
