use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::checkpoints::{Checkpoints, START};
use crate::model::ToolSpec;
use crate::report::counted;

pub struct CheckpointTool;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CheckpointAction {
    Save,
    Restore,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckpointArguments {
    action: CheckpointAction,
    name: String,
}

impl Tool for CheckpointTool {
    type Arguments = CheckpointArguments;
    type Needs<'a> = Checkpoints<'a>;

    fn spec(&self) -> ToolSpec {
        spec::<Self>("checkpoint", "Save all files under a name, or restore them. `start` exists.")
    }

    fn run(&self, arguments: Self::Arguments, checkpoints: Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let CheckpointArguments { action, name } = arguments;
        match action {
            CheckpointAction::Save if name == START => Err("That name is taken.".into()),
            CheckpointAction::Save => {
                checkpoints.label(name)?;
                Ok("Saved.".into())
            }
            CheckpointAction::Restore => {
                let files = checkpoints.restore(&name)?.ok_or_else(|| format!("No checkpoint is named `{name}`."))?;
                let text = format!("Restored. These files changed:\n{}", files.join("\n"));
                Ok(ToolOutput::with_summary(text, format!("Restored {}.", counted(files.len(), "file"))))
            }
        }
    }
}
