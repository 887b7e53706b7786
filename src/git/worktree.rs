//! A linked git worktree outside the project that holds the user's files as they are now.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::files::remove;
use super::{Git, GitError, ObjectId, Repo};
use crate::plan::RelPath;

/// Version 1 kept checkpoints in the user's repository.
pub(super) const VERSION: u32 = 2;
pub(super) const RECORD: &str = "worktree.json";
const OWN_REPOSITORY: &str = "repository";

/// Ignored paths that commands need, from the project's root. Those that do not exist are passed over.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtraPaths {
    /// Shared with the checkout through a link.
    pub link: Vec<RelPath>,
    pub copy: Vec<RelPath>,
}

/// A worktree, in a folder that it shares with its records. Commands in it cannot reach those.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub(super) version: u32,
    pub(super) folder: PathBuf,
    top: PathBuf,
    root: PathBuf,
    /// The top of the user's checkout.
    pub(super) source: PathBuf,
    /// The worktree's own folder in the repository. Its `.git` file is not asked: a command can change that.
    pub(super) git_dir: PathBuf,
    pub(super) common_dir: PathBuf,
    /// What is provided, from the top. Checkpoints leave it out.
    pub(super) provided: Vec<PathBuf>,
}

/// Where a project's lasting worktrees belong: below the user's data folder, which no cleaner empties.
pub fn sessions_folder(root: &Path) -> Result<PathBuf, GitError> {
    Ok(data_folder()?.join("worktrees").join(project_key(root)))
}

/// Where a project's patches are tried.
pub fn staging_folder(root: &Path) -> Result<PathBuf, GitError> {
    Ok(private_folder(&data_folder()?.join("staging"))?.join(project_key(root)))
}

fn data_folder() -> Result<PathBuf, GitError> {
    Ok(etcetera::choose_base_strategy().map_err(|_| GitError::NoHome)?.data_dir().join("ap"))
}

fn project_key(root: &Path) -> String {
    format!("{:016x}", xxh3_64(root.as_os_str().as_encoded_bytes()))
}

impl Worktree {
    /// The worktree that [`Worktree::create`] made in `folder`.
    pub fn open(folder: &Path) -> Result<Self, GitError> {
        let record = fs::read(folder.join(RECORD)).map_err(GitError::at(folder))?;
        let worktree = serde_json::from_slice::<Self>(&record).ok().filter(|worktree| worktree.version <= VERSION);
        worktree.ok_or_else(|| GitError::NotAWorktree(folder.into()))
    }

    /// What stands for the project's root. Commands run here.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What stands for the top of the checkout. Commands may write below it.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// What commands must not write: the user's checkout, its repository and this worktree's records.
    pub fn protected(&self) -> [&Path; 3] {
        [&self.source, &self.common_dir, &self.folder]
    }

    /// Deletes the worktree with its checkpoints, and its entry in the repository.
    pub fn remove(self) -> Result<(), GitError> {
        self.unregister()?;
        remove(&self.folder).map_err(GitError::at(&self.folder))
    }

    pub(super) fn unregister(&self) -> Result<(), GitError> {
        // The entry's name may have been pruned and given to another worktree.
        let is_ours = fs::read(self.git_dir.join("gitdir")).is_ok_and(|named| {
            let top = self.git_dir.join(named.trim().to_path_lossy()).with_file_name("");
            dunce::canonicalize(&top).unwrap_or(top) == self.top
        });
        if is_ours {
            remove(&self.git_dir).map_err(GitError::at(&self.git_dir))?;
        }
        Ok(())
    }

    /// The way from the top to the root.
    pub fn prefix(&self) -> &Path {
        self.root.strip_prefix(&self.top).unwrap_or(Path::new(""))
    }

    /// Git on the worktree's entry in the repository, without the user's hooks.
    pub(super) fn git(&self, name: &'static str) -> Git {
        Git::new(&self.folder, name).without_hooks().env("GIT_DIR", &self.git_dir)
    }

