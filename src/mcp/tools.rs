//! What the tools take, and what they do.

use std::collections::BTreeSet;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::context::{self, ContextError, PackRequest, Selection};
use crate::ops::{Exposure, Input, InputError, Job, ReadOptions, Settled, Submission, refusal_message, untested_note};
use crate::plan::{Options, Plan};
use crate::workspace::{self, Apply, Locked, Workspace};

/// Keeps a pack of a whole project from flooding the caller's context.
const USUAL_BUDGET: usize = 20_000;
const RECENT_APPLIES: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatchParams {
    /// The whole text of the patch.
    patch: String,
    /// Accept a result that does not parse, content that looks like a placeholder, and the loss of lines that
    /// `ap context` did not show. It never overwrites a secret file, or deletes ignored files with their folder.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoParams {
    /// The number that `apply` gave. By default the last apply that stands.
    number: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Packing {
    /// Files, folders, globs, `file#name` or `file:10-40`, from the root. By default the whole project.
    paths: Vec<String>,
    /// Only the declarations that match this regular expression.
    grep: Option<String>,
    /// Globs for files to show as signatures only.
    outline: Vec<String>,
    /// What the files are for. It decides which of them the budget keeps.
    task: Option<String>,
    /// The most tokens to return. By default 20000.
    budget: Option<usize>,
}

pub struct ToolFailure(pub String);

impl From<workspace::Error> for ToolFailure {
    fn from(error: workspace::Error) -> Self {
        Self(format!("error[{}]: {error}\n{}", error.code(), error.help()))
    }
}

impl From<ContextError> for ToolFailure {
    fn from(error: ContextError) -> Self {
        Self(error.to_string())
    }
}

impl From<InputError> for ToolFailure {
    fn from(error: InputError) -> Self {
        Self(error.to_string())
    }
}

impl From<Exposure> for ToolFailure {
    fn from(exposure: Exposure) -> Self {
        Self(format!("Nothing was changed: {exposure}."))
    }
}

pub fn apply(workspace: &Workspace, arguments: &PatchParams, writes: bool) -> Result<String, ToolFailure> {
    let input = Input::read("the patch", arguments.patch.as_bytes())?;
    let options = Options { force: arguments.force, is_untrusted: true, ..Options::default() };
    let submission = Submission::new(workspace, input, ReadOptions::default(), &options)?;
    if writes && let Some(message) = submission.start_over_if_unclear(workspace)? {
        return Err(ToolFailure(format!("error[unclear-amendment]\n{message}")));
    }
    let (input, patch) = (&submission.input, submission.patch());
    let job = Job { text: &input.text, patch: &patch, options: &options, partial: false };
    let may_write = |plan: &Plan| {
        Exposure::by_changes(workspace.root(), &plan.changes).map_or(Ok(writes), |it| Err(ToolFailure::from(it)))
    };
    let (prepared, ending) = job.run(workspace, &workspace.lock()?, may_write)?;
    let findings = prepared.findings(&input.name, ending);
    if !ending.is_success() {
        let codes: BTreeSet<_> = prepared.plan.refusals.iter().map(|it| it.cause.code()).collect();
        let codes: String = codes.iter().map(|code| format!("error[{code}]\n")).collect();
        return Err(ToolFailure(codes + &refusal_message(&findings)));
    }
    let number = ending.number().map_or_else(String::new, |number| format!("Its number for `undo` is {number}.\n"));
    let untested = untested_note(workspace.root(), ending).unwrap_or_default();
    Ok(anstream::adapter::strip_str(&findings.summary(false)).to_string() + &number + untested)
}

pub fn undo(workspace: &Workspace, arguments: &UndoParams, settled: Option<&Settled>) -> Result<String, ToolFailure> {
    let locked = workspace.lock()?;
    if let Some(number) = settled.and_then(|settled| settled.fulfils_undo(arguments.number)) {
        return Ok(serde_json::json!({ "undone": locked.undone(number)? }).to_string());
    }
    let apply = standing_apply(&locked, arguments.number)?;
    if let Some(exposure) = apply.as_ref().and_then(|apply| Exposure::by_undoing(workspace.root(), &apply.touches)) {
        return Err(exposure.into());
    }
    let undone = locked.undo(apply.map(|apply| apply.number).or(arguments.number))?;
    Ok(serde_json::json!({ "undone": undone }).to_string())
}

/// The apply of this number or else the last one, unless it is undone.
fn standing_apply(locked: &Locked, number: Option<u64>) -> Result<Option<Apply>, workspace::Error> {
    let is_meant = |apply: &Apply| !apply.undone && number.is_none_or(|number| number == apply.number);
    // Listing an apply reads its record, and the one that is meant is nearly always recent.
    match locked.log(RECENT_APPLIES)?.into_iter().find(is_meant) {
        None => Ok(locked.log(usize::MAX)?.into_iter().find(is_meant)),
        recent => Ok(recent),
    }
}

pub fn context(workspace: &Workspace, arguments: &Packing) -> Result<String, ToolFailure> {
    let root = workspace.root();
    let mut selection = Selection { grep: arguments.grep.clone(), is_untrusted: true, ..Selection::default() };
    for path in arguments.paths.iter().map(String::as_str).chain(arguments.paths.is_empty().then_some(".")) {
        selection.add(root, root, path)?;
    }
    let request = PackRequest {
        selection,
        outline: arguments.outline.clone(),
        task: arguments.task.as_deref(),
        budget: arguments.budget.or(Some(USUAL_BUDGET)),
        guide: false,
        ..PackRequest::default()
    };
    Ok(context::pack(workspace, &request)?.whole().text())
}
