use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::ValidateError;
use crate::git::{self, Provided, Staging, Worktree};
use crate::plan::{ChangeSet, RelPath, Step};
use crate::text::Content;

/// The staging worktree with a change set in it. Other trials of the project wait until it is dropped.
#[derive(Debug)]
pub struct Trial<'a> {
    worktree: Worktree,
    _turn: Staging<'a>,
}

impl<'a> Trial<'a> {
    /// `changes` was planned against the checkout, so checks see the very bytes that would be written there.
    pub fn new(staging: Staging<'a>, provided: &Provided, changes: &ChangeSet) -> Result<Self, ValidateError> {
        let worktree = staging.sync(provided, &changes.paths())?;
        for step in &changes.steps {
            take(step, worktree.root()).map_err(|source| ValidateError::Stage { path: step.path().clone(), source })?;
        }
        Ok(Self { worktree, _turn: staging })
    }

    /// Where the checks run.
    pub fn folder(&self) -> &Path {
        self.worktree.root()
    }
}

/// No journal is kept: the next sync repairs whatever is left here.
fn take(step: &Step, root: &Path) -> io::Result<()> {
    // Empty and ignored folders are not copied, and a build may have left a file where the checkout has none.
    let clear = |path: &RelPath| {
        git::make_folders(root, &Path::new(path.as_str()).with_file_name(""))?;
        let path = root.join(path.as_str());
        git::remove(&path).map(|()| path)
    };
    match step {
        Step::Replace { path, content, mode, .. } => write(&clear(path)?, content, Some(*mode)),
        Step::Create { path, content, mode } => write(&clear(path)?, content, *mode),
        Step::MakeFolder { path } => git::make_folders(root, path.as_str().as_ref()),
        Step::Remove { path, .. } => clear(path).map(drop),
        Step::Move { from, to } => match fs::symlink_metadata(root.join(from.as_str())) {
            Ok(_) => fs::rename(root.join(from.as_str()), clear(to)?),
            Err(_) => fs::create_dir(clear(to)?),
        },
    }
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn write(path: &Path, content: &Content, mode: Option<u32>) -> io::Result<()> {
    let mut file = io::BufWriter::new(File::create_new(path)?);
    content.chunks().iter().try_for_each(|chunk| file.write_all(chunk))?;
    #[cfg(unix)]
    if let Some(mode) = mode {
        file.get_ref().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    file.flush()
}
