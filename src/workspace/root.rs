//! Where the project's root is, and which paths stay below it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::buffer::Loans;
use super::commit::PENDING;
use super::error::Doing;
use super::{Error, State, history, survey};
use crate::plan::RelPath;

#[derive(Debug)]
pub struct Workspace {
    root: PathBuf,
    checkout: Option<PathBuf>,
    pub(super) loans: Loans,
    unsaved: HashMap<RelPath, Bytes>,
    listener: fn(&str),
}

impl Workspace {
    /// The root is `dir`, else the nearest folder from `current` upward with `.git`, or with an `.ap` that holds
    /// settings or an apply, else `current`. Nothing is created.
    pub fn find(dir: Option<&Path>, current: &Path) -> Result<Self, Error> {
        let start = dir.map_or_else(|| current.into(), |dir| current.join(dir));
        let no_root = |source| Error::NoRoot { path: dir.unwrap_or(current).into(), source };
        let start = dunce::canonicalize(start).map_err(no_root)?;
        let root = match dir {
            Some(_) if !start.is_dir() => return Err(no_root(io::ErrorKind::NotADirectory.into())),
            Some(_) => &start,
            None => start.ancestors().find(|folder| is_marked(folder)).unwrap_or(&start),
        };
        Ok(Self {
            root: root.into(),
            checkout: None,
            loans: Loans::default(),
            unsaved: HashMap::default(),
            listener: |_| (),
        })
    }

    /// `listener` hears of what is done beside a command's own work, such as dropping old applies.
    pub fn with_listener(self, listener: fn(&str)) -> Self {
        Self { listener, ..self }
    }

    /// Plans against an editor's text of these files. Such a plan is only to look at, never to commit.
    pub fn with_unsaved(self, unsaved: HashMap<RelPath, Bytes>) -> Self {
        Self { unsaved, ..self }
    }

    /// The editor's text of a file, if it differs from the disk.
    pub fn unsaved(&self, path: &RelPath) -> Option<&Bytes> {
        self.unsaved.get(path)
    }

    pub(crate) fn tell(&self, message: &str) {
        (self.listener)(message);
    }

    /// Absolute, and through no link.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For a worktree, which lacks the files that git ignores in the user's own folder.
    pub fn copied_from(self, checkout: &Path) -> Self {
        Self { checkout: Some(checkout.into()), ..self }
    }

    /// The user's own folder: the root, or what that was copied from.
    pub fn checkout(&self) -> &Path {
        self.checkout.as_deref().unwrap_or(&self.root)
    }

    /// A file or folder that exists, by its path from the root. The root itself and all outside it have none.
    pub fn below_root(&self, folder: &Path) -> Option<RelPath> {
        let folder = dunce::canonicalize(folder).ok()?;
        let names: Option<Vec<&str>> = folder.strip_prefix(&self.root).ok()?.iter().map(|it| it.to_str()).collect();
        RelPath::new(&names?.join("/")).ok()
    }

    /// The private files in `.ap/state`.
    pub fn state(&self) -> State<'_> {
        State::new(&self.root)
    }

    pub(super) fn at(&self, path: &RelPath) -> PathBuf {
        self.root.join(path.as_str())
    }

    /// Where the path is, if all that leads to it is real folders.
    pub(super) fn confined(&self, path: &RelPath) -> Result<Option<PathBuf>, Error> {
        Ok(self.has_real_folders(path, &mut HashSet::default())?.then(|| self.at(path)))
    }

    /// Folders in `known` are not looked at again.
    pub(super) fn has_real_folders<'a>(&self, path: &'a RelPath, known: &mut HashSet<&'a str>) -> Result<bool, Error> {
        for (end, _) in path.as_str().match_indices(std::path::is_separator) {
            let folder = &path.as_str()[..end];
            if known.contains(folder) {
                continue;
            }
            if !survey::look(&self.root.join(folder)).doing("look at", folder)?.is_some_and(|found| found.is_dir()) {
                return Ok(false);
            }
            known.insert(folder);
        }
        Ok(true)
    }
}

fn is_marked(folder: &Path) -> bool {
    fs::symlink_metadata(folder.join(".git")).is_ok() || (is_claimed(folder) && !holds_everything(folder))
}

/// Whether the user made the folder's `.ap`, or applied a patch there. Other commands leave notes in it too.
fn is_claimed(folder: &Path) -> bool {
    let Ok(held) = survey::children(&folder.join(".ap")) else { return false };
    let state = State::new(folder).path();
    held != [state.as_path()] || state.join(PENDING).exists() || history::has_applied_patch(&state)
}

/// One run in such a folder leaves an `.ap` there, which must not capture every project below it.
fn holds_everything(folder: &Path) -> bool {
    let usual = [env::home_dir(), Some(env::temp_dir()), Some("/tmp".into()), Some("/var/tmp".into())];
    folder.parent().is_none()
        || usual.into_iter().flatten().any(|usual| dunce::canonicalize(usual).is_ok_and(|usual| usual == folder))
}
