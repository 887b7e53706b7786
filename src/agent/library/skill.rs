//! `SKILL.md` folders: instructions that cost only their description until they are needed.

use super::profile::{DEFAULT_MODE, Profile, name_in};
use crate::context::{FrontMatter, Malformed};

const CLAUDE_AGENTS: [(&str, &str); 3] = [("Explore", "ask"), ("Plan", "plan"), ("general-purpose", DEFAULT_MODE)];

#[derive(Debug)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub folder: String,
    body: String,
    /// The mode that runs it, as a subagent.
    agent: Option<String>,
    used_by: Option<Vec<String>>,
    /// Whether only `/NAME` loads it.
    pub is_manual: bool,
}

impl Skill {
    pub fn parse(path: &str, stem: &str, text: &str, modes: &[Profile]) -> Result<Self, Malformed> {
        let head = FrontMatter::parse(text)?;
        let mode = |key, name: String| {
            let name =
                CLAUDE_AGENTS.iter().find(|(claude, _)| *claude == name).map_or(name, |(_, ours)| (*ours).into());
            let is_known = modes.iter().any(|mode| mode.name == name);
            if is_known { Ok(name) } else { Err(head.fault(key, format_args!("there is no mode `{name}`"))) }
        };
        let used_by = head.list("used-by")?.map(|names| names.into_iter().map(|name| mode("used-by", name)).collect());
        Ok(Self {
            name: name_in(&head, stem)?,
            description: head.text("description")?.unwrap_or(head.body.lines().next().unwrap_or_default().into()),
            folder: path.trim_end_matches("/SKILL.md").into(),
            body: head.body.into(),
            agent: head.text("agent")?.map(|name| mode("agent", name)).transpose()?,
            used_by: used_by.transpose()?,
            is_manual: head.text("disable-model-invocation")?.is_some_and(|value| value == "true"),
        })
    }

    pub fn is_seen_by(&self, mode: &str) -> bool {
        self.used_by.as_ref().is_none_or(|modes| modes.iter().any(|name| name == mode))
    }

    pub fn instructions(&self, task: &str) -> String {
        let rest = if self.body.contains("$ARGUMENTS") { "" } else { task };
        let body = self.body.replace("$ARGUMENTS", task);
        format!("Skill {}, from {}:\n\n{body}\n\n{rest}", self.name, self.folder).trim_end().into()
    }

    /// The mode to hand it to, unless that is the one at work.
    pub fn runner(&self, mode: &str) -> Option<&str> {
        self.agent.as_deref().filter(|agent| *agent != mode)
    }
}
