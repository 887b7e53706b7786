//! `--test` and `--commit`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::pick::Declined;
use super::progress::Spinner;
use super::report::ReportArgs;
use super::{Failure, Status, output, place, question};
use crate::chat::{ChatMemory, Followup};
use crate::config::{Config, Decisions, PROJECT_FILE};
use crate::git::{CommitError, ObjectId};
use crate::ops::{self, GuardError, Guards, KeepReason, Prepared, Stage, WriteFn};
use crate::plan::{self, ChangeSet, Plan, RelPath};
use crate::report::{Ending, Findings, Paint, counted, visible};
use crate::validate::{CheckProgress, Checks, dropped_changes, usual_check};
use crate::workspace::{Locked, Workspace};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct GuardArgs {
    /// Try the patch first, and apply it only if this passes [default: the checks in the settings, or the usual one]
    #[arg(long, value_name = "COMMAND", num_args = 0..=1, value_parser = command)]
    test: Option<Vec<String>>,
    /// Run no checks, though the settings ask for them on every apply
    #[arg(long, conflicts_with_all = ["test", "formatter"])]
    no_test: bool,
    /// Run this before any check, and keep what it changes in the patched files. {files} stands for those
    #[arg(long, value_name = "COMMAND", value_parser = command)]
    formatter: Option<String>,
    /// Run the checks in your own files, and take the patch back if they fail
    #[arg(long)]
    in_place: bool,
    /// Commit the patch's change and nothing else, with its summary or else the pack's task as the message
    #[arg(long)]
    commit: bool,
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct CommitMessageArgs {
    /// The message for --commit
    #[arg(short, long, value_name = "TEXT", requires = "commit", allow_hyphen_values = true)]
    pub message: Option<String>,
}

/// What the arguments and the settings ask for.
#[derive(Clone, Default)]
pub struct GuardSettings {
    checks: Option<Checks>,
    shared: Vec<RelPath>,
    in_place: bool,
    commit: bool,
    message: Option<String>,
    /// Whether the checks were asked for on the command line, and not only by the settings.
    is_asked: bool,
}

/// What came of the guards.
#[derive(Default)]
pub struct GuardResults {
    checks: Vec<Value>,
    /// Why they ran in the checkout, where that was not asked for.
    in_place: Option<String>,
    pub commit: Option<ObjectId>,
}

/// An unset variable in a script must not pass for a check.
fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the command is empty") } else { Ok(text.into()) }
}

impl GuardArgs {
    /// In `--test change.ap`, the file is the patch and no command.
    pub fn take_patch(&mut self) -> Option<PathBuf> {
        self.test.as_mut()?.pop_if(|last| is_patch_file(last.as_ref())).map(PathBuf::from)
    }

    pub fn with_settings(&self, root: &Path, dry_run: bool) -> Result<GuardSettings, Failure> {
        let config = if self.no_test { Config::default() } else { Config::load(root)? };
        let is_always = !dry_run && config.always_checks();
        let is_asked = self.test.is_some() || (self.in_place && self.formatter.is_none());
        let mut checks = match &self.test {
            Some(typed) => Checks::choose(root, &config, typed)?,
            None if is_asked || is_always => Checks::choose(root, &config, &[])?,
            None => Checks::new(&config, Vec::new()),
        };
        if is_asked && checks.commands.is_empty() {
            checks.commands.push(propose_check(root)?);
        }
        checks.formatter = self.formatter.clone().or(checks.formatter);
        let checks = Some(checks).filter(|checks| !checks.commands.is_empty() || checks.formatter.is_some());
        let Self { in_place, commit, .. } = *self;
        Ok(GuardSettings { checks, shared: config.provided().link, in_place, commit, message: None, is_asked })
    }
}

/// Asks whether to run the project's usual check, and remembers a yes.
fn propose_check(root: &Path) -> Result<String, Failure> {
    let usual = usual_check(root);
    let can_ask = question::has_terminal() || (io::stderr().is_terminal() && question::terminal().is_some());
    let is_accepted =
        |usual: &&String| can_ask && question::confirm(&format!("Use `{usual}` as this project's check?"));
    if let Some(check) = usual.as_ref().filter(is_accepted) {
        Decisions::update(|decisions| decisions.project(root).check = Some(check.clone()))?;
        return Ok(check.clone());
    }
    let example = usual.map_or(String::new(), |usual| format!(", such as --test '{usual}'"));
    Err(Failure::usage("no-checks", "--test has no command, and the settings have no checks")
        .help(format!("give one{example}, or set `commands = [\"…\"]` under `[checks]` in {PROJECT_FILE}")))
}

impl GuardSettings {
    pub fn is_wanted(&self) -> bool {
        self.tests() || self.commit
    }

    pub fn tests(&self) -> bool {
        self.checks.is_some()
    }

    pub fn commits(&self) -> bool {
        self.commit
    }

