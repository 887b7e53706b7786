//! `.ap/state`: private, ignored by git, versioned, and never reached through a link.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::error::IoContext;
use super::{Error, disk, flush, in_use, survey};
use crate::plan::RelPath;

pub(super) const FORMAT: u32 = 1;

/// A commit that is being filled, and can be thrown away.
pub(super) const SCRATCH: &str = "scratch";
/// A commit that is changing the tree.
pub(super) const PENDING: &str = "pending";
/// Holds the number of the last apply before the tentative one. Its run keeps it locked.
pub(super) const TENTATIVE: &str = "tentative";

/// Small private files, by names such as `followup.json` or `sessions/3.jsonl`. They need no lock.
#[derive(Debug, Clone, Copy)]
pub struct State<'a> {
    root: &'a Path,
}

impl<'a> State<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root }
    }

    /// A quick look, which checks nothing else.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
    }

    /// Creates nothing.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(path) = self.existing(name)? else { return Ok(None) };
        unless_missing(survey::read(&path)).doing("read", path)
    }

    /// A JSON object with a `version` up to `format`. Any other is an error: to forget it could switch off a guard.
    pub fn read_json<T: DeserializeOwned>(
        &self,
        name: &str,
        format: u32,
        version: fn(&T) -> u32,
    ) -> Result<Option<T>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(bytes) = self.read(name)? else { return Ok(None) };
        let path = self.path().join(name);
        let damaged = |error: serde_json::Error| Error::DamagedNote { path: path.clone(), why: error.to_string() };
        let stored = serde_json::from_slice(&bytes);
        // A newer format need not fit `T`.
        let version = match &stored {
            Ok(stored) => version(stored),
            Err(_) => serde_json::from_slice::<Versioned>(&bytes).map_err(damaged)?.version,
        };
        if version > format { Err(Error::Newer { path, version }) } else { stored.map(Some).map_err(damaged) }
    }

    /// A reader sees all of the old bytes or all of the new, also after a power cut.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let (folder, file_name) = name.rsplit_once('/').unwrap_or(("", name));
        let path = self.folder(folder)?.join(checked(file_name)?.as_str());
        replace(&path, bytes).doing("write", path)
    }

    /// Removes a file or a whole folder, if it is there.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        self.existing(name)?.map_or(Ok(()), |path| disk::remove(&path).doing("remove", path))
    }

    /// The sorted names in a folder. Creates nothing.
    pub fn list(&self, folder: &str) -> Result<Vec<String>, Error> {
        match self.existing(folder)? {
            Some(folder) if is_folder(&folder)? => {
                let children = survey::children(&folder).doing("list", folder)?;
                let names = children.iter().filter_map(|child| child.file_name()?.to_str());
                Ok(names.filter(|name| !name.starts_with('.')).map(String::from).collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Makes a folder, for files that are appended to or that another program opens.
    pub fn folder(&self, name: &str) -> Result<PathBuf, Error> {
        self.prepare()?;
        let mut folder = self.path();
        for name in name.split_terminator('/') {
            folder.push(checked(name)?.as_str());
            ensure_folder(&folder, disk::PRIVATE_FOLDER)?;
        }
        Ok(folder)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.root.join(".ap").join("state")
    }

    /// Whether there is a state. One that this version cannot use is an error.
    pub(super) fn exists(&self) -> Result<bool, Error> {
        Ok(self.has_folders()? && self.has_version().map(|_| true)?)
    }

    fn has_folders(&self) -> Result<bool, Error> {
        Ok(is_folder(&self.root.join(".ap"))? && is_folder(&self.path())?)
    }

    fn has_version(&self) -> Result<bool, Error> {
        let path = self.path().join("version");
        let text = unless_missing(survey::read(&path)).doing("read", &path)?.unwrap_or_default();
        match String::from_utf8_lossy(&text).trim().parse() {
            // It is written last, so a crash can leave it missing or empty.
            _ if text.is_empty() => Ok(false),
            Ok(FORMAT) => Ok(true),
            Ok(version) if version > FORMAT => Err(Error::Newer { path: self.path(), version }),
            _ => Err(Error::damaged(&path, "it holds no format version")),
        }
    }

    fn prepare(&self) -> Result<(), Error> {
        if !self.has_folders()? {
            ensure_folder(&self.root.join(".ap"), disk::USUAL_FOLDER)?;
            ensure_folder(&self.path(), disk::PRIVATE_FOLDER)?;
        } else if self.has_version()? {
            return Ok(());
        }
        for (name, text) in [(".gitignore", "*\n".into()), ("version", format!("{FORMAT}\n"))] {
            let path = self.path().join(name);
            match disk::create(&path, disk::PRIVATE_FILE, &[&text]) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => replace(&path, text.as_bytes()),
                created => created.map(|file| flush::start(&file)),
            }
            .doing("write", path)?;
        }
        Ok(())
    }

    /// The path of a name, if the folders that lead to it exist.
    fn existing(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        let name = checked(name)?;
        if !self.exists()? {
            return Ok(None);
        }
        for (end, _) in name.as_str().match_indices('/') {
            if !is_folder(&self.path().join(&name.as_str()[..end]))? {
                return Ok(None);
            }
        }
        Ok(Some(self.path().join(name.as_str())))
    }
}

/// Whether this is `.ap`, which cannot move or go while a commit lies in it.
pub(super) fn is_holder(path: &RelPath) -> bool {
    path.as_str().trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".ap")
}

fn checked(name: &str) -> Result<RelPath, Error> {
    RelPath::new(name).map_err(io::Error::other).doing("keep a file named", name)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    disk::hand_over(draft.as_file(), path);
    draft.write_all(bytes)?;
    let (file, draft) = draft.into_parts();
    flush::one(file)?;
    let draft = draft.keep()?;
    in_use::retry(|| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Anything but a real folder or nothing is an error.
pub(super) fn is_folder(path: &Path) -> Result<bool, Error> {
    match survey::look(path).doing("look at", path)? {
        Some(found) if !found.is_dir() => Err(Error::NotAFolder(path.into())),
        found => Ok(found.is_some()),
    }
}

fn ensure_folder(path: &Path, mode: u32) -> Result<(), Error> {
    match disk::make_folder(path, mode) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => is_folder(path).map(drop),
        made => made.doing("create", path),
    }
}
