use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::{Agent, Event};
use crate::model::ToolSpec;
use crate::preview;

/// Its server starts with the first call.
#[derive(Default)]
pub struct Preview(Mutex<Option<preview::Preview>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    path: String,
}

impl Tool for Preview {
    fn spec(&self) -> ToolSpec {
        spec("preview", "Serve an HTML file for the user's browser.", json!({"path": {"type": "string"}}), &["path"])
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Page { path } = parse(arguments)?;
        let mut server = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let started =
            server.take().map_or_else(|| preview::Preview::start(agent.environment.session.worktree.root(), 0), Ok);
        let url = started
            .and_then(|started| server.insert(started).open(path.as_ref()))
            .map_err(|error| error.to_string())?;
        agent.emit(Event::Notice { text: &format!("Preview: {url}") });
        Ok(format!("It is at {url} while this session runs, and reloads when its files change."))
    }
}
