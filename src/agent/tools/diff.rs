use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::diffs::Diffs;
use crate::model::ToolSpec;

pub struct DiffTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffArguments {
    #[serde(default)]
    range: String,
    #[serde(default)]
    path: String,
}

impl Tool for DiffTool {
    type Arguments = DiffArguments;
    type Needs<'a> = Diffs<'a>;

    fn spec(&self) -> ToolSpec {
        spec::<Self>(
            "diff",
            "Show the pending changes, or those of a git `range` (A..B, or A for all since), below `path`.",
        )
    }

    fn only_reads(&self, _: &Self::Arguments) -> bool {
        true
    }

    fn run(&self, arguments: Self::Arguments, diffs: Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let DiffArguments { range, path } = arguments;
        let changes = if range.is_empty() { diffs.pending().map(|(_, changes)| changes) } else { diffs.range(&range) };
        let mut changes = changes.map_err(|error| error.to_string())?;
        changes.retain(|change| path == "." || change.path.starts_with(&path));
        Ok(diffs.text(changes).into())
    }
}
