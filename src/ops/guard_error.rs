//! Why an apply with `--test` or `--commit` did not go through.

use crate::git::{CommitError, GitError};
use crate::process::ProcessError;
use crate::validate::{CheckOutcome, Doubt, ValidateError};
use crate::workspace;

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("the check `{}` {}", .0.command, .0.finished.end)]
    Check(Box<CheckOutcome>),
    #[error("the check `{}` could not start: it {}", .0.command, .0.finished.end)]
    NotStarted(Box<CheckOutcome>),
    #[error("a commit needs a git repository that keeps this project")]
    NoRepository,
    #[error("the patch cannot be tested without writing it, since {0}")]
    NeedsWriting(Doubt),
    #[error("{cause}\nThe patch is still applied: {rollback}")]
    Stranded { cause: Box<Self>, rollback: Box<workspace::Error> },
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error(transparent)]
    Validate(#[from] ValidateError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
}

impl GuardError {
    /// The check that the patch did not pass. One that was interrupted says nothing about the patch.
    pub fn failed_check(&self) -> Option<&CheckOutcome> {
        match self {
            Self::Check(outcome) if !outcome.is_cancelled() => Some(outcome),
            Self::Stranded { cause, .. } => cause.failed_check(),
            _ => None,
        }
    }
}
