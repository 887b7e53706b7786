use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::Mode;
use crate::agent::quote::clip;
use crate::agent::state::Subagents;
use crate::model::ToolSpec;

const DESCRIPTION_BYTES: usize = 600;

pub struct DelegateTool {
    pub modes: Vec<Delegable>,
}

/// A mode that can be delegated to.
pub struct Delegable {
    pub name: String,
    pub description: String,
    pub only_reads: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DelegateArguments {
    mode: String,
    task: String,
    #[serde(default)]
    images: Vec<String>,
}

impl Tool for DelegateTool {
    type Arguments = DelegateArguments;
    type Needs<'a> = (&'a dyn Subagents, &'a Mode);

    fn spec(&self) -> ToolSpec {
        let offer = |offer: &Delegable| format!("\n{}: {}", offer.name, clip(&offer.description, DESCRIPTION_BYTES));
        let modes: String = self.modes.iter().map(offer).collect();
        spec::<Self>(
            "delegate",
            format!("Get a report from a subagent that sees the project but not this chat. Modes:{modes}"),
        )
    }

    fn run(&self, arguments: Self::Arguments, (subagents, own_mode): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let DelegateArguments { mode, task, images } = arguments;
        if mode == own_mode.name || task.trim().is_empty() {
            return Err("Give a task, and a mode other than your own.".into());
        }
        Ok(subagents.delegate(&mode, &task, &images)?.into())
    }

    fn only_reads(&self, arguments: &Self::Arguments) -> bool {
        self.modes.iter().any(|mode| mode.only_reads && mode.name == arguments.mode)
    }
}
