//! Brings a session's work into the checkout, three ways, through the one writer.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_128;

use super::changes::slashed;
use super::{AgentError, Session};
use crate::context::Globs;
use crate::git::{Blob, FileChange, ObjectId};
use crate::plan::{ChangeSet, Entry, RelPath, Stamp, Step, Tree};
use crate::text;
use crate::workspace::{Locked, Note, Workspace};

/// What merging would do. With a conflict, nothing may be done.
#[derive(Debug)]
pub struct Merge {
    pub changes: ChangeSet,
    pub conflicts: Vec<Conflict>,
    /// The checkpoint that it brings over, unless files are skipped.
    whole: Option<ObjectId>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Conflict {
    pub path: String,
    pub reason: String,
}

impl Session {
    /// What the session has changed since its last merge that still stands.
    pub fn unmerged(&self, checkout: &Locked) -> Result<Vec<FileChange>, AgentError> {
        let base = self.standing_merges(checkout)?.pop().unwrap_or_else(|| self.record().start.clone());
        Ok(self.worktree.changes(&base, &self.worktree.last_checkpoint()?)?)
    }

    /// How many of those files a merge would change or stop at. The user's own may agree with the rest already.
    pub fn count_unmerged(&self, workspace: &Workspace, checkout: &Locked) -> Result<usize, AgentError> {
        let changes = self.unmerged(checkout)?;
        let (steps, conflicts) = Draft::of(workspace, self, &changes);
        let paths = steps.paths().into_iter().map(RelPath::as_str);
        let open: BTreeSet<_> = paths.chain(conflicts.iter().map(|conflict| conflict.path.as_str())).collect();
        Ok(changes.iter().filter(|change| open.contains(slashed(&change.path).as_str())).count())
    }

    pub fn plan_merge(&self, workspace: &Workspace, checkout: &Locked, skip: &Globs) -> Result<Merge, AgentError> {
        let tip = self.save_edits()?;
        let mut changes = self.unmerged(checkout)?;
        let count = changes.len();
        changes.retain(|change| !skip.matches(&slashed(&change.path)));
        let (steps, conflicts) = Draft::of(workspace, self, &changes);
        Ok(Merge { changes: steps, conflicts, whole: (changes.len() == count).then_some(tip) })
    }

    /// Gives the merge's number in the checkout's history.
    pub fn commit_merge(&self, checkout: &Locked, merge: &Merge) -> Result<u64, AgentError> {
        let summary = format!("Session {}: {}", self.number, self.record().title);
        let mut merges = self.standing_merges(checkout)?;
        merges.extend(merge.whole.clone());
        // Noted first: it counts only once the history has it too.
        self.update(|record| record.merges = merges)?;
        let note = Note { patch: merge.whole.as_ref().map_or(0, digest), summary: Some(&summary) };
        Ok(checkout.commit(&merge.changes, note)?)
    }

    /// The merges up to the first that `ap undo` took back.
    fn standing_merges(&self, checkout: &Locked) -> Result<Vec<ObjectId>, AgentError> {
        let mut merges = self.record().merges.clone();
        for at in 0..merges.len() {
            if !checkout.is_in_force(digest(&merges[at]))? {
                merges.truncate(at);
                break;
            }
        }
        Ok(merges)
    }
}

fn digest(checkpoint: &ObjectId) -> u128 {
    xxh3_128(checkpoint.as_str().as_bytes())
}

/// Why one file cannot be merged.
#[derive(Debug, thiserror::Error)]
enum Clash {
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
    #[error("a merge cannot write this path")]
    Name,
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// The steps so far, by kind, since a change set wants them in that order.
struct Draft<'a> {
    checkout: &'a Workspace,
    session: &'a Session,
    replaced: Vec<Step>,
    removed: BTreeMap<RelPath, Option<Stamp>>,
    folders: BTreeSet<RelPath>,
    created: Vec<Step>,
    /// The permissions of removed files by their bytes, for a file that was only renamed.
    modes: BTreeMap<&'a [u8], u32>,
    conflicts: Vec<Conflict>,
}

impl<'a> Draft<'a> {
    /// The steps that bring a session's changes into the checkout, and the files for which there are none.
    fn of(checkout: &'a Workspace, session: &'a Session, changes: &'a [FileChange]) -> (ChangeSet, Vec<Conflict>) {
        let (replaced, removed, folders, created, modes, conflicts) = Default::default();
        let mut draft = Self { checkout, session, replaced, removed, folders, created, modes, conflicts };
        // Deletions go first, since they may make room for what is new.
        changes.iter().filter(|change| change.new.is_none()).for_each(|change| draft.take_file(change));
        draft.remove_emptied_folders();
        changes.iter().filter(|change| change.new.is_some()).for_each(|change| draft.take_file(change));
        draft.finish()
    }

