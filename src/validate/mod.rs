//! A change set against the project's own checks.

mod checks;
mod trial;

use std::io;

pub use checks::{Checks, Outcome, Progress};
pub use trial::Trial;

use crate::config::{DecisionsError, PROJECT_FILE};
use crate::git::GitError;
use crate::plan::RelPath;
use crate::process::ProcessError;

#[derive(Debug, thiserror::Error)]
pub enum ValidateError {
    /// With all that the settings would run and allow.
    #[error("{PROJECT_FILE} is new or has changed, and runs nothing until you trust it:\n  {}", .0.join("\n  "))]
    Untrusted(Vec<String>),
    #[error("cannot stage {path}: {source}")]
    Stage { path: RelPath, source: io::Error },
    #[error(transparent)]
    Decisions(#[from] DecisionsError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Process(#[from] ProcessError),
}
