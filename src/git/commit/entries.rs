//! Reading and writing the entries of an index or a tree.

use std::path::Path;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::git::{Git, GitError, ObjectId, Repo, records};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub mode: String,
    pub id: ObjectId,
}

/// By path from the top.
pub type Entries = HashMap<BString, IndexEntry>;

/// What an index knows of a path beside its entry.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flags {
    pub is_unmerged: bool,
    skip_worktree: bool,
    assume_unchanged: bool,
}

/// The part of an index that lies at or below some paths.
#[derive(Debug, Default)]
pub struct GitIndex {
    pub entries: Entries,
    pub flags: HashMap<BString, Flags>,
}

impl GitIndex {
    pub fn read(ls_files: Git, paths: &[Vec<u8>]) -> Result<Self, GitError> {
        let mut index = Self::default();
        for ([tag, mode, id, stage], path) in list(ls_files.args(["-v", "--stage"]), "ls-files", paths)? {
            let flags = Flags {
                is_unmerged: stage != "0",
                skip_worktree: tag.eq_ignore_ascii_case("S"),
                assume_unchanged: tag != tag.to_ascii_uppercase(),
            };
            index.flags.insert(path.clone(), flags);
            index.entries.insert(path, IndexEntry { mode, id: id.try_into()? });
        }
        Ok(index)
    }

    /// Sets entries in one step, and keeps the flags that their paths have here. `any_id` has the repository's length.
    pub fn write(
        &self,
        update_index: Git,
        entries: &[(&[u8], Option<&IndexEntry>)],
        any_id: &ObjectId,
    ) -> Result<(), GitError> {
        let (mut git, mut input) = (update_index, Vec::new());
        let (mut skipped, mut assumed) = (Vec::new(), Vec::new());
        for &(path, entry) in entries {
            let flags = self.flags.get(path.as_bstr()).copied().unwrap_or_default();
            match entry {
                // `--index-info` clears the flags, and has to come last.
                Some(IndexEntry { mode, id }) if flags.skip_worktree || flags.assume_unchanged => {
                    git = git.args(["--cacheinfo", mode, id.as_str()]).arg(&*path.to_path_lossy());
                    let as_argument = std::path::Path::new(".").join(path.to_path_lossy());
                    skipped.extend(flags.skip_worktree.then(|| as_argument.clone()));
                    assumed.extend(flags.assume_unchanged.then_some(as_argument));
                }
                Some(IndexEntry { mode, id }) => {
                    input.extend([format!("{mode} {id}\t").as_bytes(), path, b"\0"].concat())
                }
                // Mode 0 takes the path out, whatever the name that goes with it.
                None => input.extend([format!("0 {any_id}\t").as_bytes(), path, b"\0"].concat()),
            }
        }
        let git = git.arg("--skip-worktree").args(skipped).arg("--assume-unchanged").args(assumed);
        git.args(["-z", "--index-info"]).input(input).run().map(drop)
    }
}

pub fn in_tree(ls_tree: Git, tree: &ObjectId, paths: &[Vec<u8>]) -> Result<Entries, GitError> {
    let listed = list(ls_tree.arg("-r").arg(tree), "ls-tree", paths)?;
    listed.into_iter().map(|([mode, _kind, id], path)| Ok((path, IndexEntry { mode, id: id.try_into()? }))).collect()
}

/// Records of `N` fields, a tab and a path.
fn list<const N: usize>(
    git: Git,
    command: &'static str,
    paths: &[Vec<u8>],
) -> Result<Vec<([String; N], BString)>, GitError> {
    let listed = git.arg("-z").paths(paths.iter().map(|path| path.to_path_lossy().into_owned())).run()?;
    let read = |record: &[u8]| {
        let (fields, path) = record.split_once_str("\t")?;
        let fields: Vec<String> = fields.to_str().ok()?.split(' ').map(String::from).collect();
        Some((fields.try_into().ok()?, path.into()))
    };
    records(&listed).map(read).collect::<Option<_>>().ok_or(GitError::Unreadable { command })
}

/// Git on an index in `scratch`, and not the user's.
pub fn with_own_index(repo: &Repo, scratch: &Path, name: &'static str) -> Git {
    Git::new(&repo.top, name).without_hooks().env("GIT_INDEX_FILE", scratch.join("index"))
}
