//! The project that a command works in.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use ap::workspace::{self, Locked, Workspace};

use super::progress::Spinner;
use super::{Failure, output};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct Place {
    /// The project's root [default: the nearest folder upward with .git or .ap]
    #[arg(long, value_name = "FOLDER", global = true)]
    pub dir: Option<PathBuf>,
}

impl Place {
    /// No command sees the tree half changed by a run that was killed.
    pub fn workspace(&self) -> Result<Workspace, Failure> {
        let current = env::current_dir().map_err(|source| workspace::Error::NoRoot { path: ".".into(), source })?;
        let workspace = Workspace::find(self.dir.as_deref(), &current)?;
        if workspace.is_unsettled() {
            lock(&workspace)?;
        }
        Ok(workspace)
    }
}

/// Waits for other runs that test or commit.
pub fn queue_for_guards(workspace: &Workspace) -> Result<File, Failure> {
    let mut spinner = Spinner::default();
    let turn = workspace.queue_for_guards(&mut || spinner = Spinner::waiting());
    drop(spinner);
    Ok(turn?)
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
