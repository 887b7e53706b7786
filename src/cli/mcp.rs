//! `ap mcp`

use super::place::ProjectArgs;
use super::{Failure, Status};

/// Serve another agent: apply, check, undo, context and guide as its tools
#[derive(clap::Args)]
#[command(after_help = "The agent starts it, and speaks the Model Context Protocol on standard input and output.

Example, in the agent's settings:
  { \"mcpServers\": { \"ap\": { \"command\": \"ap\", \"args\": [\"mcp\", \"--dir\", \"/path/to/project\"] } } }")]
pub struct McpArgs {
    #[command(flatten)]
    place: ProjectArgs,
}

impl McpArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let root = self.place.workspace()?.root().into();
        crate::mcp::serve(root).map_err(|error| Failure::environment("protocol", error))?;
        Ok(Status::Done)
    }
}
