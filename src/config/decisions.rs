//! What the user has trusted and granted. It is kept in their own folder, where no repository can supply it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Config, Settings, user_folder};

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct DecisionsError {
    path: PathBuf,
    cause: io::Error,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    version: u32,
    /// Granted in every project.
    #[serde(flatten)]
    pub grants: Grants,
    projects: BTreeMap<String, ProjectDecisions>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectDecisions {
    /// The project's [powers](Settings::powers) as they were when the user trusted them.
    pub trusted: Vec<String>,
    /// The same for the servers in its `.mcp.json`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trusted_servers: Vec<String>,
    /// The check that `--test` proposed, and the user accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    #[serde(flatten)]
    pub grants: Grants,
}

/// What the agent may do without asking again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    /// Whole commands, tools and hosts.
    #[serde(rename = "grants")]
    pub exact: BTreeSet<String>,
    /// The first words of commands.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub prefixes: BTreeSet<String>,
}

impl Grants {
    pub fn add(&mut self, other: Self) {
        self.exact.extend(other.exact);
        self.prefixes.extend(other.prefixes);
    }
}

impl Decisions {
    pub fn load() -> Result<Self, DecisionsError> {
        file().map_or(Ok(Self::default()), |path| read(&path).map_err(|cause| DecisionsError { path, cause }))
    }

    /// Changes the stored decisions. Sessions that do so at once take turns.
    pub fn update<T>(change: impl FnOnce(&mut Self) -> T) -> Result<T, DecisionsError> {
        let homeless = || DecisionsError { path: "~".into(), cause: io::Error::other("there is no home folder") };
        let path = file().ok_or_else(homeless)?;
        let update = || {
            let folder = path.with_file_name("");
            fs::create_dir_all(&folder)?;
            let lock = File::create(path.with_extension("lock"))?;
            lock.lock()?;
            let mut decisions = Self { version: VERSION, ..read(&path)? };
            let outcome = change(&mut decisions);
            let mut next = tempfile::NamedTempFile::new_in(folder)?;
            next.write_all(&serde_json::to_vec_pretty(&decisions)?)?;
            next.persist(&path)?;
            Ok(outcome)
        };
        update().map_err(|cause| DecisionsError { path, cause })
    }

    pub fn project(&mut self, root: &Path) -> &mut ProjectDecisions {
        let root = dunce::canonicalize(root).unwrap_or_else(|_| root.into());
        self.projects.entry(root.to_string_lossy().into()).or_default()
    }
}

impl Config {
    /// Whether the project's settings may run commands and allow them: they ask for nothing, or for just
    /// what the user has trusted.
    pub fn is_trusted(&self, root: &Path) -> Result<bool, DecisionsError> {
        let powers = self.project.powers();
        Ok(powers.is_empty() || Decisions::load()?.project(root).trusted == powers)
    }

    /// The settings that may run commands, those that win first.
    pub fn trusted_layers(&self, root: &Path) -> Result<Vec<&Settings>, DecisionsError> {
        Ok(self.is_trusted(root)?.then_some(&self.project).into_iter().chain([&self.user]).collect())
    }

    pub fn trust(&self, root: &Path) -> Result<(), DecisionsError> {
        Decisions::update(|decisions| decisions.project(root).trusted = self.project.powers())
    }
}

fn file() -> Option<PathBuf> {
    Some(user_folder()?.join("decisions.json"))
}

fn read(path: &Path) -> io::Result<Decisions> {
    let decisions: Decisions = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Decisions::default()),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    if decisions.version == VERSION { Ok(decisions) } else { Err(io::Error::other("another version of ap wrote it")) }
}