    fn take_file(&mut self, change: &'a FileChange) {
        let path = change.path.to_str().and_then(|_| RelPath::new(&slashed(&change.path)).ok()).ok_or(Clash::Name);
        if let Err(clash) = path.and_then(|path| self.merge(path, change.old.as_ref(), change.new.as_ref())) {
            self.conflicts.push(Conflict { path: slashed(&change.path), reason: clash.to_string() });
        }
    }

    fn merge(&mut self, path: RelPath, old: Option<&'a Blob>, new: Option<&'a Blob>) -> Result<(), Clash> {
        let is_link_to = |blob: &Blob| {
            let target = fs::read_link(self.checkout.root().join(path.as_str()));
            blob.is_link && target.is_ok_and(|target| target.as_os_str().as_encoded_bytes() == blob.bytes)
        };
        match (self.entry(&path)?, old, new) {
            (Entry::Missing, _, None) => {}
            (Entry::Link(_), _, Some(new)) if is_link_to(new) => {}
            (_, _, Some(new)) if new.is_link => return Err(Clash::Link(String::from_utf8_lossy(&new.bytes).into())),
            (Entry::Missing, None, Some(new)) => self.create(path, new),
            (Entry::Missing, Some(_), Some(_)) => return Err(Clash::Gone),
            (Entry::Link(_), Some(old), new) if is_link_to(old) => {
                self.removed.insert(path.clone(), None);
                new.into_iter().for_each(|new| self.create(path.clone(), new));
            }
            (Entry::File(stamp), old, new) => self.merge_file(path, stamp, old, new)?,
            _ => return Err(Clash::Blocked(path)),
        }
        Ok(())
    }

    fn merge_file(
        &mut self,
        path: RelPath,
        was: Stamp,
        old: Option<&'a Blob>,
        new: Option<&Blob>,
    ) -> Result<(), Clash> {
        let ours = self.checkout.read(&path, &was)?;
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) if old.bytes == ours => {
                self.modes.insert(&old.bytes, was.mode);
                self.removed.insert(path, Some(was));
                return Ok(());
            }
            (_, None) => return Err(Clash::Edited),
            (None, Some(new)) => return if new.bytes == ours { Ok(()) } else { Err(Clash::Twice) },
        };
        let merged = text::merge(&old.bytes, &ours, &new.bytes).map_err(|conflicts| {
            Clash::Lines(
                conflicts.iter().map(|it| format!("line {}", it.ours.start + 1)).collect::<Vec<_>>().join(", "),
            )
        })?;
        let mode = if old.is_executable == new.is_executable { was.mode } else { mode_for(new, was.mode) };
        if merged != ours || mode != was.mode {
            self.replaced.push(Step::Replace { path, content: Bytes::from(merged).into(), was, mode });
        }
        Ok(())
    }

    /// What stands at the path once the removals so far are done.
    fn entry(&self, path: &RelPath) -> Result<Entry, Clash> {
        match path.parent().map(|parent| Ok::<_, Clash>((self.entry(&parent)?, parent))).transpose()? {
            _ if self.removed.contains_key(path) => Ok(Entry::Missing),
            None | Some((Entry::Folder, _)) => Ok(self.checkout.entry(path)?),
            Some((Entry::Missing, _)) => Ok(Entry::Missing),
            Some((_, parent)) => Err(Clash::Blocked(parent)),
        }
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
            if is_emptied && !self.session.worktree.root().join(folder.as_str()).is_dir() {
                self.removed.insert(folder, None);
            }
        }
    }

    fn finish(self) -> (ChangeSet, Vec<Conflict>) {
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
