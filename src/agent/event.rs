//! What the loop tells its front end, and what it asks of it.

use serde::{Serialize, Serializer};

use super::permissions::{Permission, Scope};
use crate::model::{Stop, Usage};
use crate::report::diff::{self, FileDiff};

/// As JSON, these are the lines of `ap agent --json`.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event<'a> {
    /// What the model is shown of the project.
    Packed {
        whole: usize,
        parts: usize,
        files: usize,
        tokens: usize,
    },
    /// A piece of the reply.
    Text {
        text: &'a str,
    },
    Reasoning {
        text: &'a str,
    },
    /// The pieces of the reply so far are void.
    Retry {
        cause: &'a str,
        seconds: f64,
    },
    Reply {
        stop: Stop,
        usage: Usage,
    },
    ToolCall {
        id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    ToolResult {
        id: &'a str,
        name: &'a str,
        failed: bool,
        /// The result in one line, for a person.
        summary: &'a str,
        text: &'a str,
    },
    /// Whole lines from a command or a check.
    Output {
        text: &'a str,
    },
    /// In learn mode, what a patch is about to change.
    Proposed {
        #[serde(serialize_with = "as_json")]
        files: &'a [FileDiff],
    },
    /// The number tells apart those that run at once.
    Subagent {
        mode: &'a str,
        number: usize,
        event: &'a Event<'a>,
    },
    /// The worktree has changed.
    Applied {
        #[serde(serialize_with = "as_json")]
        files: &'a [FileDiff],
    },
    /// A patch was not applied, with what the model is told.
    Refused {
        message: &'a str,
    },
    CheckStarted {
        command: &'a str,
    },
    CheckEnded {
        command: &'a str,
        passed: bool,
        ending: &'a str,
    },
    /// With the estimated tokens of the next request.
    Compacted {
        before: usize,
        after: usize,
    },
    Notice {
        text: &'a str,
    },
}

fn as_json<S: Serializer>(files: &&[FileDiff], serializer: S) -> Result<S::Ok, S::Error> {
    diff::json(files).serialize(serializer)
}

/// The user's answer to a request for permission.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Consent {
    /// There is no terminal to ask on.
    Nobody,
    /// With the user's reason, which may be empty.
    No(String),
    Once,
    Always(Scope),
    /// Always, for every command that starts with the words that were offered.
    Prefix(Scope),
}

/// A front end. Tools that only read may call it from several threads at once.
pub trait Receiver: Send + Sync {
    fn event(&self, event: Event);

    /// `prefixes` are the first words of its commands, if a grant of those can be offered.
    fn ask(&self, action: Permission, prefixes: &[String]) -> Consent;

    /// Whether the change that was just proposed may be applied.
    fn approve(&self) -> bool;
}

/// How a turn ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "ending", content = "reason", rename_all = "snake_case")]
pub enum TurnEnd {
    /// The model has finished, and what it changed passes the checks.
    #[error("done")]
    Done,
    /// The model has finished and no check fails, but they may have missed its changes.
    #[error("the checks may not have tested the changes, since {0}")]
    Unverified(String),
    #[error("the model gave up while a check still fails")]
    ChecksFail,
    #[error("the model gave up after its patch was refused")]
    PatchRefused,
    #[error("the model gave up")]
    GaveUp,
    #[error("the model declined to answer")]
    Declined,
    #[error("no progress: {0}")]
    NoProgress(String),
    #[error("--max-turns is reached")]
    MaxTurns,
    #[error("--max-tokens is reached")]
    MaxTokens,
    #[error("--max-cost is reached")]
    MaxCost,
    #[error("interrupted")]
    Interrupted,
}
