use super::{Failure, Status, place, undo};

/// Bring back an apply that was undone, and keep all later work
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap redo      the apply that was undone last\n  ap redo 3    apply 3 of `ap log`")]
pub struct RedoArgs {
    /// The apply's number in `ap log` [default: the one that was undone last]
    number: Option<u64>,
    #[command(flatten)]
    options: undo::RevertArgs,
}

impl RedoArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.options.place.workspace()?;
        let reverted = place::lock(&workspace)?.redo(self.number)?;
        self.options.tell(&workspace, reverted, false)
    }
}
