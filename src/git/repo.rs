use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::command::failure;
use super::{Git, GitError};

/// The full hexadecimal name of a commit, tree or blob, and so always safe as an argument.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectId(String);

impl ObjectId {
    pub(super) fn read(command: &'static str, output: &[u8]) -> Result<Self, GitError> {
        Self::try_from(output.trim().to_str_lossy().into_owned()).map_err(|_| GitError::Unreadable { command })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl TryFrom<String> for ObjectId {
    type Error = GitError;

    fn try_from(id: String) -> Result<Self, GitError> {
        let valid = matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if valid { Ok(Self(id)) } else { Err(GitError::UnknownRevision(id)) }
    }
}

impl AsRef<OsStr> for ObjectId {
    fn as_ref(&self) -> &OsStr {
        self.0.as_ref()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// A checkout, seen from a project's root, which may lie below the checkout's top.
#[derive(Debug, Clone)]
pub struct Repo {
    pub(super) root: PathBuf,
    pub(super) top: PathBuf,
    /// This checkout's own `.git` folder.
    pub(super) git_dir: PathBuf,
    /// The `.git` folder that linked worktrees share.
    pub(super) common_dir: PathBuf,
}

impl Repo {
    /// The checkout that `root` lies in, if any.
    pub fn discover(root: &Path) -> Result<Option<Self>, GitError> {
        let root = dunce::canonicalize(root).map_err(GitError::at(root))?;
        if !root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        let output = Git::new(&root, "rev-parse").args(["--show-toplevel", "--git-dir"]).env("LC_ALL", "C").output()?;
        if !output.status.success() {
            // Git has one status for "none here" and for "there is one, and I refuse it".
            let none_here = output.stderr.to_ascii_lowercase().starts_with(b"fatal: not a git repository (or any");
            return if none_here { Ok(None) } else { Err(failure("rev-parse", &output)) };
        }
        let folders: Result<Vec<_>, _> =
            output.stdout.lines().map(|line| dunce::canonicalize(root.join(line.to_path_lossy()))).collect();
        match folders.ok().and_then(|folders| <[PathBuf; 2]>::try_from(folders).ok()) {
            Some([top, git_dir]) if root.starts_with(&top) => {
                // Older versions of git answer `--git-common-dir` wrongly from below the top.
                let named = fs::read(git_dir.join("commondir")).unwrap_or_default();
                let common_dir = git_dir.join(named.trim_end().to_path_lossy());
                let common_dir = dunce::canonicalize(&common_dir).map_err(GitError::at(common_dir))?;
                Ok(Some(Self { root, top, git_dir, common_dir }))
            }
            _ => Err(GitError::Unreadable { command: "rev-parse" }),
        }
    }

    /// The checkout that keeps the files of `root`. One that ignores the whole project does not.
    pub fn keeping(root: &Path) -> Result<Option<Self>, GitError> {
        let Some(repo) = Self::discover(root)? else { return Ok(None) };
        let is_ignored = repo.root != repo.top && repo.git("check-ignore").args(["--quiet", "."]).ask()?.is_some();
        Ok((!is_ignored).then_some(repo))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The way from the top to the root.
    pub fn prefix(&self) -> &Path {
        self.root.strip_prefix(&self.top).expect("discovery saw the root below the top")
    }

    /// `git NAME`, to be run in the root.
    pub fn git(&self, name: &'static str) -> Git {
        Git::new(&self.root, name)
    }

    /// The commit that a user's revision names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, GitError> {
        let unknown = || GitError::UnknownRevision(revision.into());
        // In two steps, since `:/text` would take a suffix for more text.
        let object = self.verify(revision)?.ok_or_else(unknown)?;
        self.verify(&format!("{object}^{{commit}}"))?.ok_or_else(unknown)
    }

    /// The current commit. There is none before the first.
    pub fn head(&self) -> Result<Option<ObjectId>, GitError> {
        self.verify("HEAD")
    }

    /// The tree with nothing in it, which stands in for the parent of the first commit.
    pub fn empty_tree(&self) -> Result<ObjectId, GitError> {
        ObjectId::read("hash-object", &self.git("hash-object").args(["-t", "tree", "--stdin"]).run()?)
    }

    fn verify(&self, name: &str) -> Result<Option<ObjectId>, GitError> {
        // Git would take it for an option, and allows no ref of such a name.
        if name.starts_with('-') {
            return Ok(None);
        }
        let answer = self.git("rev-parse").args(["--quiet", "--verify", name]).ask()?;
        // `^REV` verifies too, and names no object.
        Ok(answer.and_then(|id| ObjectId::read("rev-parse", &id).ok()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_and_paths_are_never_options_or_patterns() {
        let folder = tempfile::tempdir().unwrap();
        assert!(Repo::discover(folder.path()).unwrap().is_none());
        Git::new(folder.path(), "init").run().unwrap();
        fs::create_dir(folder.path().join("app")).unwrap();
        for name in ["[a]", "a", "--all"] {
            fs::write(folder.path().join("app").join(name), name).unwrap();
        }

        let repo = Repo::discover(&folder.path().join("app")).unwrap().unwrap();
        assert_eq!(repo.prefix(), Path::new("app"));
        assert_eq!(repo.head().unwrap(), None);
        let listed = repo.git("ls-files").args(["-z", "-o"]).paths(["[a]", "--all"]).run().unwrap();
        assert_eq!(listed, b"--all\0[a]\0");
        for revision in ["--all", "--git-dir", "HEAD", ""] {
            assert!(matches!(repo.resolve(revision), Err(GitError::UnknownRevision(_))), "{revision}");
        }
    }
}
