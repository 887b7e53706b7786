//! From what changed in a worktree to steps in the checkout, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use bytes::Bytes;

use crate::git::{Blob, CONFLICT_MARKER, ChangedFile, Worktree, stored_spelling};
use crate::merge::merge;
use crate::plan::{ChangeSet, Entry, RelPath, Stamp, Step, Tree, slashed};
use crate::workspace::Workspace;

#[derive(Debug, Clone, serde::Serialize)]
pub struct MergeConflict {
    pub path: String,
    pub reason: String,
}

/// Why one file cannot be merged.
#[derive(Debug, thiserror::Error)]
enum Unmergeable {
    #[error("you and the agent both changed it, at {0}")]
    Lines(String),
    #[error("you deleted or moved it, and the agent changed it")]
    Gone,
    #[error("you changed it, and the agent deleted it")]
    Edited,
    #[error("you and the agent both created it, with different contents")]
    Twice,
    #[error("`{0}` stands in its way")]
    Blocked(RelPath),
    #[error("the agent made it a symbolic link to `{0}`, which a merge cannot write: make that link yourself")]
    Link(String),
    #[error("it still holds the markers of a conflict")]
    Markers,
    #[error("a merge cannot write this path")]
    Name,
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// The steps so far, by kind, since a change set wants them in that order.
pub(super) struct Steps<'a> {
    checkout: &'a Workspace,
    worktree: &'a Worktree,
    replaced: Vec<Step>,
    removed: BTreeMap<RelPath, Option<Stamp>>,
    folders: BTreeSet<RelPath>,
    created: Vec<Step>,
    /// The permissions of removed files by their bytes, for a file that was only renamed.
    modes: BTreeMap<&'a [u8], u32>,
    conflicts: Vec<MergeConflict>,
}

impl<'a> Steps<'a> {
    /// The steps that bring a worktree's changes into the checkout, and the files for which there are none.
    pub(super) fn of(
        checkout: &'a Workspace,
        worktree: &'a Worktree,
        changes: &'a [ChangedFile],
    ) -> (ChangeSet, Vec<MergeConflict>) {
        let (replaced, removed, folders, created, modes, conflicts) = Default::default();
        let mut steps = Self { checkout, worktree, replaced, removed, folders, created, modes, conflicts };
        // Deletions go first, since they may make room for what is new.
        changes.iter().filter(|change| change.new.is_none()).for_each(|change| steps.take_file(change));
        steps.remove_emptied_folders();
        changes.iter().filter(|change| change.new.is_some()).for_each(|change| steps.take_file(change));
        steps.finish()
    }

    fn take_file(&mut self, change: &'a ChangedFile) {
        let path =
            change.path.to_str().and_then(|_| RelPath::new(&slashed(&change.path)).ok()).ok_or(Unmergeable::Name);
        if let Err(clash) = path.and_then(|path| self.merge(path, change.old.as_ref(), change.new.as_ref())) {
            self.conflicts.push(MergeConflict { path: slashed(&change.path), reason: clash.to_string() });
        }
    }

    fn merge(&mut self, path: RelPath, old: Option<&'a Blob>, new: Option<&'a Blob>) -> Result<(), Unmergeable> {
        let is_link_to = |blob: &Blob| {
            let target = fs::read_link(self.checkout.root().join(path.as_str()));
            blob.is_link && target.is_ok_and(|target| target.as_os_str().as_encoded_bytes() == blob.bytes)
        };
        let has_markers = |blob: Option<&Blob>| {
            blob.is_some_and(|blob| blob.bytes.lines().any(|line| line == CONFLICT_MARKER.as_bytes()))
        };
        match (self.entry(&path)?, old, new) {
            _ if has_markers(new) && !has_markers(old) => return Err(Unmergeable::Markers),
            (Entry::Missing, _, None) => {}
            (Entry::Link(_), _, Some(new)) if is_link_to(new) => {}
            (_, _, Some(new)) if new.is_link => {
                return Err(Unmergeable::Link(String::from_utf8_lossy(&new.bytes).into()));
            }
            (Entry::Missing, None, Some(new)) => self.create(path, new),
            (Entry::Missing, Some(_), Some(_)) => return Err(Unmergeable::Gone),
            (Entry::Link(_), Some(old), new) if is_link_to(old) => {
                self.removed.insert(path.clone(), None);
                new.into_iter().for_each(|new| self.create(path.clone(), new));
            }
            (Entry::File(stamp), old, new) => self.merge_file(path, stamp, old, new)?,
            _ => return Err(Unmergeable::Blocked(path)),
        }
        Ok(())
    }

