//! Keeps a model's own changes from uncovering a secret file, or one that `.apignore` hides.

use std::path::Path;

use ignore::WalkBuilder;

use crate::context::ApIgnoreCache;
use crate::plan::{ChangeSet, RelPath, Step};
use crate::secrets::is_secret_file;
use crate::workspace::Touch;

pub(super) const LIST: &str = ".apignore";

/// Why a change would let a model read what is withheld from it. The words are for the model.
#[derive(Debug, thiserror::Error)]
pub enum Exposure {
    #[error("only the user may change {0}")]
    ChangesList(RelPath),
    #[error("moving {0} would uncover a file that is withheld from you")]
    Moves(RelPath),
}

impl Exposure {
    /// Judges changes that are not written yet.
    pub fn by_changes(root: &Path, changes: &ChangeSet) -> Option<Self> {
        let moves = changes.steps.iter().filter_map(|step| match step {
            Step::Move { from, to } => Some((from, to)),
            _ => None,
        });
        Self::find(root, changes.paths(), &Vec::from_iter(moves))
    }

    /// Judges taking back the apply that made these changes.
    pub fn by_undoing(root: &Path, touches: &[Touch]) -> Option<Self> {
        let moves = touches.iter().rev().filter_map(|touch| match touch {
            Touch::Renamed { from, path } => Some((path, from)),
            _ => None,
        });
        let moves = Vec::from_iter(moves);
        Self::find(root, touches.iter().map(Touch::path).chain(moves.iter().map(|(_, to)| *to)), &moves)
    }

    fn find<'a>(
        root: &Path,
        changed: impl IntoIterator<Item = &'a RelPath>,
        moves: &[(&RelPath, &RelPath)],
    ) -> Option<Self> {
        if let Some(list) = changed.into_iter().find(|path| is_list(root, path)) {
            return Some(Self::ChangesList(list.clone()));
        }
        let is_withheld = |path: String| is_withheld(root, &path);
        moves.iter().enumerate().find_map(|(index, &(from, to))| {
            let is_uncovered =
                |rest: &String| is_withheld(format!("{from}{rest}")) && !is_withheld(format!("{to}{rest}"));
            let moved = endings_below(&root.join(before(&moves[..index], from).as_str()));
            moved.iter().any(is_uncovered).then(|| Self::Moves(from.clone()))
        })
    }
}

/// Whether no model is shown the file.
pub(super) fn is_withheld(root: &Path, path: &str) -> bool {
    withheld_test(root)(path)
}

/// [`is_withheld`] for many paths.
pub(super) fn withheld_test(root: &Path) -> impl FnMut(&str) -> bool {
    let mut lists = ApIgnoreCache::new(root);
    move |path| is_secret_file(path) || lists.hides(path)
}

/// An `.apignore`, or the file that one in a folder above it links to.
fn is_list(root: &Path, path: &RelPath) -> bool {
    let file = root.join(path.as_str());
    let links_to_it = |folder: &Path| dunce::canonicalize(folder.join(LIST)).is_ok_and(|list| list == file);
    path.file_name().eq_ignore_ascii_case(LIST)
        || file.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).any(links_to_it)
}

/// The present path of what these moves will bring to `path`.
fn before(moves: &[(&RelPath, &RelPath)], path: &RelPath) -> RelPath {
    moves.iter().rev().fold(path.clone(), |path, (from, to)| {
        path.below(to).and_then(|rest| RelPath::new(&format!("{from}{rest}")).ok()).unwrap_or(path)
    })
}

/// The suffixes of all that moves with the path: `""` for itself, and `"/a/b"` for each entry below it.
pub(super) fn endings_below(path: &Path) -> Vec<String> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return vec![String::new()];
    }
    let entries = WalkBuilder::new(path).standard_filters(false).build().flatten();
    let ending = |rest: &Path| rest.iter().map(|name| format!("/{}", name.to_string_lossy())).collect();
    entries.filter_map(|entry| entry.path().strip_prefix(path).ok().map(ending)).collect()
}
