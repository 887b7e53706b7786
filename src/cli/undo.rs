use super::place::{self, ProjectArgs};
use super::{Failure, Status, output};
use crate::chat::PendingFollowup;
use crate::report::{Paint, visible};
use crate::workspace::{Reverted, Touch, Workspace};

/// Take back an apply, and keep all later work
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap undo      the last apply that stands\n  ap undo 3    apply 3 of `ap log`")]
pub struct UndoArgs {
    /// The apply's number in `ap log` [default: the last one that stands]
    number: Option<u64>,
    #[command(flatten)]
    options: RevertArgs,
}

#[derive(Default, clap::Args)]
pub struct RevertArgs {
    #[command(flatten)]
    pub place: ProjectArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl UndoArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let (workspace, settled) = self.options.place.settled_workspace()?;
        if let Some(number) = settled.and_then(|settled| settled.fulfils_undo(self.number)) {
            return self.options.tell(&workspace, place::lock(&workspace)?.undone(number)?, true);
        }
        let reverted = place::lock(&workspace)?.undo(self.number)?;
        self.options.tell(&workspace, reverted, true)
    }
}

impl RevertArgs {
    pub fn tell(&self, workspace: &Workspace, reverted: Reverted, is_undone: bool) -> Result<Status, Failure> {
        output::after_change(
            PendingFollowup::add_reverted(workspace.state(), &reverted, is_undone).map_err(Failure::from),
        );
        let did = if is_undone { "Undid" } else { "Redid" };
        if self.json {
            output::after_change(output::print_json(&serde_json::json!(reverted)));
            return Ok(Status::Done);
        }
        let mut text = Paint::Strong.on(format_args!("{did} apply {}", reverted.number));
        text += &reverted.summary.map_or("\n".into(), |summary| format!(": {}\n", visible(&summary)));
        for touch in &reverted.touches {
            let line = match touch {
                Touch::Edited { path } => format!("edited   {path}"),
                Touch::Created { path } => format!("restored {path}"),
                Touch::Deleted { path } => format!("deleted  {path}"),
                Touch::Renamed { from, path } => format!("renamed  {from} → {path}"),
            };
            text += &format!("  {}\n", visible(&line));
        }
        output::after_change(output::print(&text));
        Ok(Status::Done)
    }
}
