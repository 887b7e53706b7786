//! Runs the formatter and the checks on what the model has changed.

use std::collections::BTreeSet;
use std::io;

use super::checkpoints::Checkpoints;
use super::commands::Commands;
use super::environment::{Arrangement, Workplace};
use super::jobs::Jobs;
use super::quote::{clip, masked};
use super::session::Checked;
use super::state::{AgentState, TokenBudget};
use super::{AgentError, Environment, Event, Receiver};
use crate::plan::slashed;
use crate::report::followup::check_output;
use crate::validate::format::with_files;
use crate::validate::{CheckOutcome, CheckProgress, Checks, Doubt, dropped_changes};

/// Of one check, while other programs keep reading the files that it should not see.
const MAX_RUNS: usize = 3;

/// Runs commands that judge the worktree, where the agent's commands run.
pub struct Checker<'a> {
    environment: &'a Environment,
    jobs: &'a Jobs,
    receiver: &'a dyn Receiver,
    room: TokenBudget,
    commands: Commands<'a>,
    checkpoints: Checkpoints<'a>,
}

impl<'a> From<AgentState<'a>> for Checker<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            jobs: state.jobs,
            receiver: state.receiver,
            room: state.room,
            commands: state.into(),
            checkpoints: state.into(),
        }
    }
}

