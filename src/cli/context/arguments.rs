//! The arguments of `ap context`, and the request that they make.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::task::{TaskArgs, read_standard_input};
use crate::chat::ChatMemory;
use crate::cli::Failure;
use crate::cli::place::ProjectArgs;
use crate::cli::source::encoding;
use crate::config::{Config, ContextProfile, parse_tokens};
use crate::context::{ContextError, PackRequest, Selection, glob_from_root};
use crate::git::Repo;
use crate::patch::unquote;

const EXAMPLES: &str = "Examples:
  ap context src/ -m \"Add logging along the login path\" --copy
  ap context --changed main --diff main -m \"Review this\" -o prompt.md
  ap context src/auth.py . --budget 60k -m \"Expire sessions\" --list
  ap context 'auth.py#Session.close' views.py:10-40 --run 'pytest -q' --edit
  git grep -l login | ap context -";

/// Pack files, the patch format and a task into one prompt for a chat
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ContextArgs {
    /// Files, folders, globs, FILE#NAME or FILE:10-40; `-` reads paths from standard input [default: the current folder]
    pub paths: Vec<String>,
    #[command(flatten)]
    pub task: TaskArgs,
    #[command(flatten)]
    pub place: ProjectArgs,

    /// Leave out what matches
    #[arg(short = 'x', long, value_name = "GLOB", help_heading = "Choosing")]
    exclude: Vec<String>,
    /// Only files that differ from a revision or are new [default: HEAD]
    #[arg(long, value_name = "REV", num_args = 0..=1, default_missing_value = "HEAD", help_heading = "Choosing")]
    changed: Option<String>,
    /// Only the declarations that match a regular expression
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, help_heading = "Choosing")]
    grep: Option<String>,
    /// Take the pattern of --grep as plain text
    #[arg(short = 'F', long, requires = "grep", help_heading = "Choosing")]
    fixed_strings: bool,
    /// Show whole files for --grep and --since-last, and notebooks with all their outputs
    #[arg(long, help_heading = "Choosing")]
    whole: bool,
    /// Start from a profile in the settings
    #[arg(short, long, value_name = "NAME", help_heading = "Choosing")]
    profile: Option<String>,
    /// Only what the chat has not seen since the last pack
    #[arg(long, help_heading = "Choosing")]
    pub since_last: bool,
    /// Add git's diff against a revision [default: HEAD]
    #[arg(long, value_name = "REV", num_args = 0..=1, default_missing_value = "HEAD", help_heading = "Choosing")]
    diff: Option<String>,
    /// Add the latest commits
    #[arg(long, value_name = "N", help_heading = "Choosing")]
    log: Option<usize>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "LABEL", value_parser = encoding, help_heading = "Choosing")]
    pub encoding: Option<&'static Encoding>,
    /// Show secrets and secret files as they are
    #[arg(long, help_heading = "Choosing")]
    no_mask: bool,
    /// Also take what .apignore hides
    #[arg(long, help_heading = "Choosing")]
    no_apignore: bool,

    /// Show only the signatures of what matches
    #[arg(long, value_name = "GLOB", help_heading = "Fitting")]
    outline: Vec<String>,
    /// Use at most N tokens (8000, 120k, 1m): show the files and declarations nearest the task
    #[arg(long, value_name = "N", value_parser = parse_tokens, help_heading = "Fitting")]
    budget: Option<usize>,
    /// Write numbered parts of at most N tokens
    #[arg(long, value_name = "N", value_parser = parse_tokens, help_heading = "Fitting")]
    pub split: Option<usize>,
    /// Write only this one of the parts
    #[arg(long, value_name = "K", help_heading = "Fitting")]
    pub part: Option<usize>,
    /// Leave out the patch format
    #[arg(long, help_heading = "Fitting")]
    no_guide: bool,

    /// Write the prompt to a file
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Put the prompt on the clipboard
    #[arg(short, long, help_heading = "Output")]
    pub copy: bool,
    /// Show the choice, with tokens for each file, and write no prompt
    #[arg(short, long, conflicts_with_all = ["output", "copy"], help_heading = "Output")]
    pub list: bool,
    /// Do not count tokens
    #[arg(long, conflicts_with_all = ["budget", "split"], help_heading = "Output")]
    no_count: bool,
    /// Print the summary as JSON, with the prompt if it goes nowhere else
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Print no summary
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,
}

impl ContextArgs {
    /// From now on it packs what the chat has not seen, with this task.
    pub fn go_on_with(&mut self, task: String) {
        (self.task, self.since_last) = (TaskArgs::typed(task), true);
        (self.paths, self.profile, self.diff, self.log, self.part) = Default::default();
    }

