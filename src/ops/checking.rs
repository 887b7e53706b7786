//! Runs a formatter and checks on a change set: in an overlay on the checkout, or in the checkout itself.

use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::guard_error::GuardError;
use super::stage::{Stage, WriteFn};
use crate::git::Repo;
use crate::plan::{ChangeSet, Entry, ReadError, RelPath, Stamp, Step, Tree};
use crate::process::{Cancel, Interrupts};
use crate::report::Ending;
use crate::secrets::ProjectSecrets;
use crate::validate::format::{adopt_files, with_files, written_files};
use crate::validate::{CheckProgress, Checks, Doubt, Staging, Trial};
use crate::workspace::{self, Tentative, Workspace};

pub(super) struct Runner<'a> {
    checks: &'a Checks,
    workspace: &'a Workspace,
    /// Read before the checks start. Opening a file of the checkout during one would look like the check leaving its
    /// overlay.
    secrets: ProjectSecrets,
    cancel: Cancel,
}

/// Why a trial ended early.
enum TrialStop {
    Doubt(Doubt),
    Error(GuardError),
}

impl<'a> Runner<'a> {
    pub fn new(checks: &'a Checks, workspace: &'a Workspace) -> Self {
        Self { checks, workspace, secrets: ProjectSecrets::of(workspace), cancel: Cancel::default() }
    }

    /// Until the result is dropped, a signal ends the check and not `ap`.
    pub fn catch_signals(&self) -> Result<Interrupts, GuardError> {
        Ok(self.cancel.on_termination()?)
    }

    /// Runs the checks without changing the checkout. If it gives a doubt, their result cannot be trusted.
    pub fn in_overlay(
        &self,
        staging: &mut Staging,
        repo: Option<&Repo>,
        shared: &[RelPath],
        changes: &mut ChangeSet,
        on_stage: &mut dyn FnMut(Stage),
    ) -> Result<Option<Doubt>, GuardError> {
        let root = self.workspace.root();
        if let Some(doubt) = self.checks.doubt(root) {
            return Ok(Some(doubt));
        }
        let _signals = self.catch_signals()?;
        on_stage(Stage::Preparing);
        let mut run = || {
            // A trial of its own, since the checks must not see what it did to other files.
            if let Some(formatter) = self.formatter(changes) {
                let trial = Trial::new(staging, root, repo, shared, changes).map_err(TrialStop::Doubt)?;
                self.run(&formatter, Some(&trial), on_stage)?;
                on_stage(Stage::Formatted(adopt_files(changes, trial.written()).len()));
            }
            let trial = Trial::new(staging, root, repo, shared, changes).map_err(TrialStop::Doubt)?;
            self.checks.commands.iter().try_for_each(|command| self.run(command, Some(&trial), on_stage))?;
            let rewritten = trial.rewritten(root, repo, changes).map_err(|error| TrialStop::Error(error.into()))?;
            on_stage(Stage::Rewritten(&rewritten));
            Ok(())
        };
        match run() {
            Ok(()) => Ok(None),
            Err(TrialStop::Doubt(doubt)) => Ok(Some(doubt)),
            Err(TrialStop::Error(error)) => Err(error),
        }
    }

    /// Runs the checks on the checkout as it is.
    pub fn in_place(&self, on_stage: &mut dyn FnMut(Stage)) -> Result<(), GuardError> {
        let _signals = self.catch_signals()?;
        self.checks.commands.iter().try_for_each(|command| self.run_in_place(command, on_stage))?;
        on_stage(Stage::Writing);
        Ok(())
    }

    /// Applies the change, formats it and takes it back, so that what is applied in the end is one entry of the history.
    pub fn format_in_place(
        &self,
        changes: &mut ChangeSet,
        write: WriteFn,
        on_stage: &mut dyn FnMut(Stage),
    ) -> Result<(), GuardError> {
        let Some(formatter) = self.formatter(changes) else { return Ok(()) };
        let root = self.workspace.root();
        let before = Vec::from_iter(stamps(changes).map(|(path, _)| fs::read(root.join(path.as_str())).ok()));
        let (tentative, _) = self.write_tentatively(changes, write, on_stage)?;
        let verdict = self.run_in_place(&formatter, on_stage);
        let formatted = adopt_files(changes, root);
        for (path, unformatted) in &formatted {
            // If this fails, so does the undo, which says so.
            let _ = fs::write(root.join(path.as_str()), unformatted);
        }
        match verdict {
            Ok(()) => self.workspace.lock()?.take_back(tentative)?,
            Err(cause) => return Err(self.take_back(tentative, cause)),
        };
        on_stage(Stage::Formatted(formatted.len()));
        // The undo has given the files new times.
        for ((path, was), before) in stamps(changes).zip(before) {
            match self.workspace.entry(path).map_err(ReadError::of(path)).map_err(workspace::Error::from)? {
                Entry::File(now) if fs::read(root.join(path.as_str())).ok() == before => *was = now,
                _ => return Err(workspace::Error::Changed(path.clone()).into()),
            }
        }
        Ok(())
    }

