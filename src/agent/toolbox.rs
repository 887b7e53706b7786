//! From a profile to a mode: its tools, its powers and its prompt.

use std::sync::Arc;

use super::AgentError;
use super::library::{Library, PLAN_FOLDER, Profile};
use super::mode::powers::{FileLimit, READERS};
use super::mode::{Mode, PATCH, Powers, RUN};
use super::tools::delegate::{Delegable, DelegateTool};
use super::tools::skill::SkillTool;
use super::tools::tool::AnyTool;
use crate::config::Config;
use crate::context::{Globs, matches_word};

/// How deep subagents nest. The user's agent is at depth 0.
pub const MAX_DEPTH: usize = 3;

/// The tools that an agent's modes choose from.
#[derive(Clone)]
pub struct Toolbox {
    library: Arc<Library>,
    tools: Vec<AnyTool>,
    /// The most that its parent allows.
    ceiling: Powers,
    depth: usize,
}

fn is_listed(patterns: &[String], tool: &str) -> bool {
    patterns.iter().any(|pattern| matches_word(pattern, tool))
}

impl Toolbox {
    pub fn new(library: Arc<Library>, tools: Vec<AnyTool>) -> Self {
        Self { library, tools, ceiling: Powers::default(), depth: 0 }
    }

    /// That of a subagent, unless it would be nested too deeply.
    pub fn below(&self, ceiling: Powers) -> Option<Self> {
        (self.depth < MAX_DEPTH).then(|| Self { ceiling, depth: self.depth + 1, ..self.clone() })
    }

    pub fn mode(&self, profile: &Profile, config: &Config) -> Result<(Mode, Vec<AnyTool>), AgentError> {
        let (mut tools, powers) = (self.tools_for(profile, &self.ceiling), self.powers_of(profile, &self.ceiling)?);
        if is_granted(profile, &self.ceiling, "delegate") && self.depth < MAX_DEPTH {
            tools.push(AnyTool::new(DelegateTool { modes: self.offers(&profile.name, &powers)? }));
        }
        let skills = profile.skills.iter().filter_map(|name| self.library.skill(name).ok());
        let prompt = skills.fold(profile.prompt.clone(), |prompt, skill| prompt + "\n\n" + &skill.instructions(""));
        let names = tools.iter().map(|tool| tool.spec.name.clone()).collect();
        Ok((Mode { name: profile.name.clone(), prompt, tools: names, model: profile.model(config), powers }, tools))
    }

    /// The modes that an agent with these powers can delegate to.
    fn offers(&self, own_mode: &str, powers: &Powers) -> Result<Vec<Delegable>, AgentError> {
        let offer = |profile: &Profile| {
            let only_reads = self.powers_of(profile, powers)?.only_read();
            Ok(Delegable { name: profile.name.clone(), description: profile.description.clone(), only_reads })
        };
        let others = self.library.modes.iter().filter(|profile| profile.name != own_mode);
        others.filter(|profile| !Self::would_cripple(profile, powers)).map(offer).collect()
    }

    /// The tools that a profile lists and `ceiling` covers, but for `delegate`.
    fn tools_for(&self, profile: &Profile, ceiling: &Powers) -> Vec<AnyTool> {
        let skills = SkillTool::new(&self.library, &profile.name).map(AnyTool::new);
        self.tools.iter().chain(&skills).filter(|tool| is_granted(profile, ceiling, &tool.spec.name)).cloned().collect()
    }

    fn powers_of(&self, profile: &Profile, ceiling: &Powers) -> Result<Powers, AgentError> {
        let mut powers = ceiling.clone();
        if !profile.leads {
            let names = self.tools_for(profile, ceiling).into_iter().map(|tool| tool.spec.name);
            let further = ["delegate", "skill"].into_iter().filter(|name| is_granted(profile, ceiling, name));
            powers.tools = Some(names.chain(further.map(String::from)).collect());
        }
        let plans = profile.only_plans.then(|| vec![format!("{PLAN_FOLDER}/*.md")]);
        for patterns in plans.iter().chain(&profile.files) {
            powers.files.push(Arc::new(FileLimit {
                patterns: patterns.clone(),
                globs: Globs::in_project(patterns, &self.library.root)?,
            }));
        }
        powers.only_plans |= profile.only_plans;
        powers.shows_edits |= profile.shows_edits;
        Ok(powers)
    }

    /// Whether a subagent in this mode would lack what the mode is for.
    pub fn would_cripple(profile: &Profile, ceiling: &Powers) -> bool {
        is_granted(profile, &Powers::default(), PATCH) && !ceiling.has(PATCH)
    }

    /// Where a mode is not quite what its file asks for.
    pub fn remarks(&self, profile: &Profile, config: &Config) -> Vec<String> {
        let name = &profile.name;
        let missing = profile.skills.iter().filter_map(|skill| self.library.skill(skill).err());
        let mut remarks = Vec::from_iter(missing.map(|error| format!("{name} mode lacks a skill: {error}")));
        if let Ok(own) = self.library.mode(&format!("project:{name}")) {
            remarks.push(format!("this is the built-in {name} mode, and the project's own is {}", own.name));
        }
        let is_known = |listed: &&String| {
            let names = self.tools.iter().map(|tool| tool.spec.name.clone()).chain(READERS.map(String::from));
            ["mcp__*", "preview"].contains(&listed.as_str()) || names.into_iter().any(|it| matches_word(listed, &it))
        };
        let unknown = Vec::from_iter(profile.tools.iter().filter(|listed| !is_known(listed)).map(String::as_str));
        if profile.is_custom && !unknown.is_empty() {
            remarks.push(format!("{name} mode goes without these, which ap has no tool for: {}", unknown.join(", ")));
        }
        if let Some(alias) = profile.model.as_ref().filter(|_| profile.model(config).is_none()) {
            remarks.push(format!("{name} mode uses the session's model, since the settings have no `aliases.{alias}`"));
        }
        remarks
    }
}

fn is_granted(profile: &Profile, ceiling: &Powers, tool: &str) -> bool {
    // Whoever can start a job can watch it.
    let tool = if tool == "job" { RUN } else { tool };
    is_listed(&profile.tools, tool) && !is_listed(&profile.denied, tool) && ceiling.covers(tool)
}
