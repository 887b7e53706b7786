//! An apply that stands only if its checks pass and its commit is made.
//!
//! The lock is not held while a check or a hook runs: that can take long, and can call `ap` itself. If a
//! file of the patch changes meanwhile, the writer refuses.

use super::Prepared;
use crate::git::{CommitError, GitError, ObjectId, Provided, Repo};
use crate::process::{Cancel, End, ProcessError};
use crate::report::Ending;
use crate::validate::{Checks, Outcome, Progress, Trial, ValidateError};
use crate::workspace::{self, Workspace};

#[derive(Debug, Clone, Copy, Default)]
pub struct Guards<'a> {
    pub checks: Option<(&'a Checks, &'a Provided)>,
    /// The message of the git commit, if one is wanted.
    pub commit: Option<&'a str>,
    /// Only runs the checks.
    pub dry_run: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("the check `{}` {}", .0.command, .0.finished.end)]
    Check(Box<Outcome>),
    #[error("{0} needs a git repository that keeps this project")]
    NoRepository(&'static str),
    #[error("{cause}\nThe patch is still applied: {rollback}")]
    Stranded { cause: Box<Self>, rollback: Box<workspace::Error> },
    #[error(transparent)]
    Commit(#[from] CommitError),
    #[error(transparent)]
    Validate(#[from] ValidateError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
}

impl Guards<'_> {
    /// Gives the ending, and the git commit if one was made.
    pub fn apply(
        self,
        prepared: &Prepared<'_>,
        workspace: &Workspace,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<(Ending, Option<ObjectId>), GuardError> {
        let changes = &prepared.plan.changes;
        let write =
            || if self.dry_run { Ok(prepared.ending()) } else { prepared.commit(workspace, &workspace.lock()?) };
        if changes.steps.is_empty() {
            return Ok((write()?, None));
        }
        let Some(repo) = Repo::keeping(workspace.root())? else {
            return Ok((self.apply_in_place(workspace, write, on_progress)?, None));
        };
        if let Some((checks, provided)) = self.checks {
            if self.commit.is_some() {
                repo.can_commit(changes)?;
            }
            let trial = Trial::new(&repo, provided, changes)?;
            let cancel = Cancel::default();
            let _signals = cancel.on_termination()?;
            verdict(checks.run(trial.folder(), None, &cancel, on_progress))?;
        }
        let Some(message) = self.commit.filter(|_| !self.dry_run) else { return Ok((write()?, None)) };

        let pending = repo.begin_commit(changes)?;
        // Ctrl-C ends git and its hook, and leaves us to take the patch back.
        let _signals = Cancel::default().on_interrupt()?;
        let ending = write()?;
        match pending.finish(message) {
            Ok(id) => Ok((ending, Some(id))),
            Err(error @ CommitError::IndexBehind { .. }) => Err(error.into()),
            Err(error) => Err(take_back(workspace, ending, error.into())),
        }
    }

    fn apply_in_place(
        self,
        workspace: &Workspace,
        write: impl Fn() -> Result<Ending, workspace::Error>,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<Ending, GuardError> {
        let checks = match self.checks {
            _ if self.commit.is_some() => return Err(GuardError::NoRepository("a commit")),
            Some(_) if self.dry_run => return Err(GuardError::NoRepository("testing without writing")),
            Some((checks, _)) => checks,
            None => return Ok(write()?),
        };
        let cancel = Cancel::default();
        let _signals = cancel.on_termination()?;
        let ending = write()?;
        let verdict = verdict(checks.run(workspace.root(), None, &cancel, on_progress));
        verdict.map(|()| ending).map_err(|cause| take_back(workspace, ending, cause))
    }
}

impl GuardError {
    /// The check that the patch did not pass. One that was interrupted says nothing about the patch.
    pub fn failed_check(&self) -> Option<&Outcome> {
        match self {
            Self::Check(outcome) if outcome.finished.end != End::Cancelled => Some(outcome),
            Self::Stranded { cause, .. } => cause.failed_check(),
            _ => None,
        }
    }
}

fn verdict(outcomes: Result<Vec<Outcome>, ProcessError>) -> Result<(), GuardError> {
    outcomes?.pop().filter(|last| !last.passed()).map_or(Ok(()), |failed| Err(GuardError::Check(failed.into())))
}

fn take_back(workspace: &Workspace, ending: Ending, cause: GuardError) -> GuardError {
    let Some(number) = ending.number() else { return cause };
    match workspace.lock().and_then(|locked| locked.undo(Some(number))) {
        Ok(_) => cause,
        Err(rollback) => GuardError::Stranded { cause: cause.into(), rollback: rollback.into() },
    }
}
