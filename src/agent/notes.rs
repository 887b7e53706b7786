//! What an agent remembers about a conversation, saved beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use std::{fs, mem};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::AgentError;
use super::library::DEFAULT_MODE;
use super::session::Session;
use crate::context::RowSet;

const VERSION: u32 = 1;
const FILE: &str = "steering.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub mode: String,
    pub is_auto: bool,
    /// The largest context so far, in tokens. Routing by it does not swing back after a compaction.
    pub peak: usize,
    pub last_request: Option<SystemTime>,
    /// The plan that is being carried out.
    pub plan: Option<String>,
    /// The files that the model was shown whole, read or changed, or that the user named.
    pub in_play: BTreeSet<String>,
    /// Those that the last pack showed whole.
    pub packed: BTreeSet<String>,
    /// Those that it showed in part.
    pub partial: BTreeMap<String, Partial>,
    /// Whether it had room for the whole project.
    pub saw_all: bool,
    /// The rules in the system message. They stay as they are until a compaction.
    pub system_rules: String,
    /// The rules that the model can see.
    pub told: BTreeSet<String>,
    /// How often each rule was added, and its tokens in all.
    pub costs: BTreeMap<String, (usize, usize)>,
    pub pins: Vec<String>,
    pub automatic: Vec<String>,
    /// The sources that the user removed.
    pub removed: BTreeSet<String>,
    /// Those that the model dropped.
    pub dropped: BTreeSet<String>,
    pub snapshots: BTreeMap<String, Snapshot>,
    /// The digest of the diff that a review was last shown.
    pub reviewed: u64,
    /// What the model was last told of the system, the branch and the checks.
    pub surroundings: String,
    /// The images that a model without vision was told of, by the name that it was given.
    pub images: BTreeMap<String, PathBuf>,
}

/// What the history holds of a source.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub tokens: usize,
    pub part: Option<String>,
    /// Of the whole file.
    pub digest: u64,
}

/// A file that the model was shown in part.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Partial {
    /// A hash of each line that it had then, by which the gaps are found after edits.
    pub lines: Vec<u32>,
    pub gaps: RowSet,
}

/// One agent's notes, which its tools may change from several threads.
pub struct NoteStore {
    notes: Mutex<Notes>,
    /// A subagent's notes have no file, and end with it.
    file: Option<PathBuf>,
}

impl NoteStore {
    pub fn open(session: &Session) -> Result<Self, AgentError> {
        let file = session.folder().join(FILE);
        let notes = load(&file)?.unwrap_or(Notes { mode: DEFAULT_MODE.into(), ..Notes::default() });
        Ok(Self { notes: notes.into(), file: Some(file) })
    }

    /// Only what the user chose is handed down.
    pub fn for_subagent(&self) -> Self {
        let own = self.lock();
        let (pins, removed, images) = (own.pins.clone(), own.removed.clone(), own.images.clone());
        Self { notes: Notes { is_auto: own.is_auto, pins, removed, images, ..Notes::default() }.into(), file: None }
    }

    pub fn lock(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn save(&self) -> Result<(), AgentError> {
        self.file.as_ref().map_or(Ok(()), |file| save(file, &*self.lock()))
    }

    /// Rules hold from now on for these files.
    pub fn bring_into_play(&self, paths: impl IntoIterator<Item: Into<String>>) {
        self.lock().in_play.extend(paths.into_iter().map(Into::into));
    }
}

impl Notes {
    /// Forgets what a compaction takes from the model's view.
    pub fn reset(&mut self) {
        (self.snapshots, self.packed, self.told, self.reviewed, self.surroundings) = Default::default();
    }

    /// Keeps only what the user chose, for a new conversation.
    pub fn clear(&mut self) {
        let Self { mode, is_auto, pins, removed, costs, .. } = mem::take(self);
        *self = Self { mode, is_auto, pins, removed, costs, ..Self::default() };
    }

    /// A file that the user names is in play, even if it does not exist yet.
    pub fn note_paths_in(&mut self, text: &str) {
        let words = text.split(|it: char| it.is_whitespace() || "`'\"(),;:?!".contains(it));
        let words = words.map(|word| word.trim_start_matches("./").trim_end_matches('.'));
        self.in_play.extend(words.filter(|word| word.contains(['.', '/']) && word.len() < 256).map(String::from));
    }

    pub fn add_costs(&mut self, other: &mut Self) {
        for (rule, (times, tokens)) in mem::take(&mut other.costs) {
            let cost = self.costs.entry(rule).or_default();
            *cost = (cost.0 + times, cost.1 + tokens);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    value: T,
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, AgentError> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(AgentError::at(path))?,
    };
    let stored = serde_json::from_slice::<Stored<T>>(&bytes).ok().filter(|stored| stored.version == VERSION);
    stored.map(|stored| Some(stored.value)).ok_or_else(|| AgentError::Unreadable(path.into()))
}

pub fn save(path: &Path, value: impl Serialize) -> Result<(), AgentError> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(&serde_json::to_vec(&Stored { version: VERSION, value })?)?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(AgentError::at(path))
}
