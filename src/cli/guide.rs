//! `ap guide`

use super::{Failure, Status, clipboard, output};
use crate::context::GUIDE;

/// Print the patch format, as short instructions for a model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ap guide >> AGENTS.md")]
pub struct GuideArgs {
    /// Put it on the clipboard instead
    #[arg(short, long)]
    copy: bool,
}

impl GuideArgs {
    pub fn run(self) -> Result<Status, Failure> {
        if self.copy {
            output::remark(&format!("The guide is {}.\n", clipboard::copy(GUIDE)?));
        } else {
            output::print_bytes(GUIDE.as_bytes())?;
        }
        Ok(Status::Done)
    }
}
