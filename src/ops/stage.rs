//! The callbacks of an apply with `--test` or `--commit`.

use std::path::PathBuf;

use crate::plan::ChangeSet;
use crate::report::Ending;
use crate::validate::{CheckProgress, Doubt};
use crate::workspace;
use crate::workspace::Locked;

/// Writes a change set to the checkout: the one that was given, or that after a formatter.
pub type WriteFn<'a> = &'a dyn Fn(&Locked<'_>, &ChangeSet) -> Result<Ending, workspace::Error>;

/// What a guarded apply is about to do.
#[derive(Debug, Clone, Copy)]
pub enum Stage<'a> {
    /// For another run, which has the files or the overlay.
    Waiting,
    Preparing,
    /// Starts the checks anew in the checkout, for this reason.
    InPlace(&'a Doubt),
    Checking(CheckProgress<'a>),
    /// The formatter changed this many of the files.
    Formatted(usize),
    /// The checks have passed. What they did to these files is dropped.
    Rewritten(&'a [PathBuf]),
    /// Changes the user's files, or commits. Git's hooks may want the terminal.
    Writing,
}
