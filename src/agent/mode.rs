use std::sync::Arc;

use super::tools::{self, Tool};
use crate::context::GUIDE;

/// A way of working. What it may do is what its tools can do, and nothing else.
#[derive(Clone)]
pub struct Mode {
    pub name: String,
    pub prompt: String,
    /// Without `patch` among them, a patch in a reply's text is not applied either.
    pub tools: Vec<Arc<dyn Tool>>,
    /// `PROVIDER/NAME`, if not the session's.
    pub model: Option<String>,
}

impl Mode {
    /// Reads, edits and runs.
    pub fn code() -> Self {
        Self { name: "code".into(), prompt: include_str!("prompt.md").into(), tools: tools::standard(), model: None }
    }

    pub fn tool(&self, name: &str) -> Option<&dyn Tool> {
        self.tools.iter().find(|tool| tool.spec().name == name).map(|tool| &**tool)
    }

    pub fn edits(&self) -> bool {
        self.tool(tools::PATCH).is_some()
    }

    pub fn system_prompt(&self) -> String {
        if self.edits() { format!("{}\n\n{GUIDE}", self.prompt.trim_end()) } else { self.prompt.clone() }
    }
}
