use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;
use std::{env, thread};

use bstr::ByteSlice;

use super::{GitError, version};

const PATHSPEC_VARIABLES: &[&str] =
    &["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS"];

const SETTINGS: &str = "GIT_CONFIG_PARAMETERS";
/// Not `false`, which older versions of git take for a program's name.
const NO_MONITOR: &str = "core.fsmonitor=";

/// One run of `git`.
///
/// A user's text goes in through [`Git::paths`], [`Git::input`] or [`Repo::resolve`](super::Repo::resolve) only.
#[must_use]
pub struct Git {
    command: Command,
    name: &'static str,
    input: Option<Vec<u8>>,
    needs_recent_git: bool,
}

impl Git {
    /// `git NAME` in `folder`. It leaves the index alone unless that is its job.
    pub(super) fn new(folder: &Path, name: &'static str) -> Self {
        let mut command = crate::process::command("git");
        command.current_dir(folder).arg(name).env("GIT_OPTIONAL_LOCKS", "0");
        for variable in PATHSPEC_VARIABLES {
            command.env_remove(variable);
        }
        command.stdin(Stdio::null());
        Self { command, name, input: None, needs_recent_git: false }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Overrides one of the user's git settings for this run, through the variable behind `git -c`.
    pub(super) fn setting(self, assignment: &'static str) -> Self {
        let own = self.command.get_envs().find(|(name, _)| *name == SETTINGS).and_then(|(_, value)| value);
        let mut settings = own.map(OsString::from).or_else(|| env::var_os(SETTINGS)).unwrap_or_default();
        let gap = if settings.is_empty() { "" } else { " " };
        settings.push(format!("{gap}'{assignment}'"));
        self.env(SETTINGS, settings)
    }

    /// For ap's own indexes and commits, which the user's hooks and tuning are not meant for.
    pub(super) fn without_hooks(self) -> Self {
        Self { needs_recent_git: true, ..self }
            .setting("core.hooksPath=/dev/null")
            .setting(NO_MONITOR)
            .setting("core.splitIndex=false")
            .setting("core.sparseCheckout=false")
            .setting("core.ignoreStat=false")
    }

    /// Reads the index or the log without starting a program that the repository's settings name. In an agent's
    /// worktree, a confined command may have written those.
    pub fn inert(self) -> Self {
        self.setting(NO_MONITOR).setting("log.showSignature=false").env("GIT_ALLOW_PROTOCOL", "none")
    }

    /// Ends the arguments with paths, which are read as neither options nor patterns.
    pub fn paths(self, paths: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.env("GIT_LITERAL_PATHSPECS", "1").arg("--").args(paths)
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = Some(input.into());
        self
    }

    /// Git keeps the file open as its input, and so keeps its lock for as long as it runs.
    pub(super) fn holding(mut self, locked: std::fs::File) -> Self {
        self.command.stdin(locked);
        self
    }

    /// The standard output of a run that must succeed.
    pub fn run(self) -> Result<Vec<u8>, GitError> {
        let name = self.name;
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(name, &output)) }
    }

    /// The standard output, or nothing for status 1, which is how git answers "no".
    pub fn ask(self) -> Result<Option<Vec<u8>>, GitError> {
        let name = self.name;
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(failure(name, &output)),
        }
    }

    pub(super) fn output(mut self) -> Result<Output, GitError> {
        if self.needs_recent_git {
            require_recent_git()?;
        }
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(GitError::Start)?;
        thread::scope(|scope| {
            if let Some((mut stdin, input)) = child.stdin.take().zip(self.input) {
                // If git stops reading, its status tells why.
                scope.spawn(move || stdin.write_all(&input));
            }
            child.wait_with_output().map_err(GitError::Start)
        })
    }
}

/// `git` is asked once.
pub(super) fn require_recent_git() -> Result<(), GitError> {
    static FOUND: OnceLock<String> = OnceLock::new();
    let found = match FOUND.get() {
        Some(found) => found,
        None => {
            let said = Git::new(Path::new("."), "version").run()?;
            FOUND.get_or_init(|| said.trim().to_str_lossy().into_owned())
        }
    };
    if version::is_too_old(found) { Err(GitError::TooOld(found.clone())) } else { Ok(()) }
}

pub(super) fn failure(name: &str, output: &Output) -> GitError {
    let said = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
    let message = match said.trim() {
        [] => output.status.to_string(),
        said => said.to_str_lossy().into_owned(),
    };
    GitError::Failed { command: name.into(), message }
}

/// The records of `-z` output.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str("\0").filter(|record| !record.is_empty())
}

pub(super) fn paths_in(listing: &[u8]) -> Vec<PathBuf> {
    records(listing).map(|path| path.to_path_lossy().into_owned()).collect()
}

/// Paths as `-z` input.
pub(super) fn path_records(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<u8> {
    let mut input = Vec::new();
    for path in paths {
        input.extend(slashed(path.as_ref()));
        input.push(0);
    }
    input
}

/// A path as git spells it.
pub(super) fn slashed(path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/")
}
