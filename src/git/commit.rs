//! Commits one change to the checkout, and none of the user's other work, staged or not.
//!
//! The change is what differs in its paths before and after, as git stores them. It is carried over to HEAD
//! for the commit, and to the index, so that what was staged stays staged.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use tempfile::TempDir;

use super::command::path_records;
use super::{Git, GitError, ObjectId, Repo, records};
use crate::plan::{ChangeSet, Step};
use crate::process::{Excerpt, Shell};
use crate::text;

/// What git leaves in its folder while one of these is under way.
const OPERATIONS: &[(&str, &str)] = &[
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("index.lock", "another git command"),
];

#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    #[error("cannot commit while {0} is under way")]
    Busy(&'static str),
    #[error("cannot commit {0}: it belongs to a submodule or another repository")]
    Nested(String),
    #[error("cannot commit the change to {0} apart from your own uncommitted work on that file")]
    Entangled(String),
    #[error("there is nothing to commit: the patch changes only what git ignores, or has already")]
    Nothing,
    /// With all that git and its hooks said.
    #[error("git did not commit:\n{0}")]
    Rejected(String),
    #[error("the commit {} is made, but the index still lacks it: {cause}", id.short())]
    IndexBehind { id: ObjectId, cause: GitError },
    #[error(transparent)]
    Git(#[from] GitError),
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Entry {
    mode: BString,
    id: ObjectId,
}

/// By path from the top.
type Entries = HashMap<BString, Entry>;

/// A commit whose change has yet to be written to the checkout.
#[derive(Debug)]
pub struct PendingCommit<'a> {
    repo: &'a Repo,
    scratch: TempDir,
    /// From the top, as are all paths here.
    paths: Vec<PathBuf>,
    moved: Vec<PathBuf>,
    /// HEAD, or the empty tree.
    base: ObjectId,
    committed: Entries,
    before: Entries,
}

impl Repo {
    /// Finds what is in the way of a commit and quick to see. Gives the paths from the top.
    pub fn can_commit(&self, changes: &ChangeSet) -> Result<Vec<PathBuf>, CommitError> {
        if let Some((_, operation)) = OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists()) {
            return Err(CommitError::Busy(operation));
        }
        let paths: Vec<_> = changes.paths().iter().map(|path| self.prefix().join(path.as_str())).collect();
        if paths.is_empty() {
            return Err(CommitError::Nothing);
        }
        let is_repository = |folder: &Path| folder != Path::new("") && self.top.join(folder).join(".git").exists();
        if let Some(path) = paths.iter().find(|path| path.ancestors().any(is_repository)) {
            return Err(CommitError::Nested(path.display().to_string()));
        }
        Ok(paths)
    }

    /// To be called before `changes` is written.
    pub fn begin_commit(&self, changes: &ChangeSet) -> Result<PendingCommit<'_>, CommitError> {
        let paths = self.can_commit(changes)?;
        let moved = changes.steps.iter().filter_map(|step| match step {
            Step::Move { from, .. } => Some(self.prefix().join(from.as_str())),
            _ => None,
        });
        let mut pending = PendingCommit {
            repo: self,
            scratch: TempDir::with_prefix("ap-").map_err(GitError::at(std::env::temp_dir()))?,
            paths,
            moved: moved.collect(),
            base: self.head()?.map_or_else(|| self.empty_tree(), Ok)?,
            committed: Entries::default(),
            before: Entries::default(),
        };
        pending.committed = pending.in_tree(&pending.base)?;
        pending.before = pending.on_disk()?;
        Ok(pending)
    }
}

