//! Undo and redo. Each takes back the last turn of an apply, so a redo is the undo of an undo.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::delta::Delta;
use super::error::IoContext;
use super::history::{History, HistoryTurn, TurnKind};
use super::record::{FileVersion, Operation, Record};
use super::stage::WriteJob;
use super::trail::{self, Mentions, Trail};
use super::{Clash, Error, Locked, Note, Touch, UndoConflict, Workspace, survey};
use crate::merge::merge;
use crate::plan::{Entry, RelPath, Step, Tree};

/// What an undo or a redo did.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Reverted {
    pub number: u64,
    pub summary: Option<String>,
    #[serde(rename = "files")]
    pub touches: Vec<Touch>,
}

impl Locked<'_> {
    /// Takes back an apply, by default the last one that stands, and keeps all later work.
    pub fn undo(&self, number: Option<u64>) -> Result<Reverted, Error> {
        self.revert(TurnKind::Undo, number)
    }

    /// Brings back an apply, by default the last one that was undone.
    pub fn redo(&self, number: Option<u64>) -> Result<Reverted, Error> {
        self.revert(TurnKind::Redo, number)
    }

    /// What the undo of an apply did.
    pub fn undone(&self, number: u64) -> Result<Reverted, Error> {
        let history = History::read(self.workspace)?;
        let record = history.record(&choose(&history, TurnKind::Redo, Some(number))?)?;
        Ok(Reverted { number, touches: Touch::all_of(&record), summary: record.summary })
    }

    fn revert(&self, kind: TurnKind, number: Option<u64>) -> Result<Reverted, Error> {
        let history = History::read(self.workspace)?;
        let last = choose(&history, kind, number)?;
        let record = history.record(&last)?;
        let mut trail = Trail::default();
        trail.extend(record.operations.iter().cloned());
        for turn in history.turns.iter().filter(|turn| turn.serial > last.serial) {
            trail.extend(history.sound_record(turn)?.unwrap_or_default().operations);
        }
        let mut reversal = Reversal::new(self.workspace, &record, history.folder(&last), trail);
        (0..record.operations.len()).rev().try_for_each(|index| reversal.take_back(index))?;
        let Reversal { mut replacements, jobs, mut conflicts, .. } = reversal;
        if !conflicts.is_empty() {
            conflicts.sort_by(|one, other| one.path.cmp(&other.path));
            return Err(Error::Conflicts { verb: kind.name(), number: last.number, conflicts });
        }
        replacements.reverse();
        replacements.extend(jobs);
        if replacements.is_empty() && !record.operations.is_empty() {
            return Err(Error::NoEffect { verb: kind.name(), number: last.number });
        }
        let turn = history.next(kind, last.number, last.patch);
        let note = Note { summary: record.summary.as_deref(), ..Note::default() };
        let written = self.write(&replacements, note, history, turn)?;
        Ok(Reverted { number: last.number, touches: Touch::all_of(&written), summary: written.summary })
    }
}

/// The turn to take back.
fn choose(history: &History, kind: TurnKind, number: Option<u64>) -> Result<HistoryTurn, Error> {
    let latest = history.latest();
    let fits = |turn: &HistoryTurn| (turn.kind == TurnKind::Undo) == (kind == TurnKind::Redo);
    let Some(number) = number else {
        let is_meant = |turn: &HistoryTurn| fits(turn) && (kind == TurnKind::Redo || turn.patch != Note::ASIDE);
        return latest
            .into_values()
            .filter(is_meant)
            .max_by_key(|turn| turn.serial)
            .ok_or(Error::NothingTo(kind.name()));
    };
    match latest.get(&number) {
        None => Err(Error::NoSuchApply(number)),
        Some(turn) if fits(turn) => Ok(*turn),
        Some(_) if kind == TurnKind::Undo => Err(Error::UndoneAlready(number)),
        Some(_) => Err(Error::NotUndone(number)),
    }
}

/// The jobs that take a record back, planned from its last operation to its first.
struct Reversal<'a> {
    workspace: &'a Workspace,
    record: &'a Record,
    folder: PathBuf,
    /// The record's operations, those of later commits, and from `now` on the moves among `jobs`.
    trail: Trail,
    now: usize,
    replacements: Vec<WriteJob>,
    jobs: Vec<WriteJob>,
    mentions: Mentions,
    /// The folders that `jobs` put something into.
    filled: HashSet<String>,
    /// Where the things lie now that `jobs` move or remove.
    vacated: HashSet<PathBuf>,
    /// Where letter case is ignored: the paths that `jobs` empty, in lower case.
    emptied_in_any_case: Option<HashSet<String>>,
    conflicts: Vec<UndoConflict>,
}

