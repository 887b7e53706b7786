//! Limits where a child can write, with Linux's Landlock.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use etcetera::BaseStrategy;
use tempfile::TempDir;

use super::ProcessError;

/// Caches that build tools keep outside the cache folder: the variable that moves the tool's folder,
/// its usual place in the home folder, and the parts of it that hold no settings or installed programs.
const TOOL_CACHES: &[(&str, &str, &[&str])] = &[
    ("CARGO_HOME", ".cargo", &["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"]),
    ("GOPATH", "go", &["pkg"]),
    ("GRADLE_USER_HOME", ".gradle", &["caches", "daemon", "native", "wrapper", ".tmp"]),
    ("MAVEN_USER_HOME", ".m2", &["repository"]),
    ("NUGET_PACKAGES", ".nuget/packages", &[""]),
    ("npm_config_cache", ".npm", &[""]),
];

const SHARED: &[&str] =
    &["/tmp", "/var/tmp", "/dev/shm", "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

/// The places where a command may write.
#[derive(Debug)]
pub struct Confinement {
    writable: Vec<PathBuf>,
    temporary: TempDir,
}

impl Confinement {
    /// `folders`, a temporary folder of its own, and the shared temporary and cache folders.
    ///
    /// A shared one is left out if it holds any of `protected` or the home folder: a project in `/tmp`
    /// is still not to be written.
    pub fn new(folders: &[&Path], protected: &[&Path]) -> Result<Self, ProcessError> {
        let temporary = TempDir::with_prefix("ap-").map_err(|error| ProcessError::Confine(error.to_string()))?;
        let real = |path: &Path| dunce::canonicalize(path).ok();
        let home = env::home_dir();
        let protected: Vec<_> = protected.iter().copied().chain(home.as_deref()).filter_map(real).collect();
        let mut writable: Vec<_> = shared_places(home.as_deref()).iter().filter_map(|place| real(place)).collect();
        writable.retain(|place| !protected.iter().any(|path| path.starts_with(place)));
        writable.extend(folders.iter().copied().chain([temporary.path()]).map(Path::to_path_buf));
        Ok(Self { writable, temporary })
    }

    /// Whether this system can confine. Where it cannot, commands run without.
    pub fn is_enforced() -> bool {
        system::is_enforced()
    }

    pub(super) fn spawn(&self, command: &mut Command) -> Result<Child, ProcessError> {
        command.env("TMPDIR", self.temporary.path());
        // A restriction binds the thread that asks for it, and its children, for good.
        let confined = || {
            system::restrict_thread(&self.writable)?;
            command.spawn().map_err(ProcessError::starting(command))
        };
        std::thread::scope(|scope| scope.spawn(confined).join().expect("starting a child does not panic"))
    }
}

fn shared_places(home: Option<&Path>) -> Vec<PathBuf> {
    let mut places: Vec<_> = SHARED.iter().map(PathBuf::from).chain([env::temp_dir()]).collect();
    if let Ok(folders) = etcetera::choose_base_strategy() {
        // A confined command could not make it. If nobody can, there is no cache to write.
        let _ = std::fs::create_dir(folders.cache_dir());
        places.push(folders.cache_dir());
    }
    for (variable, usual, parts) in TOOL_CACHES {
        if let Some(folder) = env::var_os(variable).map(PathBuf::from).or_else(|| Some(home?.join(usual))) {
            places.extend(parts.iter().map(|part| folder.join(part)));
        }
    }
    places
}

#[cfg(target_os = "linux")]
mod system {
    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
    };

    use super::{PathBuf, ProcessError};

    pub fn is_enforced() -> bool {
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        required.handle_access(AccessFs::from_write(ABI::V1)).and_then(Ruleset::create).is_ok()
    }

    pub fn restrict_thread(writable: &[PathBuf]) -> Result<(), ProcessError> {
        let writes = AccessFs::from_write(ABI::V3);
        let restrict = || -> Result<_, RulesetError> {
            Ruleset::default()
                .handle_access(writes)?
                .create()?
                .add_rules(path_beneath_rules(writable, writes))?
                .restrict_self()
        };
        restrict().map(drop).map_err(|error| ProcessError::Confine(error.to_string()))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn is_enforced() -> bool {
        false
    }

    pub fn restrict_thread(_: &[super::PathBuf]) -> Result<(), super::ProcessError> {
        Ok(())
    }
}
