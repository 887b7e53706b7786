use std::sync::Arc;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::Environment;
use crate::agent::library::{Library, Skill, is_personal, read_text};
use crate::agent::state::Subagents;
use crate::agent::withheld::is_hidden;
use crate::model::ToolSpec;
use crate::plan::RelPath;

/// The tool that loads the skills which one mode sees.
pub struct SkillTool {
    library: Arc<Library>,
    mode: String,
}

impl SkillTool {
    /// There is no tool for a mode that sees no skill.
    pub fn new(library: &Arc<Library>, mode: &str) -> Option<Self> {
        Some(Self { library: library.clone(), mode: mode.into() }).filter(|tool| tool.skills().next().is_some())
    }

    fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.library.skills.iter().filter(|skill| !skill.is_manual && skill.is_seen_by(&self.mode))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillArguments {
    name: String,
    #[serde(default)]
    task: String,
    #[serde(default)]
    file: String,
}

impl Tool for SkillTool {
    type Arguments = SkillArguments;
    type Needs<'a> = (&'a Environment, &'a dyn Subagents);

    fn spec(&self) -> ToolSpec {
        let list: String = self.skills().map(|skill| format!("\n{}: {}", skill.name, skill.description)).collect();
        spec::<Self>("skill", format!("Use a skill for a `task` that it fits, or read a `file` in its folder.{list}"))
    }

    fn run(
        &self,
        arguments: Self::Arguments,
        (environment, subagents): Self::Needs<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let SkillArguments { name, task, file } = arguments;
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
            let text = read_text(root, &path, &environment.secrets());
            return Ok(text.map_err(|why| format!("Cannot read {file}: {why}."))?.into());
        }
        match skill.runner(&self.mode) {
            Some(mode) => Ok(subagents.delegate(mode, &skill.instructions(&task), &[])?.into()),
            None => Ok(skill.instructions(&task).into()),
        }
    }
}
