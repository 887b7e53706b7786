//! The command line: arguments and printing only, with a file for each command.

mod abridge;
mod agent;
mod amend;
mod apply;
mod chat;
mod check;
mod clipboard;
mod completions;
mod context;
mod convert;
mod diff;
mod discard;
mod editor;
mod failure;
mod fmt;
mod followup;
mod guards;
mod guide;
mod log;
mod lsp;
mod man;
mod mcp;
mod merge;
mod output;
mod pager;
mod permissions;
mod pick;
mod place;
mod preview;
mod progress;
mod question;
mod redo;
mod report;
mod review;
mod session_merge;
mod sessions;
mod show;
mod source;
mod status;
mod stderr;
mod trust;
mod undo;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use stderr::remark;

use clap::{CommandFactory, Parser, Subcommand};
use failure::Failure;
use report::ReportArgs;
use status::Status;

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
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

// In the order of the help: the loop, reading and history, the agent, tools, set-up.
#[derive(Subcommand)]
enum CliCommand {
    Chat(Box<chat::ChatArgs>),
    Context(Box<context::ContextArgs>),
    Apply(Box<apply::ApplyArgs>),
    Followup(followup::FollowupArgs),
    Undo(undo::UndoArgs),
    Diff(diff::DiffArgs),
    Check(check::CheckArgs),
    Review(review::ReviewArgs),
    Log(log::LogArgs),
    Show(show::ShowArgs),
    Redo(redo::RedoArgs),
    Agent(Box<agent::AgentArgs>),
    Merge(merge::MergeArgs),
    Sessions(sessions::SessionsArgs),
    Discard(discard::DiscardArgs),
    Permissions(permissions::PermissionsArgs),
    Trust(trust::TrustArgs),
    Guide(guide::GuideArgs),
    Convert(convert::ConvertArgs),
    Fmt(fmt::FmtArgs),
    Preview(preview::PreviewArgs),
    Lsp(lsp::LspArgs),
    Mcp(mcp::McpArgs),
    Completions(completions::CompletionsArgs),
    Man(man::ManArgs),
    #[cfg(all(unix, not(target_os = "macos")))]
    #[command(hide = true)]
    HoldClipboard,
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
            ReportArgs::new(owes_json).finish(result).unwrap_or_else(|failure| failure.print())
        }
        // The message quotes an argument, which may be the name of a file.
        Err(error) if arguments.iter().any(|argument| can_steer(&argument.to_string_lossy())) => {
            remark(&visible(&error.to_string()));
            Status::Usage
        }
        Err(error) => error.exit(),
    };
    status as u8
}

fn can_steer(text: &str) -> bool {
    visible(text) != text
}

fn parse(arguments: &[OsString]) -> Result<CliCommand, clap::Error> {
    let apply = |rest: &[OsString]| {
        let arguments = std::iter::once("ap apply".into()).chain(rest.iter().cloned());
        apply::ApplyArgs::try_parse_from::<_, OsString>(arguments).map(|apply| CliCommand::Apply(Box::new(apply)))
    };
    match arguments {
        // The hot paths build no flags, or only those of their own command.
        [_, name, patch] if name == "apply" && patch.as_encoded_bytes().first().is_some_and(|&first| first != b'-') => {
            Ok(CliCommand::Apply(Box::new(apply::ApplyArgs::of(patch))))
        }
        [_, name, rest @ ..] if name == "apply" => apply(rest),
        [_, rest @ ..] => Cli::try_parse_from(arguments).map(|parsed| parsed.command).or_else(|error| {
            // `ap afix.ap` is how the published patcher is called.
            let names_command = rest.first().and_then(|it| it.to_str()).is_some_and(CliCommand::has_subcommand);
            let names_patch =
                rest.iter().any(|it| it == "-" || Path::new(it).is_file() || Path::new(it).extension().is_some());
            if error.use_stderr() && names_patch && !names_command { apply(rest) } else { Err(error) }
        }),
        [] => Cli::try_parse_from(["ap"]).map(|parsed| parsed.command),
    }
}

fn dispatch(command: CliCommand) -> Result<Status, Failure> {
    match command {
        CliCommand::Apply(command) => command.run(),
        CliCommand::Chat(command) => command.run(),
        CliCommand::Check(command) => command.run(),
        CliCommand::Diff(command) => command.run(),
        CliCommand::Review(command) => command.run(),
        CliCommand::Convert(command) => command.run(),
        CliCommand::Fmt(command) => command.run(),
        CliCommand::Log(command) => command.run(),
        CliCommand::Show(command) => command.run(),
        CliCommand::Undo(command) => command.run(),
        CliCommand::Redo(command) => command.run(),
        CliCommand::Preview(command) => command.run(),
        CliCommand::Agent(command) => command.run(),
        CliCommand::Merge(command) => command.run(),
        CliCommand::Sessions(command) => command.run(),
        CliCommand::Discard(command) => command.run(),
        CliCommand::Permissions(command) => command.run(),
        CliCommand::Trust(command) => command.run(),
        CliCommand::Context(command) => command.run(),
        CliCommand::Guide(command) => command.run(),
        CliCommand::Followup(command) => command.run(),
        CliCommand::Lsp(command) => command.run(),
        CliCommand::Mcp(command) => command.run(),
        CliCommand::Completions(command) => command.run(&Cli::command()),
        CliCommand::Man(command) => command.run(Cli::command()),
        #[cfg(all(unix, not(target_os = "macos")))]
        CliCommand::HoldClipboard => Ok(clipboard::hold()),
    }
}
