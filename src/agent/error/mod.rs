mod steering;

use std::io;
use std::path::PathBuf;

pub use steering::{Problem, SteeringError};

use crate::config::DecisionsError;
use crate::context::ContextError;
use crate::git::GitError;
use crate::model::{ChoiceError, ModelError};
use crate::process::{End, ProcessError};
use crate::workspace;

/// What ends a turn early. The session is kept.
#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("this project has no session")]
    NoSessions,
    #[error("this project has no session {0}")]
    NoSuchSession(u32),
    #[error("session {0} is in use by another run of ap")]
    Busy(u32),
    #[error("{} is damaged, or from another version of ap", .0.display())]
    Unreadable(PathBuf),
    #[error("the check `{command}` could not start: it {end}")]
    CheckNotStarted { command: String, end: End },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Steering(#[from] SteeringError),
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error(transparent)]
    Decisions(#[from] DecisionsError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Workspace(#[from] workspace::Error),
}

#[derive(Debug)]
pub enum ToolError {
    /// The model is told, and goes on.
    Failed(String),
    /// The turn ends.
    Fatal(AgentError),
}

impl AgentError {
    pub fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

impl From<String> for ToolError {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

impl From<&str> for ToolError {
    fn from(message: &str) -> Self {
        Self::Failed(message.into())
    }
}

impl From<ContextError> for ToolError {
    fn from(error: ContextError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<AgentError> for ToolError {
    fn from(error: AgentError) -> Self {
        Self::Fatal(error)
    }
}
