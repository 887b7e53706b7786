//! `ap followup`

use serde_json::json;

use super::place::ProjectArgs;
use super::{Failure, Status, clipboard, output};
use crate::chat::PendingFollowup;
use crate::context::count_tokens;
use crate::patch::Patch;
use crate::report::Ending;

/// Print the message for the chat about the last refusal, failed check, request for files or undo
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ap apply --paste || ap followup --copy")]
pub struct FollowupArgs {
    /// Put it on the clipboard instead
    #[arg(short, long)]
    copy: bool,
    #[command(flatten)]
    place: ProjectArgs,
    /// Print it as JSON, with its kind and tokens
    #[arg(long, conflicts_with = "copy")]
    json: bool,
}

/// Tells the user of the message that an apply has left, if it has.
pub fn point_to(patch: &Patch<'_>, ending: Ending) {
    if !patch.asks.is_empty() {
        output::remark("`ap followup --copy` copies what the chat asks to see.\n");
    } else if !ending.is_success() {
        output::remark("`ap followup --copy` copies a message that tells the chat what to correct.\n");
    }
}

impl FollowupArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.place.workspace()?;
        let Some(waiting) = PendingFollowup::load(workspace.state())? else {
            return Err(Failure::refused(
                "no-followup",
                "there is nothing to tell the chat: no patch has failed since the last was applied",
            ));
        };
        let (version, kind, message) = (waiting.version, &waiting.kind, waiting.text());
        if self.json {
            output::print_json(
                &json!({"version": version, "kind": kind, "tokens": count_tokens(&message), "message": message}),
            )?;
        } else if self.copy {
            output::remark(&format!(
                "The message ({} tokens) is {}.\n",
                count_tokens(&message),
                clipboard::copy(&message)?
            ));
        } else {
            output::print_texts([message.as_str()])?;
        }
        Ok(Status::Done)
    }
}
