//! The checkout with a change set in it, as only the checks see it.
//!
//! It is an overlay at the checkout's own path. So whatever leads to the project leads to the patched files, be it an
//! editable install, a workspace's link or a sibling folder, and every ignored file is there without being copied.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::format::adopt_files;
use super::layers::Layers;
use super::{CheckoutWatcher, Doubt, Staging};
use crate::git::{self, GitError, Repo};
use crate::plan::{ChangeSet, RelPath, slashed};
use crate::process::{Mount, Sandbox};

#[derive(Debug)]
pub struct Trial {
    /// Commands that run in it see the change set.
    pub sandbox: Sandbox,
    pub watcher: CheckoutWatcher,
    /// Stands for the project's root, and holds the files that the change set or a command wrote.
    written: PathBuf,
}

impl Trial {
    /// `changes` was planned against `root`. What commands write below `shared` reaches the checkout.
    pub fn new(
        staging: &mut Staging,
        root: &Path,
        repo: Option<&Repo>,
        shared: &[RelPath],
        changes: &ChangeSet,
    ) -> Result<Self, Doubt> {
        let in_checkout = |path: &RelPath| root.join(path.as_str());
        let patched = Vec::from_iter(changes.paths().into_iter().map(in_checkout));
        let is_real = |path: &PathBuf| dunce::canonicalize(path).is_ok_and(|real| real == *path);
        let shared = Vec::from_iter(shared.iter().map(in_checkout).filter(is_real));
        if shared.iter().any(|shared| patched.iter().any(|path| path.starts_with(shared) || shared.starts_with(path))) {
            return Err(Doubt::Shared);
        }
        let top = repo.map_or(root, Repo::top);
        let prefix = repo.map_or(Path::new(""), Repo::prefix);
        let layers = Layers { top, prefix, upper: staging.upper(), mask: staging.mask() };
        write(staging, &layers, changes).map_err(Doubt::NoOverlay)?;

        let written = layers.upper.join(prefix);
        let mut mounts = vec![Mount::Overlay { at: top.into(), mask: Some(layers.mask), upper: layers.upper }];
        mounts.extend(shared.into_iter().map(Mount::Shared));
        // A linked worktree's or a submodule's repository lies elsewhere.
        if let Some(repository) = repo.map(Repo::common_dir).filter(|folder| !folder.starts_with(top)) {
            mounts.push(Mount::Throwaway(repository.into()));
        }
        let sandbox = Sandbox::default().with_mounts(&mounts, &staging.scratch()).map_err(Doubt::NoOverlay)?;
        Ok(Self { sandbox: sandbox.with_pnpm_store(top), watcher: CheckoutWatcher::new(&patched)?, written })
    }

    /// Where a file that the change set wrote lies for `ap`, with all that commands did to it.
    pub fn written(&self) -> &Path {
        &self.written
    }

    /// The files of the change set, and others that git lists in the checkout at `root`, that commands have rewritten.
    pub fn rewritten(&self, root: &Path, repo: Option<&Repo>, changes: &ChangeSet) -> Result<Vec<PathBuf>, GitError> {
        let (written, patched) = (self.written.clone(), changes.paths());
        let found = git::walk(&self.written, false, move |path| !git::is_tagged_cache(&written.join(path)))?;
        let differs = |path: &PathBuf| {
            let is_patched = patched.iter().any(|own| Path::new(own.as_str()) == path);
            !is_patched && git::is_same_file(&root.join(path), &self.written.join(path)).is_ok_and(|same| !same)
        };
        let files = found.into_iter().filter(|found| repo.is_some() && found.kind.is_file());
        let others = BTreeSet::from_iter(files.map(|found| found.path).filter(differs));
        let mut paths = if others.is_empty() { Vec::new() } else { git::listed_by_git(root)? };
        paths.retain(|path| others.contains(path));
        paths.extend(adopt_files(&mut changes.clone(), &self.written).iter().map(|(path, _)| path.as_str().into()));
        Ok(paths)
    }
}

/// Tells the user which of their files the checks rewrote in vain, such as generated code or a lock file.
pub fn dropped_changes(paths: &[PathBuf]) -> Option<String> {
    const MOST: usize = 5;
    let names = Vec::from_iter(paths.iter().take(MOST).map(|path| slashed(path))).join(", ");
    let more = if paths.len() > MOST { format!(" and {} more", paths.len() - MOST) } else { String::new() };
    let text = format!("the checks changed {names}{more}. That is not kept: run them yourself to have it");
    (!paths.is_empty()).then_some(text)
}

fn write(staging: &mut Staging, layers: &Layers, changes: &ChangeSet) -> io::Result<()> {
    staging.reset(layers.top)?;
    let paths = changes.paths();
    // Those of a run that was killed before it could settle them.
    let earlier = staging.note_tried(&paths)?.into_iter().filter(|path| !paths.contains(&path));
    earlier.into_iter().try_for_each(|path| layers.touch(&path))?;
    changes.steps.iter().try_for_each(|step| layers.take(step))
}
