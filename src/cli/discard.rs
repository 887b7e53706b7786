use std::path::PathBuf;

use serde_json::json;

use super::place::{self, ProjectArgs};
use super::{Failure, Status, output, question};
use crate::agent::{AgentError, Session};
use crate::report::{counted, visible};
use crate::workspace::Workspace;

/// How many ignored files a question names.
const NAMED_FILES: usize = 5;

/// Delete an agent's session, with its worktree and any work that is not merged
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ap discard 3\n  ap discard 3 --yes     also if it holds unmerged work\n  ap discard --merged    all that hold no unmerged work"
)]
pub struct DiscardArgs {
    /// The session's number in `ap sessions` [default: the latest]
    session: Option<u32>,
    /// Delete every finished session that has nothing left to merge
    #[arg(long, conflicts_with = "session")]
    merged: bool,
    /// Delete unmerged work without asking. Needed for that where there is no terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    place: ProjectArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl DiscardArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let numbers = if self.merged { spent(&checkout)? } else { vec![self.confirmed(&checkout)?] };
        for number in &numbers {
            Session::discard(checkout.root(), *number)?;
            if !self.json {
                output::print(&format!("Discarded session {number}.\n"))?;
            }
        }
        if self.json {
            output::print_json(&json!({"discarded": numbers}))?;
        } else if numbers.is_empty() {
            output::remark("No session is finished and merged.\n");
        }
        Ok(Status::Done)
    }

    fn confirmed(&self, checkout: &Workspace) -> Result<u32, Failure> {
        let number = self.session.map_or_else(|| Session::latest(checkout.root()), Ok)?;
        if self.yes {
            return Ok(number);
        }
        let doubt = match Unmerged::of(checkout, number).map(|unmerged| unmerged.described()) {
            Ok(None) => return Ok(number),
            Ok(Some(work)) => work,
            Err(error @ (AgentError::Busy(_) | AgentError::NoSuchSession(_))) => return Err(error.into()),
            Err(_) => "cannot be read, and may hold unmerged work".into(),
        };
        if !question::has_terminal() {
            let message = format!("session {number} {doubt}, and there is no terminal to ask on");
            Err(Failure::refused("not-confirmed", message).help("give --yes to delete it all the same"))
        } else if question::confirm(&format!("Session {number} {doubt}. Delete it?")) {
            Ok(number)
        } else {
            Err(Failure::refused("not-confirmed", "the session is kept"))
        }
    }
}

fn spent(checkout: &Workspace) -> Result<Vec<u32>, Failure> {
    drop(place::lock(checkout)?);
    let mut numbers = Session::numbers(checkout.root())?;
    numbers
        .retain(|&number| Unmerged::of(checkout, number).is_ok_and(|it| !it.is_unfinished && it.described().is_none()));
    Ok(numbers)
}

/// What would go with a session.
struct Unmerged {
    changed: usize,
    ignored: Vec<PathBuf>,
    is_unfinished: bool,
}

impl Unmerged {
    fn of(checkout: &Workspace, number: u32) -> Result<Self, AgentError> {
        let session = Session::open(checkout.root(), Some(number))?;
        session.save_edits()?;
        let is_unfinished = session.record().is_unfinished;
        let changed = session.count_unmerged(checkout, &checkout.lock()?)?;
        let ignored = session.ignored_files()?;
        session.put_away_if_unchanged(&checkout.lock()?)?;
        Ok(Self { changed, ignored, is_unfinished })
    }

    /// Completes "the session …", if there is anything to lose.
    fn described(&self) -> Option<String> {
        let mut parts = Vec::new();
        if self.changed > 0 {
            parts.push(format!("has unmerged changes to {}", counted(self.changed, "file")));
        }
        if !self.ignored.is_empty() {
            let names = Vec::from_iter(self.ignored.iter().take(NAMED_FILES).map(|path| path.to_string_lossy()));
            let more = if self.ignored.len() > NAMED_FILES { ", …" } else { "" };
            let count = counted(self.ignored.len(), "ignored file");
            parts.push(format!("made {count} that no merge brings over ({}{more})", visible(&names.join(", "))));
        }
        (!parts.is_empty()).then(|| parts.join(", and "))
    }
}