    pub fn with_message(self, given: &CommitMessageArgs) -> Self {
        Self { message: given.message.clone(), ..self }
    }

    pub fn committing(self) -> Self {
        Self { commit: true, ..self }
    }

    /// Runs the checks that were asked for, if they can run with nothing written. Gives what is left to do.
    pub fn try_first(&self, prepared: &Prepared<'_>, workspace: &Workspace) -> Result<Self, Failure> {
        // What a formatter does is kept only by the run that writes.
        if !self.is_asked || self.in_place || self.checks.as_ref().is_none_or(|checks| checks.formatter.is_some()) {
            return Ok(self.clone());
        }
        let trial = Self { commit: false, ..self.clone() };
        match trial.apply(prepared, &Declined::default(), workspace, true, &ReportArgs::new(false)) {
            Ok(_) => Ok(Self { checks: None, ..self.clone() }),
            Err(failure) if failure.code == "needs-writing" => {
                output::note("here the checks need the patch in your files, so they run once you apply it");
                Ok(self.clone())
            }
            Err(failure) => Err(failure),
        }
    }

    /// Writes a patch that the user has seen and accepted.
    pub fn conclude(
        &self,
        prepared: &Prepared<'_>,
        declined: &Declined,
        workspace: &Workspace,
    ) -> Result<(Ending, GuardResults), Failure> {
        if !self.is_wanted() {
            return Ok((prepared.commit(workspace, &place::lock(workspace)?)?, GuardResults::default()));
        }
        let _turn = place::queue_for_guards(workspace)?;
        self.apply(prepared, declined, workspace, false, &ReportArgs::new(false))
    }

    /// The given message, else the patch's summary, else the task that the chat was given.
    fn message(&self, prepared: &Prepared<'_>, workspace: &Workspace) -> String {
        let stated = [&self.message, &prepared.patch().summary].into_iter().flatten().find(|it| !it.trim().is_empty());
        let task = || self.commit.then(|| task_for(&prepared.plan, workspace)).flatten();
        stated.cloned().or_else(task).unwrap_or_else(|| usual_message(prepared))
    }

    pub fn apply(
        &self,
        prepared: &Prepared<'_>,
        declined: &Declined,
        workspace: &Workspace,
        dry_run: bool,
        report_args: &ReportArgs,
    ) -> Result<(Ending, GuardResults), Failure> {
        let (changes, is_applied) = (&prepared.plan.changes, matches!(prepared.ending(), Ending::AppliedAlready(_)));
        let message = self.message(prepared, workspace);
        let guards = Guards {
            // A patch that is refused whole has nothing to test.
            checks: self.checks.as_ref().filter(|_| is_applied || !changes.steps.is_empty()),
            shared: &self.shared,
            in_place: self.in_place,
            commit: self.commit.then_some(&message),
            dry_run,
        };
        if is_applied && self.commit && !report_args.is_terse() {
            output::note("with no change, nothing is committed");
        }
        let write = |locked: &Locked, changes: &ChangeSet| prepared.commit_changes(changes, workspace, locked);
        match GuardResults::run(guards, changes, &write, workspace, report_args.is_terse()) {
            Ok((ending, guarded)) => Ok((if dry_run { prepared.ending() } else { ending }, guarded)),
            Err(error) => {
                let left_out = || declined.listed() + &ops::refusal_details(&prepared.findings("", Ending::Refused));
                let is_told = record(&error, is_applied, &left_out, workspace)?;
                if is_told {
                    prepared.answer_asks(workspace)?;
                }
                if !is_applied && (is_told || !dry_run) && !matches!(error, GuardError::Stranded { .. }) {
                    // The error is what the user has to see, also where the patch cannot be kept.
                    let _ =
                        workspace.lock().and_then(|locked| prepared.keep(KeepReason::NotEnough, workspace, &locked));
                }
                let lacking = error.failed_check().and_then(|_| lacking(&prepared.plan)).unwrap_or_default();
                let ran =
                    if let GuardError::NotStarted(outcome) = &error { Some(&**outcome) } else { error.failed_check() };
                let unseen =
                    ran.filter(|_| report_args.is_terse()).map(|failed| format!("\n{}", failed.finished.output));
                let failure = Failure::from(error);
                let message = failure.message + &lacking + &unseen.unwrap_or_default();
                let failure = Failure { message: message.trim_end().into(), ..failure };
                Err(if is_applied { failure.help("the patch was applied before, and stays") } else { failure })
            }
        }
    }
}

