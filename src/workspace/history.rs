//! The list of commits. The names of their folders are its index, so it cannot fall out of step.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldhash::HashSet;

use super::error::IoContext;
use super::record::{Operation, Record};
use super::trail;
use super::{Error, Note, Workspace, state};
use crate::plan::RelPath;

pub(super) const FOLDER: &str = "history";

/// An apply, as `ap log` lists it.
#[derive(Debug, Clone)]
pub struct Apply {
    pub number: u64,
    pub time: SystemTime,
    pub summary: Option<String>,
    pub undone: bool,
    /// Its record cannot be read, so only its number and time are known.
    pub damaged: bool,
    pub touches: Vec<Touch>,
}

/// What a commit did to one path.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Touch {
    Edited { path: RelPath },
    Created { path: RelPath },
    Deleted { path: RelPath },
    Renamed { from: RelPath, path: RelPath },
}

impl Touch {
    pub fn path(&self) -> &RelPath {
        let (Self::Edited { path } | Self::Created { path } | Self::Deleted { path } | Self::Renamed { path, .. }) =
            self;
        path
    }

    /// A folder that only makes room for something else is left out.
    pub(super) fn all_of(record: &Record) -> Vec<Self> {
        let parents: HashSet<_> =
            record.operations.iter().flat_map(|operation| trail::folders(operation.path())).collect();
        let touch = |operation: &Operation| {
            let path = operation.path().clone();
            Some(match operation {
                Operation::Replace { .. } => Self::Edited { path },
                Operation::MakeFolder { .. } if parents.contains(path.as_str()) => return None,
                Operation::Add { .. } | Operation::MakeFolder { .. } => Self::Created { path },
                Operation::Remove { .. } => Self::Deleted { path },
                Operation::Move { from, .. } => Self::Renamed { from: from.clone(), path },
            })
        };
        let mut touches = Vec::from_iter(record.operations.iter().filter_map(touch));
        // A rename by way of another name is one rename.
        touches.dedup_by(|next, first| match (first, next) {
            (Self::Renamed { path: between, .. }, Self::Renamed { from, path }) if between == from => {
                *between = path.clone();
                true
            }
            _ => false,
        });
        touches
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnKind {
    Apply,
    Undo,
    Redo,
}

impl TurnKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Apply => "apply",
            Self::Undo => "undo",
            Self::Redo => "redo",
        }
    }
}

/// One commit: an apply, or an undo or redo of the apply with the same number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct HistoryTurn {
    pub serial: u64,
    pub kind: TurnKind,
    pub number: u64,
    /// In seconds since 1970.
    pub time: u64,
    pub size: u64,
    pub patch: u128,
}

impl HistoryTurn {
    fn name(&self) -> String {
        let Self { serial, kind, number, time, size, patch } = self;
        format!("{serial}-{}-{number}-{time}-{size}-{patch:x}", kind.name())
    }

    fn parse(name: &str) -> Option<Self> {
        let mut fields = name.split('-');
        // Narrower than the fields, so that no sum of them overflows.
        let number = |field: Option<&str>| field?.parse().ok().filter(|&number: &u64| number < 1 << 48);
        let serial = number(fields.next())?;
        let kind = fields.next()?;
        let turn = Self {
            serial,
            kind: [TurnKind::Apply, TurnKind::Undo, TurnKind::Redo].into_iter().find(|known| known.name() == kind)?,
            number: number(fields.next())?,
            time: number(fields.next())?,
            size: number(fields.next())?,
            patch: u128::from_str_radix(fields.next()?, 16).ok()?,
        };
        fields.next().is_none().then_some(turn)
    }
}

/// Whether a state's history holds a change to the project, and not only to the files of patches.
pub(super) fn has_applied_patch(state: &Path) -> bool {
    let entries = fs::read_dir(state.join(FOLDER)).into_iter().flatten().flatten();
    let mut turns = entries.filter_map(|entry| HistoryTurn::parse(entry.file_name().to_str()?));
    turns.any(|turn| ![Note::ASIDE, Note::FORMATTING].contains(&turn.patch))
}

pub(super) struct History {
    folder: PathBuf,
    /// Oldest first.
    pub turns: Vec<HistoryTurn>,
}

impl History {
    pub fn read(workspace: &Workspace) -> Result<Self, Error> {
        let folder = workspace.state().path().join(FOLDER);
        let mut turns = Vec::new();
        if state::is_folder(&folder)? {
            for entry in fs::read_dir(&folder).doing("list", &folder)? {
                turns.extend(entry.doing("list", &folder)?.file_name().to_str().and_then(HistoryTurn::parse));
            }
        }
        turns.sort_unstable_by_key(|turn| turn.serial);
        Ok(Self { folder, turns })
    }

    pub fn folder(&self, turn: &HistoryTurn) -> PathBuf {
        self.folder.join(turn.name())
    }

    pub fn record(&self, turn: &HistoryTurn) -> Result<Record, Error> {
        Record::read(&self.folder(turn))
    }

    /// None if it is damaged, which must not put the rest of the history out of reach.
    pub fn sound_record(&self, turn: &HistoryTurn) -> Result<Option<Record>, Error> {
        match self.record(turn) {
            Err(Error::Damaged { .. }) => Ok(None),
            record => record.map(Some),
        }
    }

    pub fn last_number(&self) -> u64 {
        self.turns.iter().map(|turn| turn.number).max().unwrap_or(0)
    }

    pub fn next(&self, kind: TurnKind, number: u64, patch: u128) -> HistoryTurn {
        let serial = self.turns.last().map_or(1, |last| last.serial + 1);
        let time = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
        HistoryTurn { serial, kind, number, time, size: 0, patch }
    }

    /// The last turn of each apply, by its number.
    pub fn latest(&self) -> BTreeMap<u64, HistoryTurn> {
        let mut latest = BTreeMap::new();
        for turn in &self.turns {
            if turn.kind == TurnKind::Apply || latest.contains_key(&turn.number) {
                latest.insert(turn.number, *turn);
            }
        }
        latest
    }

    /// Those of the newest `limit` applies that are not undone, newest first.
    pub fn applies_in_force(&self, limit: usize) -> impl Iterator<Item = &HistoryTurn> {
        let latest = self.latest();
        let applies = self.turns.iter().rev().filter(|turn| turn.kind == TurnKind::Apply).take(limit);
        applies.filter(move |turn| latest[&turn.number].kind != TurnKind::Undo)
    }

    pub fn describe(&self, turn: &HistoryTurn, record: Option<&Record>) -> Apply {
        let last = self.turns.iter().rfind(|last| last.number == turn.number);
        Apply {
            number: turn.number,
            time: UNIX_EPOCH + Duration::from_secs(turn.time),
            summary: record.and_then(|record| record.summary.clone()),
            damaged: record.is_none(),
            undone: last.is_some_and(|last| last.kind == TurnKind::Undo),
            touches: record.map(Touch::all_of).unwrap_or_default(),
        }
    }
}
