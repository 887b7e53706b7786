//! `ap man`

use std::fs;
use std::path::PathBuf;

use super::{Failure, Status};

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ap man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Where the pages go. It is made if it is missing
    folder: PathBuf,
}

impl ManArgs {
    /// `all` describes the whole command line.
    pub fn run(self, all: clap::Command) -> Result<Status, Failure> {
        let folder = &self.folder;
        let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(all, folder));
        written.map_err(|error| {
            Failure::environment("output", format_args!("cannot write to {}: {error}", folder.display()))
        })?;
        Ok(Status::Done)
    }
}
