//! Why a change was not committed.

use crate::git::{GitError, ObjectId};

#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    #[error("cannot commit while {0} is under way")]
    Busy(&'static str),
    #[error("cannot commit {0}: it belongs to a submodule or another repository")]
    Nested(String),
    #[error("cannot commit the change to {0} apart from the uncommitted changes that the file has already")]
    Entangled(String),
    #[error("there is nothing to commit: the patch changes only what git ignores, or has already")]
    Nothing,
    /// With all that git and its hooks said.
    #[error("git did not commit:\n{0}")]
    Rejected(String),
    #[error("the commit {} is made, but the index lacks what its hooks changed: {cause}", id.short())]
    IndexBehind { id: ObjectId, cause: GitError },
    #[error(transparent)]
    Git(#[from] GitError),
}
