//! An apply with `--commit`: either the files and the commit both stand, or neither.
//!
//! A note in the state says how far it has come. After a failure the same run settles it, and after a kill the next.
//! A [`Tentative`](crate::workspace::Tentative) apply would not do: that is always rolled back after a kill, but here git
//! may have made the commit already.

use std::fmt;
use std::fs::File;

use serde::{Deserialize, Serialize};

use super::guard_error::GuardError;
use super::stage::{Stage, WriteFn};
use crate::git::{CommitError, CommitState, ObjectId, PlannedCommit, Repo};
use crate::plan::{ChangeSet, RelPath};
use crate::process::{Cancel, OutputExcerpt, Shell};
use crate::report::Ending;
use crate::secrets::ProjectSecrets;
use crate::workspace::{self, Apply, Locked, Workspace};

const FOLDER: &str = "commit";
const PROGRESS: &str = "commit/progress.json";
/// Held by the run that commits, and by its `git commit`.
const LOCK: &str = "commit.lock";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct CommitProgress {
    version: u32,
    /// The newest apply from before this one.
    last_apply: u64,
    paths: Vec<RelPath>,
    /// Known once the files are written.
    planned: Option<PlannedCommit>,
}

/// What was done about a `--commit` that was killed.
#[derive(Debug)]
pub enum Settled {
    Committed(ObjectId),
    TakenBack(u64),
    /// Later work builds on the apply, so its files stay.
    Uncommitted(u64),
}

impl Settled {
    /// The apply that was just rolled back, if an undo of `asked` means that one and not the one before it.
    pub fn fulfils_undo(&self, asked: Option<u64>) -> Option<u64> {
        match *self {
            Self::TakenBack(number) if asked.is_none_or(|asked| asked == number) => Some(number),
            _ => None,
        }
    }
}

impl fmt::Display for Settled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an apply with --commit was interrupted")?;
        match self {
            Self::Committed(id) => write!(formatter, " after it had made commit {}", id.short()),
            Self::TakenBack(number) => {
                write!(formatter, " before its commit, and was rolled back. `ap redo {number}` brings its files back")
            }
            Self::Uncommitted(number) => write!(
                formatter,
                ". There is later work, so apply {number} stays as it is; see `git status` for whether it is committed"
            ),
        }
    }
}

pub(super) fn apply_and_commit(
    repo: &Repo,
    changes: &ChangeSet,
    write: WriteFn,
    check: CheckHook,
    workspace: &Workspace,
    message: &str,
    on_stage: &mut dyn FnMut(Stage),
) -> Result<(Ending, ObjectId), GuardError> {
    let lock = workspace.lock_file(LOCK, &mut || on_stage(Stage::Waiting))?;
    if let Some(settled) = settle_stored(workspace)? {
        workspace.tell(&settled.to_string());
    }
    let scratch = workspace.state().folder(FOLDER)?;
    let pending = repo.begin_commit(changes, &scratch).inspect_err(|_| forget(workspace))?;
    // Ctrl-C ends git and its hook, and leaves us to settle the rest.
    let _signals = Cancel::default().on_interrupt()?;

    let locked = workspace.lock_or_wait(&mut || on_stage(Stage::Waiting))?;
    on_stage(Stage::Writing);
    let paths = changes.paths().into_iter().cloned().collect();
    let mut progress = CommitProgress { version: FORMAT, last_apply: locked.last_number()?, paths, planned: None };
    progress.store(workspace)?;
    let ending = write(&locked, changes).inspect_err(|_| forget(workspace))?;
    drop(locked);

    let make = || {
        // First, so that what the check or the user writes meanwhile is not committed.
        let planned = pending.plan()?;
        check(on_stage)?;
        progress.planned = Some(planned);
        progress.store(workspace)?;
        let planned = progress.planned.as_ref().expect("it was just set");
        planned.make(repo, &scratch, message, &lock).map_err(|error| match error {
            CommitError::Rejected(said) => {
                let mut kept = OutputExcerpt::new(Shell::OUTPUT_LIMIT);
                kept.push(&ProjectSecrets::of(workspace).mask_output(&said));
                CommitError::Rejected(kept.finish()).into()
            }
            error => GuardError::from(error),
        })
    };
    let made = make();
    let fate = match &made {
        Ok(id) => CommitState::Made(id.clone()),
        Err(_) => progress.fate(repo)?,
    };
    match (fate, made) {
        (CommitState::Made(id), _) | (_, Ok(id)) => progress.complete(repo, workspace, id).map(|id| (ending, id)),
        (_, Err(cause)) => Err(match progress.take_back(repo, workspace, ending.number())? {
            None => cause,
            Some(conflict) => GuardError::Stranded { cause: cause.into(), rollback: conflict.into() },
        }),
    }
}

