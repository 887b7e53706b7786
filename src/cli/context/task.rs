//! The task, and the output of commands, from wherever the arguments say.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::cli::Failure;
use crate::cli::editor::edit;
use crate::cli::progress::Spinner;
use crate::context::CommandOutput;
use crate::process::{Cancel, End, Shell};
use crate::secrets::ProjectSecrets;
use crate::text::decode_input;

#[derive(clap::Args)]
pub struct TaskArgs {
    /// The task, which ends the prompt; `-` reads it from standard input
    #[arg(short, long, value_name = "TASK", allow_hyphen_values = true)]
    message: Option<String>,
    /// Read the task from a file
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    message_file: Option<PathBuf>,
    /// Write the task in your editor
    #[arg(short, long)]
    edit: bool,
    /// Run a command, and add what it prints; may be repeated
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
}

impl TaskArgs {
    pub fn typed(words: String) -> Self {
        Self { message: Some(words), message_file: None, edit: false, run: Vec::new() }
    }

    pub fn reads_standard_input(&self) -> bool {
        self.message.as_deref() == Some("-") || self.message_file.as_deref() == Some(Path::new("-"))
    }

    /// What is piped in or comes from a file is often a log, so it is masked. What the user types is not.
    pub fn text(&self, root: &Path, masks: bool) -> Result<Option<String>, Failure> {
        let text = match &self.message_file {
            _ if self.reads_standard_input() => Some(masked(root, read_standard_input("the task")?, masks)),
            Some(path) => Some(masked(root, read(path)?, masks)),
            None => self.message.clone(),
        };
        let is_typed = !self.edit && !self.reads_standard_input() && self.message_file.is_none();
        match if self.edit { Some(edited(text.as_deref().unwrap_or_default())?) } else { text } {
            Some(text) if !is_typed && text.trim().is_empty() => Err(Failure::usage("input", "the task is empty")),
            text => Ok(text),
        }
    }

    /// A command that fails is no error, since its failure is what the model should see.
    pub fn outputs(&self, root: &Path, folder: &Path, masks: bool) -> Result<Vec<CommandOutput>, Failure> {
        let run = |command: &String| {
            let secrets = masks.then(|| ProjectSecrets::at(root));
            let mask =
                |text: &str| secrets.as_ref().map_or_else(|| text.into(), |it| it.mask_output(text).into_owned());
            let (cancel, shown) = (Cancel::default(), mask(command));
            let _interrupts = cancel.on_interrupt();
            let label = format!("Running {}", crate::report::one_line(&shown));
            let _spinner = Spinner::changing(move || label.clone());
            let finished = Shell::new(command, folder).run_masked(&cancel, &mask, &mut |_| {});
            let finished = finished.map_err(|error| Failure::environment("input", error))?;
            if finished.end == End::Cancelled {
                return Err(Failure::refused("stopped", "the command was interrupted"));
            }
            let output = masked(root, finished.output, masks);
            Ok(CommandOutput { command: shown, ending: finished.end.to_string(), output })
        };
        self.run.iter().map(run).collect()
    }
}

fn masked(root: &Path, text: String, masks: bool) -> String {
    if masks { ProjectSecrets::at(root).mask_output(&text).into_owned() } else { text }
}

/// `what` names the text in an error.
pub fn read_standard_input(what: &str) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    decoded(io::stdin().read_to_end(&mut bytes).map(|_| bytes), &format!("{what} on standard input"))
}

fn read(path: &Path) -> Result<String, Failure> {
    decoded(fs::read(path), &format!("the task in {}", path.display()))
}

fn decoded(bytes: io::Result<Vec<u8>>, what: &str) -> Result<String, Failure> {
    let unreadable = |error: &dyn std::fmt::Display| format!("cannot read {what}: {error}");
    let bytes = bytes.map_err(|error| Failure::environment("input", unreadable(&error)))?;
    Ok(decode_input(&bytes).map_err(|error| Failure::usage("input", unreadable(&error)))?.replace("\r\n", "\n"))
}

/// The file stays behind, since the pack may still fail and the words must not be lost.
fn edited(draft: &str) -> Result<String, Failure> {
    let create = || -> io::Result<PathBuf> {
        let path = tempfile::Builder::new().prefix("ap-task-").suffix(".md").tempfile()?.keep()?.1;
        fs::write(&path, draft).map(|()| path)
    };
    let path =
        create().map_err(|error| Failure::environment("output", format_args!("cannot write a draft: {error}")))?;
    edit(&path)?;
    crate::cli::output::note(&format!("the task is saved in {}", path.display()));
    read(&path)
}
