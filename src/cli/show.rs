use std::io::{self, IsTerminal};

use super::place::{self, ProjectArgs};
use super::{Failure, Status, log, output, pager};
use crate::report::diff::{self, FileDiff};

/// Show what an apply changed
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap show 3\n  ap show 3 > change.diff    for `git apply`")]
pub struct ShowArgs {
    /// The apply's number in `ap log` [default: the newest]
    number: Option<u64>,
    #[command(flatten)]
    place: ProjectArgs,
    #[command(flatten)]
    form: DiffStyleArgs,
}

/// How a diff is printed.
#[derive(clap::Args)]
pub struct DiffStyleArgs {
    /// Print only the lines added and removed in each file
    #[arg(long)]
    pub stat: bool,
    /// Print the files and the diff as JSON
    #[arg(long, conflicts_with = "stat")]
    pub json: bool,
}

impl ShowArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let (apply, files) = place::lock(&self.place.workspace()?)?.show(self.number)?;
        self.form.print(&format!("{}\n", log::line(&apply, 0)), log::to_json(&apply), &files)?;
        Ok(Status::Done)
    }
}

impl DiffStyleArgs {
    /// A terminal gets the diff for people, and anything else the one for git, which skips the heading.
    pub fn print(&self, heading: &str, mut fields: serde_json::Value, files: &[FileDiff]) -> Result<(), Failure> {
        if self.json {
            fields["files"] = diff::json(files);
            fields["diff"] = String::from_utf8_lossy(&diff::unified(files)).into();
            output::print_json(&fields)
        } else if self.stat {
            pager::page(&format!("{heading}{}", diff::stat(files)))
        } else if io::stdout().is_terminal() {
            pager::page(&format!("{heading}{}", diff::colored(files)))
        } else {
            output::print(heading)?;
            output::print_bytes(&diff::unified(files))
        }
    }
}
