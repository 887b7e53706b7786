//! The MCP servers of the settings, and the tools that they add.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, EmbeddedResource, ResourceContents, Tool};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::runtime::Runtime;

use super::waiting::{BoxError, within};
use crate::config::{DecisionsError, MCP_FILE, McpFile, McpServer};
use crate::model::ToolSpec;
use crate::process::{self, Cancel, Sandbox, Server};

const START_TIME: Duration = Duration::from_secs(60);
const CALL_TIME: Duration = Duration::from_secs(600);
/// What the model APIs allow.
const MAX_NAME_BYTES: usize = 64;

pub struct ServerTool {
    pub server: String,
    /// As its server names it.
    pub name: String,
    /// As the model sees it, named `mcp__SERVER__TOOL`.
    pub spec: ToolSpec,
}

#[derive(Default)]
pub struct Servers {
    pub tools: Vec<ServerTool>,
    connections: HashMap<String, Connection>,
    /// None without servers.
    runtime: Option<&'static Runtime>,
}

struct Connection {
    service: RunningService<RoleClient, ()>,
    _process: Option<Server>,
}

impl Servers {
    /// Starts all at once, in `folder`. One that fails is left out, with a message that says why.
    pub fn start(
        settings: &BTreeMap<&String, &McpServer>,
        folder: &Path,
        sandbox: Option<&Sandbox>,
        cancel: &Cancel,
    ) -> (Self, Vec<String>) {
        let (mut servers, mut problems) = (Self::default(), Vec::new());
        if settings.is_empty() {
            return (servers, problems);
        }
        // So that a server's pings are answered between calls.
        let runtime = match crate::runtime::always_running() {
            Ok(runtime) => runtime,
            Err(error) => return (servers, vec![format!("cannot start MCP servers: {error}")]),
        };
        let starts = settings.values().map(|server| within(START_TIME, cancel, connect(server, folder, sandbox)));
        for (&name, started) in settings.keys().zip(runtime.block_on(join_all(starts))) {
            match started {
                Ok((connection, tools)) => {
                    tools.into_iter().for_each(|tool| servers.add(name, tool));
                    servers.connections.insert(name.clone(), connection);
                }
                Err(error) => problems.push(format!("the MCP server {name} did not start: {error}")),
            }
        }
        servers.runtime = Some(runtime);
        (servers, problems)
    }

    /// The tool's result as text, or its failure.
    pub fn call(&self, tool: &ServerTool, arguments: Map<String, Value>, cancel: &Cancel) -> Result<String, String> {
        let (runtime, connection) = self.runtime.zip(self.connections.get(&tool.server)).ok_or("no such server")?;
        let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        let call = async { Ok(connection.service.call_tool(request).await?) };
        let result = runtime.block_on(within(CALL_TIME, cancel, call));
        let result = result.map_err(|error| format!("the MCP server {} failed: {error}", tool.server))?;
        if result.is_error == Some(true) { Err(text_of(&result)) } else { Ok(text_of(&result)) }
    }

    fn add(&mut self, server: &str, tool: Tool) {
        let is_foreign = |character: char| !character.is_ascii_alphanumeric() && character != '-';
        let wanted = format!("mcp__{server}__{}", tool.name).replace(is_foreign, "_");
        let is_free = |name: &String| self.tools.iter().all(|other| other.spec.name != *name);
        let endings = [String::new()].into_iter().chain((2..).map(|number| format!("_{number}")));
        let mut names = endings.map(|ending| format!("{:.*}{ending}", MAX_NAME_BYTES - ending.len(), wanted));
        let mut parameters = Map::clone(&tool.input_schema);
        parameters.entry("properties").or_insert_with(|| Map::new().into());
        let spec = ToolSpec {
            name: names.find(is_free).expect("there are endless names"),
            description: tool.description.unwrap_or_default().into(),
            parameters: parameters.into(),
        };
        self.tools.push(ServerTool { server: server.into(), name: tool.name.into(), spec });
    }
}

