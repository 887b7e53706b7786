//! Settings: the project's `.ap/config.toml` over the user's own file.

mod commands;
mod decisions;
mod layers;
mod mcp_json;
mod model;
mod profile;
mod steering;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use commands::{CheckSettings, CommandPattern, Debugger, McpServer, PermissionSettings};
pub use decisions::{Decisions, DecisionsError, Grants};
pub use layers::{Config, ConfigError, Layer, PROJECT_FILE, user_folder};
pub use mcp_json::{MCP_FILE, McpFile};
pub use model::{ModelSettings, Rates};
pub use profile::{ContextProfile, parse_tokens};
pub use steering::{AutoSettings, ModeSettings, Route};

/// What one file sets. A value that the other file may supply is an `Option`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub checks: CheckSettings,
    pub worktree: crate::git::ExtraPaths,
    pub permissions: PermissionSettings,
    /// Servers that give the agent further tools, by name.
    pub mcp: BTreeMap<String, McpServer>,
    pub debuggers: BTreeMap<String, Debugger>,
    /// Named choices of files for `ap context`.
    pub profiles: BTreeMap<String, ContextProfile>,
    /// The agent's model, as `PROVIDER/NAME`.
    pub model: Option<String>,
    /// By `PROVIDER/NAME`, or by `PROVIDER` for all of its models.
    pub models: BTreeMap<String, ModelSettings>,
    /// Short names for models, such as the `sonnet` of a Claude agent file.
    pub aliases: BTreeMap<String, String>,
    pub modes: BTreeMap<String, ModeSettings>,
    pub auto: AutoSettings,
}
