//! A session: a worktree with its checkpoints, a conversation, and a record of both.
//!
//! It lies in the user's data folder, where neither `git clean` nor a file that came with the
//! repository can reach it.

mod folders;
mod ignored;
mod in_place;
mod intake;
mod merges;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::withheld::copy_missing_lists;
use super::{AgentError, Conversation, Cost};
use crate::git::{ExtraPaths, ObjectId, Worktree, sessions_folder};
use crate::model::ModelChoice;
use crate::plan::RelPath;
use crate::workspace::{Locked, Touch, Workspace};
use folders::{CONVERSATION, RECORD, claim_number, claimed_numbers, lock, remove, remove_unborn};
pub(super) use intake::Intake;

/// Of the record, and of the conversation beside it.
const VERSION: u32 = 1;
const AUTHOR: &str = "ap agent";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionRecord {
    version: u32,
    /// The first line that the user wrote.
    pub title: String,
    pub model: ModelChoice,
    /// What `--test` gave.
    pub tests: Vec<String>,
    /// Whether `--resume` has a turn to finish.
    pub is_unfinished: bool,
    /// When a turn last began.
    pub used: SystemTime,
    /// The user's files at the start.
    pub start: ObjectId,
    /// The checkpoints that an undo goes back through. The last is the present.
    steps: Vec<ObjectId>,
    /// What the patches since the last merge say that they do, each with its place in `steps`.
    #[serde(default)]
    summaries: Vec<(usize, String)>,
    pub(super) labels: BTreeMap<String, ObjectId>,
    /// The checkpoints that were merged, in order.
    pub merges: Vec<ObjectId>,
    /// When checks ran, by the file system's clock. The ignored files that they wrote are not the agent's work.
    #[serde(default)]
    check_times: Vec<Range<SystemTime>>,
    #[serde(default)]
    pub(super) checked: Option<Checked>,
    #[serde(default)]
    pub(super) intakes: Vec<Intake>,
    /// The files that it has changed in place.
    #[serde(default)]
    pub published: BTreeSet<String>,
    /// Of all its runs, with subagents and side questions.
    #[serde(default = "Cost::unknown")]
    pub cost: Cost,
}

/// The last run of the checks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Checked {
    pub commands: Vec<String>,
    /// The tree that passed them beyond doubt.
    pub passed: Option<ObjectId>,
    /// Whether they may have missed the changes, so that a failure says as little as a pass.
    pub is_in_doubt: bool,
}

#[derive(Debug)]
pub struct Session {
    pub number: u32,
    pub worktree: Worktree,
    /// The root of the user's own files.
    pub(super) checkout: PathBuf,
    folder: PathBuf,
    record: Mutex<SessionRecord>,
    /// Held by the one process that may change the session.
    lock: Option<File>,
}

impl Session {
    pub fn create(root: &Path, provided: &ExtraPaths, model: ModelChoice) -> Result<Self, AgentError> {
        let sessions = sessions_folder(root)?;
        remove_unborn(&sessions);
        let (number, lock) = claim_number(&sessions).map_err(AgentError::at(&sessions))?;
        let folder = sessions.join(number.to_string());
        let (worktree, start) = Worktree::create(root, &folder, provided, AUTHOR)?;
        copy_missing_lists(root, worktree.root())?;
        let record = SessionRecord {
            version: VERSION,
            title: String::new(),
            model,
            tests: Vec::new(),
            is_unfinished: false,
            used: SystemTime::now(),
            steps: vec![start.clone()],
            start,
            summaries: Vec::new(),
            labels: BTreeMap::new(),
            merges: Vec::new(),
            check_times: Vec::new(),
            checked: None,
            intakes: Vec::new(),
            published: BTreeSet::new(),
            cost: Cost::default(),
        };
        let session = Self { number, worktree, checkout: root.into(), folder, record: record.into(), lock: Some(lock) };
        session.update(|_| {}).map(|()| session)
    }

