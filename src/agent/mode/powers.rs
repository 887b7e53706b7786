//! What a mode may do, and holding it to that.

use std::sync::Arc;

use crate::agent::tools::{PATCH, ToolError};
use crate::agent::{Agent, AgentError, Event};
use crate::context::Globs;
use crate::git::ObjectId;
use crate::ops::Exposure;
use crate::plan::{ChangeSet, RelPath};
use crate::workspace::Workspace;

/// Tools that change nothing. A subagent that one of them starts has no more than its parent.
pub const READERS: [&str; 8] = ["read", "search", "find", "web", "diff", "sources", "skill", "delegate"];

/// What an agent and all below it may do. The default is everything.
#[derive(Clone, Default)]
pub struct Powers {
    pub tools: Option<Vec<String>>,
    /// A file may change only if each of these has a glob for it.
    pub files: Vec<Arc<FileLimit>>,
    pub only_plans: bool,
    pub shows_edits: bool,
}

pub struct FileLimit {
    /// As they were written, for messages.
    pub patterns: Vec<String>,
    pub globs: Globs,
}

impl Powers {
    pub fn none() -> Self {
        Self { tools: Some(Vec::new()), ..Self::default() }
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|name| name == tool))
    }

    /// Whoever may read or run has the tools that do a part of that.
    pub fn covers(&self, tool: &str) -> bool {
        self.has(tool) || (tool == "sources" && self.has("read")) || (tool == "diff" && self.has("run"))
    }

    pub fn only_read(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.iter().all(|tool| READERS.contains(&tool.as_str())))
    }

    /// Whether the project's checks judge its work. A plan is no reason to run them.
    pub fn are_checked(&self) -> bool {
        (self.has(PATCH) || self.has("run")) && !self.only_plans
    }

    /// Why the files may not be changed, if one may not.
    fn objection<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> Option<String> {
        paths.find_map(|path| {
            let patterns = &self.files.iter().find(|limit| !limit.globs.matches(path))?.patterns;
            Some(format!("this mode may not change {path}, only files that match {}", patterns.join(" ")))
        })
    }
}

impl Agent {
    /// Why a planned change may not be written. In learn mode the user sees it first.
    pub fn objection(&self, workspace: &Workspace, changes: &ChangeSet) -> Result<Option<String>, AgentError> {
        let excess = self.mode.powers.objection(changes.paths().into_iter().map(RelPath::as_str));
        let exposure = || Some(Exposure::by_changes(workspace.root(), changes)?.to_string());
        if let Some(objection) = excess.or_else(exposure) {
            return Ok(Some(format!("Nothing was applied: {objection}.")));
        }
        if self.mode.powers.shows_edits && !changes.steps.is_empty() {
            self.emit(Event::Proposed { files: &workspace.preview(changes)? });
            if !self.receiver.approve() {
                return Ok(Some("Nothing was applied: the user declined. Ask what they would like instead.".into()));
            }
        }
        Ok(None)
    }

    /// Runs a tool, and takes back what it did if that changed a file which the mode may not change.
    pub fn within_limits(
        &self,
        only_reads: bool,
        run: impl FnOnce() -> Result<String, ToolError>,
    ) -> Result<String, ToolError> {
        if only_reads || self.mode.powers.files.is_empty() {
            return run();
        }
        let before = self.environment.session.worktree.last_checkpoint().map_err(AgentError::from)?;
        let mut outcome = run();
        // It need not be a failure: a run of tests that pass may leave a cache behind.
        if let (Some(objection), Ok(text) | Err(ToolError::Failed(text))) =
            (self.take_back_excess(&before)?, &mut outcome)
        {
            *text += &format!("\nAll that this changed was taken back: {objection}.");
        }
        outcome
    }

    fn take_back_excess(&self, before: &ObjectId) -> Result<Option<String>, AgentError> {
        let session = &self.environment.session;
        let (after, files) = (session.worktree.last_checkpoint()?, session.diffs_since(before)?);
        let objection = self.mode.powers.objection(files.iter().map(|file| file.path()));
        if objection.is_some() {
            self.announce(&after, &session.restore(before)?)?;
        }
        Ok(objection)
    }
}
