//! The files that differ between two commits, with their bytes.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Git, GitError, ObjectId, Repo, records};

/// A file that differs between two commits. A rename is a deletion and a creation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedFile {
    /// From the project's root.
    pub path: PathBuf,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blob {
    /// Of a link, its target.
    pub bytes: Vec<u8>,
    pub is_executable: bool,
    pub is_link: bool,
}

impl Repo {
    /// The files below the project's root that differ between two commits or trees, in the order of their paths.
    pub fn changes(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<ChangedFile>, GitError> {
        changes(|name| self.git(name), self.prefix(), [from, to])
    }

    /// The old and new path of each of those files that git takes for renamed, edited or not.
    pub fn renames(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<(PathBuf, PathBuf)>, GitError> {
        let options = ["-r", "-z", "--relative", "--find-renames", "--diff-filter=R", "--name-status"];
        let listed = self.git("diff-tree").args(options).args([from, to]).run()?;
        let fields: Vec<PathBuf> = records(&listed).map(|field| field.to_path_lossy().into_owned()).collect();
        Ok(fields.as_chunks().0.iter().map(|[_status, old, new]| (old.clone(), new.clone())).collect())
    }
}

pub(super) fn changes(
    git: impl Fn(&'static str) -> Git,
    prefix: &Path,
    trees: [&ObjectId; 2],
) -> Result<Vec<ChangedFile>, GitError> {
    let listed = git("diff-tree").args(["-r", "-z", "--no-renames"]).args(trees).run()?;
    let listed: Vec<_> = records(&listed).collect();
    let mut entries = Vec::new();
    for pair in listed.chunks_exact(2) {
        let Some(&[old_mode, new_mode, old, new]) = pair[0][1..].fields().collect::<Vec<_>>().first_chunk() else {
            return Err(GitError::Unreadable { command: "diff-tree" });
        };
        if let Ok(path) = pair[1].to_path_lossy().strip_prefix(prefix) {
            let sides = [(old_mode, old), (new_mode, new)].map(|side| (side.0 != b"000000").then_some(side));
            entries.push((path.to_owned(), sides));
        }
    }
    let wanted = entries.iter().flat_map(|(_, sides)| sides.iter().flatten()).flat_map(|(_, id)| [id, &b"\n"[..]]);
    let contents = git("cat-file").arg("--batch").input(bstr::concat(wanted)).run()?;
    let mut rest = contents.as_slice();
    let mut blob = |side: Option<(&[u8], _)>| {
        let read = |(mode, _)| next_blob(&mut rest, mode).ok_or(GitError::Unreadable { command: "cat-file" });
        side.map(read).transpose()
    };
    entries.into_iter().map(|(path, [old, new])| Ok(ChangedFile { path, old: blob(old)?, new: blob(new)? })).collect()
}

/// Takes one answer of `cat-file --batch` off the front.
fn next_blob(rest: &mut &[u8], mode: &[u8]) -> Option<Blob> {
    let (header, body) = rest.split_once_str("\n")?;
    let (bytes, after) = body.split_at_checked(header.fields().nth(2)?.to_str().ok()?.parse().ok()?)?;
    *rest = after.get(1..)?;
    Some(Blob { bytes: bytes.into(), is_executable: mode == b"100755", is_link: mode == b"120000" })
}
