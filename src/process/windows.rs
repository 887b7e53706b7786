//! Starting programs on Windows, where a command line is one string that each program splits in its own way.

use std::os::windows::process::CommandExt;
use std::path::{Component, Path, Prefix};
use std::process::Command;
use std::{env, io};

/// Makes a command for `cmd` run this line as if it were typed.
///
/// `cmd` does not know the `\"` that other programs take for a quote, so the line goes to it unescaped. `/S` drops
/// the outer quotes whatever is between them. The other switches keep the registry from changing what the line means.
pub fn give_line_to_cmd(cmd: &mut Command, line: &str) {
    cmd.raw_arg(format!("/D /E:ON /V:OFF /S /C \"{}\"", line.trim()));
}

/// Refuses what `cmd` would run only in part, or in another folder, and still call a success.
pub(super) fn check_for_cmd(line: &str, folder: &Path) -> io::Result<()> {
    let is_on_drive = |start| matches!(start, Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::Disk(_)));
    if line.trim().contains('\n') {
        Err(io::Error::other("it runs only the first line of a command; join the lines with &&"))
    } else if !folder.components().next().is_some_and(is_on_drive) {
        Err(io::Error::other(format!("it cannot work in {}; map that share to a drive letter", folder.display())))
    } else {
        Ok(())
    }
}

/// The same command, with the program that a shell would find. Windows itself tries only `.exe`, and `npx` is `npx.cmd`.
pub(super) fn with_found_program(command: Command) -> Command {
    let own_path = command.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path = own_path.and_then(|(_, value)| value.map(Into::into)).or_else(|| env::var_os("PATH"));
    let folder = command.get_current_dir().unwrap_or(".".as_ref());
    let Ok(program) = which::which_in(command.get_program(), path, folder) else { return command };
    let mut found = Command::new(program);
    found.args(command.get_args()).current_dir(folder);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => found.env(name, value),
            None => found.env_remove(name),
        };
    }
    found
}
