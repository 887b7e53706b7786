//! The command line: arguments and printing only, with a file for each command.

mod abridge;
mod agent;
mod amending;
mod apply;
mod chat;
mod check;
mod choosing;
mod clipboard;
mod completions;
mod context;
mod convert;
mod diff;
mod discard;
mod failure;
mod fmt;
mod followup;
mod guarding;
mod guide;
mod log;
mod lsp;
mod man;
mod mcp;
mod merge;
mod output;
mod pager;
mod permissions;
mod place;
mod preview;
mod progress;
mod question;
mod redo;
mod review;
mod sessions;
mod show;
mod source;
mod telling;
mod trust;
mod undo;

use std::env;
use std::ffi::OsString;
use std::path::Path;

use clap::{Parser, Subcommand};
use failure::Failure;
use telling::Telling;

use crate::report::visible;

const LOOPS: &str = "With a web chat:
  ap chat src/ -m 'TASK'               copy the prompt, and apply each answer that you copy on one key

The same, step by step:
  ap context src/ -m 'TASK' --copy     pack the files and the task, to paste into the chat
  ap apply --paste                     apply the answer that you copied
  ap followup --copy                   after a refusal: tell the chat what to correct
  ap undo                              take it back

With a model's API:
  ap agent -m PROVIDER/NAME 'TASK'     let it work in a worktree
  ap merge                             read its diff, and take it";

const LAYOUT: &str = "{about}{after-help}

{usage-heading} {usage}

{all-args}

`ap COMMAND --help` gives a command's flags, with examples.";

/// Applies code changes that a language model wrote: atomically, and never silently wrong.
#[derive(Parser)]
#[command(name = "ap", version, after_help = LOOPS, help_template = LAYOUT)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// In the order of the help: the loop, reading and history, the agent, tools, set-up.
#[derive(Subcommand)]
enum Command {
    Chat(Box<chat::Chat>),
    Context(Box<context::Context>),
    Apply(Box<apply::Apply>),
    Followup(followup::Followup),
    Undo(undo::Undo),
    Diff(diff::Diff),
    Check(check::Check),
    Review(review::Review),
    Log(log::Log),
    Show(show::Show),
    Redo(redo::Redo),
    Agent(Box<agent::Agent>),
    Merge(merge::Merge),
    Sessions(sessions::Sessions),
    Discard(discard::Discard),
    Permissions(permissions::Permissions),
    Trust(trust::Trust),
    Guide(guide::Guide),
    Convert(convert::Convert),
    Fmt(fmt::Fmt),
    Preview(preview::Preview),
    Lsp(lsp::Lsp),
    Mcp(mcp::Mcp),
    Completions(completions::Completions),
    Man(man::Man),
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

/// Gives the exit status.
pub fn run() -> u8 {
    let arguments: Vec<OsString> = env::args_os().collect();
    let status = match parse(&arguments) {
        Ok(command) => {
            let wants_json = arguments.iter().any(|argument| argument == "--json");
            progress::silence_if(wants_json);
            let result = dispatch(command);
            let owes_json = wants_json && !output::has_printed_json();
            Telling::new(owes_json).finish(result).unwrap_or_else(|failure| failure.print())
        }
        // The message quotes an argument, which may be the name of a file.
        Err(error) if arguments.iter().any(|argument| can_steer(&argument.to_string_lossy())) => {
            output::remark(&visible(&error.to_string()));
            Status::Usage
        }
        Err(error) => error.exit(),
    };
    status as u8
}

fn can_steer(text: &str) -> bool {
    visible(text) != text
}

fn parse(arguments: &[OsString]) -> Result<Command, clap::Error> {
    let apply = |rest: &[OsString]| {
        let arguments = std::iter::once("ap apply".into()).chain(rest.iter().cloned());
        apply::Apply::try_parse_from::<_, OsString>(arguments).map(|apply| Command::Apply(Box::new(apply)))
    };
    match arguments {
        // The hot paths build no flags, or only those of their own command.
        [_, name, patch] if name == "apply" && patch.as_encoded_bytes().first().is_some_and(|&first| first != b'-') => {
            Ok(Command::Apply(Box::new(apply::Apply::of(patch))))
        }
        [_, name, rest @ ..] if name == "apply" => apply(rest),
        [_, rest @ ..] => Arguments::try_parse_from(arguments).map(|parsed| parsed.command).or_else(|error| {
            // `ap afix.ap` is how the published patcher is called.
            let names_command = rest.first().and_then(|it| it.to_str()).is_some_and(Command::has_subcommand);
            let names_patch =
                rest.iter().any(|it| it == "-" || Path::new(it).is_file() || Path::new(it).extension().is_some());
            if error.use_stderr() && names_patch && !names_command { apply(rest) } else { Err(error) }
        }),
        [] => Arguments::try_parse_from(["ap"]).map(|parsed| parsed.command),
    }
}

fn dispatch(command: Command) -> Result<Status, Failure> {
    match command {
        Command::Apply(command) => command.run(),
        Command::Chat(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Fmt(command) => command.run(),
        Command::Log(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Undo(command) => command.run(),
        Command::Redo(command) => command.run(),
        Command::Preview(command) => command.run(),
        Command::Agent(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Sessions(command) => command.run(),
        Command::Discard(command) => command.run(),
        Command::Permissions(command) => command.run(),
        Command::Trust(command) => command.run(),
        Command::Context(command) => command.run(),
        Command::Guide(command) => command.run(),
        Command::Followup(command) => command.run(),
        Command::Lsp(command) => command.run(),
        Command::Mcp(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        #[cfg(all(unix, not(target_os = "macos")))]
        Command::HoldClipboard => Ok(clipboard::hold()),
    }
}
