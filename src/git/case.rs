//! Where the file system ignores letter case, git finds `a.txt` after it was renamed to `A.txt`, and sees no change.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

/// How the paths below a folder are spelled on the disk. Each folder is listed once.
pub(super) struct StoredPaths<'a> {
    top: &'a Path,
    listings: HashMap<PathBuf, HashSet<OsString>>,
}

impl<'a> StoredPaths<'a> {
    pub fn below(top: &'a Path) -> Self {
        Self { top, listings: HashMap::default() }
    }

    /// `Src/A.txt` for `src/a.txt`, if both lead to that file. A name that leads nowhere stays as it is.
    pub fn of(&mut self, path: &Path) -> PathBuf {
        let mut stored = PathBuf::new();
        for name in path {
            let folder = self.top.join(&stored);
            let names = self.listings.entry(stored.clone()).or_insert_with(|| list(&folder));
            let is_respelled = !names.contains(name) && folder.join(name).symlink_metadata().is_ok();
            let other = is_respelled.then(|| names.iter().find(|other| differ_in_case_only(other, name))).flatten();
            stored.push(other.map_or(name, OsString::as_os_str));
        }
        stored
    }
}

/// [`StoredPaths::of`] for one path. It lists no folder unless the path leads somewhere in another case too.
pub fn stored_spelling(top: &Path, path: &Path) -> PathBuf {
    let is_there = |path: &OsStr| top.join(path).symlink_metadata().is_ok();
    let spelled = path.as_os_str();
    let may_differ = is_there(&spelled.to_ascii_uppercase()) && is_there(&spelled.to_ascii_lowercase());
    if may_differ { StoredPaths::below(top).of(path) } else { path.into() }
}

/// Asks the file system, by a name that is known to be there in lower case.
pub(super) fn is_ignored_for(existing: &Path) -> bool {
    let name = existing.file_name().unwrap_or_default();
    existing.with_file_name(name.to_ascii_uppercase()).exists()
}

pub(super) fn differ_in_case_only(one: impl AsRef<OsStr>, other: impl AsRef<OsStr>) -> bool {
    let (one, other) = (one.as_ref().to_string_lossy(), other.as_ref().to_string_lossy());
    one != other && one.to_lowercase() == other.to_lowercase()
}

fn list(folder: &Path) -> HashSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}
