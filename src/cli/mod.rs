//! The command line: arguments and printing only, with a file for each command.
#![allow(dead_code, unreachable_code)]

mod clipboard;
mod context;
mod failure;
mod followup;
mod guide;
mod log;
mod output;
mod pager;
mod permissions;
mod place;
mod preview;
mod redo;
mod show;
mod trust;
mod undo;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

/// Applies code changes that a language model wrote: atomically, and never silently wrong.
#[derive(Parser)]
#[command(name = "ap", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Log(log::Log),
    Show(show::Show),
    Undo(undo::Undo),
    Redo(redo::Redo),
    Preview(preview::Preview),
    Permissions(permissions::Permissions),
    Trust(trust::Trust),
    Context(Box<context::Context>),
    Guide(guide::Guide),
    Followup(followup::Followup),
    #[cfg(all(unix, not(target_os = "macos")))]
    #[command(hide = true)]
    HoldClipboard,
}

/// How a command ended. The numbers are the exit statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    Refused = 1,
    Usage = 2,
    Environment = 3,
}

pub fn run() -> ExitCode {
    let status = match dispatch(Arguments::try_parse().unwrap_or_else(|error| error.exit()).command) {
        Ok(status) => status,
        Err(failure) => failure.print(),
    };
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status, Failure> {
    match command {
        Command::Log(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Undo(command) => command.run(),
        Command::Redo(command) => command.run(),
        Command::Preview(command) => command.run(),
        Command::Permissions(command) => command.run(),
        Command::Trust(command) => command.run(),
        Command::Context(command) => command.run(),
        Command::Guide(command) => command.run(),
        Command::Followup(command) => command.run(),
        #[cfg(all(unix, not(target_os = "macos")))]
        Command::HoldClipboard => Ok(clipboard::hold()),
    }
}