    fn merge_file(
        &mut self,
        path: RelPath,
        was: Stamp,
        old: Option<&'a Blob>,
        new: Option<&Blob>,
    ) -> Result<(), Unmergeable> {
        let ours = self.checkout.read(&path, &was)?;
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) if old.bytes == ours => {
                self.modes.insert(&old.bytes, was.mode);
                self.removed.insert(path, Some(was));
                return Ok(());
            }
            (_, None) => return Err(Unmergeable::Edited),
            (None, Some(new)) => return if new.bytes == ours { Ok(()) } else { Err(Unmergeable::Twice) },
        };
        let merged = merge(path.as_str(), &old.bytes, &ours, &new.bytes).map_err(|conflicts| {
            Unmergeable::Lines(
                conflicts.iter().map(|it| format!("line {}", it.start + 1)).collect::<Vec<_>>().join(", "),
            )
        })?;
        let mode = if old.is_executable == new.is_executable { was.mode } else { mode_for(new, was.mode) };
        if merged != ours || mode != was.mode {
            self.replaced.push(Step::Replace { path, content: Bytes::from(merged).into(), was, mode });
        }
        Ok(())
    }

    /// What stands at the path once the removals so far are done.
    fn entry(&self, path: &RelPath) -> Result<Entry, Unmergeable> {
        match path.parent().map(|parent| Ok::<_, Unmergeable>((self.entry(&parent)?, parent))).transpose()? {
            _ if self.removed.contains_key(path) || self.is_removed_in_other_case(path) => Ok(Entry::Missing),
            None | Some((Entry::Folder, _)) => Ok(self.checkout.entry(path)?),
            Some((Entry::Missing, _)) => Ok(Entry::Missing),
            Some((_, parent)) => Err(Unmergeable::Blocked(parent)),
        }
    }

    /// Where case is ignored, the `a.txt` that a rename removes is also what stands at `A.txt`.
    fn is_removed_in_other_case(&self, path: &RelPath) -> bool {
        let stored = stored_spelling(self.checkout.root(), path.as_str().as_ref());
        RelPath::new(&slashed(&stored)).is_ok_and(|stored| self.removed.contains_key(&stored))
    }

    fn create(&mut self, path: RelPath, new: &Blob) {
        let missing: Vec<_> =
            folders_above(&path).filter(|folder| matches!(self.entry(folder), Ok(Entry::Missing))).collect();
        self.folders.extend(missing);
        let mode = self.modes.get(&*new.bytes).copied().or(new.is_executable.then_some(0o755));
        let content = Bytes::copy_from_slice(&new.bytes).into();
        self.created.push(Step::Create { path, content, mode: mode.map(|mode| mode_for(new, mode)) });
    }

    /// Removes the folders that the agent removed, unless the user keeps something else in them.
    fn remove_emptied_folders(&mut self) {
        let folders: BTreeSet<_> = self.removed.keys().flat_map(folders_above).collect();
        for folder in folders.into_iter().rev() {
            let is_removed = |entry: io::Result<fs::DirEntry>| {
                let path = entry
                    .ok()
                    .and_then(|entry| RelPath::new(&format!("{folder}/{}", entry.file_name().to_str()?)).ok());
                path.is_some_and(|path| self.removed.contains_key(&path))
            };
            let is_emptied =
                fs::read_dir(self.checkout.root().join(folder.as_str())).is_ok_and(|mut all| all.all(is_removed));
            let (root, path) = (self.worktree.root(), Path::new(folder.as_str()));
            if is_emptied && !(root.join(path).is_dir() && stored_spelling(root, path) == path) {
                self.removed.insert(folder, None);
            }
        }
    }

    fn finish(self) -> (ChangeSet, Vec<MergeConflict>) {
        let removed = self.removed.into_iter().rev().map(|(path, was)| Step::Remove { path, was });
        let folders = self.folders.into_iter().map(|path| Step::MakeFolder { path });
        let steps = self.replaced.into_iter().chain(removed).chain(folders).chain(self.created).collect();
        (ChangeSet { steps }, self.conflicts)
    }
}

fn folders_above(path: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    std::iter::successors(path.parent(), RelPath::parent)
}

/// Whoever may read an executable may run it.
fn mode_for(blob: &Blob, mode: u32) -> u32 {
    match (blob.is_executable, mode & 0o100 != 0) {
        (true, false) => mode | (mode & 0o444) >> 2,
        (false, true) => mode & !0o111,
        _ => mode,
    }
}