impl GuardResults {
    /// Runs the guards, and shows how they go unless the output is terse.
    pub fn run(
        guards: Guards,
        changes: &ChangeSet,
        write: WriteFn,
        workspace: &Workspace,
        is_terse: bool,
    ) -> Result<(Ending, Self), GuardError> {
        let (mut guarded, mut spinner) = (Self::default(), Spinner::default());
        let (ending, commit) = guards.apply(changes, write, workspace, &mut |stage| {
            match stage {
                Stage::Waiting => spinner = Spinner::waiting(),
                Stage::Preparing => spinner = Spinner::new("Preparing the check"),
                Stage::Checking(CheckProgress::Started(_)) => spinner = Spinner::new("Running the check"),
                Stage::Checking(CheckProgress::Output(_)) => {}
                _ => spinner = Spinner::default(),
            }
            if let Some(text) = guarded.note(stage).filter(|_| !is_terse) {
                spinner.make_way(|| output::remark(&text));
            }
        })?;
        Ok((ending, Self { commit, ..guarded }))
    }

    /// Gives the words for the user.
    fn note(&mut self, stage: Stage) -> Option<String> {
        Some(match stage {
            Stage::InPlace(doubt) => {
                (self.checks, self.in_place) = (Vec::new(), Some(doubt.to_string()));
                let text = format!("testing in your own files, since {doubt}. The patch is taken back if it fails");
                format!("{} {}\n", Paint::Warning.on("note:"), visible(&text))
            }
            Stage::Formatted(count @ 1..) => format!("Kept the formatter's changes to {}\n", counted(count, "file")),
            Stage::Rewritten(paths) => {
                format!("{} {}\n", Paint::Warning.on("note:"), visible(&dropped_changes(paths)?))
            }
            Stage::Checking(CheckProgress::Started(command)) => {
                format!("{} {}\n", Paint::Note.on("check:"), visible(command))
            }
            Stage::Checking(CheckProgress::Output(text)) => visible(text).into(),
            Stage::Checking(CheckProgress::Ended(outcome)) if outcome.passed() => {
                let seconds = outcome.finished.elapsed.as_secs_f64();
                self.checks
                    .push(json!({ "command": outcome.command, "seconds": seconds, "output": outcome.finished.output }));
                format!("{} in {seconds:.1} s\n", Paint::Good.on("Passed"))
            }
            _ => return None,
        })
    }

    /// As [`ReportArgs::tell`], with the checks and the commit.
    pub fn tell(&self, report_args: &ReportArgs, findings: &Findings<'_>) -> Result<Status, Failure> {
        let checks = (!self.checks.is_empty()).then(|| ("checks", json!(self.checks)));
        let in_place = self.in_place.as_ref().map(|reason| ("in_place", json!(reason)));
        let commit = self.commit.as_ref().map(|id| ("commit", json!(id)));
        let status = report_args.tell_with(findings, [checks, in_place, commit].into_iter().flatten())?;
        if let Some(id) = self.commit.as_ref().filter(|_| !report_args.is_terse()) {
            output::after_change(output::print(&format!("{} as {}.\n", Paint::Good.on("Committed"), id.short())));
        }
        Ok(status)
    }
}

/// The task of the last pack, unless the patch changes only files that the pack did not hold.
fn task_for(plan: &Plan, workspace: &Workspace) -> Option<String> {
    let memory = ChatMemory::load(workspace.state()).ok()??;
    let is_packed =
        |file: &plan::FileChange| file.from.as_ref().is_none_or(|path| memory.known(path.as_str()).is_some());
    memory.task().filter(|_| !memory.is_empty() && plan.files.iter().any(is_packed)).map(String::from)
}

fn usual_message(prepared: &Prepared<'_>) -> String {
    match prepared.plan.files.as_slice() {
        [only] => format!("Change {}", only.path()),
        files => format!("Change {} files", files.len()),
    }
}

/// The refused edits of `--partial`, which may be why a check failed.
fn lacking(plan: &Plan) -> Option<String> {
    let refused = plan.numbers(plan::EditStatus::Refused).count();
    (refused > 0).then(|| format!(". It ran without {}", counted(refused, "refused edit")))
}

/// Keeps for the chat what the model could mend. Gives whether there is any such thing.
fn record(
    error: &GuardError,
    is_applied: bool,
    left_out: &dyn Fn() -> String,
    workspace: &Workspace,
) -> Result<bool, Failure> {
    let (command, ending, output) = match (error.failed_check(), error) {
        (Some(failed), _) => (failed.command.as_str(), failed.finished.end.to_string(), &failed.finished.output),
        (_, GuardError::Commit(CommitError::Rejected(output))) => ("git commit", "failed".into(), output),
        _ => return Ok(false),
    };
    if is_applied {
        Followup::FailedAfterApply { command, ending: &ending, output }.record(workspace.state())?;
    } else {
        Followup::FailedCheck { command, ending: &ending, output, left_out: &left_out() }.record(workspace.state())?;
    }
    Ok(true)
}

fn is_patch_file(path: &Path) -> bool {
    path.is_file() && ["ap", "diff", "patch", "md", "txt"].iter().any(|known| path.extension() == Some(known.as_ref()))
}
