//! Opens a file in the user's editor.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use super::{Failure, pager, question};
use crate::process::Cancel;

pub fn edit(path: &Path) -> Result<(), Failure> {
    let no_editor = |message: String| {
        Failure::environment("no-editor", message).help("Set VISUAL or EDITOR, for example to `code --wait` or `nano`.")
    };
    let chosen =
        ["VISUAL", "EDITOR"].iter().filter_map(|name| env::var(name).ok()).find(|line| !line.trim().is_empty());
    let usual = || io::stdout().is_terminal().then(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    let editor = chosen.or_else(usual).ok_or_else(|| no_editor("there is no editor to open".into()))?;
    let mut command = pager::users_command(&editor, Some(path));
    if let Some(terminal) = question::terminal() {
        command.stdin(terminal);
    }
    // Ctrl-C is the editor's to handle.
    let _interrupts = Cancel::default().on_interrupt();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) if status.code() == Some(pager::NOT_FOUND) => Err(no_editor(format!("cannot run `{editor}`"))),
        Ok(status) => Err(declined(&format!("the editor ended with {status}"))),
        Err(error) => Err(no_editor(format!("cannot run `{editor}`: {error}"))),
    }
}

pub(super) fn declined(why: &str) -> Failure {
    Failure::refused("declined", format_args!("{why}, so nothing was written"))
}
