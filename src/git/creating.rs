//! Makes a worktree: its entry in the repository, its files and its first checkpoint.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::worktree::{RECORD, private_folder};
use super::{ExtraPaths, GitError, ObjectId, Repo, Worktree};

impl Worktree {
    /// A new worktree in `folder` with the project's files, and its first checkpoint, by `author`.
    ///
    /// A project without git gets a repository in `folder`.
    pub fn create(
        root: &Path,
        folder: &Path,
        provided: &ExtraPaths,
        author: &str,
    ) -> Result<(Self, ObjectId), GitError> {
        let root = dunce::canonicalize(root).map_err(GitError::at(root))?;
        let repo = Repo::keeping(&root)?;
        if folder.join(RECORD).exists() {
            return Err(GitError::at(folder)(io::ErrorKind::AlreadyExists.into()));
        }
        let mut worktree = Self::new(&root, repo.as_ref(), &private_folder(folder)?);
        let mut seed = || {
            worktree.add_to_repository(repo.as_ref())?;
            worktree.lock_entry()?;
            let seen = SystemTime::now();
            let files = worktree.fill(provided)?;
            worktree.save()?;
            worktree.follow_checkout()?;
            let start = worktree.first_checkpoint(&Vec::from_iter(files.keys().cloned()), author)?;
            worktree.note_snapshot(&files, seen, &worktree.last_tree()?).map(|()| start)
        };
        match seed() {
            Ok(start) => Ok((worktree, start)),
            Err(error) => worktree.remove().and(Err(error)),
        }
    }
}
