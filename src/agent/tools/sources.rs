//! The model's say in the automatic sources. The user's choices stand.

use serde::Deserialize;
use serde_json::json;

use crate::agent::prompt::sources::MAX_COUNT;
use crate::agent::tools::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::withheld::is_hidden;
use crate::agent::{Agent, AgentError};
use crate::agent::{Origin, Source, SteeringError};
use crate::context::{self, Selection};
use crate::model::ToolSpec;

pub struct Sources;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Request {
    Preload { path: String, about: Option<String> },
    Drop { path: String },
}

impl Tool for Sources {
    fn spec(&self) -> ToolSpec {
        let text = json!({"type": "string"});
        let properties =
            json!({"action": {"type": "string", "enum": ["preload", "drop"]}, "path": text, "about": text});
        spec(
            "sources",
            "Keep a document or table in view (if large, the part `about` a topic).",
            properties,
            &["action", "path"],
        )
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let request = parse(arguments)?;
        let (Request::Preload { path, .. } | Request::Drop { path }) = &request;
        let sources = agent.sources()?;
        let is_listed = sources.iter().any(|source| source.path == *path);
        let path =
            if is_listed { path.clone() } else { agent.visible_path(path).map_err(|error| error.to_string())? };
        let origin = sources.iter().find(|source| source.path == path).map(|source| source.origin);
        match (request, origin) {
            (Request::Drop { .. }, Some(Origin::Automatic)) => {
                let mut notes = agent.steering.notes();
                notes.automatic.retain(|other| *other != path);
                notes.snapshots.remove(&path);
                notes.dropped.insert(path);
                Ok("Dropped.".into())
            }
            (Request::Drop { .. }, Some(_)) => Err("The user pinned it, and only the user can unpin it.".into()),
            (Request::Drop { .. }, None) => Err(SteeringError::NotASource(path).to_string().into()),
            (Request::Preload { .. }, Some(_)) => Ok("It is a source already: see its snapshot above.".into()),
            _ if agent.steering.notes().removed.contains(&path) => {
                Err("The user removed this source, and only the user can bring it back.".into())
            }
            _ if sources.len() >= MAX_COUNT => Err(SteeringError::TooManySources(MAX_COUNT).to_string().into()),
            (Request::Preload { about, .. }, None) => preload(agent, path, about),
        }
    }
}

fn preload(agent: &Agent, path: String, about: Option<String>) -> Result<String, ToolError> {
    agent.read_source(&path, false).map_err(|why| format!("Cannot read {path}: {why}."))?;
    let asked = agent.conversation.last_asked();
    let source = Source { path: path.clone(), origin: Origin::Automatic, tokens: None, part: None };
    let mut taken = agent.snapshots_of(vec![source], about.as_deref().or(asked).unwrap_or_default(), false);
    if taken.fresh.is_empty() {
        return Err("The sources have no room for it. Drop one, or read the file.".into());
    }
    let mut notes = agent.steering.notes();
    notes.dropped.remove(&path);
    notes.automatic.push(path);
    drop(notes);
    Ok(Some(agent.show_snapshots(&mut taken)).filter(|it| !it.is_empty()).unwrap_or("It is shown whole above.".into()))
}

impl Agent {
    /// The path from the root of a file that a model named, unless it lies outside or `.apignore` withholds it.
    pub fn visible_path(&self, named: &str) -> Result<String, AgentError> {
        let (root, mut selection) = (self.environment.session.worktree.root(), Selection::default());
        selection.is_untrusted = true;
        selection.add_path(root, root, named)?;
        let listed = context::list(&self.environment.session.workspace()?, &selection)?;
        let path = selection.paths.into_iter().find(|path| listed.contains(path) && !is_hidden(root, path));
        Ok(path.ok_or_else(|| SteeringError::file(named, "it is a folder, or .apignore withholds it"))?)
    }
}
