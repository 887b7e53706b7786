//! What the loop and the review of an answer share.

use super::transport::Transport;
use crate::chat::PendingFollowup;
use crate::cli::guards::GuardSettings;
use crate::cli::question::{self, Keyboard};
use crate::cli::review::AnswerEditor;
use crate::cli::{Failure, Status};
use crate::ops::Submission;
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

impl ChatSession {
    /// Opens the patch in the user's editor, and applies the result if they agree.
    pub(super) fn edit(&self, submission: &Submission) -> Result<(), Failure> {
        let Self { workspace, options, guard_settings, .. } = self;
        let editor = AnswerEditor { workspace, options, guard_settings, submission, yes: false };
        let reviewed = editor.run(Keyboard::standard())?;
        if reviewed.status == Status::Done { self.note_applied(reviewed.is_edited) } else { Ok(()) }
    }

    /// A model takes it that its patch went in as written, unless it was told that it did not. Corrects either belief.
    pub(super) fn note_applied(&self, is_edited: bool) -> Result<(), Failure> {
        if is_edited || self.transport.has_denied_the_apply() {
            PendingFollowup::add_applied(self.workspace.state(), is_edited)?;
        }
        Ok(())
    }

    /// With help that names keys, where the usual help names commands and flags.
    pub(super) fn print(&self, failure: Failure) {
        let advice = match (failure.code, self.guard_settings.commits()) {
            ("check-failed" | "commit-rejected", _) => Some("send the reply, or fix the cause yourself and press l"),
            ("commit-entangled", true) => Some("commit those with git, and press l"),
            ("commit-entangled" | "commit-empty", false) => Some("press l, then y to apply it with no commit"),
            _ => None,
        };
        let help = advice.map(|advice| format!("the patch is not applied; {advice}")).or(failure.help);
        Failure { help, ..failure }.print();
    }
}

/// None if the user thinks better of it.
pub(super) fn ask_for_words() -> Option<String> {
    let words = question::editor().ok()?.readline("Say: ").ok()?;
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
