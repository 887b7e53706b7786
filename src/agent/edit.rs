//! Changing the worktree.

use super::checkpoints::Checkpoints;
use super::prompt::packing::Packer;
use super::quote::masked;
use super::state::AgentState;
use super::{AgentError, Event, Mode, Receiver, Session};
use crate::model::without_keys;
use crate::ops::{Exposure, Input, Job, KeepReason, ReadOptions, Submission, refusal_message};
use crate::patch::{self, FaultKind};
use crate::plan::{ChangeSet, EditStatus, Options, Plan, RelPath};
use crate::workspace::Workspace;

/// What became of a text that may hold a patch, with the words for the model.
pub enum Edited {
    NoPatch,
    Applied(String),
    Refused(String),
    /// The mode may not edit.
    Forbidden(String),
}

/// Applies a model's patches, within its mode's limits.
pub struct Patcher<'a> {
    session: &'a Session,
    mode: &'a Mode,
    receiver: &'a dyn Receiver,
    checkpoints: Checkpoints<'a>,
    packer: Packer<'a>,
}

impl<'a> From<AgentState<'a>> for Patcher<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            session: &state.environment.session,
            mode: state.mode,
            receiver: state.receiver,
            checkpoints: state.into(),
            packer: state.into(),
        }
    }
}

impl Patcher<'_> {
    /// Applies the patch in a text to the worktree, all or nothing. Every edit by a model comes through here.
    pub fn edit(&self, text: &str) -> Result<Edited, AgentError> {
        self.edit_as(text, ReadOptions::default())
    }

    /// Keeps the whole edits of a reply that was cut off. Gives the words for the model, if it has any such.
    pub fn keep_cut_off(&self, text: &str) -> Result<Option<String>, AgentError> {
        let mut patch = patch::read(text, None);
        patch.require_end();
        if !patch.is_cut_off() || patch.files.is_empty() {
            return Ok(None);
        }
        Ok(match self.edit_as(text, ReadOptions { needs_end: true, ..ReadOptions::default() })? {
            Edited::Refused(message) => Some(message),
            _ => None,
        })
    }

    fn edit_as(&self, text: &str, reading: ReadOptions) -> Result<Edited, AgentError> {
        let patch = patch::read(text, None);
        let is_sound = patch.faults.iter().all(|fault| matches!(fault.kind, FaultKind::NoEdit | FaultKind::OnlyAsks));
        if !has_edits(&patch) && is_sound && !(patch.amends && patch.asks.is_empty()) {
            return Ok(Edited::NoPatch);
        } else if !self.mode.edits() {
            return Ok(Edited::Forbidden(format!("Nothing was applied: {} mode cannot change files.", self.mode.name)));
        }
        match self.apply(text, reading) {
            Err(AgentError::Workspace(error)) if error.is_refusal() => {
                Ok(Edited::Refused(masked(&format!("Nothing was applied: {error}."))))
            }
            edited => edited,
        }
    }

    fn apply(&self, text: &str, reading: ReadOptions) -> Result<Edited, AgentError> {
        let (workspace, input) = (self.session.workspace()?, Input { name: String::new(), text: text.into() });
        let submission = Submission::new(&workspace, input, reading, &Options::default())?;
        if let Some(message) = submission.start_over_if_unclear(&workspace)? {
            return Ok(Edited::Refused(message.into()));
        }
        let (text, mut patch) = (submission.input.text.as_str(), submission.patch());
        // The loop answers these, in the conversation.
        patch.asks.clear();
        let patch = &patch;
        let (locked, options) =
            (workspace.lock()?, Options { shown_parts: self.packer.shown_parts(text), ..Options::default() });
        let mut objection = None;
        let may_write = |plan: &Plan| {
            objection = if plan.refusals.is_empty() { self.objection(&workspace, &plan.changes)? } else { None };
            Ok::<_, AgentError>(objection.is_none())
        };
        let (prepared, ending) =
            Job { text, patch, options: &options, partial: false }.run(&workspace, &locked, may_write)?;
        if let Some(objection) = objection {
            prepared.keep(KeepReason::Dismissed, &workspace, &locked)?;
            return Ok(Edited::Refused(objection));
        }
        let findings = prepared.findings("your patch", ending);
        if !findings.ending.is_success() {
            return Ok(Edited::Refused(without_keys(&refusal_message(&findings)).into()));
        }
        let paths = self
            .checkpoints
            .commit(patch.summary.as_deref().unwrap_or("Apply a patch"), &prepared.plan.changes.paths())?;
        if let Some(summary) = patch.summary.as_deref().filter(|it| !it.trim().is_empty() && !paths.is_empty()) {
            self.session.note_summary(summary);
        }
        if prepared.plan.edits.iter().any(|edit| !edit.repairs.is_empty() || edit.status == EditStatus::Done) {
            let summary = findings.summary(false);
            let text = anstream::adapter::strip_str(summary.trim_end_matches(&findings.last_line())).to_string();
            self.receiver.event(Event::Notice { text: &text });
        }
        Ok(Edited::Applied(match paths.as_slice() {
            [] => "No file changed: they are as this patch would leave them.".into(),
            paths => format!("Applied. These files changed:\n{}", paths.join("\n")),
        }))
    }

    /// Why a planned change may not be written. In learn mode the user sees it first.
    fn objection(&self, workspace: &Workspace, changes: &ChangeSet) -> Result<Option<String>, AgentError> {
        let excess = self.mode.powers.objection(changes.paths().into_iter().map(RelPath::as_str));
        let exposure = || Some(Exposure::by_changes(workspace.root(), changes)?.to_string());
        if let Some(objection) = excess.or_else(exposure) {
            return Ok(Some(format!("Nothing was applied: {objection}.")));
        }
        if self.mode.powers.shows_edits && !changes.steps.is_empty() {
            self.receiver.event(Event::Proposed { files: &workspace.preview(changes)? });
            if !self.receiver.approve() {
                return Ok(Some("Nothing was applied: the user declined. Ask what they would like instead.".into()));
            }
        }
        Ok(None)
    }
}

/// An agent edits with patches, so a plain code block under a path only shows what it did or found.
pub fn has_edits(patch: &patch::Patch<'_>) -> bool {
    patch.edits().any(|(.., edit)| !matches!(edit.action, patch::Action::CodeBlock { .. }))
}
