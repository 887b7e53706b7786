use std::sync::Arc;

use super::{Arguments, Tool, ToolError};
use crate::agent::Agent;
use crate::agent::permissions::Action;
use crate::agent::servers::Servers;
use crate::model::ToolSpec;

/// A tool of an MCP server. What a server says of its tools being harmless is not taken on trust.
struct McpTool {
    servers: Arc<Servers>,
    index: usize,
}

pub fn tools(servers: Servers) -> impl Iterator<Item = Arc<dyn Tool>> {
    let servers = Arc::new(servers);
    (0..servers.tools.len()).map(move |index| Arc::new(McpTool { servers: servers.clone(), index }) as _)
}

impl Tool for McpTool {
    fn spec(&self) -> ToolSpec {
        self.servers.tools[self.index].spec.clone()
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let tool = &self.servers.tools[self.index];
        agent.permit(Action::Tool { server: &tool.server, tool: &tool.name })?;
        let result = self.servers.call(tool, arguments, &agent.environment.cancel);
        agent.checkpoint(&format!("Call {}", tool.spec.name), &[])?;
        Ok(result?)
    }
}
