//! What the agent may do without asking: the allow and deny lists, and the user's grants.

mod asking;
mod bash;
#[cfg_attr(not(windows), allow(dead_code, reason = "it is tested everywhere"))]
mod cmd;
mod command;
mod exposure;
mod grammar;
mod prefix;
mod readers;
mod rules;
mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::config::{CommandPattern, Config, Decisions, DecisionsError, Grants};
#[cfg(not(windows))]
use bash::parse;
#[cfg(windows)]
use cmd::{allows, denies, parse};
use command::SimpleCommand;
pub use exposure::{MAX_BYTES as MAX_PROBE_BYTES, Visible};
use rules::Fit;
#[cfg(not(windows))]
use rules::{allows, denies};
use script::Script;

/// Something that needs permission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission<'a> {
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
    allow: Vec<CommandPattern>,
    deny: Vec<CommandPattern>,
    allow_all: bool,
    session: Mutex<Grants>,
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

    pub fn verdict(&self, action: Permission) -> Verdict {
        self.grants().map_or_else(|error| Verdict::Deny(error.to_string()), |grants| self.judge(action, &grants))
    }

    /// Stored grants are read each time, so that revoking one takes hold in running sessions.
    fn grants(&self) -> Result<Grants, DecisionsError> {
        let (mut grants, mut stored) = (self.session().clone(), Decisions::load()?);
        grants.add(stored.project(&self.root).grants.clone());
        grants.add(stored.grants);
        Ok(grants)
    }

    /// Allows from now on just what was asked: the same commands with the same arguments.
    pub fn grant(&self, action: Permission, scope: Scope) -> Result<(), DecisionsError> {
        self.store(Grants { exact: self.grants_for(action), ..Grants::default() }, scope)
    }

    /// Allows from now on every command that starts with one of these.
    fn grant_prefixes(&self, prefixes: Vec<String>, scope: Scope) -> Result<(), DecisionsError> {
        self.store(Grants { prefixes: prefixes.into_iter().collect(), ..Grants::default() }, scope)
    }

    fn store(&self, grants: Grants, scope: Scope) -> Result<(), DecisionsError> {
        match scope {
            Scope::Session => self.session().add(grants),
            Scope::Workspace => Decisions::update(|stored| stored.project(&self.root).grants.add(grants))?,
            Scope::Global => Decisions::update(|stored| stored.grants.add(grants))?,
        }
        Ok(())
    }

    /// The first words of the commands that need permission, if granting those would allow the action.
    fn prefixes_for(&self, action: Permission) -> Vec<String> {
        let (Permission::Command(text), Ok(mut grants)) = (action, self.grants()) else { return Vec::new() };
        let script = parse(text);
        let open = script.commands.iter().filter(|command| !self.is_permitted(command, &script, &grants));
        let prefixes = BTreeSet::from_iter(open.filter_map(prefix::of).map(|prefix| prefix.to_string()));
        grants.prefixes.extend(prefixes.clone());
        if self.judge(action, &grants) == Verdict::Allow { prefixes.into_iter().collect() } else { Vec::new() }
    }

    fn session(&self) -> MutexGuard<'_, Grants> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn judge(&self, action: Permission, grants: &Grants) -> Verdict {
        if let Permission::Command(text) = action {
            return self.judge_script(text, grants);
        }
        let name = action.to_string();
        match self.deny.iter().find(|rule| rules::names(rule, &name)) {
            Some(rule) => Verdict::Deny(format!("the rule `{}` denies {name}", rule.text)),
            None => {
                self.ask_unless(grants.exact.contains(&name) || self.allow.iter().any(|rule| rules::names(rule, &name)))
            }
        }
    }

    fn judge_script(&self, text: &str, grants: &Grants) -> Verdict {
        let script = parse(text);
        let for_commands =
            self.deny.iter().filter(|rule| !["mcp:", "web:"].iter().any(|kind| rule.text.starts_with(kind)));
        let fits = for_commands
            .flat_map(|rule| script.commands.iter().map(move |command| (denies(rule, command), rule, command)));
        let is_granted = grants.exact.contains(text);
        match fits.max_by_key(|(fit, ..)| *fit) {
            Some((Fit::Yes, rule, command)) => Verdict::Deny(format!("the rule `{}` denies `{command}`", rule.text)),
            Some((Fit::Perhaps, rule, _)) if self.allow_all && !is_granted => Verdict::Deny(format!(
                "the rule `{}` may deny it: spell the command out, without variables, wildcards or substitutions",
                rule.text
            )),
            Some((Fit::Perhaps, ..)) => self.ask_unless(is_granted),
            _ => {
                let is_permitted = |command: &SimpleCommand| self.is_permitted(command, &script, grants);
                self.ask_unless(is_granted || !script.does_more && script.commands.iter().all(is_permitted))
            }
        }
    }

    fn ask_unless(&self, is_permitted: bool) -> Verdict {
        if is_permitted || self.allow_all { Verdict::Allow } else { Verdict::Ask }
    }

    fn is_permitted(&self, command: &SimpleCommand, script: &Script, grants: &Grants) -> bool {
        let granted =
            Vec::from_iter(grants.prefixes.iter().filter_map(|prefix| CommandPattern::try_from(prefix.clone()).ok()));
        self.allow.iter().chain(&granted).any(|rule| allows(rule, command))
            || command.spelling().is_some_and(|spelling| grants.exact.contains(&spelling))
            || (script.commands.first() != Some(command) && !script.feeds_input && readers::only_trims(command))
    }

    /// The script's commands one by one where that says it all, and else the script as a whole.
    fn grants_for(&self, action: Permission) -> BTreeSet<String> {
        if let Permission::Command(text) = action {
            let (script, mut grants) = (parse(text), Grants::default());
            let open = script.commands.iter().filter(|command| !self.is_permitted(command, &script, &grants));
            grants.exact = open.filter_map(SimpleCommand::spelling).collect();
            if !grants.exact.is_empty() && self.judge(action, &grants) == Verdict::Allow {
                return grants.exact;
            }
        }
        [action.to_string()].into()
    }
}

/// As rules and grants name it.
impl fmt::Display for Permission<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(text) => formatter.write_str(text),
            Self::Tool { server, tool } => write!(formatter, "mcp:{server}/{tool}"),
            Self::Web(host) => write!(formatter, "web:{}", host.trim_end_matches('.').to_ascii_lowercase()),
        }
    }
}
