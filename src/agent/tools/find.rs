use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::lines::listing;
use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::files::WorktreeFiles;
use crate::agent::state::TokenBudget;
use crate::context::Selection;
use crate::model::ToolSpec;
use crate::report::counted;

pub struct FindTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindArguments {
    glob: String,
}

impl Tool for FindTool {
    type Arguments = FindArguments;
    type Needs<'a> = (WorktreeFiles<'a>, TokenBudget);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("find", "List the files that match a glob, such as src/**/*.rs.")
    }

    fn only_reads(&self, _: &Self::Arguments) -> bool {
        true
    }

    fn run(&self, arguments: Self::Arguments, (files, room): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let paths = files.list(&Selection { globs: vec![arguments.glob], ..Selection::default() })?;
        Ok(ToolOutput::with_summary(listing(room, &paths), counted(paths.len(), "file")))
    }
}
