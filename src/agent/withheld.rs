//! Keeps a patch, which needs no permission, from uncovering what the model may not read.

use std::path::Path;

use ignore::WalkBuilder;

use crate::context::{is_apignored, is_secret_file};
use crate::plan::{ChangeSet, RelPath, Step};

/// Why the changes would let the model read a secret file, or one that `.apignore` hides.
pub(super) fn exposure(root: &Path, changes: &ChangeSet) -> Option<String> {
    let is_list =
        |path: &&RelPath| path.as_str().rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(".apignore"));
    if let Some(list) = changes.paths().into_iter().find(is_list) {
        return Some(format!("only the user may change {list}"));
    }
    let is_withheld = |path: &str| is_secret_file(path) || is_apignored(root, path);
    changes.steps.iter().find_map(|step| {
        let Step::Move { from, to } = step else { return None };
        let is_uncovered =
            |rest: &String| is_withheld(&format!("{from}{rest}")) && !is_withheld(&format!("{to}{rest}"));
        let mut moved = [String::new()].into_iter().chain(paths_below(&root.join(from.as_str())));
        moved
            .any(|rest| is_uncovered(&rest))
            .then(|| format!("moving {from} would uncover a file that is withheld from you"))
    })
}

/// Each starts with `/`.
fn paths_below(folder: &Path) -> Vec<String> {
    if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Vec::new();
    }
    let entries = WalkBuilder::new(folder).standard_filters(false).build().flatten().skip(1);
    let slashed = |path: &Path| format!("/{}", path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    entries.filter_map(|entry| entry.path().strip_prefix(folder).ok().map(slashed)).collect()
}
