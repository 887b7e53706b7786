//! A project's `.mcp.json`, as Claude Code reads it.
//!
//! It is trusted apart from the project's settings, so that a change to it does not stop the project's checks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::layers::read_text;
use super::{ConfigError, Decisions, DecisionsError, McpServer};

pub const MCP_FILE: &str = ".mcp.json";

/// `${NAME}` or `${NAME:-DEFAULT}`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(\w+)(?::-([^}]*))?\}").expect("it is valid"));

#[derive(Debug, Default, Deserialize)]
pub struct McpFile {
    #[serde(default, rename = "mcpServers")]
    servers: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerEntry {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
}

impl McpFile {
    /// A missing file has no servers.
    pub fn load(root: &Path) -> Result<Self, ConfigError> {
        let path = root.join(MCP_FILE);
        let Some(text) = read_text(&path)? else { return Ok(Self::default()) };
        serde_json::from_str(&text).map_err(|error| ConfigError::Invalid {
            path,
            line: error.line(),
            problem: error.to_string(),
        })
    }

    /// What the user reads and trusts. Variables stand in it by name.
    pub fn powers(&self) -> Vec<String> {
        self.servers.iter().map(|(name, server)| format!("MCP server {name}: {server}")).collect()
    }

    pub fn is_trusted(&self, root: &Path) -> Result<bool, DecisionsError> {
        Ok(self.servers.is_empty() || Decisions::load()?.project(root).trusted_servers == self.powers())
    }

    pub fn trust(&self, root: &Path) -> Result<(), DecisionsError> {
        Decisions::update(|decisions| decisions.project(root).trusted_servers = self.powers())
    }

    /// Each server with its variables filled in, or why it cannot be used. `is_key` tells a model's API key.
    pub fn servers(&self, is_key: fn(&str) -> bool) -> impl Iterator<Item = (&String, Result<McpServer, String>)> {
        self.servers.iter().map(move |(name, entry)| (name, server(entry, is_key)))
    }
}

fn server(entry: &Value, is_key: fn(&str) -> bool) -> Result<McpServer, String> {
    let entry = ServerEntry::deserialize(entry).map_err(|error| error.to_string())?;
    let expand = |text: String| expanded(&text, is_key);
    let expand_values = |map: BTreeMap<String, String>| -> Result<_, String> {
        map.into_iter().map(|(key, value)| Ok((key, expand(value)?))).collect()
    };
    match (entry.r#type.as_deref(), entry.command, entry.url) {
        (None | Some("stdio"), Some(command), _) => Ok(McpServer::Program {
            command: expand(command)?,
            args: entry.args.into_iter().map(expand).collect::<Result<_, _>>()?,
            env: expand_values(entry.env)?,
        }),
        (None | Some("http" | "streamable-http"), _, Some(url)) => {
            Ok(McpServer::Remote { url: expand(url)?, headers: expand_values(entry.headers)? })
        }
        (None | Some("stdio" | "http" | "streamable-http"), ..) => Err("it lacks its `command` or its `url`".into()),
        (Some(other), ..) => Err(format!("ap speaks `stdio` and `http`, but not `{other}`")),
    }
}

fn expanded(text: &str, is_key: fn(&str) -> bool) -> Result<String, String> {
    let (mut result, mut end) = (String::new(), 0);
    for found in VARIABLE.captures_iter(text) {
        let (whole, name) = (found.get_match(), &found[1]);
        let value = std::env::var(name).ok().or(found.get(2).map(|default| default.as_str().into()));
        let value = value.ok_or_else(|| format!("the variable {name} is not set"))?;
        if is_key(&value) {
            return Err(format!("{name} holds your model's key, which only your own settings may pass on"));
        }
        result.extend([&text[end..whole.start()], &value]);
        end = whole.end();
    }
    Ok(result + &text[end..])
}
