//! Repositories, worktrees and checkpoints, by way of the `git` program.
//!
//! The program, not libgit2: only it knows the user's hooks, signing, filters, sparse checkout and split index.

mod branch;
mod case;
mod changes;
mod checkpoint;
mod command;
mod commit;
mod copying;
mod creating;
mod files;
mod listing;
mod overlay;
mod repo;
mod snapshot;
#[cfg(all(test, unix))]
mod tests;
mod version;
mod worktree;

use std::io;
use std::path::PathBuf;

pub(crate) use case::stored_spelling;
pub use changes::{Blob, ChangedFile};
pub use command::{Git, records};
pub use commit::{CommitError, CommitState, PlannedCommit};
pub(crate) use files::{copy_folders, is_outdated, is_same_file, make_link, remove, set_modified};
pub(crate) use listing::{is_tagged_cache, listed_by_git, walk};
pub use overlay::GitOverlay;
pub use repo::{ObjectId, Repo};
pub use snapshot::CONFLICT_MARKER;
pub use worktree::{ExtraPaths, Worktree, sessions_folder, staging_folder};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Start(#[source] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git {command} gave an answer that ap cannot read")]
    Unreadable { command: &'static str },
    #[error("this needs git {major}.{minor} or later, and the one on the PATH is {0}", major = version::NEEDED.0, minor = version::NEEDED.1)]
    TooOld(String),
    #[error("`{0}` is not a commit of this repository")]
    UnknownRevision(String),
    #[error("there is no home folder to keep a worktree in")]
    NoHome,
    #[error("{} is not a worktree that this version of ap made", .0.display())]
    NotAWorktree(PathBuf),
    #[error("`{}` is linked into the worktree, but `{}` needs a copy of its own: list it under `copy`, not `link`", link.display(), path.display())]
    Linked { link: PathBuf, path: PathBuf },
    #[error("cannot lay the worktree over the checkout: {0}")]
    Overlay(#[source] io::Error),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl GitError {
    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}
