//! The chat's commands for modes, rules, sources, images and side questions.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Running;
use crate::agent::{AgentError, Attachment, Origin, RuleCost, Source, SteeringError, mentioned_files};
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

    /// Attaches the images that the words mention with `@`.
    pub(super) fn attach_mentioned(&mut self, words: &str) -> Result<(), AgentError> {
        let root = self.checkout.root();
        for path in mentioned_files(words, &[root]) {
            if mime_guess::from_path(&path).iter().any(|it| it.type_() == "image" && it.subtype() != "svg") {
                self.agent.attachments.push(Attachment::read(&root.join(path))?);
            }
        }
        Ok(())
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
        let side = self.side.clone();
        let answered = self.attend(|agent| Ok(side.ask(&agent.aside(), question)));
        self.view.tell_spending(&self.agent.environment);
        answered?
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

    /// Fails if `/NAME` is no skill that can be used.
    pub(super) fn find_skill(&self, name: &str) -> Result<(), Failure> {
        let Err(error) = self.agent.library.skill(name) else { return Ok(()) };
        if !matches!(error, SteeringError::NoSkill(_)) {
            return Err(error.into());
        }
        let typed = format!("/{name}");
        let names = self.command_names();
        let help = match names.iter().min_by_key(|known| strsim::osa_distance(known, &typed)) {
            Some(known) if *known == typed => {
                return Err(Failure::usage("unknown-command", format_args!("{typed} works only in the chat"))
                    .help("start it with `ap agent`, or `ap agent --resume`"));
            }
            Some(known) if strsim::osa_distance(known, &typed) <= 2 => {
                format!("did you mean {known}? /help lists them")
            }
            _ => "/help lists them".into(),
        };
        Err(Failure::usage("unknown-command", format_args!("there is no command {typed}")).help(help))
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
