//! A tree that is held in memory.

use std::collections::BTreeMap;
use std::io;

use bytes::Bytes;
use encoding_rs::Encoding;

use super::{ChangeSet, Entry, PathError, RelPath, Stamp, Step, Tree};

/// Files by their paths. A folder exists while a file is in it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MemoryTree {
    pub files: BTreeMap<String, Bytes>,
    /// The root folder's name or absolute path, with `/` between its names. It may be empty.
    pub root: String,
    /// The mode of all files.
    pub are_executable: bool,
}

impl MemoryTree {
    pub fn apply(&mut self, changes: &ChangeSet) {
        for step in &changes.steps {
            match step {
                Step::Replace { path, content, .. } | Step::Create { path, content, .. } => {
                    self.files.insert(path.to_string(), content.to_bytes());
                }
                Step::MakeFolder { .. } => {}
                Step::Remove { path, .. } => drop(self.take(path)),
                Step::Move { from, to } => {
                    let taken = self.take(from);
                    self.files.extend(taken.into_iter().map(|(rest, bytes)| (format!("{to}{rest}"), bytes)));
                }
            }
        }
    }

    pub fn below(&self, folder: &RelPath) -> impl Iterator<Item = &String> {
        self.files.range(format!("{folder}/")..format!("{folder}0")).map(|(path, _)| path)
    }

    /// The files at and below the path, each with what follows the path in its own.
    fn take(&mut self, path: &RelPath) -> Vec<(String, Bytes)> {
        let paths: Vec<String> = self.below(path).cloned().chain([path.to_string()]).collect();
        paths.iter().filter_map(|it| Some((it[path.as_str().len()..].into(), self.files.remove(it)?))).collect()
    }
}

impl<P: Into<String>, B: Into<Bytes>> FromIterator<(P, B)> for MemoryTree {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self { files: files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect(), ..Self::default() }
    }
}

impl Tree for MemoryTree {
    fn entry(&self, path: &RelPath) -> io::Result<Entry> {
        let mode = if self.are_executable { 0o755 } else { 0o644 };
        Ok(match self.files.get(path.as_str()) {
            Some(bytes) => Entry::File(Stamp { size: bytes.len() as u64, mode, ..Stamp::default() }),
            None if self.below(path).next().is_some() => Entry::Folder,
            None => Entry::Missing,
        })
    }

    fn read(&self, path: &RelPath, _: &Stamp) -> io::Result<Bytes> {
        self.files.get(path.as_str()).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn name(&self) -> &str {
        self.root.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    fn inside(&self, absolute: &str) -> Option<String> {
        let is_absolute = RelPath::new(&self.root) == Err(PathError::Absolute);
        let rest = absolute.strip_prefix(self.root.trim_end_matches('/'))?.strip_prefix('/')?;
        is_absolute.then(|| rest.into())
    }

    fn charset(&self, _: &RelPath) -> Option<&'static Encoding> {
        None
    }

    fn namesakes(&self, file_name: &str) -> Vec<RelPath> {
        let paths = self.files.keys().filter_map(|path| RelPath::new(path).ok());
        paths.filter(|path| path.file_name() == file_name).take(3).collect()
    }
}
