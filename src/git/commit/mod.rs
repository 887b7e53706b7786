//! Commits one change to the checkout, and none of the user's other work, staged or not.
//!
//! The change is what differs in its paths before and after, as git stores them. It is carried over to HEAD
//! for the commit, and to the index, so that what was staged stays staged.

mod entries;
mod error;
mod planned;
mod renames;

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

pub use error::CommitError;
pub use planned::{CommitState, PlannedCommit};

use super::command::{path_records, require_recent_git, slashed};
use super::{Git, GitError, ObjectId, Repo, records};
use crate::merge::merge;
use crate::plan::{ChangeSet, RelPath, Step};
use entries::{Entries, GitIndex, IndexEntry, with_own_index};
use planned::{PlannedChange, PlannedFile};
use renames::Renames;

/// The files that git leaves in its folder while one of these is under way.
const BUSY_FILES: [(&str, &str); 2] = [("MERGE_HEAD", "a merge"), ("index.lock", "another git command")];
/// These are refs, and so no files in a repository that uses reftable.
const BUSY_REFS: [(&str, &str); 2] = [("CHERRY_PICK_HEAD", "a cherry-pick"), ("REVERT_HEAD", "a revert")];

/// A commit whose change has yet to be written to the checkout.
#[derive(Debug)]
pub struct PendingCommit<'a> {
    repo: &'a Repo,
    scratch: &'a Path,
    /// From the top, as are all paths here.
    paths: Vec<PathBuf>,
    renames: Renames,
    /// HEAD, or the empty tree.
    base: ObjectId,
    before: Entries,
}

impl Repo {
    /// Finds what is in the way of a commit and quick to see. Gives the paths from the top.
    pub fn can_commit(&self, changes: &ChangeSet) -> Result<Vec<PathBuf>, CommitError> {
        require_recent_git()?;
        if let Some((_, operation)) = BUSY_FILES.iter().find(|(file, _)| self.git_dir.join(file).exists()) {
            return Err(CommitError::Busy(operation));
        }
        if let Some((_, operation)) = BUSY_REFS.iter().find(|(name, _)| self.resolve(name).is_ok()) {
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

    /// To be called before `changes` is written. `scratch` is an empty folder for git's files.
    pub fn begin_commit<'a>(
        &'a self,
        changes: &ChangeSet,
        scratch: &'a Path,
    ) -> Result<PendingCommit<'a>, CommitError> {
        let paths = self.can_commit(changes)?;
        let from_top = |path: &RelPath| slashed(&self.prefix().join(path.as_str())).into();
        let renames = changes.steps.iter().filter_map(|step| match step {
            Step::Move { from, to } => Some((from_top(from), from_top(to))),
            _ => None,
        });
        let mut pending = PendingCommit {
            repo: self,
            scratch,
            paths,
            renames: Renames(renames.collect()),
            base: self.head()?.map_or_else(|| self.empty_tree(), Ok)?,
            before: Entries::default(),
        };
        pending.before = pending.on_disk()?;
        Ok(pending)
    }
}

impl PendingCommit<'_> {
    /// To be called once the change is written. It changes neither the index nor HEAD.
    pub fn plan(self) -> Result<PlannedCommit, CommitError> {
        let (mut after, paths) = (self.on_disk()?, self.paths_as_bytes());
        renames::respell(&mut after, &paths, &self.repo.top);
        if !self.trusts_modes_on_disk()? {
            self.renames.keep_modes(&self.before, &mut after);
        }
        let committed = entries::in_tree(self.git("ls-tree"), &self.base, &paths)?;
        let index = GitIndex::read(self.git("ls-files"), &paths)?;
        if index.flags.values().any(|flags| flags.is_unmerged) {
            return Err(CommitError::Busy("a merge"));
        }
        let mut changed: Vec<_> =
            self.before.keys().chain(after.keys().filter(|path| !self.before.contains_key(*path))).collect();
        changed.retain(|path| self.before.get(*path) != after.get(*path));
        changed.sort();
        let mut files = Vec::new();
        for path in changed {
            let carry_to = |target: &Entries| -> Result<_, CommitError> {
                Ok(PlannedChange {
                    old: target.get(path).cloned(),
                    new: self.carry(path, target.get(path), after.get(path))?,
                })
            };
            files.push(PlannedFile {
                path: path.to_vec(),
                committed: carry_to(&committed)?,
                staged: carry_to(&index.entries)?,
            });
        }
        if files.iter().all(|file| file.committed.old == file.committed.new) {
            return Err(CommitError::Nothing);
        }
        Ok(PlannedCommit { base: self.base, paths, files })
    }

    /// What `target` becomes when the file's change is made to it.
    fn carry(
        &self,
        path: &BString,
        target: Option<&IndexEntry>,
        new: Option<&IndexEntry>,
    ) -> Result<Option<IndexEntry>, CommitError> {
        let entangled = || CommitError::Entangled(path.to_string());
        let old = self.before.get(path);
        if target != old && new.is_none() && self.renames.takes_away(path) {
            // The user's work would be committed under the new name.
            return Err(entangled());
        }
        if target == old || target == new {
            return Ok(new.cloned());
        }
        let (Some(old), Some(target), Some(new)) = (old, target, new) else { return Err(entangled()) };
        let read = |entry: &IndexEntry| self.git("cat-file").arg("blob").arg(&entry.id).run();
        let merged = merge(&path.to_str_lossy(), &read(old)?, &read(target)?, &read(new)?).map_err(|_| entangled())?;
        let id = self.git("hash-object").args(["-w", "--no-filters", "--stdin"]).input(merged).run()?;
        let mode = if old.mode == new.mode { &target.mode } else { &new.mode };
        Ok(Some(IndexEntry { mode: mode.clone(), id: ObjectId::read("hash-object", &id)? }))
    }

    /// The paths as `git add` would store them. Ignored files that HEAD lacks stay out.
    fn on_disk(&self) -> Result<Entries, GitError> {
        self.own("read-tree").arg(&self.base).run()?;
        let files = self.own("ls-files").args(["-z", "-co", "--exclude-standard"]).paths(&self.paths).run()?;
        let update = self.own("update-index").args(["-z", "--add", "--remove", "--replace", "--stdin"]);
        update.input(path_records(records(&files).map(|file| file.to_path_lossy()))).run()?;
        Ok(GitIndex::read(self.own("ls-files"), &self.paths_as_bytes())?.entries)
    }

    fn trusts_modes_on_disk(&self) -> Result<bool, GitError> {
        let setting = self.git("config").args(["--bool", "--get", "core.fileMode"]).ask()?;
        Ok(cfg!(unix) && setting.is_none_or(|value| value.starts_with(b"true")))
    }

    fn paths_as_bytes(&self) -> Vec<Vec<u8>> {
        self.paths.iter().map(|path| slashed(path)).collect()
    }

    fn git(&self, name: &'static str) -> Git {
        Git::new(&self.repo.top, name)
    }

    fn own(&self, name: &'static str) -> Git {
        with_own_index(self.repo, self.scratch, name)
    }
}
