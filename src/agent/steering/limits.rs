//! From a profile to a mode, and holding a mode to its limits.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::{Profile, Steering, plan, review, skill, sources_tool, subagent, web};
use crate::agent::tools::{PATCH, Tool, ToolError};
use crate::agent::{Agent, AgentError, Event, Mode};
use crate::config::Config;
use crate::context::Globs;
use crate::git::ObjectId;
use crate::ops::Exposure;
use crate::plan::{ChangeSet, RelPath};
use crate::workspace::Workspace;

/// Tools that change nothing. A subagent that one of them starts has no more than its parent.
const READERS: [&str; 8] = ["read", "search", "find", "web", "diff", "sources", "skill", "delegate"];

/// What an agent and all below it may do. The default is everything.
#[derive(Clone, Default)]
pub struct Powers {
    tools: Option<Vec<String>>,
    /// A file may change only if each of these has a glob for it.
    files: Vec<Arc<(Vec<String>, Globs)>>,
    only_plans: bool,
    shows_edits: bool,
}

impl Powers {
    pub(super) fn none() -> Self {
        Self { tools: Some(Vec::new()), ..Self::default() }
    }

    fn has(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|name| name == tool))
    }

    /// Whoever may read or run has the tools that do a part of that.
    fn covers(&self, tool: &str) -> bool {
        self.has(tool) || (tool == "sources" && self.has("read")) || (tool == "diff" && self.has("run"))
    }

    pub(super) fn only_read(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.iter().all(|tool| READERS.contains(&tool.as_str())))
    }

    /// Whether the project's checks judge its work. A plan is no reason to run them.
    pub(in crate::agent) fn are_checked(&self) -> bool {
        (self.has(PATCH) || self.has("run")) && !self.only_plans
    }

    /// Why the files may not be changed, if one may not.
    fn objection<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> Option<String> {
        paths.find_map(|path| {
            let patterns = &self.files.iter().find(|files| !files.1.matches(path))?.0;
            Some(format!("this mode may not change {path}, only files that match {}", patterns.join(" ")))
        })
    }
}

fn is_listed(patterns: &[String], tool: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(tool))
}

impl Steering {
    /// The tools that a profile lists and `ceiling` covers, but for `delegate`.
    fn tools_for(&self, profile: &Profile, ceiling: &Powers) -> Vec<Arc<dyn Tool>> {
        let own: [Arc<dyn Tool>; 3] = [Arc::new(web::Fetch), Arc::new(review::Diff), Arc::new(sources_tool::Sources)];
        let skills = skill::Load::new(&self.library, &profile.name).map(|tool| Arc::new(tool) as Arc<dyn Tool>);
        let tools = self.toolbox.iter().cloned().chain(own).chain(skills);
        tools.filter(|tool| is_granted(profile, ceiling, &tool.spec().name)).collect()
    }

    pub(super) fn powers_of(&self, profile: &Profile, ceiling: &Powers) -> Result<Powers, AgentError> {
        let mut powers = ceiling.clone();
        if !profile.leads {
            let names = self.tools_for(profile, ceiling).into_iter().map(|tool| tool.spec().name);
            let further = ["delegate", "skill"].into_iter().filter(|name| is_granted(profile, ceiling, name));
            powers.tools = Some(names.chain(further.map(String::from)).collect());
        }
        let plans = profile.only_plans.then(|| vec![format!("{}/*.md", plan::FOLDER)]);
        for patterns in plans.iter().chain(&profile.files) {
            powers.files.push(Arc::new((patterns.clone(), Globs::new(patterns)?)));
        }
        powers.only_plans |= profile.only_plans;
        powers.shows_edits |= profile.shows_edits;
        Ok(powers)
    }

    /// Whether a subagent in this mode would lack what the mode is for.
    pub(super) fn would_cripple(profile: &Profile, ceiling: &Powers) -> bool {
        is_granted(profile, &Powers::default(), PATCH) && !ceiling.has(PATCH)
    }

    /// The mode, and what the user should know about it.
    pub(in crate::agent) fn mode(&self, name: &str, config: &Config) -> Result<(Mode, Vec<String>), AgentError> {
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
            ["mcp__*", "preview"].contains(&listed.as_str())
                || names.into_iter().any(|it| WildMatch::new(listed).matches(&it))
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
        let (mode, remarks) = self.steering.mode(name, &self.desk.config)?;
        let choice = mode.choice(&self.desk.session);
        if choice != self.model().choice {
            self.switch_model(choice)?;
        }
        self.mode = mode;
        self.introduce_mode(&remarks)
    }

    pub(in crate::agent) fn introduce_mode(&self, remarks: &[String]) -> Result<(), AgentError> {
        remarks.iter().for_each(|text| self.emit(Event::Notice { text }));
        self.steering.notes().mode = self.mode.name.clone();
        self.save_notes()
    }

    /// Why a planned change may not be written. In learn mode the user sees it first.
    pub(in crate::agent) fn objection(
        &self,
        workspace: &Workspace,
        changes: &ChangeSet,
    ) -> Result<Option<String>, AgentError> {
        let excess = self.mode.powers.objection(changes.paths().into_iter().map(RelPath::as_str));
        let exposure = || Some(Exposure::by_changes(workspace.root(), changes)?.to_string());
        if let Some(objection) = excess.or_else(exposure) {
            return Ok(Some(format!("Nothing was applied: {objection}.")));
        }
        if self.mode.powers.shows_edits && !changes.steps.is_empty() {
            self.emit(Event::Proposed { files: &workspace.preview(changes)? });
            if !self.receiver.approve() {
                return Ok(Some("Nothing was applied: the user declined. Ask what they would like instead.".into()));
            }
        }
        Ok(None)
    }

    /// Runs a tool, and takes back what it did if that changed a file which the mode may not change.
    pub(in crate::agent) fn within_limits(
        &self,
        only_reads: bool,
        run: impl FnOnce() -> Result<String, ToolError>,
    ) -> Result<String, ToolError> {
        if only_reads || self.mode.powers.files.is_empty() {
            return run();
        }
        let before = self.desk.session.worktree.last_checkpoint().map_err(AgentError::from)?;
        let mut outcome = run();
        // It need not be a failure: a run of tests that pass may leave a cache behind.
        if let (Some(objection), Ok(text) | Err(ToolError::Failed(text))) =
            (self.take_back_excess(&before)?, &mut outcome)
        {
            *text += &format!("\nAll that this changed was taken back: {objection}.");
        }
        outcome
    }

    fn take_back_excess(&self, before: &ObjectId) -> Result<Option<String>, AgentError> {
        let session = &self.desk.session;
        let (after, files) = (session.worktree.last_checkpoint()?, session.diffs_since(before)?);
        let objection = self.mode.powers.objection(files.iter().map(|file| file.path()));
        if objection.is_some() {
            self.announce(&after, &session.restore(before)?)?;
        }
        Ok(objection)
    }
}