    /// Puts back the `.git` file. What a command left there could make any later git run a program of its choice.
    pub(super) fn mend_pointer(&self) -> Result<(), GitError> {
        let path = self.top.join(".git");
        let pointer = [b"gitdir: ", self.git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
        let is_file = fs::symlink_metadata(&path).is_ok_and(|found| found.is_file());
        if is_file && fs::read(&path).is_ok_and(|found| found == pointer) {
            return Ok(());
        }
        remove(&path).and_then(|()| File::create_new(&path)?.write_all(&pointer)).map_err(GitError::at(&path))
    }

    /// Takes over the checkout's HEAD and index, so that git in the worktree shows all that is not committed.
    pub fn follow_checkout(&self) -> Result<(), GitError> {
        let Some(repo) = self.users_repo()?.filter(|_| self.git_dir.exists()) else { return Ok(()) };
        repo.head()?.iter().try_for_each(|head| self.move_head(head))?;
        self.take_index(&repo.git_dir)
    }

    /// None if the project had no repository when the worktree was made, or has another now.
    pub(super) fn users_repo(&self) -> Result<Option<Repo>, GitError> {
        Ok(Repo::discover(&self.source)?.filter(|repo| repo.common_dir == self.common_dir))
    }

    /// A commit for a worktree's HEAD that holds nothing of the worktree's own.
    pub(super) fn first_head(&self) -> Result<ObjectId, GitError> {
        head_or_empty(self.users_repo()?.as_ref(), |name| self.git(name))
    }

    pub(super) fn move_head(&self, commit: &ObjectId) -> Result<(), GitError> {
        self.git("update-ref").args(["--no-deref", "HEAD"]).arg(commit).run().map(drop)
    }

    /// Gives the worktree a copy of an index, so that git in it knows which files are tracked.
    fn take_index(&self, git_dir: &Path) -> Result<(), GitError> {
        remove(&self.git_dir.join("index")).map_err(GitError::at(&self.git_dir))?;
        for entry in fs::read_dir(git_dir).map_err(GitError::at(git_dir))?.flatten() {
            let name = entry.file_name();
            if name == "index" || name.as_encoded_bytes().starts_with(b"sharedindex.") {
                fs::copy(entry.path(), self.git_dir.join(name)).map_err(GitError::at(entry.path()))?;
            }
        }
        Ok(())
    }

    pub(super) fn new(root: &Path, repo: Option<&Repo>, folder: &Path) -> Self {
        let source = repo.map_or(root, Repo::top);
        // Some tools name a package after its folder.
        let top = folder.join("tree").join(source.file_name().unwrap_or("project".as_ref()));
        Self {
            version: VERSION,
            folder: folder.into(),
            root: top.join(repo.map_or(Path::new(""), Repo::prefix)).components().collect(),
            source: source.into(),
            git_dir: folder.join(OWN_REPOSITORY),
            top,
            common_dir: folder.join(OWN_REPOSITORY),
            provided: Vec::new(),
        }
    }

    /// Makes the empty worktree, as one of `repo`, or else of a repository of its own.
    pub(super) fn add_to_repository(&mut self, repo: Option<&Repo>) -> Result<(), GitError> {
        self.common_dir = repo.map_or(self.folder.join(OWN_REPOSITORY), |repo| repo.common_dir.clone());
        let git_dir = repo.map_or(&self.common_dir, |repo| &repo.git_dir);
        let git = |name| Git::new(&self.folder, name).without_hooks().env("GIT_DIR", git_dir);
        if repo.is_none() {
            git("init").args(["--bare", "--template="]).run()?;
        }
        let start = head_or_empty(repo, git)?;
        private_folder(&self.top)?;
        // Forced, since the repository may still list a worktree here that has been deleted.
        let add = git("worktree").args(["add", "--force", "--force", "--detach", "--no-checkout"]);
        add.arg(&self.top).arg(start).run()?;
        let pointer = fs::read(self.top.join(".git")).map_err(GitError::at(&self.top))?;
        let git_dir = pointer.trim().strip_prefix(b"gitdir: ").ok_or(GitError::Unreadable { command: "worktree" })?;
        self.git_dir = self.top.join(git_dir.to_path_lossy());
        self.save()
    }

    /// Keeps `git worktree prune` from dropping the entry while a command runs without the `.git` file.
    pub(super) fn lock_entry(&self) -> Result<(), GitError> {
        self.git("worktree")
            .args(["lock", "--reason=holds work of ap that is not merged"])
            .arg(&self.top)
            .run()
            .map(drop)
    }

    pub(super) fn save(&self) -> Result<(), GitError> {
        let record = serde_json::to_vec(self).map_err(io::Error::other);
        record.and_then(|record| fs::write(self.folder.join(RECORD), record)).map_err(GitError::at(&self.folder))
    }
}

fn head_or_empty(repo: Option<&Repo>, git: impl Fn(&'static str) -> Git) -> Result<ObjectId, GitError> {
    if let Some(head) = repo.map(Repo::head).transpose()?.flatten() {
        return Ok(head);
    }
    let nothing = ObjectId::read("mktree", &git("mktree").run()?)?;
    commit(git("commit-tree").arg(nothing), "ap", "Start with no files")
}

pub(super) fn commit(commit_tree: Git, author: &str, message: &str) -> Result<ObjectId, GitError> {
    let signed = ["AUTHOR", "COMMITTER"].into_iter().fold(commit_tree, |git, role| {
        git.env(&format!("GIT_{role}_NAME"), author).env(&format!("GIT_{role}_EMAIL"), "ap@localhost")
    });
    ObjectId::read("commit-tree", &signed.arg("--no-gpg-sign").input(message.replace('\0', "") + "\n").run()?)
}

/// Makes a folder that only its owner can enter, and gives its real path.
pub(super) fn private_folder(folder: &Path) -> Result<PathBuf, GitError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).and_then(|()| dunce::canonicalize(folder)).map_err(GitError::at(folder))
}
