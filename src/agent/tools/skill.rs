use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::Agent;
use crate::agent::library::{Library, Skill, is_personal, read_text};
use crate::agent::withheld::is_hidden;
use crate::model::ToolSpec;
use crate::plan::RelPath;

/// The tool that loads the skills which one mode sees.
pub struct Load {
    library: Arc<Library>,
    mode: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    name: String,
    #[serde(default)]
    task: String,
    #[serde(default)]
    file: String,
}

impl Load {
    /// There is no tool for a mode that sees no skill.
    pub fn new(library: &Arc<Library>, mode: &str) -> Option<Self> {
        Some(Self { library: library.clone(), mode: mode.into() }).filter(|tool| tool.skills().next().is_some())
    }

    fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.library.skills.iter().filter(|skill| !skill.is_manual && skill.is_seen_by(&self.mode))
    }
}

impl Tool for Load {
    fn spec(&self) -> ToolSpec {
        let list: String = self.skills().map(|skill| format!("\n{}: {}", skill.name, skill.description)).collect();
        let description = format!("Use a skill for a `task` that it fits, or read a `file` in its folder.{list}");
        let text = json!({"type": "string"});
        spec("skill", &description, json!({"name": text, "task": text, "file": text}), &["name"])
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Wanted { name, task, file } = parse(arguments)?;
        let skill = self.skills().find(|skill| skill.name == name).ok_or(format!("There is no skill `{name}`."))?;
        if !file.is_empty() {
            let inside = RelPath::new(&file).map_err(|why| format!("Cannot read {file}: {why}."))?;
            let own = is_personal(&skill.folder).then(|| dunce::canonicalize(&skill.folder).ok()).flatten();
            let (root, path) = match &own {
                Some(folder) => (folder, inside.to_string()),
                None => (&self.library.root, format!("{}/{inside}", skill.folder)),
            };
            if is_hidden(root, &path) {
                return Err(format!("Cannot read {file}: .apignore withholds it.").into());
            }
            return Ok(read_text(root, &path, &agent.environment.secrets())
                .map_err(|why| format!("Cannot read {file}: {why}."))?);
        }
        match skill.runner(&self.mode) {
            Some(mode) => agent.delegate(mode, &skill.instructions(&task), &[]),
            None => Ok(skill.instructions(&task)),
        }
    }
}
