//! What commits changed.

use bstr::ByteSlice;
use bytes::Bytes;
use foldhash::HashMap;

use crate::git::{Blob, GitError, Repo};
use crate::report::diff::{FileDiff, Kind, Side};

pub struct Changes {
    pub files: Vec<FileDiff>,
    /// The subject, if it is a single commit.
    pub summary: Option<String>,
}

/// The change that one commit made to its first parent, or that from `A` to `B` for `A..B`.
pub fn changes_of(repo: &Repo, revision: &str) -> Result<Changes, GitError> {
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
        FileDiff {
            old: change.old.map(|blob| side(&path, blob)),
            new: change.new.map(|blob| side(&path, blob)),
            edits: Vec::new(),
        }
    });
    Ok(Changes { files: with_renames(files.collect()), summary })
}

fn side(path: &str, blob: Blob) -> Side {
    let kind = match blob {
        Blob { is_link: true, .. } => Kind::Link,
        Blob { is_executable: true, .. } => Kind::Executable,
        _ => Kind::File,
    };
    Side { path: path.into(), kind, bytes: blob.bytes.into() }
}

/// Pairs each new file with a deleted one that has the same bytes.
fn with_renames(mut files: Vec<FileDiff>) -> Vec<FileDiff> {
    let lone = |side: &Option<Side>, other: &Option<Side>| {
        side.as_ref()
            .filter(|side| other.is_none() && !side.bytes.is_empty())
            .map(|side| (side.bytes.clone(), side.kind as u8))
    };
    let deleted = files.iter().zip(0..).filter_map(|(file, at)| Some((lone(&file.old, &file.new)?, at)));
    let mut deleted: HashMap<(Bytes, u8), usize> = deleted.collect();
    for at in 0..files.len() {
        if let Some(from) = lone(&files[at].new, &files[at].old).and_then(|key| deleted.remove(&key)) {
            files[at].old = files[from].old.take();
        }
    }
    files.retain(|file| file.old.is_some() || file.new.is_some());
    files
}
