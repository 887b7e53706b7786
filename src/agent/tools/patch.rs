use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::edit::{Edited, Patcher};
use crate::agent::mode::PATCH;
use crate::model::ToolSpec;

pub struct PatchTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatchArguments {
    patch: String,
}

impl Tool for PatchTool {
    type Arguments = PatchArguments;
    type Needs<'a> = Patcher<'a>;

    fn spec(&self) -> ToolSpec {
        spec::<Self>(PATCH, "Apply an AP patch and keep working. Your last patch belongs in your reply instead.")
    }

    fn run(&self, arguments: Self::Arguments, editor: Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        match editor.edit(&arguments.patch)? {
            Edited::Applied(report) => {
                let summary = report.split_inclusive('.').next().unwrap_or_default().into();
                Ok(ToolOutput::with_summary(report, summary))
            }
            Edited::Refused(message) | Edited::Forbidden(message) => Err(message.into()),
            Edited::NoPatch => Err("That text holds no patch.".into()),
        }
    }
}
