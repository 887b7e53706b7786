//! What the loop and the review of an answer share.

use super::transport::Transport;
use crate::cli::guards::GuardSettings;
use crate::cli::question;
use crate::plan::Options;
use crate::workspace::Workspace;

/// What stays the same from one answer to the next.
pub(super) struct ChatSession {
    pub(super) workspace: Workspace,
    pub(super) options: Options,
    pub(super) guard_settings: GuardSettings,
    pub(super) transport: Transport,
    pub(super) yes: bool,
}

/// None if the user thinks better of it.
pub(super) fn ask_for_words() -> Option<String> {
    let words = question::editor().ok()?.readline("Say: ").ok()?;
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
