//! Keeps a patch from deleting, with a folder, what no pack shows and git cannot bring back.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ignore::WalkBuilder;

use super::{ProjectFiles, veto};
use crate::plan::{Plan, RelPath, Veto, slashed};
use crate::workspace::first_mount;

/// What Python and file managers leave in any folder, and make again by themselves.
const LITTER: [&str; 3] = ["__pycache__", ".DS_Store", "Thumbs.db"];

pub fn is_litter(path: &Path) -> bool {
    path.iter().any(|name| LITTER.iter().any(|litter| name == *litter))
}

/// Refuses each edit that deletes a folder with ignored or mounted content.
pub fn keep_hidden_content(files: ProjectFiles, plan: &mut Plan) {
    if files.options.force && !files.options.is_untrusted {
        return;
    }
    let deleted = plan.files.iter().filter(|file| file.is_folder && file.to.is_none());
    let objections: Vec<_> = deleted
        .filter_map(|file| Some((*file.edits.first()?, objection(files.workspace.root(), file.from.as_ref()?, plan)?)))
        .collect();
    for (number, objection) in objections {
        veto(plan, number, objection, Vec::new());
    }
}

fn objection(root: &Path, folder: &RelPath, plan: &Plan) -> Option<Veto> {
    let at = root.join(folder.as_str());
    let (found, what) = match first_mount(&at) {
        Some(mount) => (mount, "is mounted from elsewhere"),
        None => {
            // What the patch moves out, or deletes by its own name, does not go unseen.
            let named = plan.files.iter().flat_map(|file| &file.from).filter(|path| *path != folder);
            (first_ignored(root, &at, named.map(|path| root.join(path.as_str())).collect())?, "git does not keep")
        }
    };
    let shown = slashed(found.strip_prefix(root).unwrap_or(&found));
    Some(Veto {
        code: "hidden-content",
        message: format!("deleting the folder would also delete {shown}, which {what}"),
        help: "Delete the files that you mean by their names. --force deletes the folder with all in it.".into(),
    })
}

/// A file in the folder that an ignore file names, or that belongs to a repository's own `.git`.
fn first_ignored(root: &Path, folder: &Path, named: HashSet<PathBuf>) -> Option<PathBuf> {
    // From the root, since a folder above may be the one that is ignored.
    let wanted = folder.to_owned();
    let is_on_the_way = move |path: &Path| wanted.starts_with(path) || path.starts_with(&wanted);
    let unignored = WalkBuilder::new(root)
        .hidden(false)
        .require_git(root.ancestors().any(|above| above.join(".git").exists()))
        .filter_entry(move |entry| is_on_the_way(entry.path()) && entry.file_name() != ".git")
        .build();
    let unignored: HashSet<PathBuf> = unignored.flatten().map(ignore::DirEntry::into_path).collect();
    let all = WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| !named.contains(entry.path()))
        .build();
    let files = all.flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let is_hidden = |path: &PathBuf| !unignored.contains(path) && !path.strip_prefix(root).is_ok_and(is_litter);
    files.map(ignore::DirEntry::into_path).find(is_hidden)
}
