use super::agent::AgentArgs;
use super::place::{self, ProjectArgs};
use super::session_merge::MergeOptions;
use super::{Failure, Status};
use crate::agent::Session;

/// Bring an agent's work into your files, after showing the diff and asking
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ap merge            the latest session\n  ap merge 3 --yes\n  ap undo             take the merge back"
)]
pub struct MergeArgs {
    /// The session's number in `ap sessions` [default: the latest]
    session: Option<u32>,
    /// First let the session's model review the changes, in review mode
    #[arg(long)]
    review: bool,
    /// First let the session's model resolve any conflicts with your edits
    #[arg(long, conflicts_with = "dry_run")]
    resolve: bool,
    #[command(flatten)]
    options: MergeOptions,
    #[command(flatten)]
    place: ProjectArgs,
}

impl MergeArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let mut session = Session::open(checkout.root(), self.session)?;
        let number = session.number;
        if self.resolve && self.options.has_conflicts(&checkout, &session)? {
            AgentArgs::resolve(&self.place, session, self.options.json)?;
            session = Session::open(checkout.root(), Some(number))?;
        }
        if self.review {
            AgentArgs::review(&self.place, session, self.options.json)?;
            session = Session::open(checkout.root(), Some(number))?;
        }
        let status = self.options.merge(&checkout, &session)?;
        session.put_away_if_unchanged(&place::lock(&checkout)?)?;
        Ok(status)
    }
}
