//! The checkout with a change set in it, as only the checks see it.
//!
//! It is an overlay at the checkout's own path. So whatever leads to the project leads to the patched files, be it an
//! editable install, a workspace's link or a sibling folder, and every ignored file is there without being copied.

use std::io;
use std::path::{Path, PathBuf};

use super::layers::Layers;
use super::{CheckoutWatcher, Doubt, Staging};
use crate::git::Repo;
use crate::plan::{ChangeSet, RelPath};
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
}

fn write(staging: &mut Staging, layers: &Layers, changes: &ChangeSet) -> io::Result<()> {
    staging.reset(layers.top)?;
    let paths = changes.paths();
    // Those of a run that was killed before it could settle them.
    let earlier = staging.note_tried(&paths)?.into_iter().filter(|path| !paths.contains(&path));
    earlier.into_iter().try_for_each(|path| layers.touch(&path))?;
    changes.steps.iter().try_for_each(|step| layers.take(step))
}
