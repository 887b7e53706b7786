//! The exit status, the code and the advice for each of the library's errors. The agent's are with its command.

use std::io;

use super::Failure;
use crate::config::{ConfigError, DecisionsError};
use crate::context::ContextError;
use crate::git::{CommitError, GitError};
use crate::ops::{GuardError, InputError, SelectionError};
use crate::validate::ValidateError;
use crate::workspace;

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        match error {
            GitError::UnknownRevision(_) => Self::usage("unknown-revision", error),
            _ => Self::environment("git", error),
        }
    }
}

impl From<workspace::Error> for Failure {
    fn from(error: workspace::Error) -> Self {
        let failure = match error {
            workspace::Error::NoRoot { .. } => Self::usage,
            _ if error.is_refusal() => Self::refused,
            _ => Self::environment,
        };
        failure(error.code(), &error).help(error.help())
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        match &error {
            InputError::Unreadable { cause, .. }
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::IsADirectory | io::ErrorKind::InvalidFilename
                ) =>
            {
                Self::usage("no-patch", error)
            }
            InputError::Unreadable { .. } => Self::environment("unreadable-patch", error),
            InputError::TooLarge { .. } => {
                Self::refused("patch-too-large", error).help("Split it into several patches.")
            }
            InputError::Prompt { .. } | InputError::Followup { .. } => {
                Self::refused("prompt-not-answer", error).help("Copy the model's answer alone.")
            }
            InputError::Undecodable { .. } => Self::refused("patch-encoding", error).help("Save the patch as UTF-8."),
        }
    }
}

impl From<SelectionError> for Failure {
    fn from(error: SelectionError) -> Self {
        Self::usage("bad-selection", error).help("`ap diff` shows the edits with their numbers and paths.")
    }
}

impl From<ContextError> for Failure {
    fn from(error: ContextError) -> Self {
        match error {
            ContextError::NoSuchPath(_) => Self::usage("no-such-path", error),
            ContextError::SeveralFiles { ref paths, .. } => Self::usage("several-files", &error)
                .help(format!("Name one: {}.", paths[..paths.len().min(10)].join(", "))),
            ContextError::NoSuchSymbol { ref similar, .. } if !similar.is_empty() => {
                Self::usage("no-such-symbol", &error).help(format!("The nearest names are {}.", similar.join(", ")))
            }
            ContextError::NoSuchSymbol { .. } => Self::usage("no-such-symbol", error),
            ContextError::NoSuchLine { .. } => Self::usage("no-such-line", error),
            ContextError::Outside { .. } => Self::usage("outside-root", error).help("Choose another root with --dir."),
            ContextError::Private(_) => Self::usage("protected-path", error),
            ContextError::Pattern { .. } => Self::usage("bad-pattern", error),
            ContextError::NoRepository => Self::usage("no-repository", error),
            ContextError::Git(error) => error.into(),
            ContextError::OverBudget { .. } => Self::refused("over-budget", error)
                .help("Raise --budget, or name folders or parts (`FILE#NAME`, `FILE:10-40`) in place of files."),
            ContextError::SplitTooSmall(_) => Self::usage("split-too-small", error).help("Raise --split."),
        }
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        match error {
            ConfigError::Unreadable { .. } => Self::environment("settings", error),
            _ => Self::usage("settings", error),
        }
    }
}

impl From<DecisionsError> for Failure {
    fn from(error: DecisionsError) -> Self {
        Self::environment("decisions", error)
            .help("it holds your grants and trusted projects; deleting it forgets them")
    }
}

impl From<ValidateError> for Failure {
    fn from(error: ValidateError) -> Self {
        match error {
            ValidateError::Untrusted(_) => {
                Self::refused("untrusted", error).help("run `ap trust`, or give --test COMMAND")
            }
            ValidateError::Decisions(error) => error.into(),
            _ => Self::environment("checks", error),
        }
    }
}

impl From<GuardError> for Failure {
    fn from(error: GuardError) -> Self {
        const UNCHANGED: &str = "the patch is not applied";
        let for_the_chat = format!("{UNCHANGED}; `ap followup` has this for the chat");
        let (code, help) = match error {
            GuardError::Validate(error) => return error.into(),
            GuardError::Workspace(error) => return error.into(),
            GuardError::NoRepository => return Self::environment("no-repository", error).help(UNCHANGED),
            GuardError::NeedsWriting(_) => {
                return Self::environment("needs-writing", error).help("leave out --dry-run, and `ap undo` afterwards");
            }
            GuardError::NotStarted(_) => {
                return Self::environment("check-not-started", error)
                    .help(format!("{UNCHANGED}; install what the check needs"));
            }
            GuardError::Process(_) => return Self::environment("process", error).help(UNCHANGED),
            GuardError::Git(_) | GuardError::Commit(CommitError::Git(_)) => {
                return Self::environment("git", error).help(UNCHANGED);
            }
            GuardError::Commit(CommitError::IndexBehind { .. }) => {
                return Self::environment("git", error).help("the next run of ap brings it up to date");
            }
            GuardError::Stranded { .. } => ("not-rolled-back", "`ap show` shows the patch's change".into()),
            GuardError::Check(_) if error.failed_check().is_none() => ("interrupted", UNCHANGED.into()),
            GuardError::Check(_) => ("check-failed", for_the_chat),
            GuardError::Commit(CommitError::Rejected(_)) => ("commit-rejected", for_the_chat),
            GuardError::Commit(CommitError::Entangled(_)) => {
                ("commit-entangled", format!("{UNCHANGED}; commit those first, or leave out --commit"))
            }
            GuardError::Commit(CommitError::Busy(_)) => ("commit-busy", format!("{UNCHANGED}; finish that first")),
            GuardError::Commit(CommitError::Nested(_)) => {
                ("commit-nested", format!("{UNCHANGED}; apply it from inside"))
            }
            GuardError::Commit(CommitError::Nothing) => ("commit-empty", format!("{UNCHANGED}; leave out --commit")),
        };
        Self::refused(code, error).help(help)
    }
}