/// The servers in the project's `.mcp.json`, if the user trusts it. `warn` is told of those that are left out.
pub fn in_mcp_file(root: &Path, mut warn: impl FnMut(&str)) -> Result<BTreeMap<String, McpServer>, DecisionsError> {
    let file =
        McpFile::load(root).inspect_err(|error| warn(&format!("{error}; the file is left out"))).unwrap_or_default();
    let mut servers = BTreeMap::new();
    if !file.is_trusted(root)? {
        warn(&format!("{MCP_FILE} is not trusted, so its servers are left out: see `ap trust --show`"));
        return Ok(servers);
    }
    for (name, server) in file.servers(|value| crate::model::without_keys(value) != value) {
        match server {
            Ok(server) => drop(servers.insert(name.clone(), server)),
            Err(why) => warn(&format!("the MCP server {name} of {MCP_FILE} is left out: {why}")),
        }
    }
    Ok(servers)
}

async fn connect(
    server: &McpServer,
    folder: &Path,
    sandbox: Option<&Sandbox>,
) -> Result<(Connection, Vec<Tool>), BoxError> {
    let (service, process) = match server {
        McpServer::Program { command, args, env } => {
            let mut command = process::command(command);
            command.args(args).envs(env).current_dir(folder);
            let (process, input, output) = Server::start(command, sandbox)?;
            let service = ().serve((ChildStdout::from_std(output)?, ChildStdin::from_std(input)?)).await;
            (service.map_err(|error| format!("{error}. {}", process.last_words()))?, Some(process))
        }
        McpServer::Remote { url, headers } => {
            let headers = headers.iter().map(|(name, value)| Ok((name.parse()?, value.parse()?)));
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            let config = config.custom_headers(headers.collect::<Result<_, BoxError>>()?);
            let client = crate::model::http_client(&url.parse()?).build()?;
            (().serve(StreamableHttpClientTransport::with_client(client, config)).await?, None)
        }
    };
    let tools = service.list_all_tools().await?;
    Ok((Connection { service, _process: process }, tools))
}

fn text_of(result: &CallToolResult) -> String {
    let part = |block: &ContentBlock| match block {
        ContentBlock::Text(content) => content.text.clone(),
        ContentBlock::ResourceLink(link) => link.uri.clone(),
        ContentBlock::Resource(EmbeddedResource {
            resource: ResourceContents::TextResourceContents { text, .. },
            ..
        }) => text.clone(),
        _ => "[content that is not text is left out]".into(),
    };
    let mut parts: Vec<_> = result.content.iter().map(part).collect();
    if parts.is_empty() {
        parts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    parts.join("\n")
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    /// It pings once the pipe `go` is written to, and writes the answer to the pipe `pong`.
    const PINGING: &str = r#"
        answer() {
            read -r line
            printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(echo "$line" | sed 's/.*"id":\([0-9]*\).*/\1/')" "$1"
        }
        mkfifo go pong
        answer '{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"n","version":"1"}}'
        read -r initialized
        answer '{"tools":[]}'
        cat go
        head -n 1 >pong
    "#;

    #[test]
    fn a_ping_is_answered_between_calls() {
        let (folder, name) = (tempfile::tempdir().unwrap(), "pinging".to_owned());
        let server =
            McpServer::Program { command: "sh".into(), args: vec!["-c".into(), PINGING.into()], env: BTreeMap::new() };
        let (_servers, problems) = Servers::start(&[(&name, &server)].into(), folder.path(), None, &Cancel::default());
        assert_eq!(problems, [""; 0]);
        fs::write(folder.path().join("go"), "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"ping\"}\n").unwrap();
        let (sender, pong) = std::sync::mpsc::channel();
        let pipe = folder.path().join("pong");
        std::thread::spawn(move || sender.send(fs::read(pipe).unwrap()));
        let answer: Value = serde_json::from_slice(&pong.recv_timeout(START_TIME).unwrap()).unwrap();
        assert_eq!(answer, serde_json::json!({"jsonrpc": "2.0", "id": 7, "result": {}}));
    }
}