    /// Takes a session for this process alone: by default the one that was used last.
    pub fn open(root: &Path, number: Option<u32>) -> Result<Self, AgentError> {
        let number = match number {
            Some(number) => number,
            None => Self::latest(root)?,
        };
        let lock = Some(lock(&Self::folder_of(root, number)?, number)?);
        let mut session = Self { lock, ..Self::peek(root, number)? };
        let start = session.record().start.clone();
        session.worktree.upgrade(&start)?;
        if session.worktree.rebuild_if_lost()? {
            copy_missing_lists(root, session.worktree.root())?;
        }
        Ok(session)
    }

    /// A session to look at, which another process may be changing.
    pub fn peek(root: &Path, number: u32) -> Result<Self, AgentError> {
        let folder = Self::folder_of(root, number)?;
        let path = folder.join(RECORD);
        let record = serde_json::from_slice::<SessionRecord>(&fs::read(&path).map_err(AgentError::at(&path))?).ok();
        let record = record.filter(|record| record.version == VERSION).ok_or(AgentError::Unreadable(path))?;
        let worktree = Worktree::open(&folder)?;
        Ok(Self { number, worktree, checkout: root.into(), folder, record: record.into(), lock: None })
    }

    /// The numbers of the project's sessions, in order.
    pub fn numbers(root: &Path) -> Result<Vec<u32>, AgentError> {
        let sessions = sessions_folder(root)?;
        let mut numbers = claimed_numbers(&sessions).map_err(AgentError::at(&sessions))?;
        numbers.retain(|number| sessions.join(number.to_string()).join(RECORD).exists());
        Ok(numbers)
    }

    /// A session that cannot be read may be the latest, so it is an error here.
    pub fn latest(root: &Path) -> Result<u32, AgentError> {
        let used = |number| Ok((Self::peek(root, number)?.record().used, number));
        let times: Result<Vec<_>, AgentError> = Self::numbers(root)?.into_iter().map(used).collect();
        Ok(times?.into_iter().max().ok_or(AgentError::NoSessions)?.1)
    }

    fn folder_of(root: &Path, number: u32) -> Result<PathBuf, AgentError> {
        let folder = sessions_folder(root)?.join(number.to_string());
        if folder.join(RECORD).exists() { Ok(folder) } else { Err(AgentError::NoSuchSession(number)) }
    }

    pub fn is_in_use_elsewhere(&self) -> bool {
        self.lock.is_none() && matches!(lock(&self.folder, self.number), Err(AgentError::Busy(_)))
    }

    /// Deletes a session with all its work. It need not be readable.
    pub fn discard(root: &Path, number: u32) -> Result<(), AgentError> {
        let folder = Self::folder_of(root, number)?;
        let _lock = lock(&folder, number)?;
        remove(&folder)
    }

    /// Where what belongs to the session is kept. No command can write there.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where its commands' writes to the caches of build tools land.
    pub fn caches(&self) -> PathBuf {
        self.folder.join("caches")
    }

    pub fn conversation(&self) -> Result<Conversation, AgentError> {
        Conversation::open(&self.folder.join(CONVERSATION))
    }

    /// Deletes the worktree unless it holds or held any work. Opening the session makes it again.
    pub fn put_away_if_unchanged(&self, checkout: &Locked) -> Result<(), AgentError> {
        self.save_edits()?;
        let was_merged = !self.record().merges.is_empty();
        if was_merged || !self.unmerged(checkout)?.is_empty() || !self.ignored_files()?.is_empty() {
            return Ok(());
        }
        self.worktree.put_away()?;
        crate::git::remove(&self.caches()).map_err(AgentError::at(self.caches()))
    }

    /// The user's own files.
    pub(super) fn checkout(&self) -> Result<Workspace, AgentError> {
        Ok(Workspace::find(Some(&self.checkout), &self.checkout)?)
    }

