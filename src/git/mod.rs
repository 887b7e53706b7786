//! Repositories, worktrees and checkpoints, by way of the `git` program.
//!
//! The program, not libgit2: only it knows the user's hooks, signing, filters, sparse checkout and split index.

mod command;
mod repo;

use std::io;
use std::path::PathBuf;

pub use command::{Git, REPOSITORY_VARIABLES, records};
pub use repo::{ObjectId, Repo};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Start(#[source] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git {command} gave an answer that ap cannot read")]
    Unreadable { command: &'static str },
    #[error("`{0}` is not a commit of this repository")]
    UnknownRevision(String),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl GitError {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}
