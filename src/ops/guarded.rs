//! A change that stands only if its checks pass and its commit is made.
//!
//! The lock is not held while a check or a hook runs: that can take long, and can call `ap` itself. If a
//! file of the change is edited meanwhile, the writer refuses.

use std::path::Path;

use super::checking::{Runner, wait_for_next_second};
use super::committing::{CheckHook, apply_and_commit};
use super::guard_error::GuardError;
use super::stage::{Stage, WriteFn};
use crate::config::Config;
use crate::git::{GitError, ObjectId, Repo};
use crate::plan::{ChangeSet, RelPath};
use crate::report::Ending;
use crate::validate::{Checks, Staging};
use crate::workspace::Workspace;

#[derive(Debug, Clone, Copy, Default)]
pub struct Guards<'a> {
    pub checks: Option<&'a Checks>,
    /// Ignored paths in which what a check writes reaches the checkout.
    pub shared: &'a [RelPath],
    /// Runs the checks in the checkout itself, with no overlay tried first.
    pub in_place: bool,
    /// The message of the git commit, if one is wanted.
    pub commit: Option<&'a str>,
    /// Only runs the checks.
    pub dry_run: bool,
}

impl Guards<'_> {
    /// Gives the writer's ending, and the git commit if one was made.
    pub fn apply(
        self,
        changes: &ChangeSet,
        write: WriteFn,
        workspace: &Workspace,
        on_stage: &mut dyn FnMut(Stage),
    ) -> Result<(Ending, Option<ObjectId>), GuardError> {
        let commit = self.commit.filter(|_| !changes.steps.is_empty());
        let repo = if self.checks.is_some() || commit.is_some() { keeping(workspace.root())? } else { None };
        let commit = match commit {
            Some(message) => Some((repo.as_ref().ok_or(GuardError::NoRepository)?, message)),
            None => None,
        };
        let finish = FinalWrite { write, workspace, commit, dry_run: self.dry_run };
        let Some(checks) = self.checks else { return finish.write(changes, on_stage) };
        if let Some((repo, _)) = commit {
            repo.can_commit(changes)?;
        }
        wait_for_next_second(workspace.root(), changes);

        let (runner, mut changes) = (Runner::new(checks, workspace), changes.clone());
        if self.in_place {
            return finish.write_and_check(&runner, changes, on_stage);
        }
        let mut staging = Staging::claim(workspace.root(), &mut || on_stage(Stage::Waiting))?;
        let result = match runner.in_overlay(&mut staging, repo.as_ref(), self.shared, &mut changes, on_stage) {
            Ok(None) => finish.write(&changes, on_stage),
            Ok(Some(doubt)) if self.dry_run && !changes.steps.is_empty() => Err(GuardError::NeedsWriting(doubt)),
            Ok(Some(doubt)) => {
                on_stage(Stage::InPlace(&doubt));
                finish.write_and_check(&runner, changes.clone(), on_stage)
            }
            Err(error) => Err(error),
        };
        staging.settle(&if result.is_ok() && !self.dry_run { changes.paths() } else { Vec::new() });
        result
    }
}

/// What a server adds to its report of an apply. Servers run no checks, since those run the patch's code: for a
/// caller of `ap mcp` that would be a way out of the root and past the masks.
pub fn untested_note(root: &Path, ending: Ending) -> Option<&'static str> {
    let is_written = matches!(ending, Ending::Applied(_) | Ending::Partial(Some(_)));
    let is_owed = is_written && Config::load(root).is_ok_and(|config| config.always_checks());
    is_owed.then_some("It is not tested: `checks.always` is set, but this server runs no checks.")
}

/// Checks need no git.
fn keeping(root: &Path) -> Result<Option<Repo>, GitError> {
    match Repo::keeping(root) {
        Err(GitError::Start(_)) => Ok(None),
        found => found,
    }
}

/// The part that changes the checkout.
struct FinalWrite<'a> {
    write: WriteFn<'a>,
    workspace: &'a Workspace,
    commit: Option<(&'a Repo, &'a str)>,
    dry_run: bool,
}

type GuardedResult = Result<(Ending, Option<ObjectId>), GuardError>;

impl FinalWrite<'_> {
    fn write(&self, changes: &ChangeSet, on_stage: &mut dyn FnMut(Stage)) -> GuardedResult {
        if self.dry_run {
            return Ok((Ending::WouldApply, None));
        } else if let Some(commit) = self.commit {
            return self.write_and_commit(commit, changes, &|_| Ok(()), on_stage);
        }
        let locked = self.workspace.lock_or_wait(&mut || on_stage(Stage::Waiting))?;
        on_stage(Stage::Writing);
        Ok(((self.write)(&locked, changes)?, None))
    }

    /// Runs the checks in the checkout, and takes the change back unless they pass.
    fn write_and_check(
        &self,
        runner: &Runner,
        mut changes: ChangeSet,
        on_stage: &mut dyn FnMut(Stage),
    ) -> GuardedResult {
        if changes.steps.is_empty() {
            return runner.in_place(on_stage).and_then(|()| self.write(&changes, on_stage));
        }
        let _signals = runner.catch_signals()?;
        runner.format_in_place(&mut changes, self.write, on_stage)?;
        if let Some(commit) = self.commit {
            return self.write_and_commit(commit, &changes, &|on_stage| runner.in_place(on_stage), on_stage);
        }
        let (tentative, ending) = runner.write_tentatively(&changes, self.write, on_stage)?;
        match runner.in_place(on_stage) {
            Ok(()) => {
                self.workspace.lock()?.confirm(tentative)?;
                Ok((ending, None))
            }
            Err(cause) => Err(runner.take_back(tentative, cause)),
        }
    }

    fn write_and_commit(
        &self,
        (repo, message): (&Repo, &str),
        changes: &ChangeSet,
        check: CheckHook,
        on_stage: &mut dyn FnMut(Stage),
    ) -> GuardedResult {
        let (ending, id) = apply_and_commit(repo, changes, self.write, check, self.workspace, message, on_stage)?;
        Ok((ending, Some(id)))
    }
}
