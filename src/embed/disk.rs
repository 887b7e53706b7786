//! Applying an answer to a folder, with the history that `ap undo` and `ap log` use.

use std::path::Path;

use super::{ApplyOptions, Error, Remark};
use crate::chat::PendingFollowup;
use crate::config::Config;
use crate::ops::{self, Input, InputError, Job, ReadOptions, Settled, Submission};
use crate::plan::Plan;
use crate::report::Ending;
use crate::workspace::{self, Workspace};

/// What an answer did to a folder.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// What [`undo`] takes. There is none if this call changed nothing, because the answer was applied already.
    pub number: Option<u64>,
    /// The files and folders that changed, from the root. A rename gives both of its paths.
    pub paths: Vec<String>,
    /// The slips that were forgiven, the repairs, and the edits that were applied already.
    pub remarks: Vec<Remark>,
    /// What the answer asked to see with `READ` or `GREP`, as the next message to the model.
    pub for_model: Option<String>,
}

/// Applies a model's answer to the files below `root`, as `ap apply --dir ROOT` does: all of its edits, or none, also
/// if the process is killed. It waits while another run of `ap` has the files.
///
/// The old files are kept in `.ap/state` for [`undo`]. So is a refused answer, which the next one may `AMEND`.
///
/// # Errors
///
/// [`Error::Refused`] if an edit has no clear place, would break its file, or would lose what the model never saw.
/// Secrets in the refusal are masked. [`Error::Failed`] if the files or the settings cannot be used.
pub fn apply_on_disk(answer: &str, root: impl AsRef<Path>, options: &ApplyOptions) -> Result<Receipt, Error> {
    apply_in(answer, &open(root.as_ref())?.0, options)
}

/// Takes back the apply of this number and keeps all later work, as `ap undo NUMBER` does.
///
/// # Errors
///
/// [`Error::Failed`], with the code `history-conflict` if later work touches the same lines.
pub fn undo(root: impl AsRef<Path>, number: u64) -> Result<(), Error> {
    let (workspace, settled) = open(root.as_ref())?;
    let locked = workspace.lock().map_err(failure)?;
    let is_undone = settled.is_some_and(|settled| settled.fulfils_undo(Some(number)).is_some());
    let reverted = if is_undone { locked.undone(number) } else { locked.undo(Some(number)) }.map_err(failure)?;
    // The files are back, also where the note for `ap followup` cannot be kept.
    let _ = PendingFollowup::add_reverted(workspace.state(), &reverted, true);
    Ok(())
}

/// First rolls back what a killed run left half done.
fn open(root: &Path) -> Result<(Workspace, Option<Settled>), Error> {
    let workspace = Workspace::find(Some(root), Path::new(".")).map_err(failure)?;
    if workspace.is_unsettled() {
        workspace.lock().map_err(failure)?;
    }
    // Only a run that tests or commits depends on this, and it tries again.
    let settled = ops::settle_commit(&workspace, None).ok().flatten();
    Ok((workspace, settled))
}

fn apply_in(answer: &str, workspace: &Workspace, options: &ApplyOptions) -> Result<Receipt, Error> {
    let planning = options.for_planner()?;
    if !options.skip_checks {
        refuse_if_checks_are_required(workspace.root())?;
    }
    let input = Input::read("the answer", answer.as_bytes()).map_err(bad_input)?;
    let reading = ReadOptions { format: options.format, ..ReadOptions::default() };
    let submission = Submission::new(workspace, input, reading, &planning).map_err(failure)?;
    let (text, patch) = (&submission.input.text, submission.patch());

    let job = Job { text, patch: &patch, options: &planning, partial: false };
    let locked = workspace.lock().map_err(failure)?;
    let (prepared, ending) = job.run(workspace, &locked, |_| Ok(true)).map_err(failure)?;
    let findings = prepared.findings("", ending);
    // The answer's READ and GREP are answered in the follow-up, after any refusal.
    let followup = PendingFollowup::load(workspace.state()).ok().flatten().filter(|_| !patch.asks.is_empty());
    let for_model = followup.map(|waiting| waiting.text());

    if !ending.is_success() {
        // No user is at hand to say whether the answer corrects the kept one, so the model starts over.
        let start_over = submission.start_over_if_unclear(workspace).map_err(failure)?.map(String::from);
        let for_model = start_over.or(for_model).unwrap_or_else(|| ops::refusal_message(&findings));
        return Err(Error::refused(&findings, for_model));
    }
    let number = if let Ending::Applied(number) = ending { Some(number) } else { None };
    Ok(Receipt { number, paths: changed_paths(&prepared.plan), remarks: Remark::all_of(&findings), for_model })
}

/// Running checks would take over the signal handlers of the program that embeds the library.
fn refuse_if_checks_are_required(root: &Path) -> Result<(), Error> {
    let config = Config::load(root).map_err(|error| Error::failed("settings", error, "Correct the settings."))?;
    if config.always_checks() {
        let message = "the settings have `checks.always`, and the library runs no checks";
        return Err(Error::failed(
            "checks-required",
            message,
            "Run `ap apply`, or set `skip_checks` and test yourself.",
        ));
    }
    Ok(())
}

fn changed_paths(plan: &Plan) -> Vec<String> {
    let mut paths = Vec::from_iter(plan.files.iter().flat_map(|file| [&file.from, &file.to]).flatten());
    paths.sort();
    paths.dedup();
    paths.iter().map(ToString::to_string).collect()
}

fn failure(error: workspace::Error) -> Error {
    Error::failed(error.code(), &error, error.help())
}

fn bad_input(error: InputError) -> Error {
    match error {
        InputError::TooLarge { .. } => Error::too_large(),
        // A `str` can always be read and decoded.
        _ => Error::failed("prompt-not-answer", error, "Give the model's answer alone."),
    }
}
