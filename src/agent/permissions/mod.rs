//! What the agent may do without asking: the allow and deny lists, and the user's grants.

mod grammar;
mod rules;
mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::config::{CommandPattern as Rule, Config, Decisions, DecisionsError};
use rules::Fit;
use script::{Script, Simple};

/// Something that needs permission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action<'a> {
    /// A shell script.
    Command(&'a str),
    /// A tool of an MCP server.
    Tool { server: &'a str, tool: &'a str },
    /// A page from this host.
    Web(&'a str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// Up to the user. With nobody to ask, it is denied.
    Ask,
    /// With the reason, for the user and the model.
    Deny(String),
}

/// How long a grant lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Session,
    Workspace,
    Global,
}

/// The permissions of one session, which its subagents share.
#[derive(Debug)]
pub struct Permissions {
    root: PathBuf,
    allow: Vec<Rule>,
    deny: Vec<Rule>,
    allow_all: bool,
    session: Mutex<BTreeSet<String>>,
}

impl Permissions {
    /// For the project at `root`, not for its worktree. The project's allow list counts only once trusted.
    pub fn new(root: &Path, config: &Config, allow_all: bool) -> Result<Self, DecisionsError> {
        Ok(Self {
            root: root.into(),
            allow: config
                .trusted_layers(root)?
                .iter()
                .flat_map(|settings| settings.permissions.allow.clone())
                .collect(),
            deny: config.layers().iter().flat_map(|(settings, _)| settings.permissions.deny.clone()).collect(),
            allow_all,
            session: Mutex::default(),
        })
    }

    /// Stored grants are read each time, so that revoking one takes hold in running sessions.
    pub fn verdict(&self, action: Action) -> Verdict {
        let mut grants = self.session().clone();
        match Decisions::load() {
            Ok(mut stored) => {
                grants.append(&mut stored.project(&self.root).grants);
                grants.append(&mut stored.grants);
            }
            Err(error) => return Verdict::Deny(error.to_string()),
        }
        self.judge(action, &grants)
    }

    /// Allows from now on just what was asked: the same commands with the same arguments.
    pub fn grant(&self, action: Action, scope: Scope) -> Result<(), DecisionsError> {
        let grants = self.grants_for(action);
        match scope {
            Scope::Session => self.session().extend(grants),
            Scope::Workspace => Decisions::update(|stored| stored.project(&self.root).grants.extend(grants))?,
            Scope::Global => Decisions::update(|stored| stored.grants.extend(grants))?,
        }
        Ok(())
    }

    fn session(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn judge(&self, action: Action, grants: &BTreeSet<String>) -> Verdict {
        if let Action::Command(text) = action {
            return self.judge_script(text, grants);
        }
        let name = action.to_string();
        match self.deny.iter().find(|rule| rules::names(rule, &name)) {
            Some(rule) => Verdict::Deny(format!("the rule `{}` denies {name}", rule.text)),
            None => self.ask_unless(grants.contains(&name) || self.allow.iter().any(|rule| rules::names(rule, &name))),
        }
    }

    fn judge_script(&self, text: &str, grants: &BTreeSet<String>) -> Verdict {
        let script = Script::parse(text);
        let for_commands =
            self.deny.iter().filter(|rule| !["mcp:", "web:"].iter().any(|kind| rule.text.starts_with(kind)));
        let fits = for_commands
            .flat_map(|rule| script.commands.iter().map(move |command| (rules::denies(rule, command), rule, command)));
        let is_granted = grants.contains(text);
        match fits.max_by_key(|(fit, ..)| *fit) {
            Some((Fit::Yes, rule, command)) => Verdict::Deny(format!("the rule `{}` denies `{command}`", rule.text)),
            Some((Fit::Perhaps, rule, _)) if self.allow_all && !is_granted => Verdict::Deny(format!(
                "the rule `{}` may deny it: spell the command out, without variables, wildcards or substitutions",
                rule.text
            )),
            Some((Fit::Perhaps, ..)) => self.ask_unless(is_granted),
            _ => {
                let is_permitted = |command: &Simple| {
                    self.is_allowed(command) || command.spelling().is_some_and(|spelling| grants.contains(&spelling))
                };
                self.ask_unless(is_granted || !script.does_more && script.commands.iter().all(is_permitted))
            }
        }
    }

    fn ask_unless(&self, is_permitted: bool) -> Verdict {
        if is_permitted || self.allow_all { Verdict::Allow } else { Verdict::Ask }
    }

    fn is_allowed(&self, command: &Simple) -> bool {
        self.allow.iter().any(|rule| rules::allows(rule, command))
    }

    /// The script's commands one by one where that says it all, and else the script as a whole.
    fn grants_for(&self, action: Action) -> Vec<String> {
        if let Action::Command(text) = action {
            let script = Script::parse(text);
            let parts = script.commands.iter().filter(|command| !self.is_allowed(command)).filter_map(Simple::spelling);
            let parts: BTreeSet<_> = parts.collect();
            if !parts.is_empty() && self.judge(action, &parts) == Verdict::Allow {
                return parts.into_iter().collect();
            }
        }
        vec![action.to_string()]
    }
}

/// As rules and grants name it.
impl fmt::Display for Action<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(text) => formatter.write_str(text),
            Self::Tool { server, tool } => write!(formatter, "mcp:{server}/{tool}"),
            Self::Web(host) => write!(formatter, "web:{}", host.trim_end_matches('.').to_ascii_lowercase()),
        }
    }
}
