//! The settings that run commands, or let the agent run them. A project's need the user's trust.

use std::num::NonZeroU32;

use serde::Deserialize;

use super::Settings;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    /// Run in order, up to the first that fails.
    pub commands: Option<Vec<String>>,
    /// What the agent's review mode runs.
    pub linters: Option<Vec<String>>,
    /// For each command, in seconds.
    pub timeout: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PermissionSettings {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
}

/// The words that a command starts with. In each, `*` stands for any text.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Rule {
    pub text: String,
    /// Never empty.
    pub words: Vec<String>,
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_operator = |word: &String| matches!(word.as_str(), "&&" | "||" | "|" | "&") || word.ends_with(';');
        match shlex::split(&text).filter(|words| !words.is_empty() && !words.iter().any(is_operator)) {
            Some(words) if !words[0].contains('(') => Ok(Self { text, words }),
            _ => Err(format!("`{text}` is not a rule: give the first words of one command, such as `cargo test`")),
        }
    }
}

impl Settings {
    /// All that these settings can run or allow, an entry for each. It is what the user reads and trusts.
    pub fn powers(&self) -> Vec<String> {
        let checks = self.checks.commands.iter().flatten().map(|command| format!("check: {command}"));
        let linters = self.checks.linters.iter().flatten().map(|command| format!("linter: {command}"));
        let allowed = self.permissions.allow.iter().map(|rule| format!("allow: {}", rule.text));
        checks.chain(linters).chain(allowed).collect()
    }
}