impl PendingCommit<'_> {
    /// To be called once the change is written. It runs `git commit`, and so the user's hooks and signing.
    pub fn finish(self, message: &str) -> Result<ObjectId, CommitError> {
        let after = self.on_disk()?;
        let staged = self.entries(self.git("ls-files"))?;
        let mut changed: Vec<_> =
            self.before.keys().chain(after.keys().filter(|path| !self.before.contains_key(*path))).collect();
        changed.retain(|path| self.before.get(*path) != after.get(*path));
        changed.sort();
        let carry_to = |target: &Entries| -> Result<Vec<_>, CommitError> {
            changed
                .iter()
                .map(|&path| Ok((path.clone(), self.carry(path, target.get(path), after.get(path))?)))
                .collect()
        };
        let (for_commit, mut for_index) = (carry_to(&self.committed)?, carry_to(&staged)?);
        if for_commit.iter().all(|(path, entry)| entry.as_ref() == self.committed.get(path)) {
            return Err(CommitError::Nothing);
        }
        let id = self.commit(&for_commit, message)?;

        // A hook may have formatted the files. Where nothing else is staged, the index takes what it committed.
        let mut update_index = || {
            let committed = self.in_tree(&id)?;
            for (path, entry) in for_index.iter_mut().filter(|(path, _)| staged.get(path) == self.committed.get(path)) {
                *entry = committed.get(path).cloned();
            }
            self.set(self.git("update-index"), &for_index)
        };
        match update_index() {
            Ok(()) => Ok(id),
            Err(cause) => Err(CommitError::IndexBehind { id, cause }),
        }
    }

    fn commit(&self, entries: &[(BString, Option<Entry>)], message: &str) -> Result<ObjectId, CommitError> {
        if self.repo.head()?.is_some_and(|head| head != self.base) {
            return Err(CommitError::Busy("another commit"));
        }
        // From a copy of the user's index, which knows what is sparse and spares git reading every file.
        let (users, ours) = (self.repo.git_dir.join("index"), self.scratch.path().join("index"));
        if let Ok(modified) = users.metadata().and_then(|index| index.modified()) {
            let copied =
                fs::copy(&users, &ours).and_then(|_| File::options().write(true).open(&ours)?.set_modified(modified));
            copied.map_err(GitError::at(users))?;
        }
        self.own("read-tree").arg("--reset").arg(&self.base).run()?;
        self.set(self.own("update-index"), entries)?;
        let commit = self.git("commit").env("GIT_INDEX_FILE", self.scratch.path().join("index"));
        let output = commit.args(["--quiet", "--cleanup=whitespace", "--file=-"]).input(message).output()?;
        if !output.status.success() {
            let mut said = Excerpt::new(Shell::OUTPUT_LIMIT);
            said.push([output.stdout, output.stderr].concat().trim_end().to_str_lossy().as_ref());
            return Err(CommitError::Rejected(said.finish()));
        }
        Ok(self.repo.resolve("HEAD")?)
    }

    /// What `target` becomes when the file's change is made to it.
    fn carry(&self, path: &BString, target: Option<&Entry>, new: Option<&Entry>) -> Result<Option<Entry>, CommitError> {
        let entangled = || CommitError::Entangled(path.to_string());
        let old = self.before.get(path);
        if target != old && new.is_none() && self.moved.iter().any(|from| path.to_path_lossy().starts_with(from)) {
            // The user's work would be committed under the new name.
            return Err(entangled());
        }
        if target == old || target == new {
            return Ok(new.cloned());
        }
        let (Some(old), Some(target), Some(new)) = (old, target, new) else { return Err(entangled()) };
        let read = |entry: &Entry| self.git("cat-file").arg("blob").arg(&entry.id).run();
        let merged = text::merge(&read(old)?, &read(target)?, &read(new)?).map_err(|_| entangled())?;
        let id = self.git("hash-object").args(["-w", "--no-filters", "--stdin"]).input(merged).run()?;
        let mode = if old.mode == new.mode { &target.mode } else { &new.mode };
        Ok(Some(Entry { mode: mode.clone(), id: ObjectId::read("hash-object", &id)? }))
    }

    fn in_tree(&self, tree: &ObjectId) -> Result<Entries, GitError> {
        self.own("read-tree").arg(tree).run()?;
        self.entries(self.own("ls-files"))
    }

    /// The paths as `git add` would store them. Ignored files that HEAD lacks stay out.
    fn on_disk(&self) -> Result<Entries, GitError> {
        self.own("read-tree").arg(&self.base).run()?;
        let files = self.own("ls-files").args(["-z", "-co", "--exclude-standard"]).paths(&self.paths).run()?;
        let update = self.own("update-index").args(["-z", "--add", "--remove", "--replace", "--stdin"]);
        update.input(path_records(records(&files).map(|file| file.to_path_lossy()))).run()?;
        self.entries(self.own("ls-files"))
    }

    fn entries(&self, ls_files: Git) -> Result<Entries, GitError> {
        let listed = ls_files.args(["-z", "--stage"]).paths(&self.paths).run()?;
        let read = |record: &[u8]| {
            let (facts, path) = record.split_once_str("\t")?;
            let mut facts = facts.fields();
            let entry = Entry { mode: facts.next()?.into(), id: ObjectId::read("ls-files", facts.next()?).ok()? };
            Some((path.into(), entry))
        };
        records(&listed).map(read).collect::<Option<_>>().ok_or(GitError::Unreadable { command: "ls-files" })
    }

    fn set(&self, update_index: Git, entries: &[(BString, Option<Entry>)]) -> Result<(), GitError> {
        let mut input = Vec::new();
        for (path, entry) in entries {
            // Mode 0 takes the path out, whatever the name that goes with it.
            let facts =
                entry.as_ref().map_or(format!("0 {}", self.base), |entry| format!("{} {}", entry.mode, entry.id));
            input.extend(bstr::concat([facts.as_bytes(), b"\t", path, b"\0"]));
        }
        update_index.args(["-z", "--index-info"]).input(input).run().map(drop)
    }

    fn git(&self, name: &'static str) -> Git {
        Git::new(&self.repo.top, name)
    }

    /// Git with an index of our own.
    fn own(&self, name: &'static str) -> Git {
        self.git(name).without_hooks().env("GIT_INDEX_FILE", self.scratch.path().join("index"))
    }
}