    pub fn write_tentatively(
        &self,
        changes: &ChangeSet,
        write: WriteFn,
        on_stage: &mut dyn FnMut(Stage),
    ) -> Result<(Tentative, Ending), GuardError> {
        let locked = self.workspace.lock_or_wait(&mut || on_stage(Stage::Waiting))?;
        on_stage(Stage::Writing);
        let tentative = locked.begin_tentative()?;
        match write(&locked, changes) {
            Ok(ending) => Ok((tentative, ending)),
            Err(error) => Err(locked.take_back(tentative).err().unwrap_or(error).into()),
        }
    }

    pub fn take_back(&self, tentative: Tentative, cause: GuardError) -> GuardError {
        match self.workspace.lock().and_then(|locked| locked.take_back(tentative)) {
            Ok(_) => cause,
            Err(rollback) => GuardError::Stranded { cause: cause.into(), rollback: rollback.into() },
        }
    }

    fn formatter(&self, changes: &ChangeSet) -> Option<String> {
        let files = written_files(changes);
        let formatter = self.checks.formatter.as_ref().filter(|_| !files.is_empty())?;
        Some(with_files(formatter, files.iter().map(|(_, path)| path.as_str())))
    }

    fn run_in_place(&self, command: &str, on_stage: &mut dyn FnMut(Stage)) -> Result<(), GuardError> {
        self.run(command, None, on_stage).map_err(|stop| match stop {
            TrialStop::Error(error) => error,
            TrialStop::Doubt(_) => unreachable!("only a trial has a watcher"),
        })
    }

    /// The output is masked, since users paste it into a chat.
    fn run(&self, command: &str, trial: Option<&Trial>, on_stage: &mut dyn FnMut(Stage)) -> Result<(), TrialStop> {
        let mut report = |progress: CheckProgress| match progress {
            CheckProgress::Output(text) => {
                on_stage(Stage::Checking(CheckProgress::Output(&self.secrets.mask_output(text))))
            }
            _ => on_stage(Stage::Checking(progress)),
        };
        let sandbox = trial.map(|trial| &trial.sandbox);
        let mask = |text: &str| self.secrets.mask_output(text).into_owned();
        let outcome = self.checks.run(command, self.workspace.root(), sandbox, &self.cancel, &mask, &mut report);
        let mut outcome = outcome.map_err(|error| TrialStop::Error(error.into()))?;
        if let Some(doubt) = trial.and_then(|trial| trial.watcher.doubt(&outcome)) {
            return Err(TrialStop::Doubt(doubt));
        }
        // A name and its value may have come in separate pieces.
        outcome.finished.output = mask(&outcome.finished.output);
        report(CheckProgress::Ended(&outcome));
        if outcome.passed() {
            Ok(())
        } else if outcome.could_not_start() {
            Err(TrialStop::Error(GuardError::NotStarted(outcome.into())))
        } else {
            Err(TrialStop::Error(GuardError::Check(outcome.into())))
        }
    }
}

/// The files that a change set expects to find as it saw them.
fn stamps(changes: &mut ChangeSet) -> impl Iterator<Item = (&RelPath, &mut Stamp)> {
    changes.steps.iter_mut().filter_map(|step| match step {
        Step::Replace { path, was, .. } | Step::Remove { path, was: Some(was) } => Some((&*path, was)),
        _ => None,
    })
}

/// Python trusts cached bytecode whose source has the same size and second. So if a file was saved and run just
/// now, and the patch keeps its size, the patched file must not get that second too.
pub(super) fn wait_for_next_second(root: &Path, changes: &ChangeSet) {
    for step in &changes.steps {
        if let Step::Replace { path, content, was, .. } = step
            && path.as_str().ends_with(".py")
            && content.len() as u64 == was.size
            && let file = root.join(path.as_str())
            && file.with_file_name("__pycache__").exists()
            && let Ok(Ok(saved)) =
                fs::metadata(file).and_then(|it| it.modified()).map(|it| it.duration_since(UNIX_EPOCH))
            && let Ok(now) = UNIX_EPOCH.elapsed()
            && saved.as_secs() == now.as_secs()
        {
            // File times lag behind the clock by a tick.
            std::thread::sleep(Duration::from_millis(1020) - Duration::from_nanos(now.subsec_nanos().into()));
        }
    }
}
