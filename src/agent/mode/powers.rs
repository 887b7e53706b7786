//! What a mode may do.

use std::sync::Arc;

use crate::context::Globs;

/// The name of the tool that lets a mode edit.
pub const PATCH: &str = "patch";
pub const READ: &str = "read";
pub const RUN: &str = "run";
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

    /// Whether the mode may use the tool. `read` includes `sources`, and `run` includes `diff`.
    pub fn covers(&self, tool: &str) -> bool {
        self.has(tool) || (tool == "sources" && self.has(READ)) || (tool == "diff" && self.has(RUN))
    }

    pub fn only_read(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.iter().all(|tool| READERS.contains(&tool.as_str())))
    }

    /// Whether the project's checks judge its work. A plan is no reason to run them.
    pub fn are_checked(&self) -> bool {
        (self.has(PATCH) || self.has(RUN)) && !self.only_plans
    }

    /// Why the files may not be changed, if one may not.
    pub fn objection<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> Option<String> {
        paths.find_map(|path| {
            let patterns = &self.files.iter().find(|limit| !limit.globs.matches(path))?.patterns;
            Some(format!("this mode may not change {path}, only files that match {}", patterns.join(" ")))
        })
    }
}