/// Settles a `--commit` that was killed. One that still runs is waited for with `on_wait`, and else left alone.
pub fn settle_commit(workspace: &Workspace, on_wait: Option<&mut dyn FnMut()>) -> Result<Option<Settled>, GuardError> {
    if !workspace.state().has(FOLDER) {
        return Ok(None);
    }
    let lock: Option<File> = match on_wait {
        Some(on_wait) => Some(workspace.lock_file(LOCK, on_wait)?),
        None => workspace.try_lock_file(LOCK)?,
    };
    lock.as_ref().map_or(Ok(None), |_| settle_stored(workspace))
}

fn settle_stored(workspace: &Workspace) -> Result<Option<Settled>, GuardError> {
    let progress = workspace.state().read_json(PROGRESS, FORMAT, |progress: &CommitProgress| progress.version)?;
    let number = match &progress {
        Some(progress) => progress.apply(&workspace.lock()?)?,
        None => None,
    };
    let (Some(progress), Some(number)) = (progress, number) else {
        workspace.state().remove(FOLDER)?;
        return Ok(None);
    };
    let Some(repo) = Repo::discover(workspace.root())? else {
        forget(workspace);
        return Ok(Some(Settled::Uncommitted(number)));
    };
    Ok(Some(match progress.fate(&repo)? {
        CommitState::Made(id) => Settled::Committed(progress.complete(&repo, workspace, id)?),
        CommitState::NotMade => match progress.take_back(&repo, workspace, Some(number))? {
            None => Settled::TakenBack(number),
            Some(_) => Settled::Uncommitted(number),
        },
        CommitState::Overtaken => {
            forget(workspace);
            Settled::Uncommitted(number)
        }
    }))
}

/// A note that stays does no harm: the next run finds nothing left to settle.
fn forget(workspace: &Workspace) {
    let _ = workspace.state().remove(FOLDER);
}

impl CommitProgress {
    fn store(&self, workspace: &Workspace) -> Result<(), workspace::Error> {
        workspace.state().write(PROGRESS, &serde_json::to_vec(self).expect("it is plain data"))
    }

    /// The apply's number, if its files were written. With `--partial`, that of `afailed.ap` comes before it.
    fn apply(&self, locked: &Locked<'_>) -> Result<Option<u64>, workspace::Error> {
        let later = locked.log(locked.last_number()?.saturating_sub(self.last_apply) as usize)?;
        let is_ours = |apply: &&Apply| apply.touches.iter().any(|touch| self.paths.contains(touch.path()));
        Ok(later.iter().rev().take(2).find(is_ours).map(|apply| apply.number))
    }

    fn fate(&self, repo: &Repo) -> Result<CommitState, GuardError> {
        Ok(self.planned.as_ref().map_or(Ok(CommitState::NotMade), |planned| planned.fate(repo))?)
    }

    fn complete(&self, repo: &Repo, workspace: &Workspace, id: ObjectId) -> Result<ObjectId, GuardError> {
        let catch_up = || self.planned.as_ref().map_or(Ok(()), |planned| planned.catch_up(repo, &id));
        // Ctrl-C may have ended the first try.
        match catch_up().or_else(|_| catch_up()) {
            Ok(()) => forget(workspace),
            Err(cause) => return Err(CommitError::IndexBehind { id, cause }.into()),
        }
        Ok(id)
    }

    /// Gives the conflict, if later work keeps the files from going back.
    fn take_back(
        &self,
        repo: &Repo,
        workspace: &Workspace,
        number: Option<u64>,
    ) -> Result<Option<workspace::Error>, GuardError> {
        self.planned.as_ref().map_or(Ok(()), |planned| planned.unstage(repo))?;
        let conflict = match number.map(|number| workspace.lock()?.roll_back_apply(number)) {
            Some(Err(conflict @ workspace::Error::Conflicts { .. })) => Some(conflict),
            Some(Ok(_)) | None => None,
            Some(Err(error)) => return Err(error.into()),
        };
        forget(workspace);
        Ok(conflict)
    }
}

/// Runs between the write and the commit.
pub(super) type CheckHook<'a> = &'a dyn Fn(&mut dyn FnMut(Stage)) -> Result<(), GuardError>;
