//! Where the project's root is, and which paths stay below it.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::buffer::Loans;
use super::error::IoContext;
use super::{Error, State, survey};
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
    pub(super) fn new(root: &Path) -> Self {
        Self {
            root: root.into(),
            checkout: None,
            loans: Loans::default(),
            unsaved: HashMap::default(),
            listener: |_| (),
        }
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
