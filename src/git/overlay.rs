//! A worktree in the checkout's place, as its commands see it.
//!
//! The worktree is the upper layer of an overlay at the checkout's own path. Below it a mask hides the checkout's
//! files, but for those that a worktree lacks: ignored ones, empty folders and the repository. A command can use
//! those, and what it writes to them lands in the worktree.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use tempfile::TempDir;

use super::copying::{FileSet, folders_of};
use super::files::{copy_folders, is_outdated, is_same_file, remove, set_modified};
use super::listing::files_below;
use super::{GitError, Worktree};
use crate::process::{Mount, Sandbox, whiteout};

#[derive(Debug)]
pub struct GitOverlay {
    /// Commands that run in it see the worktree at the checkout's path.
    pub sandbox: Sandbox,
    /// The checkout's files that the worktree has changed or deleted.
    pub changed: Vec<PathBuf>,
    _mask: TempDir,
    _pointer: GitFileGuard,
}

/// The worktree's `.git` file would hide the checkout's repository. This puts it back.
#[derive(Debug)]
struct GitFileGuard(Worktree);

impl Drop for GitFileGuard {
    fn drop(&mut self) {
        // The next checkpoint tries again.
        let _ = self.0.mend_pointer();
    }
}

impl Worktree {
    /// Fails where the system allows no overlay on this checkout.
    pub fn can_overlay(&self, sandbox: &Sandbox) -> io::Result<()> {
        // It holds only what a killed run left.
        remove(&self.scratch())?;
        sandbox.with_mounts(&[Mount::Throwaway(self.source.clone())], &self.scratch()).map(drop)
    }

    pub fn overlay(&self, sandbox: &Sandbox) -> Result<GitOverlay, GitError> {
        let (saved, listed) = rayon::join(|| self.saved_files(), || self.checkout_files(Vec::new()));
        let (saved, listed) = (saved?, listed?);
        let mut changed = self.outdate_builds(&saved).map_err(GitError::at(self.top()))?;
        changed.extend(listed.keys().filter(|path| saved.binary_search(path).is_err()).cloned());
        let pointer = GitFileGuard(self.clone());
        let mount = || {
            let mask = self.mask(&listed)?;
            // A link to the checkout would now lead to itself, and the overlay shows what it stood for.
            let is_link =
                |path: &&PathBuf| fs::read_link(self.top().join(path)).is_ok_and(|to| to == self.source.join(path));
            self.provided.iter().filter(is_link).try_for_each(|link| remove(&self.top().join(link)))?;
            remove(&self.top().join(".git"))?;
            Ok((sandbox.with_mounts(&self.mounts(mask.path()), &self.scratch())?, mask))
        };
        let (sandbox, mask) = mount().map_err(GitError::Overlay)?;
        let changed = changed.iter().map(|path| self.source.join(path)).collect();
        Ok(GitOverlay { sandbox: sandbox.with_pnpm_store(&self.source), changed, _mask: mask, _pointer: pointer })
    }

    /// The ignored files that hide a newer one of the checkout, from the top. Provided ones stay as they were given.
    pub fn outdated_files(&self) -> Result<Vec<PathBuf>, GitError> {
        let saved = self.saved_files()?;
        let is_provided = |path: &Path| self.provided.iter().any(|provided| path.starts_with(provided));
        let mut files = files_below(self.top(), false)?;
        files.retain(|path| saved.binary_search(path).is_err() && !is_provided(path));
        files.retain(|path| is_outdated(&self.top().join(path), &self.source.join(path)));
        Ok(files)
    }

    fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    /// Git may write its index and the files of its filters, which last for one command. A commit or a stash would
    /// vanish with them, so it cannot be made.
    fn mounts(&self, mask: &Path) -> Vec<Mount> {
        let mut mounts =
            vec![Mount::Overlay { at: self.source.clone(), mask: Some(mask.into()), upper: self.top().into() }];
        if !self.common_dir.starts_with(&self.folder) {
            mounts.extend(
                (!self.common_dir.starts_with(&self.source)).then(|| Mount::Throwaway(self.common_dir.clone())),
            );
            mounts.extend(dunce::canonicalize(self.common_dir.join("objects")).map(Mount::ReadOnly));
        }
        mounts
    }

    /// A layer that hides `listed`, in whole folders where it can.
    fn mask(&self, listed: &FileSet) -> io::Result<TempDir> {
        let folders = folders_of(listed.keys());
        let entries_of = |folder: &PathBuf| {
            let entries = fs::read_dir(self.source.join(folder)).into_iter().flatten().flatten();
            Vec::from_iter(entries.map(|entry| folder.join(entry.file_name())))
        };
        let entries: Vec<PathBuf> = folders.par_iter().flat_map(entries_of).collect();
        // Python would take its bytecode for that of a changed file with the same size and second.
        let is_hidden =
            |path: &&PathBuf| listed.contains_key(*path) || folders.contains(*path) || path.ends_with("__pycache__");
        let (hidden, shown): (Vec<_>, Vec<_>) = entries.iter().partition(is_hidden);
        let state = self.prefix().join(".ap/state");
        let open = folders_of(shown);

        fs::create_dir_all(self.scratch())?;
        let mask = TempDir::new_in(self.scratch())?;
        open.iter().try_for_each(|folder| copy_folders(&self.source, mask.path(), folder))?;
        let is_outermost = |path: &&PathBuf| !open.contains(*path) && path.parent().is_some_and(|it| open.contains(it));
        hidden.into_iter().filter(is_outermost).try_for_each(|path| whiteout(&mask.path().join(path)))?;
        // The worktree has a history of its own. This fails only where that is hidden already.
        if self.source.join(&state).exists() {
            let holder = mask.path().join(state.with_file_name(""));
            let _ = fs::create_dir_all(holder).and_then(|()| whiteout(&mask.path().join(state)));
        }
        Ok(mask)
    }

    /// Gives the files that differ from the checkout's, and makes them newer than anything that the user has built.
    ///
    /// Else, if the agent edits `lib.rs` and the user then runs `cargo build`, Cargo takes the user's build for
    /// one of the agent's file. They keep their order, by which `make` knows what the agent has generated from what.
    fn outdate_builds(&self, saved: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let compare = |path: &PathBuf| {
            let (original, copy) = (self.source.join(path), self.top().join(path));
            let ours = fs::symlink_metadata(&copy).ok().filter(fs::Metadata::is_file)?;
            let modified = ours.modified().ok()?;
            let theirs = fs::metadata(&original).and_then(|found| Ok((found.modified()?, found.len()))).ok();
            if theirs == Some((modified, ours.len())) {
                return None;
            }
            let differs = !is_same_file(&original, &copy).unwrap_or(false);
            // A file that the user changed and changed back may have been built in between.
            (differs || theirs.is_some_and(|(time, _)| time > modified)).then(|| (modified, path.clone(), differs))
        };
        let mut outdated: Vec<_> = saved.par_iter().filter_map(compare).collect();
        outdated.sort();
        let mut time = SystemTime::now();
        for (_, path, _) in &outdated {
            set_modified(&self.top().join(path), time)?;
            time += Duration::from_micros(1);
        }
        Ok(outdated.into_iter().filter_map(|(_, path, differs)| differs.then_some(path)).collect())
    }
}
