//! `SKILL.md` folders: instructions that cost only their description until they are needed. A command is a
//! skill of one file, which only the user calls.

use std::sync::LazyLock;

use regex::Regex;

use super::arguments::Parameters;
use super::profile::{DEFAULT_MODE, Profile, name_in};
use crate::context::{FrontMatter, Malformed};

const CLAUDE_AGENTS: [(&str, &str); 3] = [("Explore", "ask"), ("Plan", "plan"), ("general-purpose", DEFAULT_MODE)];

#[derive(Debug)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Such as `[file] [reason]`.
    pub argument_hint: String,
    /// From the root, or absolute for one of the user's own.
    pub folder: String,
    body: String,
    parameters: Parameters,
    /// The mode that runs it, as a subagent.
    agent: Option<String>,
    used_by: Option<Vec<String>>,
    /// Whether only `/NAME` loads it.
    pub is_manual: bool,
}

impl Skill {
    pub fn parse(path: &str, stem: &str, text: &str, modes: &[Profile]) -> Result<Self, Malformed> {
        let head = FrontMatter::parse(text)?;
        Self::new(name_in(&head, stem)?, path.trim_end_matches("/SKILL.md"), &head, modes)
    }

    /// `FOLDER/git/sync.md` is `/git:sync`.
    pub fn parse_command(folder: &str, path: &str, text: &str, modes: &[Profile]) -> Result<Self, Malformed> {
        let head = FrontMatter::parse(text)?;
        let name = path[folder.len() + 1..].trim_end_matches(".md").replace('/', ":").replace(' ', "-");
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_:.".contains(it)) {
            return Err(head.fault("", "a command's file has a name of letters, digits, hyphens and dots"));
        }
        let mut command = Self::new(name, folder, &head, modes)?;
        (command.is_manual, command.parameters.are_numbered) = (true, true);
        Ok(command)
    }

    fn new(name: String, folder: &str, head: &FrontMatter, modes: &[Profile]) -> Result<Self, Malformed> {
        let mode = |key, name: String| {
            let name =
                CLAUDE_AGENTS.iter().find(|(claude, _)| *claude == name).map_or(name, |(_, ours)| (*ours).into());
            let is_known = modes.iter().any(|mode| mode.name == name);
            if is_known { Ok(name) } else { Err(head.fault(key, format_args!("there is no mode `{name}`"))) }
        };
        let used_by = head.list("used-by")?.map(|names| names.into_iter().map(|name| mode("used-by", name)).collect());
        let names = head.list("arguments").ok().flatten().unwrap_or_default();
        let names = Vec::from_iter(names.iter().flat_map(|names| names.split_whitespace()).map(String::from));
        let hint = head.raw("argument-hint");
        Ok(Self {
            name,
            argument_hint: hint.unwrap_or_default().into(),
            parameters: Parameters { are_numbered: hint.is_some() || !names.is_empty(), names },
            description: head.text("description")?.unwrap_or(head.body.lines().next().unwrap_or_default().into()),
            folder: folder.into(),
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
        let body = self.parameters.fill(&self.body, task);
        format!("Skill {}, from {}:\n\n{body}", self.name, self.folder).trim_end().into()
    }

    /// The commands whose output it asks for, each written as !`COMMAND`.
    pub fn embedded_commands(&self, task: &str) -> Vec<String> {
        static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\s)!`([^`\n]+)`").expect("it is valid"));
        let text = self.parameters.fill(&self.body, task);
        EMBEDDED.captures_iter(&text).map(|found| found[1].into()).collect()
    }

    /// The mode to hand it to, unless that is the one at work.
    pub fn runner(&self, mode: &str) -> Option<&str> {
        self.agent.as_deref().filter(|agent| *agent != mode)
    }
}
