//! The chat's commands for modes, rules, sources, images and side questions.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Running;
use crate::agent::{AgentError, Attachment, Origin, RuleCost, Source, SteeringError};
use crate::cli::{Failure, Status};
use crate::report::diff::FileDiff;
use crate::report::{counted, visible};

impl Running {
    pub(super) fn mode(&mut self, name: &str) -> Result<Status, Failure> {
        if !name.is_empty() {
            self.agent.switch_mode(name)?;
        }
        let (current, modes) = (&self.agent.mode.name, &self.agent.library.modes);
        let rows = modes.iter().filter(|mode| name.is_empty() || mode.name == *current).map(|mode| {
            let mark = if mode.name == *current { '*' } else { ' ' };
            format!("{mark} {:14} {}", mode.name, mode.description.lines().next().unwrap_or_default())
        });
        let names = Vec::from_iter(modes.iter().map(|mode| &mode.name));
        self.list(json!({"type": "mode", "mode": current, "modes": names}), rows, "")
    }

    pub(super) fn attach(&mut self, typed: &str) -> Result<Status, Failure> {
        self.agent.attachments.push(Attachment::read(&path("/attach", typed)?)?);
        self.view.notice("It goes out with your next message.");
        Ok(Status::Done)
    }

    pub(super) fn rules(&mut self, _: &str) -> Result<Status, Failure> {
        let rules = self.agent.rule_costs();
        let row = |rule: &RuleCost| {
            let (tokens, times) = (counted(rule.tokens, "token"), counted(rule.times, "time"));
            let state = if rule.holds { "" } else { "; no such file is in play" };
            format!("{}: {tokens}, said {times} ({}, {}{state})", rule.path, rule.strictness, rule.patterns.join(" "))
        };
        self.list(json!({"type": "rules", "rules": rules}), rules.iter().map(row), "There are no rules in .ap/rules.")
    }

    pub(super) fn btw(&mut self, question: &str) -> Result<Status, Failure> {
        let cancel = self.agent.environment.cancel.clone();
        cancel.reset();
        let _interrupts = cancel.on_interrupt().map_err(AgentError::from)?;
        self.side.ask(&self.agent.aside(), question)
    }

    pub(super) fn pin(&mut self, arguments: &str) -> Result<Status, Failure> {
        let (for_agent, typed) = without_agent_flag(arguments);
        let pinned = self.agent.pin(&path("/pin", typed)?, for_agent)?;
        let scope = if for_agent { format!("every chat in {} mode", self.agent.mode.name) } else { "this chat".into() };
        self.view.notice(&format!("Pinned {pinned} for {scope}."));
        Ok(Status::Done)
    }

    pub(super) fn unpin(&mut self, arguments: &str) -> Result<Status, Failure> {
        let removed = self.agent.unpin(&path("/unpin", without_agent_flag(arguments).1)?)?;
        self.view.notice(&format!("Removed {removed}. A snapshot that was sent stays in the history until /compact."));
        Ok(Status::Done)
    }

    pub(super) fn sources(&mut self, _: &str) -> Result<Status, Failure> {
        let sources = self.agent.sources()?;
        let row = |source: &Source| {
            let origin = match source.origin {
                Origin::Chat => "pinned for this chat",
                Origin::Agent => "pinned for this mode",
                Origin::Automatic => "automatic",
            };
            let size = source.tokens.map_or("not sent yet".into(), |tokens| counted(tokens, "token"));
            let part = source.part.as_ref().map_or(String::new(), |part| format!(", in part: {part}"));
            format!("{}: {origin}, {size}{part}", source.path)
        };
        self.list(json!({"type": "sources", "sources": sources}), sources.iter().map(row), "There are no sources.")
    }

    pub(super) fn artifacts(&mut self, _: &str) -> Result<Status, Failure> {
        let session = &self.agent.environment.session;
        session.save_edits()?;
        let start = session.record().start.clone();
        let files = session.diffs_since(&start)?;
        let change = |file: &FileDiff| match (&file.old, &file.new) {
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "changed",
        };
        let listed = Vec::from_iter(files.iter().map(|file| json!({"path": file.path(), "change": change(file)})));
        let rows = files.iter().map(|file| format!("{} {}", change(file), file.path()));
        self.list(json!({"type": "artifacts", "artifacts": listed}), rows, "This session has changed no file.")
    }

    /// A line that starts with `/` and is no command.
    pub(super) fn skill(&mut self, name: &str, task: &str) -> Result<Status, Failure> {
        match self.agent.library.skill(name) {
            Err(SteeringError::NoSkill(_)) => {
                Err(Failure::usage("unknown-command", format_args!("there is no command /{name}"))
                    .help("/help lists them"))
            }
            Err(error) => Err(error.into()),
            Ok(_) => self.say(|agent| agent.run_skill(name, task)),
        }
    }

    fn list(&self, event: Value, rows: impl Iterator<Item = String>, if_none: &str) -> Result<Status, Failure> {
        let text = Vec::from_iter(rows).join("\n");
        self.view.result(&event, &format!("{}\n", visible(if text.is_empty() { if_none } else { &text })));
        Ok(Status::Done)
    }
}

fn without_agent_flag(arguments: &str) -> (bool, &str) {
    let rest = arguments.strip_prefix("--agent").or(arguments.strip_suffix(" --agent"));
    (rest.is_some(), rest.unwrap_or(arguments).trim())
}

/// The rest of the line, spaces and all, or quoted as a terminal quotes a dropped file.
fn path(command: &str, typed: &str) -> Result<PathBuf, Failure> {
    match (shlex::split(typed).as_deref(), typed.strip_prefix("~/").zip(std::env::home_dir())) {
        (Some([]), _) => Err(Failure::usage("bad-command", format_args!("{command} takes a path"))),
        (_, Some((rest, home))) => Ok(home.join(rest)),
        (Some([unquoted]), _) if !Path::new(typed).exists() => Ok(unquoted.into()),
        _ => Ok(typed.into()),
    }
}

impl From<SteeringError> for Failure {
    fn from(error: SteeringError) -> Self {
        Self::usage(error.code(), error)
    }
}
