//! The chat's prompt: several lines, history, and completion of commands and paths.

use std::path::{Path, PathBuf};

use rustyline::completion::{Completer, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Cmd, CompletionType, Context, Editor, Helper, KeyCode, KeyEvent, Modifiers};

use crate::cli::question;
use crate::model::without_keys;
use crate::plan::slashed;
use crate::report::one_line;

pub const PROMPT: &str = "> ";

pub struct Prompt {
    editor: Editor<Completions, FileHistory>,
    history: PathBuf,
}

/// What Tab offers.
#[derive(Default)]
pub struct Completions {
    /// With their slash.
    pub commands: Vec<String>,
    pub modes: Vec<String>,
    /// Where the project's paths start.
    pub root: PathBuf,
}

impl Prompt {
    pub fn new(history: PathBuf) -> rustyline::Result<Self> {
        let config = question::editor_config().completion_type(CompletionType::List).max_history_size(1000)?;
        let mut editor = Editor::with_config(config.build())?;
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::SHIFT), Cmd::Newline);
        // The chat works as well without its history.
        let _ = editor.load_history(&history);
        Ok(Self { editor, history })
    }

    /// The next message, of which `start` is typed already.
    pub fn read(&mut self, start: &str, completions: Completions) -> rustyline::Result<String> {
        self.editor.set_helper(Some(completions));
        self.editor.readline_with_initial(PROMPT, (start, ""))
    }

    pub fn remember(&mut self, message: &str) {
        let _ = self.editor.add_history_entry(without_keys(message));
        let _ = self.editor.append_history(&self.history);
    }
}

impl Completions {
    /// Where the word starts that `line` ends with, and what it may become.
    fn of(&self, line: &str) -> (usize, Vec<Pair>) {
        let names = |names: &[String], start: usize| {
            let fitting = names.iter().filter(|name| name.starts_with(&line[start..]));
            (start, fitting.map(|name| Pair { display: name.clone(), replacement: format!("{name} ") }).collect())
        };
        match line.split_once(' ') {
            None if line.starts_with('/') => names(&self.commands, 0),
            Some(("/mode", name)) => names(&self.modes, line.len() - name.len()),
            // These take the rest of the line, from the current folder.
            Some(("/attach" | "/pin" | "/unpin", path)) => {
                let path = path.strip_prefix("--agent ").unwrap_or(path);
                (line.len() - path.len(), paths(Path::new("."), path, " "))
            }
            _ => {
                let ends_word = |(at, it): &(usize, char)| it.is_whitespace() && !line[..*at].ends_with('\\');
                let start = line.char_indices().rfind(ends_word).map_or(0, |(at, it)| at + it.len_utf8());
                let path = line[start..].trim_start_matches(['@', '!', '`', '(']);
                let typed = path.replace("\\ ", " ");
                let mut found = paths(&self.root, &typed, "\\ ");
                if found.is_empty() && line[..line.len() - path.len()].ends_with('@') {
                    found = files_named(&self.root, &typed);
                }
                (line.len() - path.len(), found)
            }
        }
    }
}

/// The paths that start with `typed`, with `blank` for each blank in them.
fn paths(root: &Path, typed: &str, blank: &str) -> Vec<Pair> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |at| at + 1));
    let candidate = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_wanted = name.starts_with(start) && (!name.starts_with('.') || !start.is_empty()) && name != ".git";
        // The editor prints names as they are, and a model can choose a file's name.
        let is_harmless = one_line(&name) == name;
        let display = name + if entry.path().is_dir() { "/" } else { "" };
        let replacement = format!("{folder}{display}").replace(' ', blank);
        (is_wanted && is_harmless).then_some(Pair { display, replacement })
    };
    let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let mut candidates = Vec::from_iter(entries.filter_map(candidate));
    candidates.sort_by(|a, b| a.display.cmp(&b.display));
    candidates
}

/// The files in any folder whose names start with `start`, but for ignored and hidden ones.
fn files_named(root: &Path, start: &str) -> Vec<Pair> {
    let candidate = |entry: ignore::DirEntry| {
        let is_wanted = entry.file_name().to_str()?.starts_with(start) && !entry.file_type()?.is_dir();
        let display = slashed(entry.path().strip_prefix(root).ok().filter(|_| is_wanted)?);
        (one_line(&display) == display).then(|| Pair { replacement: display.replace(' ', "\\ "), display })
    };
    ignore::WalkBuilder::new(root).sort_by_file_name(Ord::cmp).build().flatten().filter_map(candidate).collect()
}

impl Completer for Completions {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        Ok(self.of(&line[..cursor]))
    }
}

/// After a backslash, Enter starts a new line. The backslash stays, as it must in a pasted shell command.
impl Validator for Completions {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if context.input().ends_with('\\') { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}

impl Helper for Completions {}
