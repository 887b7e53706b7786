//! The flags that say what an answer is to the kept patch.

use super::Failure;
use super::source::InputArgs;
use crate::ops::{ReadOptions, Submission};
use crate::plan::Options;
use crate::workspace::Workspace;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct AmendArgs {
    /// Take the patch that was last refused, was cut off or failed its check
    #[arg(long, conflicts_with_all = ["patch", "paste", "amend", "alone"])]
    pub last: bool,
    /// Add the edits to that patch, as if this one said AMEND
    #[arg(long, conflicts_with = "alone")]
    amend: bool,
    /// Take the patch by itself, even if it looks like a correction of that one
    #[arg(long)]
    alone: bool,
}

impl AmendArgs {
    pub fn submission(
        &self,
        source: &InputArgs,
        workspace: &Workspace,
        options: &Options,
    ) -> Result<Submission, Failure> {
        if self.last {
            return last(workspace);
        }
        let amends = (self.amend || self.alone).then_some(self.amend);
        let reading = ReadOptions { format: source.format(), needs_end: source.paste, amends };
        Ok(Submission::new(workspace, source.input()?, reading, options)?)
    }
}

pub fn last(workspace: &Workspace) -> Result<Submission, Failure> {
    Submission::last(workspace)?.ok_or_else(|| Failure::refused("no-kept-patch", "no patch is kept"))
}
