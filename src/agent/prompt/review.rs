//! What a review is shown: a diff, and what the linters say.

use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::agent::library::profile::REVIEW;
use crate::agent::mode::Powers;
use crate::agent::quote::{clip, fenced, masked};
use crate::agent::tools::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::{Agent, AgentError, Ending, Event, file_diffs};
use crate::context::{self, is_apignored};
use crate::git::{ChangedFile as FileChange, GitError, Repo, records};
use crate::model::ToolSpec;
use crate::report::diff::unified;
use crate::secrets::is_secret_file;
use crate::validate::Checks;

impl Agent {
    /// Reviews what is not merged yet, apart from this conversation.
    pub fn review(&self) -> Result<Ending, AgentError> {
        if self.session_changes()?.is_empty() {
            return Ok(Ending::Done);
        }
        let child = self.agent_below(REVIEW, Powers::default(), self.receiver.clone())?;
        Ok(self.run_subagent(child, "Review these changes before they are merged.")?.0)
    }

    /// For a mode that reviews: the range that the words name, else the session's changes, else the checkout's.
    /// It comes with the changed lines, and is empty if the model has seen that diff.
    pub fn briefing(&self, words: &str) -> Result<(String, context::Places), AgentError> {
        if self.mode.name != REVIEW && self.mode.tool("diff").is_none() {
            return Ok(Default::default());
        }
        let words = words.split_whitespace().map(|word| word.trim_matches(|it| "`'\"(),;:?!".contains(it)));
        let mut ranges =
            words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains("..") && !word.contains("../"));
        let named = ranges.find_map(|range| match self.range(range) {
            Ok(changes) => Some((format!("The changes in {range}"), changes)),
            Err(error) => {
                self.emit(Event::Notice { text: &format!("`{range}` is not taken for a range: {error}") });
                None
            }
        });
        let (title, changes) = named.map_or_else(|| self.pending_changes(), Ok)?;
        let diff = self.diff_text(changes);
        let digest = xxh3_64(diff.as_bytes());
        if std::mem::replace(&mut self.steering.notes().reviewed, digest) == digest {
            return Ok(Default::default());
        }
        self.emit(Event::Notice { text: &format!("Reviewing: {}", title.to_lowercase()) });
        let linted = if self.mode.tool("diff").is_some() { self.lint()? } else { String::new() };
        let text = format!("## {title}\n\n{}{linted}", fenced(&clip(&diff, self.result_bytes())));
        Ok((text, context::changed_places(&diff)))
    }

    fn session_changes(&self) -> Result<Vec<FileChange>, AgentError> {
        self.environment.session.unmerged(&self.environment.session.checkout()?.lock()?)
    }

    fn pending_changes(&self) -> Result<(String, Vec<FileChange>), AgentError> {
        let (root, session) = (&self.library.root, &self.environment.session);
        let unmerged = self.session_changes()?;
        let Some(repo) = Repo::keeping(root)?.filter(|_| unmerged.is_empty()) else {
            return Ok(("The changes of this session".into(), unmerged));
        };
        let head = repo.head()?.map_or_else(|| repo.empty_tree(), Ok)?;
        let mut changes = session.worktree.changes(&head, &session.worktree.last_checkpoint()?)?;
        // A checkpoint holds a file as it is on disk, and a commit as git's filters leave it, such as that of LFS.
        let edited = repo.git("diff").args(["--relative", "--no-renames", "--numstat", "-z"]).arg(&head).run()?;
        let edited =
            Vec::from_iter(records(&edited).filter_map(|line| Some(line.splitn_str(3, "\t").nth(2)?.to_path_lossy())));
        changes.retain(|change| change.old.is_none() || edited.iter().any(|path| *path == change.path));
        Ok(("The uncommitted changes".into(), changes))
    }

    /// `A..B`, `A...B`, or `A` for all since then. The names are those of the user's checkout.
    fn range(&self, range: &str) -> Result<Vec<FileChange>, AgentError> {
        let repo = Repo::keeping(&self.library.root)?.ok_or(context::ContextError::NoRepository)?;
        let worktree = &self.environment.session.worktree;
        let resolve = |name: &str| repo.resolve(if name.is_empty() { "HEAD" } else { name });
        let (from, to) = match (range.split_once("..."), range.split_once("..")) {
            (Some((from, to)), _) => {
                let base = repo.git("merge-base").args([resolve(from)?, resolve(to)?]).ask()?;
                let base = base.ok_or_else(|| GitError::UnknownRevision(range.into()))?;
                (repo.resolve(&base.trim().to_str_lossy())?, resolve(to)?)
            }
            (None, Some((from, to))) => (resolve(from)?, resolve(to)?),
            (None, None) => (resolve(range)?, worktree.last_checkpoint()?),
        };
        Ok(worktree.changes(&from, &to)?)
    }

    /// A file that a pack would withhold is only named.
    pub fn diff_text(&self, changes: Vec<FileChange>) -> String {
        let (mut files, secrets) = (file_diffs(changes), self.environment.secrets());
        let mut text = String::new();
        for file in &mut files {
            let path = file.path().to_owned();
            let is_binary = file.old.iter().chain(&file.new).any(|side| side.bytes.contains(&0));
            if is_binary || is_secret_file(&path) || is_apignored(&self.library.root, &path) {
                text += &format!("{path} changed, and is not shown.\n");
                continue;
            }
            for side in file.old.iter_mut().chain(&mut file.new) {
                // Git may store LF for a file that has CRLF on disk.
                side.bytes = secrets.mask_file(&path, &side.bytes.to_str_lossy()).replace("\r\n", "\n").into();
            }
            if file.old != file.new {
                text += &unified(std::slice::from_ref(file)).to_str_lossy();
                self.note_in_play([path]);
            }
        }
        if text.is_empty() { "There are none.\n".into() } else { text }
    }

    /// Runs every linter, and drops what one of them wrote.
    fn lint(&self) -> Result<String, AgentError> {
        // Reviews run side by side, and share the worktree.
        static WORKTREE: Mutex<()> = Mutex::new(());
        let linters = match Checks::linters(&self.library.root, &self.environment.config) {
            Ok(linters) => linters,
            Err(error) => {
                self.emit(Event::Notice { text: &format!("no linter ran (`ap trust` lets them): {error}") });
                return Ok("The linters were not run.\n\n".into());
            }
        };
        let (_alone, mut text) = (WORKTREE.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        for command in &linters.commands {
            for outcome in self.run_checks(&Checks { commands: vec![command.clone()], ..linters.clone() })?.0 {
                let output =
                    fenced(&clip(&self.environment.masked_output(&outcome.finished.output), self.result_bytes() / 4));
                text += &format!("The linter `{}` {}:\n\n{output}", masked(command), outcome.finished.end);
            }
        }
        Ok(text)
    }
}

pub struct Diff;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    #[serde(default)]
    range: String,
    #[serde(default)]
    path: String,
}

impl Tool for Diff {
    fn spec(&self) -> ToolSpec {
        let description =
            "Show the pending changes, or those of a git `range` (A..B, or A for all since), below `path`.";
        spec("diff", description, json!({"range": {"type": "string"}, "path": {"type": "string"}}), &[])
    }

    fn only_reads(&self, _: &Arguments) -> bool {
        true
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Wanted { range, path } = parse(arguments)?;
        let changes = if range.is_empty() { agent.pending_changes().map(|it| it.1) } else { agent.range(&range) };
        let mut changes = changes.map_err(|error| error.to_string())?;
        changes.retain(|change| path == "." || change.path.starts_with(&path));
        Ok(agent.diff_text(changes))
    }
}
