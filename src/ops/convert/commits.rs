//! What commits changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git::{Blob, GitError, Repo};
use crate::report::diff::{DiffKind, DiffSide, FileDiff};

pub struct CommitChanges {
    pub files: Vec<FileDiff>,
    /// The subject, if it is a single commit.
    pub summary: Option<String>,
}

/// The change that one commit made to its first parent, or that from `A` to `B` for `A..B`.
pub fn changes_of(repo: &Repo, revision: &str) -> Result<CommitChanges, GitError> {
    let resolve = |name: &str| repo.resolve(if name.is_empty() { "HEAD" } else { name });
    let (from, to, summary) = match revision.split_once("..") {
        Some((from, to)) => (resolve(from)?, resolve(to)?, None),
        None => {
            let commit = repo.resolve(revision)?;
            let object = repo.git("cat-file").arg("commit").arg(&commit).run()?;
            let (headers, message) = object.split_once_str("\n\n").unwrap_or((&object, b""));
            // In a shallow clone a parent may be named but missing, which must not pass for a first commit.
            let has_parent = headers.lines().any(|line| line.starts_with(b"parent "));
            let parent = if has_parent { repo.resolve(&format!("{commit}^"))? } else { repo.empty_tree()? };
            (parent, commit, message.lines().next().map(|subject| subject.to_str_lossy().into_owned()))
        }
    };
    let files = repo.changes(&from, &to)?.into_iter().map(|change| {
        let path = change.path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        let file = FileDiff {
            old: change.old.map(|blob| side(&path, blob)),
            new: change.new.map(|blob| side(&path, blob)),
            edits: Vec::new(),
        };
        (change.path, file)
    });
    Ok(CommitChanges { files: with_renames(files.collect(), &repo.renames(&from, &to)?), summary })
}

fn side(path: &str, blob: Blob) -> DiffSide {
    let kind = match blob {
        Blob { is_link: true, .. } => DiffKind::Link,
        Blob { is_executable: true, .. } => DiffKind::Executable,
        _ => DiffKind::File,
    };
    DiffSide { path: path.into(), kind, bytes: blob.bytes.into() }
}

/// Makes one file of each deleted and new one that are a rename.
fn with_renames(mut files: BTreeMap<PathBuf, FileDiff>, renames: &[(PathBuf, PathBuf)]) -> Vec<FileDiff> {
    // Where a file gives way to a folder or a folder to a file, the old has to go before the new can come.
    let swaps_with_a_folder = |path: &Path| {
        let next = files.range(path.to_owned()..).nth(1);
        next.is_some_and(|(next, _)| next.starts_with(path))
            || path.ancestors().skip(1).any(|it| files.contains_key(it))
    };
    let is_plain = |(from, to): &&(PathBuf, PathBuf)| {
        let sides = files.get(from).and_then(|it| it.old.as_ref()).zip(files.get(to).and_then(|it| it.new.as_ref()));
        sides.is_some_and(|(old, new)| old.kind == new.kind) && !swaps_with_a_folder(from) && !swaps_with_a_folder(to)
    };
    for (from, to) in renames.iter().filter(is_plain).collect::<Vec<_>>() {
        let old = files.remove(from).and_then(|file| file.old);
        files.entry(to.clone()).or_default().old = old;
    }
    files.into_values().collect()
}