    /// The worktree's files.
    pub fn workspace(&self) -> Result<Workspace, AgentError> {
        let root = self.worktree.root();
        let workspace = Workspace::find(Some(root), root)?.copied_from(&self.checkout);
        // A command can put a link in the place of a root that lies below the worktree's top.
        if workspace.root() == root { Ok(workspace) } else { Err(AgentError::Unreadable(root.into())) }
    }

    pub fn record(&self) -> MutexGuard<'_, SessionRecord> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn update(&self, change: impl FnOnce(&mut SessionRecord)) -> Result<(), AgentError> {
        let mut record = self.record();
        change(&mut record);
        let save = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(&*record)?)?;
            file.as_file().sync_data()?;
            Ok(file.persist(self.folder.join(RECORD)).map(drop)?)
        };
        save().map_err(AgentError::at(&self.folder))
    }

    /// Commits the files if they have changed. Those in `also` count even if they are ignored.
    pub fn checkpoint(&self, message: &str, also: &[&RelPath]) -> Result<ObjectId, AgentError> {
        self.step_to(self.worktree.checkpoint(AUTHOR, message, also)?)
    }

    pub fn restore(&self, checkpoint: &ObjectId) -> Result<ObjectId, AgentError> {
        let restored = self.restore_with_edits(checkpoint)?;
        self.update(|record| {
            let place = record.steps.iter().position(|step| step == checkpoint).unwrap_or(0);
            record.summaries.retain(|(step, _)| *step <= place);
        })?;
        self.step_to(restored)
    }

    /// Takes back the last change that is not taken back yet. Gives the checkpoints before and after, if there is one.
    pub fn undo(&self) -> Result<Option<[ObjectId; 2]>, AgentError> {
        let before = self.save_edits()?;
        let Some(earlier) = self.record().steps.iter().nth_back(1).cloned() else { return Ok(None) };
        let after = self.restore_with_edits(&earlier)?;
        self.update(|record| {
            record.steps.splice(record.steps.len() - 2.., [after.clone()]);
            record.summaries.retain(|(step, _)| *step < record.steps.len());
        })?;
        Ok(Some([before, after]))
    }

    /// Takes in what the user, or a command that was cut short, changed in the worktree.
    pub fn save_edits(&self) -> Result<ObjectId, AgentError> {
        let workspace = self.workspace()?;
        // The lock rolls back a patch that a crash left half applied.
        let last_patch = workspace.lock()?.log(1)?;
        // One that was applied whole may still lack its checkpoint, and may have written ignored files.
        let written =
            last_patch.iter().flat_map(|apply| &apply.touches).filter(|it| !matches!(it, Touch::Deleted { .. }));
        let is_behind_no_link =
            |path: &&RelPath| workspace.below_root(&workspace.root().join(path.as_str())).as_ref() == Some(path);
        let patched = Vec::from_iter(written.map(Touch::path).filter(is_behind_no_link));
        self.checkpoint("Save changes made in the worktree", &patched)
    }

    /// Puts the files back as they were at the last checkpoint, since what a check writes is not part of the work.
    /// Gives the paths of those that it had rewritten.
    pub fn drop_leftovers(&self) -> Result<Vec<PathBuf>, AgentError> {
        let clean = self.worktree.last_checkpoint()?;
        let dirty = self.worktree.checkpoint(AUTHOR, "Set aside what the checks wrote", &[])?;
        if dirty == clean {
            return Ok(Vec::new());
        }
        let changes = self.worktree.changes(&clean, &dirty)?;
        let restored = self.worktree.restore(&clean, AUTHOR)?;
        self.update(|record| {
            record.steps.pop();
            record.steps.push(restored);
        })?;
        Ok(changes.into_iter().filter(|change| change.old.is_some()).map(|change| change.path).collect())
    }

    pub(super) fn step_to(&self, checkpoint: ObjectId) -> Result<ObjectId, AgentError> {
        if self.record().steps.last() != Some(&checkpoint) {
            self.update(|record| record.steps.push(checkpoint.clone()))?;
        }
        Ok(checkpoint)
    }
}