    /// In `--changed src/`, clap takes the path for the revision.
    pub fn tell_paths_from_revisions(&mut self, root: &Path, folder: &Path) {
        let is_revision =
            |name: &str| Repo::discover(root).is_ok_and(|repo| repo.is_some_and(|it| it.resolve(name).is_ok()));
        for revision in [&mut self.changed, &mut self.diff].into_iter().flatten() {
            if revision != "HEAD" && folder.join(&*revision).exists() && !is_revision(revision) {
                self.paths.push(std::mem::replace(revision, "HEAD".into()));
            }
        }
    }

    /// Takes over what a profile sets and the command line does not, and returns the profile.
    pub fn load_profile(&mut self, root: &Path) -> Result<ContextProfile, Failure> {
        let Some(name) = &self.profile else { return Ok(ContextProfile::default()) };
        let config = Config::load(root)?;
        let Some((profile, _)) = config.get(|settings| settings.profiles.get(name)) else {
            let known: Vec<&str> =
                config.layers().iter().flat_map(|(it, _)| it.profiles.keys()).map(String::as_str).collect();
            let help = match known.as_slice() {
                [] => format!("Add a [profiles.{name}] table to .ap/config.toml."),
                known => format!("The profiles are: {}.", known.join(", ")),
            };
            return Err(Failure::usage("unknown-profile", format_args!("there is no profile `{name}`")).help(help));
        };
        self.split = self.split.or(profile.split);
        Ok(profile.clone())
    }

    /// The last pack of `seen` stands in where the arguments choose nothing, and gives the budget.
    pub fn request(
        &self,
        root: &Path,
        folder: &Path,
        profile: ContextProfile,
        seen: Option<&ChatMemory>,
    ) -> Result<PackRequest<'_>, Failure> {
        let (exclude, grep, no_apignore) = (profile.exclude, profile.grep, self.no_apignore);
        let mut selection = Selection { exclude, grep, no_apignore, ..Selection::default() };
        profile.paths.iter().try_for_each(|path| selection.add(root, root, path))?;
        for path in &self.paths {
            match path.as_str() {
                "-" if self.task.reads_standard_input() => {
                    return Err(Failure::usage("input", "standard input cannot hold both the paths and the task"));
                }
                "-" => listed_paths()?.iter().try_for_each(|path| selection.add_path(root, folder, path))?,
                path => selection.add(root, folder, path)?,
            }
        }
        if selection.paths.is_empty() && selection.globs.is_empty() {
            match seen.and_then(ChatMemory::selection).filter(|_| self.profile.is_none()) {
                Some(last) => {
                    let exclude = [last.exclude.clone(), selection.exclude].concat();
                    selection = Selection { exclude, no_apignore, ..last.clone() };
                }
                None => selection.add_path(root, if self.profile.is_some() { root } else { folder }, ".")?,
            }
        }
        let from_root = |globs: &[String]| -> Result<Vec<String>, ContextError> {
            globs.iter().map(|glob| glob_from_root(root, folder, glob)).collect()
        };
        selection.exclude.extend(from_root(&self.exclude)?);
        let grep = self.grep.as_ref().map(|text| if self.fixed_strings { regex::escape(text) } else { text.clone() });
        selection.grep = grep.or(selection.grep);
        selection.changed = self.changed.clone().or(selection.changed);
        let mut outline = [profile.outline, from_root(&self.outline)?].concat();
        if let Some(seen) = seen.filter(|seen| outline.is_empty() && seen.selection() == Some(&selection)) {
            outline = seen.outline().into();
        }
        Ok(PackRequest {
            selection,
            outline,
            diff: self.diff.as_deref(),
            log: self.log,
            budget: self.budget.or(profile.budget).or(seen.and_then(ChatMemory::budget)),
            ranks_uncommitted: true,
            parts: !self.whole,
            guide: !self.no_guide && !self.since_last,
            masks: !self.no_mask,
            count: !self.no_count || self.split.is_some(),
            encoding: self.encoding,
            ..PackRequest::default()
        })
    }
}

/// One to a line, or each ended by a NUL. Git quotes a name that is not ASCII.
fn listed_paths() -> Result<Vec<String>, Failure> {
    let list = read_standard_input("the list")?;
    let ends: &[char] = if list.contains('\0') { &['\0'] } else { &['\r', '\n'] };
    let paths: Vec<String> =
        list.split(ends).filter(|path| !path.is_empty()).map(|path| unquote(path).into()).collect();
    if paths.is_empty() {
        return Err(Failure::refused("nothing-to-pack", "the list on standard input is empty"));
    }
    Ok(paths)
}
