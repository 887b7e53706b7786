//! Which files a worktree gets.

use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use ignore::WalkBuilder;

use super::{Git, GitError, records};

/// What a walk met, by its path from the walk's top.
pub struct WalkedFiles {
    pub path: PathBuf,
    pub kind: FileType,
}

impl WalkedFiles {
    /// Whether git could store it.
    pub fn is_file_or_link(&self) -> bool {
        self.kind.is_file() || self.kind.is_symlink()
    }
}

/// What git would list in a checkout. A submodule or nested repository is one entry.
pub fn listed_by_git(top: &Path) -> Result<Vec<PathBuf>, GitError> {
    let listed = Git::new(top, "ls-files").args(["-z", "-co", "--exclude-standard"]).run()?;
    Ok(records(&listed).map(|path| path.trim_end_with(|end| end == '/').to_path_lossy().into_owned()).collect())
}

/// The files and links below `top`, through no link.
pub fn files_below(top: &Path, ignore_rules: bool) -> Result<Vec<PathBuf>, GitError> {
    Ok(walk(top, ignore_rules, |_| true)?
        .into_iter()
        .filter(WalkedFiles::is_file_or_link)
        .map(|found| found.path)
        .collect())
}

/// All that `wanted` lets in, each folder before its contents.
pub fn walk(
    top: &Path,
    ignore_rules: bool,
    wanted: impl Fn(&Path) -> bool + Send + Sync + 'static,
) -> Result<Vec<WalkedFiles>, GitError> {
    let mut walk = WalkBuilder::new(top);
    walk.standard_filters(false).git_ignore(ignore_rules).git_exclude(ignore_rules).git_global(ignore_rules);
    // Only below a `.git` does the walker follow it to a linked worktree's exclude file.
    walk.require_git(top.join(".git").exists()).current_dir(top);
    let start = top.to_owned();
    walk.filter_entry(move |entry| {
        let path = entry.path().strip_prefix(&start).unwrap_or(entry.path());
        !path.ends_with(".git") && !path.ends_with(".ap/state") && wanted(path)
    });
    let mut found = Vec::new();
    for entry in walk.build().skip(1) {
        let entry = match entry {
            Ok(entry) => entry,
            // As for git, a folder that is closed to us or has just gone holds nothing.
            Err(error) if error.io_error().is_some_and(is_out_of_reach) => continue,
            Err(error) => return Err(GitError::at(top)(io::Error::other(error))),
        };
        if let (Some(kind), Ok(path)) = (entry.file_type(), entry.path().strip_prefix(top)) {
            found.push(WalkedFiles { path: path.into(), kind });
        }
    }
    Ok(found)
}

pub fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::PermissionDenied)
}

/// Whether a folder says that it holds only what a tool can make again, as Cargo's `target` does. A virtual
/// environment may say so too, but what is installed in it decides verdicts.
pub fn is_tagged_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").is_file() && !folder.join("pyvenv.cfg").exists()
}
