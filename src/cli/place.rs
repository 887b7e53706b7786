//! The project that a command works in.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use super::progress::{self, Spinner};
use super::{Failure, output};
use crate::ops::{self, Settled};
use crate::workspace::{self, Locked, Workspace};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct ProjectArgs {
    /// The project's root [default: the nearest folder upward with .git, or with settings or applies in .ap]
    #[arg(long, value_name = "FOLDER", global = true)]
    pub dir: Option<PathBuf>,
}

impl ProjectArgs {
    /// No command sees the tree half changed by a run that was killed.
    pub fn workspace(&self) -> Result<Workspace, Failure> {
        Ok(self.settled_workspace()?.0)
    }

    /// The same, with what was done about a `--commit` that was killed.
    pub fn settled_workspace(&self) -> Result<(Workspace, Option<Settled>), Failure> {
        let current = env::current_dir().map_err(|source| workspace::Error::NoRoot { path: ".".into(), source })?;
        let workspace = Workspace::find(self.dir.as_deref(), &current)?.with_listener(output::note);
        let is_above = || !dunce::canonicalize(&current).is_ok_and(|current| current == workspace.root());
        if self.dir.is_none() && workspace.root() != current && is_above() && !progress::is_silenced() {
            output::note(&format!("the project's root is {}", workspace.root().display()));
        }
        if workspace.is_unsettled() {
            lock(&workspace)?;
        }
        // Only a run that tests or commits depends on this, and it tries again.
        let settled = ops::settle_commit(&workspace, None).unwrap_or_else(|error| {
            output::note(&format!("an apply with --commit was interrupted, and cannot be settled yet: {error}"));
            None
        });
        settled.iter().for_each(|settled| output::note(&settled.to_string()));
        Ok((workspace, settled))
    }
}

/// Waits for other runs that test or commit, and settles what a killed one left.
pub fn queue_for_guards(workspace: &Workspace) -> Result<File, Failure> {
    let mut spinner = Spinner::default();
    let turn = workspace.queue_for_guards(&mut || spinner = Spinner::waiting())?;
    let settled = ops::settle_commit(workspace, Some(&mut || spinner = Spinner::waiting()))?;
    drop(spinner);
    settled.iter().for_each(|settled| output::note(&settled.to_string()));
    Ok(turn)
}

/// Waits for this run's turn, and says so if an interrupted change had to be rolled back.
pub fn lock(workspace: &Workspace) -> Result<Locked<'_>, Failure> {
    let mut spinner = Spinner::default();
    let locked = workspace.lock_or_wait(&mut || spinner = Spinner::waiting())?;
    drop(spinner);
    if let Some(recovery) = locked.recovery() {
        output::note(&recovery.to_string());
    }
    Ok(locked)
}