/// What a path holds once the jobs so far have run.
enum PathContent {
    Nothing,
    NewFolder,
    /// What lies here now.
    At(PathBuf),
}

impl<'a> Reversal<'a> {
    fn new(workspace: &'a Workspace, record: &'a Record, folder: PathBuf, trail: Trail) -> Self {
        let (replacements, jobs, mentions, filled, vacated, conflicts) = Default::default();
        Self {
            workspace,
            record,
            folder,
            now: trail.end(),
            trail,
            replacements,
            jobs,
            mentions,
            filled,
            vacated,
            emptied_in_any_case: workspace.ignores_case().then(HashSet::default),
            conflicts,
        }
    }

    fn take_back(&mut self, index: usize) -> Result<(), Error> {
        let operation = &self.record.operations[index];
        let thing = |path: &RelPath| self.trail.follow(path, index + 1..self.trail.end());
        // A free name goes where its folder went.
        let name = |path: &RelPath| {
            let parent = path.parent();
            let moved = |parent| trail::moved(path, parent, &thing(parent));
            parent.as_ref().and_then(moved).unwrap_or_else(|| path.clone())
        };
        match operation {
            Operation::Replace { path, old, new, delta } => {
                self.unreplace(self.trail.follow(path, index + 1..self.now), index, [*old, *new], delta)
            }
            Operation::Add { path, new, .. } => self.remove(thing(path), new.digest),
            Operation::MakeFolder { path } => self.remove_if_empty(thing(path)),
            Operation::Remove { path, .. } => self.restore(name(path), self.record.removed(&self.folder, index)?),
            Operation::Move { from, to } => self.move_back(thing(to), name(from)),
        }
    }

    fn unreplace(
        &mut self,
        path: RelPath,
        index: usize,
        [old, new]: [FileVersion; 2],
        delta: &Delta,
    ) -> Result<(), Error> {
        let entry = self.workspace.confined(&path)?.map(|_| self.workspace.entry(&path));
        let Some(Entry::File(was)) = entry.transpose().doing("look at", path.as_str())? else {
            return self.conflict(path, Clash::Gone);
        };
        let now = self.workspace.read(&path, &was).doing("read", path.as_str())?;
        let (before, after) = self.record.both_sides(&self.folder, index)?;
        // A permission bit goes back unless it was changed since.
        let mode = was.mode ^ ((old.mode ^ new.mode) & !(was.mode ^ new.mode));
        let merged = if xxh3_128(&now) == new.digest {
            Ok((old.digest != new.digest).then(|| delta.reversed(&before, &now)))
        } else {
            merge(path.as_str(), &after.to_bytes(), &now, &before).map(|merged| (merged != now).then(|| merged.into()))
        };
        match merged {
            Ok(None) if mode == was.mode => {}
            Ok(content) => {
                let content = content.unwrap_or_else(|| now.into());
                self.replacements.push(WriteJob::Step(Step::Replace { path, content, was, mode }));
            }
            Err(clashes) => {
                let conflict = |rows| UndoConflict { path: path.clone(), clash: Clash::Lines(rows) };
                self.conflicts.extend(clashes.into_iter().map(conflict));
            }
        }
        Ok(())
    }

    fn remove(&mut self, path: RelPath, digest: u128) -> Result<(), Error> {
        let PathContent::At(at) = self.find(&path)? else { return Ok(()) };
        let file = survey::look(&at).doing("look at", &at)?.filter(|found| found.is_file());
        let now = survey::digest_without(&at, &|child| self.vacated.contains(child)).doing("read", &at)?;
        if now != Some(digest) || (file.is_none() && self.filled.contains(path.as_str())) {
            return self.conflict(path, Clash::Edited);
        }
        self.vacated.insert(at);
        self.add(WriteJob::Step(Step::Remove { path, was: file.as_ref().map(survey::stamp) }));
        Ok(())
    }

    fn remove_if_empty(&mut self, path: RelPath) -> Result<(), Error> {
        if let PathContent::At(at) = self.find(&path)?
            && self.is_empty_folder(&at)?
            && !self.filled.contains(path.as_str())
        {
            self.vacated.insert(at);
            self.add(WriteJob::Step(Step::Remove { path, was: None }));
        }
        Ok(())
    }

