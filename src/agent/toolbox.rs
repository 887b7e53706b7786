//! From a profile to a mode: its tools, its powers and its prompt.

use std::sync::Arc;

use super::library::Profile;
use super::mode::powers::{FileLimit, Powers, READERS};
use super::prompt::{Steering, review};
use super::run::{plan, subagent};
use super::tools::{skill, sources, web};
use crate::agent::tools::{PATCH, Tool};
use crate::agent::{Agent, AgentError, Event, Mode};
use crate::config::Config;
use crate::context::{Globs, matches_word};

fn is_listed(patterns: &[String], tool: &str) -> bool {
    patterns.iter().any(|pattern| matches_word(pattern, tool))
}

impl Steering {
    /// The tools that a profile lists and `ceiling` covers, but for `delegate`.
    fn tools_for(&self, profile: &Profile, ceiling: &Powers) -> Vec<Arc<dyn Tool>> {
        let own: [Arc<dyn Tool>; 3] = [Arc::new(web::Fetch), Arc::new(review::Diff), Arc::new(sources::Sources)];
        let skills = skill::Load::new(&self.library, &profile.name).map(|tool| Arc::new(tool) as Arc<dyn Tool>);
        let tools = self.toolbox.iter().cloned().chain(own).chain(skills);
        tools.filter(|tool| is_granted(profile, ceiling, &tool.spec().name)).collect()
    }

    pub fn powers_of(&self, profile: &Profile, ceiling: &Powers) -> Result<Powers, AgentError> {
        let mut powers = ceiling.clone();
        if !profile.leads {
            let names = self.tools_for(profile, ceiling).into_iter().map(|tool| tool.spec().name);
            let further = ["delegate", "skill"].into_iter().filter(|name| is_granted(profile, ceiling, name));
            powers.tools = Some(names.chain(further.map(String::from)).collect());
        }
        let plans = profile.only_plans.then(|| vec![format!("{}/*.md", plan::FOLDER)]);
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

    /// The mode, and what the user should know about it.
    pub fn mode(&self, name: &str, config: &Config) -> Result<(Mode, Vec<String>), AgentError> {
        let profile = self.library.mode(name)?;
        let (mut tools, powers) = (self.tools_for(profile, &self.ceiling), self.powers_of(profile, &self.ceiling)?);
        if is_granted(profile, &self.ceiling, "delegate") && self.depth < subagent::MAX_DEPTH {
            tools.push(Arc::new(subagent::Delegate::new(self, name, &powers)?));
        }
        let skills = profile.skills.iter().filter_map(|name| self.library.skill(name).ok());
        let prompt = skills.fold(profile.prompt.clone(), |prompt, skill| prompt + "\n\n" + &skill.instructions(""));
        Ok((
            Mode { name: name.into(), prompt, tools, model: profile.model(config), powers },
            self.remarks(profile, config),
        ))
    }

    /// Where a mode is not quite what its file asks for.
    fn remarks(&self, profile: &Profile, config: &Config) -> Vec<String> {
        let name = &profile.name;
        let missing = profile.skills.iter().filter_map(|skill| self.library.skill(skill).err());
        let mut remarks = Vec::from_iter(missing.map(|error| format!("{name} mode lacks a skill: {error}")));
        if let Ok(own) = self.library.mode(&format!("project:{name}")) {
            remarks.push(format!("this is the built-in {name} mode, and the project's own is {}", own.name));
        }
        let is_known = |listed: &&String| {
            let names = self.toolbox.iter().map(|tool| tool.spec().name).chain(READERS.map(String::from));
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
    is_listed(&profile.tools, tool) && !is_listed(&profile.denied, tool) && ceiling.covers(tool)
}

impl Agent {
    /// The history stays, and the prompt, the tools and perhaps the model change.
    pub fn switch_mode(&mut self, name: &str) -> Result<(), AgentError> {
        let (mode, remarks) = self.steering.mode(name, &self.environment.config)?;
        let choice = mode.choice(&self.environment.session);
        if choice != self.model().choice {
            self.switch_model(choice)?;
        }
        self.mode = mode;
        self.introduce_mode(&remarks)
    }

    pub fn introduce_mode(&self, remarks: &[String]) -> Result<(), AgentError> {
        remarks.iter().for_each(|text| self.emit(Event::Notice { text }));
        self.steering.notes().mode = self.mode.name.clone();
        self.save_notes()
    }
}
