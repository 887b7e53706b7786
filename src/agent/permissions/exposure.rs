//! Whether a script that only reads would show a model anything that the reading tools withhold or mask.
//!
//! A masked secret can be guessed with `grep`, or cut from the name that marks it. So a script may reach only files
//! in which there is nothing to mask.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use ignore::WalkBuilder;

use super::bash;
use super::readers::{self, GitReading, Reading};
use crate::context::{decode_file, is_apignored};
use crate::plan::RelPath;
use crate::secrets::{ProjectSecrets, is_secret_file};

/// A command that reaches more is not looked into.
const MAX_FILES: usize = 2000;
pub const MAX_BYTES: usize = 8 << 20;

/// Fails if git would run a program, which may be one that the model can edit. Git LFS is known.
const RUNS_NO_PROGRAM: &str = r#"test ! -e "$(git rev-parse --git-path hooks/post-index-change)" &&
    ! git config --get-regexp '^(core\.fsmonitor|diff\.(external|.*\.command|.*\.textconv)|filter\..*\.(clean|process)|hook\..*)$' |
    grep -Ev '^[^ ]* (true|false|git-lfs (clean -- %f|filter-process))$'"#;

/// The same changes as whole files, in a form that no setting alters.
const WHOLE_FILES: &str =
    "-p -U1000000 --format=%n --no-color --no-renames --no-relative --submodule=diff --src-prefix=a/ --dst-prefix=b/";

/// The project as commands see it: the worktree, with the checkout's ignored files below it.
pub struct Visible<'a> {
    pub worktree: &'a Path,
    pub checkout: &'a Path,
    /// The top of the worktree's repository, which may lie above the project.
    pub top: &'a Path,
    /// Where commands start.
    pub folder: &'a Path,
    pub secrets: &'a ProjectSecrets,
    /// Runs a script where commands run. Gives its whole output, if it succeeds.
    pub run: &'a dyn Fn(&str) -> Option<String>,
}

