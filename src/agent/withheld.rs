//! Making `.apignore` hold in a worktree, and for the files that reach a model outside a pack.

use std::fs;
use std::path::Path;

use ignore::WalkBuilder;

use super::AgentError;
use crate::context::is_apignored;
use crate::plan::slashed;

const LIST: &str = ".apignore";

/// Whether `.apignore` hides the path, or the file that it leads to.
pub(super) fn is_hidden(root: &Path, path: &str) -> bool {
    let real = dunce::canonicalize(root.join(path)).unwrap_or_default();
    is_apignored(root, path) || real.strip_prefix(root).is_ok_and(|target| is_apignored(root, &slashed(target)))
}

/// A fresh worktree has no file that git ignores, but it needs every list.
pub(super) fn copy_missing_lists(checkout: &Path, worktree: &Path) -> Result<(), AgentError> {
    let entries = WalkBuilder::new(worktree).standard_filters(false).build().flatten();
    for folder in entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())) {
        let copy = folder.path().join(LIST);
        let original = checkout.join(copy.strip_prefix(worktree).expect("the walk stays in the worktree"));
        if original.is_file() && copy.symlink_metadata().is_err() {
            fs::copy(&original, copy).map_err(AgentError::at(original))?;
        }
    }
    Ok(())
}
