//! The settings that run commands, or let the agent run them. A project's need the user's trust.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Settings;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    /// Run in order, up to the first that fails.
    pub commands: Option<Vec<String>>,
    /// What the agent's review mode runs.
    pub linters: Option<Vec<String>>,
    /// Runs before the commands. What it changes in the changed files is kept.
    pub formatter: Option<String>,
    /// Whether they run without `--test`.
    pub always: Option<bool>,
    /// For each command, in seconds.
    pub timeout: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PermissionSettings {
    pub allow: Vec<CommandPattern>,
    pub deny: Vec<CommandPattern>,
    /// Further paths that confined commands may write. Only the user's own count.
    pub writable: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, try_from = "McpKeys")]
pub enum McpServer {
    Program {
        command: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        args: Vec<String>,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        env: BTreeMap<String, String>,
    },
    Remote {
        url: String,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        headers: BTreeMap<String, String>,
    },
}

/// Read first, since an untagged enum cannot say which key is misspelt.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct McpKeys {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
}

impl TryFrom<McpKeys> for McpServer {
    type Error = &'static str;

    fn try_from(McpKeys { command, args, env, url, headers }: McpKeys) -> Result<Self, Self::Error> {
        match (command, url) {
            (Some(command), None) if headers.is_empty() => Ok(Self::Program { command, args, env }),
            (None, Some(url)) if args.is_empty() && env.is_empty() => Ok(Self::Remote { url, headers }),
            _ => Err("a server has `command` (with `args` and `env`), or `url` (with `headers`)"),
        }
    }
}

/// A program that speaks the Debug Adapter Protocol on its standard streams.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Debugger {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    /// Of the programs that it is for. With none, it is for those that no other debugger takes.
    #[serde(default)]
    pub extensions: Vec<String>,
    /// More arguments for the `launch` request.
    #[serde(default)]
    pub launch: Map<String, Value>,
}

/// The words that a command starts with. In each, `*` stands for any text.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct CommandPattern {
    pub text: String,
    /// Never empty.
    pub words: Vec<String>,
}

impl TryFrom<String> for CommandPattern {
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
        let formatter = self.checks.formatter.iter().map(|command| format!("formatter: {command}"));
        let always = (self.checks.always == Some(true)).then(|| "the checks run on every apply".into());
        let allowed = self.permissions.allow.iter().map(|rule| format!("allow: {}", rule.text));
        let servers = self.mcp.iter().map(|(name, server)| format!("MCP server {name}: {}", json!(server)));
        let debuggers = self.debuggers.iter().map(|(name, debugger)| format!("debugger {name}: {}", json!(debugger)));
        checks.chain(linters).chain(formatter).chain(always).chain(allowed).chain(servers).chain(debuggers).collect()
    }
}
