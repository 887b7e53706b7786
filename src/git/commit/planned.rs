//! The steps of a commit that change the repository, and how to settle them wherever they stopped.
//!
//! The user's index gets the change first, and HEAD second. The other way round, a kill between the two would leave
//! the reverse of the change staged, and the user's next commit would take it back.

use std::fs::{self, File};
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::CommitError;
use super::entries::{self, Entries, GitIndex, IndexEntry, with_own_index};
use crate::git::{Git, GitError, ObjectId, Repo};

/// A commit that is worked out. It can be stored, so that another run can settle it.
#[derive(Debug, Serialize, Deserialize)]
pub struct PlannedCommit {
    /// HEAD, or the empty tree.
    pub(super) base: ObjectId,
    /// From the top. Each file lies at or below one of them.
    pub(super) paths: Vec<Vec<u8>>,
    pub(super) files: Vec<PlannedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PlannedFile {
    pub path: Vec<u8>,
    pub committed: PlannedChange,
    pub staged: PlannedChange,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PlannedChange {
    pub old: Option<IndexEntry>,
    pub new: Option<IndexEntry>,
}

/// What became of a commit that did not run to its end.
#[derive(Debug)]
pub enum CommitState {
    Made(ObjectId),
    NotMade,
    /// HEAD has gone elsewhere.
    Overtaken,
}

impl PlannedCommit {
    /// Stages the change and runs `git commit`, and so the user's hooks and signing.
    ///
    /// Git keeps `lock` open while it runs, also if it outlives this process.
    pub fn make(&self, repo: &Repo, scratch: &Path, message: &str, lock: &File) -> Result<ObjectId, CommitError> {
        if repo.head()?.is_some_and(|head| head != self.base) {
            return Err(CommitError::Busy("another commit"));
        }
        self.prepare_index(repo, scratch)?;
        let message_file = scratch.join("message");
        fs::write(&message_file, message).map_err(GitError::at(&message_file))?;
        self.restage(repo, |file| (file.staged.old.as_ref(), file.staged.new.as_ref()))?;

        let commit = Git::new(&repo.top, "commit").env("GIT_INDEX_FILE", scratch.join("index"));
        let commit = commit.args(["--quiet", "--cleanup=whitespace", "--file"]).arg(&message_file);
        let output = commit.holding(lock.try_clone().map_err(GitError::Start)?).output()?;
        if !output.status.success() {
            let said = [output.stdout, output.stderr].concat();
            return Err(CommitError::Rejected(said.trim_end().to_str_lossy().into_owned()));
        }
        Ok(repo.resolve("HEAD")?)
    }

    /// Git can fail or be stopped after it has committed, so only HEAD can tell.
    pub fn fate(&self, repo: &Repo) -> Result<CommitState, GitError> {
        let Some(head) = repo.head()?.filter(|head| *head != self.base) else { return Ok(CommitState::NotMade) };
        let parent = match repo.resolve(&format!("{head}^")) {
            Err(GitError::UnknownRevision(_)) => repo.empty_tree()?,
            parent => parent?,
        };
        let committed = self.in_tree(repo, &head)?;
        let has_changed = |file: &PlannedFile| committed.get(file.path.as_bstr()) != file.committed.old.as_ref();
        Ok(if parent == self.base && self.files.iter().any(has_changed) {
            CommitState::Made(head)
        } else {
            CommitState::Overtaken
        })
    }

    /// A hook may have formatted the files. Where nothing else is staged, the index takes what was committed.
    pub fn catch_up(&self, repo: &Repo, made: &ObjectId) -> Result<(), GitError> {
        let committed = self.in_tree(repo, made)?;
        self.restage(repo, |file| {
            let (staged, is_clean) = (file.staged.new.as_ref(), file.staged.old == file.committed.old);
            (staged, if is_clean { committed.get(file.path.as_bstr()) } else { staged })
        })
    }

    pub fn unstage(&self, repo: &Repo) -> Result<(), GitError> {
        self.restage(repo, |file| (file.staged.new.as_ref(), file.staged.old.as_ref()))
    }

    /// Takes each file in the user's index from one entry to another. One that has a third was staged since, and stays.
    fn restage<'a>(
        &'a self,
        repo: &Repo,
        from_and_to: impl Fn(&'a PlannedFile) -> (Option<&'a IndexEntry>, Option<&'a IndexEntry>),
    ) -> Result<(), GitError> {
        let mut wanted: Vec<_> = self.files.iter().map(|file| (&file.path[..], from_and_to(file))).collect();
        wanted.retain(|(_, (from, to))| from != to);
        if wanted.is_empty() {
            return Ok(());
        }
        let index = GitIndex::read(Git::new(&repo.top, "ls-files").inert(), &self.paths)?;
        let due = wanted.into_iter().filter(|(path, (from, _))| index.entries.get(path.as_bstr()) == *from);
        let entries: Vec<_> = due.map(|(path, (_, to))| (path, to)).collect();
        if entries.is_empty() {
            return Ok(());
        }
        index.write(Git::new(&repo.top, "update-index").inert(), &entries, &self.base)
    }

    /// From a copy of the user's index, which knows what is sparse and spares git reading every file.
    fn prepare_index(&self, repo: &Repo, scratch: &Path) -> Result<(), GitError> {
        let (users, ours) = (repo.git_dir.join("index"), scratch.join("index"));
        if let Ok(modified) = users.metadata().and_then(|index| index.modified()) {
            let copied =
                fs::copy(&users, &ours).and_then(|_| File::options().write(true).open(&ours)?.set_modified(modified));
            copied.map_err(GitError::at(users))?;
        }
        with_own_index(repo, scratch, "read-tree").arg("--reset").arg(&self.base).run()?;
        let entries: Vec<_> = self.files.iter().map(|file| (&file.path[..], file.committed.new.as_ref())).collect();
        GitIndex::default().write(with_own_index(repo, scratch, "update-index"), &entries, &self.base)
    }

    fn in_tree(&self, repo: &Repo, tree: &ObjectId) -> Result<Entries, GitError> {
        entries::in_tree(Git::new(&repo.top, "ls-tree"), tree, &self.paths)
    }
}
