use serde::Deserialize;
use serde_json::json;

use super::{Arguments, PATCH, Tool, ToolError, parse, spec};
use crate::agent::Agent;
use crate::agent::edit::Edited;
use crate::model::ToolSpec;

pub struct Patch;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Text {
    patch: String,
}

impl Tool for Patch {
    fn spec(&self) -> ToolSpec {
        let description = "Apply an AP patch and keep working. Your last patch belongs in your reply instead.";
        spec(PATCH, description, json!({"patch": {"type": "string"}}), &["patch"])
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        match agent.edit(&parse::<Text>(arguments)?.patch)? {
            Edited::Applied(report) => Ok(report),
            Edited::Refused(message) | Edited::Forbidden(message) => Err(message.into()),
            Edited::NoPatch => Err("That text holds no patch.".into()),
        }
    }
}