impl Visible<'_> {
    /// Whether the script changes nothing, runs nothing else, and shows only what the reading tools would.
    pub fn is_only_read_by(&self, script: &str) -> bool {
        let script = bash::parse(script);
        let Some(commands) = script.commands.iter().map(readers::words).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let Some(readings) = commands.iter().map(|words| readers::reading(words)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let is_harmless = |reading: &Reading| match reading {
            Reading::Names(paths) => paths.iter().all(|path| self.inside(path).is_some()),
            Reading::Text(paths) => self.has_only_plain_files(paths),
            Reading::Git(git) => self.is_harmless_git(git),
        };
        !script.does_more
            && !script.redirects
            && !commands.iter().any(|words| self.supplies(words[0]))
            && readings.iter().all(is_harmless)
    }

    fn layers(&self) -> [&Path; 2] {
        [self.worktree, self.checkout]
    }

    /// Whether the `PATH` may lead to a program of the project: this one, as in an active `.venv/bin`, or any in a
    /// folder that the model has written to. That could be the shell, or a program that git starts.
    fn supplies(&self, program: &str) -> bool {
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| {
            let folder = folder.strip_prefix(self.checkout).unwrap_or(&folder);
            let is_editable =
                || self.worktree.join(folder).canonicalize().is_ok_and(|it| it.starts_with(self.worktree));
            folder.is_relative() && (is_editable() || self.checkout.join(folder).join(program).exists())
        })
    }

    /// The path from the root, if it stays in the project, passes through no link and is not withheld.
    fn inside(&self, typed: &str) -> Option<PathBuf> {
        let (typed, mut path) = (Path::new(typed), PathBuf::new());
        for part in typed.strip_prefix(self.folder).unwrap_or(typed).components() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) => path.push(name),
                _ => return None,
            }
            if self.layers().iter().any(|root| root.join(&path).is_symlink()) {
                return None;
            }
        }
        let name = path.to_str()?;
        let slash = if self.layers().iter().any(|root| root.join(name).is_dir()) { "/" } else { "" };
        let is_open = name.is_empty() || (RelPath::new(name).is_ok() && !self.is_hidden(&format!("{name}{slash}")));
        is_open.then_some(path)
    }

    fn is_hidden(&self, path: &str) -> bool {
        let prefix = self.worktree.strip_prefix(self.top).unwrap_or(Path::new(""));
        is_apignored(self.top, &prefix.join(path).to_string_lossy()) || is_apignored(self.checkout, path)
    }

    fn has_only_plain_files(&self, paths: &[&str]) -> bool {
        let (mut files, mut bytes) = (0, 0);
        let mut is_plain = |root: &Path, file: &Path| -> Option<bool> {
            let path = self.inside(file.strip_prefix(root).ok()?.to_str()?)?;
            let found = file.metadata().ok()?;
            (files, bytes) = (files + 1, bytes + found.len());
            if found.is_dir() || !found.is_file() || files > MAX_FILES || bytes > MAX_BYTES as u64 {
                return Some(found.is_dir());
            }
            let text = decode_file(fs::read(file).ok()?.into(), || None).ok()?.0;
            // An ignored file is not in the worktree, and no reading tool shows it.
            Some(
                self.worktree.join(&path).is_file()
                    && self.has_no_secret(path.to_str()?, &String::from_utf8_lossy(&text)),
            )
        };
        paths.iter().all(|typed| {
            let Some(path) = self.inside(typed) else { return false };
            self.layers().into_iter().filter(|root| root.join(&path).exists()).all(|root| {
                let mut entries = WalkBuilder::new(root.join(&path)).standard_filters(false).build();
                entries.all(|entry| entry.is_ok_and(|entry| is_plain(root, entry.path()) == Some(true)))
            })
        })
    }

    fn has_no_secret(&self, path: &str, text: &str) -> bool {
        !is_secret_file(path) && self.secrets.mask_file(path, text) == text
    }

    fn is_harmless_git(&self, git: &GitReading) -> bool {
        // Files named `HEAD` and `config` can make a folder pass for a repository, whose settings run programs.
        let poses_as_repository = |folder: &Path| folder.join("HEAD").exists();
        let mut folders = self.worktree.ancestors().take_while(|folder| folder.starts_with(self.top));
        // `HEAD:.env` is a file, and `:/` the top of the repository.
        let is_inside = |word: &&str| !word.contains(':') && self.inside(word).is_some();
        if folders.any(poses_as_repository) || !git.operands.iter().chain(&git.paths).all(is_inside) {
            return false;
        }
        let quoted = |words: &[&str]| shlex::try_join(words.iter().copied()).unwrap_or_default();
        let mut script = RUNS_NO_PROGRAM.to_owned();
        // Git also looks into submodules, which have settings of their own.
        if self.layers().iter().any(|root| root.ancestors().any(|folder| folder.join(".gitmodules").exists())) {
            script += &format!(" && git submodule --quiet foreach --recursive {}", quoted(&[RUNS_NO_PROGRAM]));
        }
        // A hash may name a file's content instead of a commit.
        let revisions =
            git.operands.iter().flat_map(|operand| operand.split("..")).map(|it| it.trim_matches(['.', '^']));
        for revision in revisions.filter(|revision| !revision.is_empty()) {
            let revision = quoted(&[&format!("{revision}^{{}}")]);
            script += &format!(" && ! git cat-file -t {revision} 2>/dev/null | grep -qv commit");
        }
        if let Some(words) = git.diff {
            let words = Vec::from_iter(words.iter().copied().filter(|word| !word.starts_with("--name-")));
            let end = if git.paths.is_empty() { String::new() } else { format!("-- {}", quoted(&git.paths)) };
            // Options must come before a path, and the later of two wins.
            let (operands, options): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| git.operands.contains(word));
            if options.contains(&"--graph") {
                return false;
            }
            script += &format!(" && git {} {WHOLE_FILES} {} {end}", quoted(&options), quoted(&operands));
        }
        (self.run)(&script).is_some_and(|diff| self.has_only_plain_changes(&diff))
    }

    fn has_only_plain_changes(&self, diff: &str) -> bool {
        let diff = format!("\n{diff}");
        let is_plain = |part: &str| -> Option<bool> {
            // Any other heading, such as that of a merge or of a quoted name, is not looked into.
            let (names, lines) = part.strip_prefix("git a/")?.split_once('\n')?;
            let path = names.get(..names.len().checked_sub(" b/".len())? / 2)?;
            let side = |mark: char| {
                let hunks = lines.lines().skip_while(|line| !line.starts_with("@@"));
                Vec::from_iter(hunks.filter_map(|line| line.strip_prefix([' ', mark]))).join("\n")
            };
            let in_project = names == format!("{path} b/{path}") && self.top.join(path).starts_with(self.worktree);
            Some(
                in_project
                    && !is_apignored(self.top, path)
                    && ['-', '+'].iter().all(|it| self.has_no_secret(path, &side(*it))),
            )
        };
        diff.split("\ndiff --").skip(1).all(|part| is_plain(part) == Some(true))
    }
}
