//! Child processes: time limits, bounded output, no API keys, and on Linux a sandbox.

mod caches;
mod cancel;
mod excerpt;
mod finished;
mod group;
mod namespace;
mod sandbox;
mod server;
mod shell;
#[cfg(windows)]
mod windows;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

pub use cancel::{Cancel, Interrupts};
pub use excerpt::OutputExcerpt;
pub use finished::{End, Finished};
pub use group::Group;
pub use namespace::{Mount, whiteout};
pub use sandbox::Sandbox;
pub use server::Server;
pub use shell::Shell;
#[cfg(windows)]
pub use windows::give_line_to_cmd;

/// What a git hook or alias inherits, and what would point a child at another repository or index.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run {program}: {source}")]
    Start { program: String, source: io::Error },
    #[error("cannot confine the command's writes: {0}")]
    Confine(String),
    #[error("cannot watch for Ctrl-C: {0}")]
    Signals(#[source] io::Error),
}

impl ProcessError {
    fn starting(command: &Command) -> impl Fn(io::Error) -> Self + use<> {
        let program = command.get_program().to_string_lossy().into_owned();
        move |source| Self::Start { program: program.clone(), source }
    }
}

/// A command that inherits no API key, and nothing that ties it to the repository `ap` was started in.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| is_api_key(name) || REPOSITORY_VARIABLES.contains(&name)) {
            command.env_remove(name);
        }
    }
    command
}

fn is_api_key(variable: &str) -> bool {
    let variable = variable.to_ascii_uppercase();
    variable.ends_with("API_KEY") || variable == "ANTHROPIC_AUTH_TOKEN"
}

/// Whether a program of this name is on the `PATH`.
pub fn is_installed(program: &str) -> bool {
    let file = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&file).is_file())
}

/// Removes a file or a link, as `unlink` does.
pub fn remove_file(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        #[cfg(windows)]
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            use std::os::windows::fs::FileTypeExt;
            if fs::symlink_metadata(path)?.file_type().is_symlink_dir() {
                return fs::remove_dir(path);
            }
            allow_removal(path).and_then(|()| fs::remove_file(path))
        }
        removed => removed,
    }
}

/// Removes a folder that commands wrote, also if they closed some of it, as Go does with its modules.
pub fn remove_folder(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            allow_removal(path).and_then(|()| fs::remove_dir_all(path))
        }
        removed => removed,
    }
}

#[cfg(unix)]
fn allow_removal(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let entries = fs::read_dir(path)?.flatten();
    let mut folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.try_for_each(|folder| allow_removal(&folder.path()))
}

/// Only some of Windows' file systems can delete a file that is read-only.
#[cfg(windows)]
fn allow_removal(path: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    let mut permissions = found.permissions();
    if permissions.readonly() {
        #[allow(clippy::permissions_set_readonly_false, reason = "it opens nothing to others on Windows")]
        permissions.set_readonly(false);
        fs::set_permissions(path, permissions)?;
    }
    if found.is_dir() { fs::read_dir(path)?.try_for_each(|entry| allow_removal(&entry?.path())) } else { Ok(()) }
}
