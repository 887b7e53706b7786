use std::sync::Arc;

use super::tool::{AnyTool, JsonObject, Tool, ToolError, ToolOutput};
use crate::agent::Environment;
use crate::agent::checkpoints::Checkpoints;
use crate::agent::commands::Permits;
use crate::agent::permissions::Permission;
use crate::agent::servers::Servers;
use crate::model::ToolSpec;

/// A tool of an MCP server. What a server says of its tools being harmless is not taken on trust.
struct McpTool {
    servers: Arc<Servers>,
    index: usize,
}

pub fn tools(servers: Servers) -> impl Iterator<Item = AnyTool> {
    let servers = Arc::new(servers);
    (0..servers.tools.len()).map(move |index| AnyTool::new(McpTool { servers: servers.clone(), index }))
}

impl Tool for McpTool {
    type Arguments = JsonObject;
    type Needs<'a> = (Permits<'a>, Checkpoints<'a>, &'a Environment);

    fn spec(&self) -> ToolSpec {
        self.servers.tools[self.index].spec.clone()
    }

    /// To a server, `null` may mean something.
    fn parse(arguments: JsonObject) -> serde_json::Result<JsonObject> {
        Ok(arguments)
    }

    fn run(&self, arguments: JsonObject, needs: Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let ((permits, checkpoints, environment), tool) = (needs, &self.servers.tools[self.index]);
        permits.permit(Permission::Tool { server: &tool.server, tool: &tool.name })?;
        let result = self.servers.call(tool, arguments, &environment.cancel);
        checkpoints.commit(&format!("Call {}", tool.spec.name), &[])?;
        Ok(result?.into())
    }
}
