use std::sync::{Mutex, PoisonError};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::files::WorktreeFiles;
use crate::agent::{Event, Receiver};
use crate::model::ToolSpec;
use crate::preview;

/// Its server starts with the first call.
#[derive(Default)]
pub struct PreviewTool(Mutex<Option<preview::Preview>>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewArguments {
    path: String,
}

impl Tool for PreviewTool {
    type Arguments = PreviewArguments;
    type Needs<'a> = (WorktreeFiles<'a>, &'a dyn Receiver);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("preview", "Serve an HTML file for the user's browser.")
    }

    fn run(&self, arguments: Self::Arguments, (files, receiver): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let PreviewArguments { path } = arguments;
        let mut server = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let started = server.take().map_or_else(|| preview::Preview::start(files.root(), 0), Ok);
        let url = started
            .and_then(|started| server.insert(started).open(path.as_ref()))
            .map_err(|error| error.to_string())?;
        receiver.event(Event::Notice { text: &format!("Preview: {url}") });
        Ok(format!("It is at {url} while this session runs, and reloads when its files change.").into())
    }
}
