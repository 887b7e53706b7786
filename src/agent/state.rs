//! What the parts of an agent are made from.
//!
//! A part, such as the editor or the checker, takes the few things that it needs from an [`AgentState`] and keeps
//! them private. A tool names its parts, and reaches nothing else.

use std::ops::RangeInclusive;

use super::conversation::{BYTES_PER_TOKEN, Conversation};
use super::environment::Environment;
use super::error::ToolError;
use super::event::Receiver;
use super::jobs::Jobs;
use super::library::Library;
use super::mode::Mode;
use super::notes::NoteStore;
use crate::model::Model;

const RESULT_BYTES: RangeInclusive<usize> = 2000..=100_000;

/// An agent as it is at one moment.
#[derive(Clone, Copy)]
pub struct AgentState<'a> {
    pub environment: &'a Environment,
    pub library: &'a Library,
    pub mode: &'a Mode,
    pub model: &'a Model,
    pub conversation: &'a Conversation,
    pub notes: &'a NoteStore,
    pub jobs: &'a Jobs,
    pub receiver: &'a dyn Receiver,
    pub subagents: &'a dyn Subagents,
    pub room: TokenBudget,
}

/// Hands tasks to other modes.
pub trait Subagents: Sync {
    /// Gives the subagent's report. Its failure is the model's to deal with, and does not end the turn.
    fn delegate(&self, mode: &str, task: &str, images: &[String]) -> Result<String, ToolError>;
}

/// How much of the model's window the project's files may take.
#[derive(Debug, Clone, Copy)]
pub struct TokenBudget {
    pub tokens: usize,
}

impl TokenBudget {
    /// The most that one result of a tool may hold.
    pub fn result_bytes(self) -> usize {
        (self.tokens / 2 * BYTES_PER_TOKEN).clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end())
    }
}

impl From<AgentState<'_>> for TokenBudget {
    fn from(state: AgentState) -> Self {
        state.room
    }
}

impl<'a> From<AgentState<'a>> for &'a Environment {
    fn from(state: AgentState<'a>) -> Self {
        state.environment
    }
}

impl<'a> From<AgentState<'a>> for &'a Mode {
    fn from(state: AgentState<'a>) -> Self {
        state.mode
    }
}

impl<'a> From<AgentState<'a>> for &'a Jobs {
    fn from(state: AgentState<'a>) -> Self {
        state.jobs
    }
}

impl<'a> From<AgentState<'a>> for &'a dyn Receiver {
    fn from(state: AgentState<'a>) -> Self {
        state.receiver
    }
}

impl<'a> From<AgentState<'a>> for &'a dyn Subagents {
    fn from(state: AgentState<'a>) -> Self {
        state.subagents
    }
}

impl<'a, A: From<AgentState<'a>>, B: From<AgentState<'a>>> From<AgentState<'a>> for (A, B) {
    fn from(state: AgentState<'a>) -> Self {
        (state.into(), state.into())
    }
}

impl<'a, A: From<AgentState<'a>>, B: From<AgentState<'a>>, C: From<AgentState<'a>>> From<AgentState<'a>> for (A, B, C) {
    fn from(state: AgentState<'a>) -> Self {
        (state.into(), state.into(), state.into())
    }
}
