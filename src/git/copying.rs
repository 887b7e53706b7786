//! The checkout's files, and a worktree's first copy of them.
//!
//! Copying, not checking out, is what makes line endings, filters, sparse checkouts and submodules come
//! out as the user has them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::case::{self, StoredPaths};
use super::files::{copy_folders, is_folder, make_link, set_modified, share};
use super::listing::{self, is_out_of_reach};
use super::{ExtraPaths, GitError, Worktree};
use crate::plan::RelPath;

/// Files and links by their paths from the top.
pub(super) type FileSet = BTreeMap<PathBuf, Metadata>;

impl Worktree {
    /// What the checkout has and does not ignore, with those of `also` that it has.
    pub(super) fn checkout_files(&self, also: Vec<PathBuf>) -> Result<FileSet, GitError> {
        let is_in_git = !self.common_dir.starts_with(&self.folder);
        let listed =
            if is_in_git { listing::listed_by_git(&self.source) } else { listing::files_below(&self.source, true) };
        let (mut listed, mut also) = (listed?, also);
        if self.ignores_case() {
            let mut stored = StoredPaths::below(&self.source);
            listed.iter_mut().chain(&mut also).for_each(|path| *path = stored.of(path));
        }
        let mut files = FileSet::new();
        self.add_files(listed, &mut files)?;
        self.add_files(also.into_iter().filter(|path| !files.contains_key(path)).collect(), &mut files)?;
        // Git still lists a tracked file whose folder has become a link.
        let links = Vec::from_iter(folders_of(files.keys()).into_iter().filter(|it| !is_folder(&self.source.join(it))));
        files.retain(|path, _| !links.iter().any(|link| path != link && path.starts_with(link)));
        Ok(files)
    }

    pub(super) fn ignores_case(&self) -> bool {
        case::is_ignored_for(&self.folder.join("tree"))
    }

    fn add_files(&self, mut paths: Vec<PathBuf>, files: &mut FileSet) -> Result<(), GitError> {
        // The place of the worktrees may lie in the checkout.
        let own = self.folder.ancestors().find(|folder| folder.ends_with("ap")).into_iter().chain([&*self.folder]);
        if let Some(own) = own.filter_map(|own| own.strip_prefix(&self.source).ok()).find(|own| *own != Path::new("")) {
            paths.retain(|path| !path.starts_with(own));
        }
        let look = |path: PathBuf| fs::symlink_metadata(self.source.join(&path)).ok().map(|found| (path, found));
        for (path, found) in paths.into_par_iter().filter_map(look).collect::<Vec<_>>() {
            if found.is_file() || found.is_symlink() {
                files.insert(path, found);
            } else if self.source.join(&path).join(".git").exists() {
                let inner = listing::listed_by_git(&self.source.join(&path))?;
                self.add_files(inner.iter().map(|file| path.join(file)).collect(), files)?;
            }
        }
        Ok(())
    }

    /// Fills an empty worktree. Gives the files that it got, but for those that are provided.
    pub(super) fn fill(&mut self, provided: &ExtraPaths) -> Result<FileSet, GitError> {
        let from_top = |path: &RelPath| self.prefix().join(path.as_str());
        let links = Vec::from_iter(provided.link.iter().map(from_top).filter(|path| self.source.join(path).exists()));
        let copies = Vec::from_iter(provided.copy.iter().map(from_top));
        let mut also = copies.clone();
        for folder in copies.iter().filter(|path| is_folder(&self.source.join(path))) {
            also.extend(listing::files_below(&self.source.join(folder), false)?.iter().map(|file| folder.join(file)));
        }
        let mut files = self.checkout_files(also)?;
        // An ignore rule for a folder does not match a link to one, so git may list it.
        files.retain(|path, _| !links.contains(path));
        for link in &links {
            let mut others = files.keys().chain(links.iter().filter(|other| *other != link));
            if let Some(path) = others.find(|path| path.starts_with(link) || link.starts_with(path)) {
                return Err(GitError::Linked { link: link.clone(), path: path.clone() });
            }
        }
        for folder in folders_of(files.keys().chain(&links)).iter().map(PathBuf::as_path).chain([self.prefix()]) {
            copy_folders(&self.source, self.top(), folder).map_err(GitError::at(self.top().join(folder)))?;
        }
        files
            .par_iter()
            .try_for_each(|(path, found)| self.copy_file(path, found).map_err(GitError::at(self.source.join(path))))?;
        for link in &links {
            share(&self.source.join(link), &self.top().join(link)).map_err(GitError::at(self.top().join(link)))?;
        }
        self.provided = [copies, links].concat();
        files.retain(|path, _| !self.is_provided(path));
        Ok(files)
    }

    pub(super) fn is_provided(&self, path: &Path) -> bool {
        self.provided.iter().any(|provided| path.starts_with(provided))
    }

    /// A copy keeps its time, so that what the user has built counts as built.
    fn copy_file(&self, path: &Path, found: &Metadata) -> io::Result<()> {
        let (from, to) = (self.source.join(path), self.top().join(path));
        if found.is_symlink() {
            return make_link(&fs::read_link(from)?, &to);
        }
        match fs::copy(&from, &to) {
            // What we may not read, a check may not either.
            Err(error) if is_out_of_reach(&error) && File::open(&from).is_err() => Ok(()),
            // Windows gives a copy that time by itself.
            copied if cfg!(windows) => copied.map(drop),
            copied => copied.and_then(|_| set_modified(&to, found.modified()?)),
        }
    }
}

/// All folders on the way to the paths, with the top as the empty path.
pub(super) fn folders_of<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::from([PathBuf::new()]);
    for path in paths {
        for folder in path.ancestors().skip(1) {
            if folders.contains(folder) {
                break;
            }
            folders.insert(folder.into());
        }
    }
    folders
}