    fn restore(&mut self, path: RelPath, kept: PathBuf) -> Result<(), Error> {
        let digest = |at: &Path| survey::digest(at).doing("read", at);
        if self.is_empty_folder(&kept)? {
            return self.make_folder(Some(path));
        }
        match self.find(&path)? {
            PathContent::Nothing => {
                self.make_folder(path.parent())?;
                self.add(WriteJob::Restore { path, kept });
                Ok(())
            }
            PathContent::At(at) if digest(&at)? == digest(&kept)? => Ok(()),
            _ => self.conflict(path, Clash::Occupied),
        }
    }

    fn move_back(&mut self, from: RelPath, to: RelPath) -> Result<(), Error> {
        match (self.find(&from)?, self.find(&to)?) {
            _ if from == to => Ok(()),
            (PathContent::At(at), PathContent::Nothing) if to.below(&from).is_none() => {
                self.make_folder(to.parent())?;
                self.vacated.insert(at);
                self.trail.extend([Operation::Move { from: from.clone(), to: to.clone() }]);
                self.add(WriteJob::Step(Step::Move { from, to }));
                Ok(())
            }
            (PathContent::At(_), _) => self.conflict(to, Clash::Occupied),
            _ => self.conflict(from, Clash::Gone),
        }
    }

    fn make_folder(&mut self, path: Option<RelPath>) -> Result<(), Error> {
        let Some(path) = path else { return Ok(()) };
        match self.find(&path)? {
            PathContent::Nothing => {
                self.make_folder(path.parent())?;
                self.add(WriteJob::Step(Step::MakeFolder { path }));
                Ok(())
            }
            PathContent::At(at) if !is_folder(&at)? => self.conflict(path, Clash::Occupied),
            _ => Ok(()),
        }
    }

    fn find(&self, asked: &RelPath) -> Result<PathContent, Error> {
        let mut path = asked.clone();
        let existing = |at: PathBuf| -> Result<PathContent, Error> {
            Ok(if survey::exists(&at).doing("look at", &at)? { PathContent::At(at) } else { PathContent::Nothing })
        };
        let mut end = self.jobs.len();
        while let Some(position) = self.mentions.within(&path, 0..end).max() {
            end = position;
            match &self.jobs[position] {
                WriteJob::Step(Step::Move { from, to }) if path.below(to).is_some() => {
                    path = trail::moved(&path, to, from).unwrap_or(path);
                }
                WriteJob::Step(Step::MakeFolder { path: folder }) if *folder == path => {
                    return Ok(PathContent::NewFolder);
                }
                WriteJob::Step(
                    Step::Move { from: empty, .. }
                    | Step::Remove { path: empty, .. }
                    | Step::MakeFolder { path: empty },
                ) if path.below(empty).is_some() => return Ok(PathContent::Nothing),
                WriteJob::Restore { path: restored, kept } => match path.below(restored) {
                    Some("") => return existing(kept.clone()),
                    Some(rest) => return existing(kept.join(&rest[1..])),
                    None => {}
                },
                WriteJob::Step(_) => {}
            }
        }
        let has_it = |emptied: &HashSet<String>| emptied.contains(&path.as_str().to_lowercase());
        if path == *asked && self.emptied_in_any_case.as_ref().is_some_and(has_it) {
            return Ok(PathContent::Nothing);
        }
        self.workspace.confined(&path)?.map_or(Ok(PathContent::Nothing), existing)
    }

    fn add(&mut self, job: WriteJob) {
        let (emptied, filled) = match &job {
            WriteJob::Step(Step::Move { from, to }) => (Some(from), Some(to)),
            WriteJob::Step(Step::Remove { path, .. }) => (Some(path), None),
            WriteJob::Step(Step::Replace { path, .. } | Step::Create { path, .. } | Step::MakeFolder { path })
            | WriteJob::Restore { path, .. } => (None, Some(path)),
        };
        if let Some(paths) = &mut self.emptied_in_any_case {
            paths.extend(emptied.map(|path| path.as_str().to_lowercase()));
        }
        emptied.into_iter().chain(filled).for_each(|path| self.mentions.add(path, self.jobs.len()));
        self.filled.extend(filled.into_iter().flat_map(trail::folders).map(String::from));
        self.jobs.push(job);
    }

    fn is_empty_folder(&self, at: &Path) -> Result<bool, Error> {
        Ok(is_folder(at)? && survey::children(at).doing("list", at)?.iter().all(|child| self.vacated.contains(child)))
    }

    fn conflict(&mut self, path: RelPath, clash: Clash) -> Result<(), Error> {
        self.conflicts.push(UndoConflict { path, clash });
        Ok(())
    }
}

fn is_folder(at: &Path) -> Result<bool, Error> {
    Ok(survey::look(at).doing("look at", at)?.is_some_and(|found| found.is_dir()))
}
