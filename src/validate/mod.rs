//! A change set against the project's own checks.

mod checks;
mod doubt;
pub mod format;
mod layers;
mod staging;
mod trial;
mod usual;

use std::io;
use std::path::PathBuf;

pub use checks::{CheckOutcome, CheckProgress, Checks};
pub use doubt::{CheckoutWatcher, Doubt};
pub use staging::Staging;
pub use trial::{Trial, dropped_changes};
pub use usual::usual_check;

use crate::config::{DecisionsError, PROJECT_FILE};
use crate::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum ValidateError {
    /// With all that the settings would run and allow.
    #[error("{PROJECT_FILE} is new or has changed, and runs nothing until you trust it:\n  {}", .0.join("\n  "))]
    Untrusted(Vec<String>),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Decisions(#[from] DecisionsError),
    #[error(transparent)]
    Git(#[from] GitError),
}
