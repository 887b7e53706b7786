//! Long output on a terminal goes through the user's pager.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Failure, output};
use crate::process::{self, Cancel};

/// The status of a shell that cannot find the command.
pub const NOT_FOUND: i32 = 127;
/// Quit if it fits on one screen, pass colours on, leave the text on the screen, and say how to get past it.
const LESS_OPTIONS: &str = "-FRX -Ps?e:Space shows more, .q goes on$";

/// Prints coloured text, through `$PAGER` or `less` if a person is reading.
pub fn page(text: &str) -> Result<(), Failure> {
    let pager = env::var("PAGER").ok().or_else(|| process::is_installed("less").then(|| "less".into()));
    let Some(pager) = pager.filter(|pager| !pager.trim().is_empty() && io::stdout().is_terminal()) else {
        return output::print(text);
    };
    let mut command = users_command(&pager, None);
    command.env("LESS", env::var_os("LESS").map_or(LESS_OPTIONS.into(), |own| format!("{} -R", own.display())));
    let Ok(mut child) = command.stdin(Stdio::piped()).spawn() else { return output::print(text) };
    // Ctrl-C is the pager's to handle.
    let _interrupts = Cancel::default().on_interrupt();
    if let Some(mut input) = child.stdin.take() {
        // The user may quit before the end.
        let _ = input.write_all(&output::adapted(text));
    }
    if child.wait().is_ok_and(|status| status.code() == Some(NOT_FOUND)) { output::print(text) } else { Ok(()) }
}

/// A command line from the user's environment, for a file whose name the shell does not read.
#[cfg(unix)]
pub fn users_command(line: &str, file: Option<&Path>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{line} \"$@\""), "sh"]).args(file);
    command
}

/// The name goes through a variable, since `cmd` would expand a `%` in it.
#[cfg(windows)]
pub fn users_command(line: &str, file: Option<&Path>) -> Command {
    let mut command = Command::new("cmd");
    let argument = if file.is_some() { r#""%AP_FILE%""# } else { "" };
    process::give_line_to_cmd(&mut command, &format!("{line} {argument}"));
    command.envs(file.map(|file| ("AP_FILE", file)));
    command
}
