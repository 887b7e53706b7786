//! What a child sees and may write: private mounts, and Linux's Landlock.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::{env, io};

use tempfile::TempDir;

use super::caches::{Caches, PNPM_HOME, pnpm_store};
use super::namespace::{Mount, Namespace};
use super::{Finished, ProcessError};

const SHARED: &[&str] =
    &["/tmp", "/var/tmp", "/dev/shm", "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

/// How programs report a write that Landlock or a read-only mount refused.
const DENIALS: &[&str] = &["permission denied", "eacces", "read-only file system", "accessdenied"];

/// The surroundings of a command. The default changes nothing.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    /// Each was made inside the one before it. Commands run in the last.
    namespaces: Vec<Arc<Namespace>>,
    /// With none, commands are not confined.
    writable: Option<Vec<PathBuf>>,
    variables: Vec<(&'static str, OsString)>,
    _temporary: Option<Arc<TempDir>>,
}

impl Sandbox {
    /// Lets commands write to `folders` and to temporary folders. What they write to the caches of build tools
    /// lands below `private`, so that no build outside the sandbox ever runs it.
    ///
    /// A shared folder is left out if it holds any of `protected` or the home folder: a project in `/tmp`
    /// is still not to be written.
    pub fn confined(folders: &[&Path], protected: &[&Path], private: &Path) -> Result<Self, ProcessError> {
        let failed = |error: io::Error| ProcessError::Confine(error.to_string());
        let temporary = TempDir::with_prefix("ap-").map_err(failed)?;
        let real = |path: &Path| dunce::canonicalize(path).ok();
        let home = env::home_dir();
        let protected: Vec<_> = protected.iter().copied().chain(home.as_deref()).filter_map(real).collect();
        let shared = SHARED.iter().map(PathBuf::from).chain([env::temp_dir()]);
        let mut writable: Vec<_> = shared.filter_map(|place| real(&place)).collect();
        writable.retain(|place| !protected.iter().any(|path| path.starts_with(place)));
        writable.extend(folders.iter().copied().chain([temporary.path()]).map(Path::to_path_buf));
        let mut sandbox = Self {
            namespaces: Vec::new(),
            writable: Some(writable),
            // ccache would use the login session's runtime folder.
            variables: ["TMPDIR", "CCACHE_TEMPDIR"].map(|name| (name, temporary.path().into())).into(),
            _temporary: Some(temporary.into()),
        };
        if Self::can_confine() {
            sandbox.add_caches(&Caches::find(private, &protected)).map_err(failed)?;
        }
        Ok(sandbox)
    }

    fn add_caches(&mut self, caches: &Caches) -> io::Result<()> {
        let mounted = caches.overlays().and_then(|mounts| self.with_mounts(&mounts, &caches.scratch()));
        let are_mounted = mounted.map(|mounted| *self = mounted).is_ok();
        self.variables.extend(caches.redirect(are_mounted)?);
        self.writable.get_or_insert_default().push(caches.redirected_folder());
        Ok(())
    }

    /// The same with further mounts, which only its commands see. They may write to every overlay.
    ///
    /// It fails where the system allows none. `scratch` must be on the file system of the upper layers.
    pub fn with_mounts(&self, mounts: &[Mount], scratch: &Path) -> io::Result<Self> {
        let mut sandbox = self.clone();
        sandbox.namespaces.push(Namespace::new(self.namespace(), mounts, scratch)?.into());
        if let Some(writable) = &mut sandbox.writable {
            writable.extend(mounts.iter().filter_map(Mount::overlaid).map(Path::to_path_buf));
        }
        Ok(sandbox)
    }

    /// Keeps pnpm at its usual store. It sees that the project is on a mount of its own, and would start a new
    /// store in the project.
    pub fn with_pnpm_store(mut self, project: &Path) -> Self {
        let home = self.variables.iter().find(|(name, _)| *name == PNPM_HOME).map(|(_, folder)| folder.into());
        if let Some(store) = pnpm_store(project, home) {
            // Its version 11 reads the second.
            self.variables
                .extend(["npm_config_store_dir", "pnpm_config_store_dir"].map(|name| (name, (&store).into())));
        }
        self
    }

    /// Whether this system can confine. Where it cannot, commands run without.
    pub fn can_confine() -> bool {
        system::can_confine()
    }

    /// Whether a command failed with the words of a write that this sandbox may have refused.
    pub fn may_have_denied(&self, finished: &Finished) -> bool {
        let output = finished.output.to_ascii_lowercase();
        let is_confined = self.writable.is_some() && Self::can_confine();
        is_confined && !finished.end.is_success() && DENIALS.iter().any(|denial| output.contains(denial))
    }

    /// A path by which `ap` reaches what commands see at `path`.
    pub fn reach(&self, path: &Path) -> PathBuf {
        self.namespace().map_or(path.into(), |namespace| namespace.reach(path))
    }

    fn namespace(&self) -> Option<&Namespace> {
        self.namespaces.last().map(Arc::as_ref)
    }

    pub(super) fn set_variables(&self, command: &mut Command) {
        for (name, value) in &self.variables {
            // The settings of an MCP server may have set it.
            if command.get_envs().all(|(set, _)| set != *name) {
                command.env(name, value);
            }
        }
    }

    #[cfg_attr(windows, allow(dead_code, reason = "it has neither mounts nor confinement"))]
    pub(super) fn spawn(&self, command: &mut Command) -> Result<Child, ProcessError> {
        self.set_variables(command);
        if let Some(namespace) = self.namespace() {
            namespace.join(command).map_err(ProcessError::starting(command))?;
        }
        // A restriction binds the thread that asks for it, and its children, for good.
        let start = || {
            if let Some(writable) = self.writable.as_ref().filter(|_| Self::can_confine()) {
                system::restrict_thread(&Vec::from_iter(writable.iter().map(|path| self.reach(path))))?;
            }
            command.spawn().map_err(ProcessError::starting(command))
        };
        std::thread::scope(|scope| scope.spawn(start).join().expect("starting a child does not panic"))
    }
}

#[cfg(target_os = "linux")]
mod system {
    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
    };

    use super::{PathBuf, ProcessError};

    /// The first ABI forbids every rename between folders, which compilers need.
    pub fn can_confine() -> bool {
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        required.handle_access(AccessFs::from_write(ABI::V2)).and_then(Ruleset::create).is_ok()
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
    pub fn can_confine() -> bool {
        false
    }

    pub fn restrict_thread(_: &[super::PathBuf]) -> Result<(), super::ProcessError> {
        Ok(())
    }
}
