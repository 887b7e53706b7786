//! Changing the worktree.

use super::quote::masked;
use super::{Agent, AgentError, Event, file_diffs};
use crate::git::ObjectId;
use crate::model::without_keys;
use crate::ops::{Input, Job, KeepReason as Setback, ReadOptions as Reading, Submission, refusal_message};
use crate::patch::{self, FaultKind};
use crate::plan::{EditStatus as Status, Options, Plan, RelPath};

/// What became of a text that may hold a patch, with the words for the model.
pub(super) enum Edited {
    NoPatch,
    Applied(String),
    Refused(String),
    /// The mode may not edit.
    Forbidden(String),
}

impl Agent {
    /// Applies the patch in a text to the worktree, all or nothing. Every edit by a model comes through here.
    pub(super) fn edit(&self, text: &str) -> Result<Edited, AgentError> {
        self.edit_as(text, Reading::default())
    }

    /// Keeps the whole edits of a reply that was cut off. Gives the words for the model, if it has any such.
    pub(super) fn keep_cut_off(&self, text: &str) -> Result<Option<String>, AgentError> {
        let mut patch = patch::read(text, None);
        patch.require_end();
        if !patch.is_cut_off() || patch.files.is_empty() {
            return Ok(None);
        }
        Ok(match self.edit_as(text, Reading { needs_end: true, ..Reading::default() })? {
            Edited::Refused(message) => Some(message),
            _ => None,
        })
    }

    fn edit_as(&self, text: &str, reading: Reading) -> Result<Edited, AgentError> {
        let patch = patch::read(text, None);
        // An agent edits with patches, so a plain code block under a path only shows what it did or found.
        let only_shows = patch.edits().all(|(.., edit)| matches!(edit.action, patch::Action::CodeBlock { .. }));
        let is_sound = patch.faults.iter().all(|fault| matches!(fault.kind, FaultKind::NoEdit | FaultKind::OnlyAsks));
        if only_shows && is_sound && !(patch.amends && patch.asks.is_empty()) {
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

    fn apply(&self, text: &str, reading: Reading) -> Result<Edited, AgentError> {
        let (workspace, input) =
            (self.environment.session.workspace()?, Input { name: String::new(), text: text.into() });
        let submission = Submission::new(&workspace, input, reading, &Options::default())?;
        if let Some(message) = submission.start_over_if_unclear(&workspace)? {
            return Ok(Edited::Refused(message.into()));
        }
        let (text, mut patch) = (submission.input.text.as_str(), submission.patch());
        // The loop answers these, in the conversation.
        patch.asks.clear();
        let patch = &patch;
        let (locked, options) =
            (workspace.lock()?, Options { shown_parts: self.shown_parts(text), ..Options::default() });
        let mut objection = None;
        let may_write = |plan: &Plan| {
            objection = if plan.refusals.is_empty() { self.objection(&workspace, &plan.changes)? } else { None };
            Ok::<_, AgentError>(objection.is_none())
        };
        let (prepared, ending) =
            Job { text, patch, options: &options, partial: false }.run(&workspace, &locked, may_write)?;
        if let Some(objection) = objection {
            prepared.keep(Setback::Dismissed, &workspace, &locked)?;
            return Ok(Edited::Refused(objection));
        }
        let findings = prepared.findings("your patch", ending);
        if !findings.ending.is_success() {
            return Ok(Edited::Refused(without_keys(&refusal_message(&findings)).into()));
        }
        let paths =
            self.checkpoint(patch.summary.as_deref().unwrap_or("Apply a patch"), &prepared.plan.changes.paths())?;
        if prepared.plan.edits.iter().any(|edit| !edit.repairs.is_empty() || edit.status == Status::Done) {
            let summary = findings.summary(false);
            let text = anstream::adapter::strip_str(summary.trim_end_matches(&findings.last_line())).to_string();
            self.emit(Event::Notice { text: &text });
        }
        Ok(Edited::Applied(match paths.as_slice() {
            [] => "No file changed: they are as this patch would leave them.".into(),
            paths => format!("Applied. These files changed:\n{}", paths.join("\n")),
        }))
    }

    /// Commits the worktree's files and tells the receiver what changed. Gives the paths.
    pub fn checkpoint(&self, message: &str, also: &[&RelPath]) -> Result<Vec<String>, AgentError> {
        let before = self.environment.session.worktree.last_checkpoint()?;
        let after = self.environment.session.checkpoint(message, also)?;
        self.publish(message)?;
        self.tell_changes(&before, &after)
    }

    /// Tells the receiver that the files have gone back from one checkpoint to another. Gives the paths.
    pub fn announce(&self, before: &ObjectId, after: &ObjectId) -> Result<Vec<String>, AgentError> {
        self.publish("Restore earlier files")?;
        self.tell_changes(before, after)
    }

    pub(super) fn tell_changes(&self, before: &ObjectId, after: &ObjectId) -> Result<Vec<String>, AgentError> {
        let files = if before == after {
            Vec::new()
        } else {
            file_diffs(self.environment.session.worktree.changes(before, after)?)
        };
        if !files.is_empty() {
            self.emit(Event::Applied { files: &files });
        }
        self.note_in_play(files.iter().map(|file| file.path()));
        Ok(files.iter().map(|file| file.path().into()).collect())
    }
}
