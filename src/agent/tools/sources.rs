//! The model's say in the automatic sources. The user's choices stand.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::SteeringError;
use crate::agent::files::WorktreeFiles;
use crate::agent::prompt::snapshots::Snapshots;
use crate::agent::prompt::sources::{MAX_COUNT, Origin, Sources};
use crate::model::ToolSpec;

pub struct SourcesTool;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SourcesAction {
    Preload,
    Drop,
}

#[derive(Deserialize, JsonSchema)]
pub struct SourcesArguments {
    action: SourcesAction,
    path: String,
    about: Option<String>,
}

impl Tool for SourcesTool {
    type Arguments = SourcesArguments;
    type Needs<'a> = (Sources<'a>, Snapshots<'a>, WorktreeFiles<'a>);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("sources", "Keep a document or table in view (if large, the part `about` a topic).")
    }

    fn run(
        &self,
        arguments: Self::Arguments,
        (sources, snapshots, files): Self::Needs<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let SourcesArguments { action, path, about } = arguments;
        let listed = sources.list()?;
        let is_listed = listed.iter().any(|source| source.path == path);
        let path = if is_listed { path } else { files.visible_path(&path).map_err(|error| error.to_string())? };
        match (action, listed.iter().find(|source| source.path == path).map(|source| source.origin)) {
            (SourcesAction::Drop, Some(Origin::Automatic)) => {
                sources.drop_automatic(path);
                Ok("Dropped.".into())
            }
            (SourcesAction::Drop, Some(_)) => Err("The user pinned it, and only the user can unpin it.".into()),
            (SourcesAction::Drop, None) => Err(SteeringError::NotASource(path).to_string().into()),
            (SourcesAction::Preload, Some(_)) => Ok("It is a source already: see its snapshot above.".into()),
            _ if sources.was_removed_by_user(&path) => {
                Err("The user removed this source, and only the user can bring it back.".into())
            }
            _ if listed.len() >= MAX_COUNT => Err(SteeringError::TooManySources(MAX_COUNT).to_string().into()),
            (SourcesAction::Preload, None) => {
                sources.read(&path, false).map_err(|why| format!("Cannot read {path}: {why}."))?;
                match snapshots.preload(path, about.as_deref()) {
                    None => Err("The sources have no room for it. Drop one, or read the file.".into()),
                    Some(text) if text.is_empty() => Ok("It is shown whole above.".into()),
                    Some(text) => Ok(text.into()),
                }
            }
        }
    }
}