impl Checker<'_> {
    /// Runs the project's checks. Gives the words for the model if one fails.
    pub fn check(&self) -> Result<Option<String>, AgentError> {
        let (environment, checks) = (self.environment, &self.environment.checks);
        let (mut last, is_formatted) = self.format()?;
        if checks.commands.is_empty() && last.is_none() {
            return Ok(None);
        }
        let (mut doubt, stopped) = (None, self.stop_outdated_jobs()?);
        if last.as_ref().is_none_or(CheckOutcome::passed) && !checks.commands.is_empty() {
            let mut outcomes;
            (outcomes, doubt) = self.run_checks(checks)?;
            last = outcomes.pop();
        }
        let failed = last.filter(|last| !last.passed());
        let passed =
            (failed.is_none() && doubt.is_none()).then(|| environment.session.worktree.last_tree()).transpose()?;
        environment.session.update(|record| {
            record.checked = Some(Checked { commands: checks.commands.clone(), passed, is_in_doubt: doubt.is_some() })
        })?;
        *environment.doubt() = doubt.as_ref().map(Doubt::to_string);
        let Some(failed) = failed else { return Ok(None) };
        if failed.could_not_start() && matches!(environment.arrangement, Arrangement::Apart(_)) {
            // Its program may lie among the ignored files, where the merge will find it.
            return Ok(None);
        } else if failed.could_not_start() {
            return Err(AgentError::CheckNotStarted { command: masked(&failed.command), end: failed.finished.end });
        }
        let output = check_output(&clip(&environment.masked_output(&failed.finished.output), self.room.result_bytes()));
        let remarks = [
            stopped,
            self.commands.denial(&failed.finished).map(String::from),
            doubt.map(|doubt| format!("Your change may not be the cause, since {doubt}.")),
            is_formatted
                .then(|| "The project's formatter has changed your files, so read them before you edit.".into()),
        ];
        let remarks = String::from_iter(remarks.into_iter().flatten().map(|remark| remark + "\n"));
        Ok(Some(format!("The check `{}` {}:\n\n{output}\n{remarks}", masked(&failed.command), failed.finished.end)))
    }

    /// A check that asked such a server would test the code as it was. Gives the words for the model.
    fn stop_outdated_jobs(&self) -> Result<Option<String>, AgentError> {
        let stopped = self.jobs.stop_outdated(&self.environment.session.worktree.last_tree()?);
        if stopped.is_empty() {
            return Ok(None);
        }
        let text = format!("Stopped before the checks, since the files have changed: {}", stopped.join(", "));
        self.receiver.event(Event::Notice { text: &text });
        Ok(Some(text))
    }

    /// Runs them in order, up to the first that does not pass, which is then the last outcome. What they write
    /// in the worktree is dropped.
    pub fn run_checks(&self, checks: &Checks) -> Result<(Vec<CheckOutcome>, Option<Doubt>), AgentError> {
        let ran = self.run_in_order(checks);
        if let Some(text) = dropped_changes(&self.environment.session.drop_leftovers()?) {
            self.receiver.event(Event::Notice { text: &text });
        }
        ran
    }

    fn run_in_order(&self, checks: &Checks) -> Result<(Vec<CheckOutcome>, Option<Doubt>), AgentError> {
        let (mut doubt, workplace) = (self.doubt_before(checks)?, self.environment.workplace()?);
        let mut outcomes: Vec<CheckOutcome> = Vec::new();
        for command in &checks.commands {
            if outcomes.last().is_some_and(|outcome| !outcome.passed()) {
                break;
            }
            let (outcome, its_doubt) = self.run_watched(checks, command, &workplace)?;
            doubt = doubt.or(its_doubt);
            let end = outcome.finished.end;
            let ending = match doubt {
                Some(_) if outcome.passed() => format!("{end}, but may not have tested the changes"),
                _ => end.to_string(),
            };
            self.receiver.event(Event::CheckEnded {
                command,
                passed: outcome.passed() && doubt.is_none(),
                ending: &ending,
            });
            outcomes.push(outcome);
        }
        Ok((outcomes, doubt))
    }

    /// A read of the user's copy of a changed file may be chance: an editor, or another session. So the check runs
    /// again. That run counts only if it opened a changed file itself, since a server may now answer from memory.
    fn run_watched(
        &self,
        checks: &Checks,
        command: &str,
        workplace: &Workplace,
    ) -> Result<(CheckOutcome, Option<Doubt>), AgentError> {
        let (environment, mask) = (self.environment, self.environment.output_mask());
        let mut report = |progress: CheckProgress| match progress {
            CheckProgress::Started(command) => self.receiver.event(Event::CheckStarted { command }),
            CheckProgress::Output(text) => self.receiver.event(Event::Output { text: &mask(text) }),
            CheckProgress::Ended(_) => {}
        };
        let (mut earlier, mut runs) = (None, 0);
        loop {
            let (outside, inside) = (workplace.watch_checkout(), earlier.as_ref().map(|_| workplace.watch_overlay()));
            let run = || {
                checks.run(
                    command,
                    &workplace.folder,
                    Some(workplace.sandbox()),
                    &environment.cancel,
                    &mask,
                    &mut report,
                )
            };
            let outcome = environment.session.timing_checks(run)??;
            runs += 1;
            let saw_change = inside.is_some_and(|inside| inside.is_ok_and(|inside| inside.saw_a_read()));
            match outside.map_or_else(Some, |outside| outside?.doubt(&outcome)) {
                Some(doubt @ Doubt::ReadOutside(_)) if runs < MAX_RUNS => {
                    self.receiver.event(Event::Notice { text: &format!("{doubt}, so it runs again") });
                    earlier = Some(doubt);
                }
                doubt => return Ok((outcome, doubt.or(earlier.filter(|_| !saw_change)))),
            }
        }
    }

    fn doubt_before(&self, checks: &Checks) -> Result<Option<Doubt>, AgentError> {
        let session = &self.environment.session;
        Ok(match &self.environment.arrangement {
            Arrangement::Overlay => checks.doubt(&session.checkout),
            Arrangement::Apart(reason) => Some(Doubt::NoOverlay(io::Error::other(reason.clone()))),
            Arrangement::InPlace => {
                let is_behind = !session.unmerged(&session.checkout()?.lock()?)?.is_empty();
                is_behind.then_some(Doubt::Unmerged)
            }
        })
    }

    /// Keeps what the formatter does to the files that the session has changed. Tells whether it did anything.
    fn format(&self) -> Result<(Option<CheckOutcome>, bool), AgentError> {
        let (session, worktree) = (&self.environment.session, &self.environment.session.worktree);
        let Some(formatter) = &self.environment.checks.formatter else { return Ok((None, false)) };
        let unmerged = session.unmerged(&session.checkout()?.lock()?)?;
        let mut files = BTreeSet::from_iter(unmerged.iter().map(|change| slashed(&change.path)));
        if self.environment.is_in_place() {
            files.extend(session.record().published.clone());
        }
        files.retain(|file| worktree.root().join(file).is_file());
        if files.is_empty() {
            return Ok((None, false));
        }
        let command = with_files(formatter, files.iter().map(String::as_str));
        let outcome =
            self.run_in_order(&Checks { commands: vec![command], ..self.environment.checks.clone() })?.0.pop();
        if !self.environment.is_in_place() {
            let paths = Vec::from_iter(files.iter().map(|file| worktree.prefix().join(file)));
            let formatted = paths.iter().map(|path| worktree.read(path)).collect::<Result<Vec<_>, _>>()?;
            session.drop_leftovers()?;
            for (path, blob) in paths.iter().zip(formatted).filter(|(_, blob)| blob.is_some()) {
                if blob != worktree.read(path)? {
                    worktree.write(path, blob.as_ref())?;
                }
            }
        }
        Ok((outcome, !self.checkpoints.after_command("Format")?.is_empty()))
    }
}
