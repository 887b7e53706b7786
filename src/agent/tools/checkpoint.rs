use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::{Agent, AgentError};
use crate::model::ToolSpec;

/// Always names the files as the session found them.
const START: &str = "start";

pub struct Checkpoint;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    Save { name: String },
    Restore { name: String },
}

impl Tool for Checkpoint {
    fn spec(&self) -> ToolSpec {
        let properties = json!({"action": {"type": "string", "enum": ["save", "restore"]}, "name": {"type": "string"}});
        spec(
            "checkpoint",
            "Save all files under a name, or restore them. `start` exists.",
            properties,
            &["action", "name"],
        )
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let session = &agent.environment.session;
        match parse(arguments)? {
            Request::Save { name } if name == START => Err("That name is taken.".into()),
            Request::Save { name } => {
                let checkpoint = session.save_edits()?;
                session.update(|record| drop(record.labels.insert(name, checkpoint)))?;
                Ok("Saved.".into())
            }
            Request::Restore { name } => {
                let record = session.record().clone();
                let wanted = if name == START { Some(&record.start) } else { record.labels.get(&name) };
                let wanted = wanted.ok_or_else(|| format!("No checkpoint is named `{name}`."))?;
                let before = session.worktree.last_checkpoint().map_err(AgentError::from)?;
                let files = agent.announce(&before, &session.restore(wanted)?)?;
                Ok(format!("Restored. These files changed:\n{}", files.join("\n")))
            }
        }
    }
}
