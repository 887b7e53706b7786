//! What a model can call.
//!
//! A new tool is a file here that implements [`tool::Tool`]. List it below, and name it in the modes that get it.

mod checkpoint;
mod debug;
pub mod delegate;
mod diff;
mod find;
mod job;
mod lines;
mod mcp;
mod patch;
mod preview;
mod read;
mod run;
mod schema;
mod search;
pub mod skill;
mod sources;
pub mod tool;
mod web;

use tool::AnyTool;

use super::quote::masked;
use super::servers::Servers;
use super::{AgentError, Environment};
use crate::config::PROJECT_FILE;

/// All tools but `skill` and `delegate`, which differ by mode. It starts the MCP servers. `warn` is told of what is
/// left out.
pub fn start(environment: &Environment, mut warn: impl FnMut(&str)) -> Result<Vec<AnyTool>, AgentError> {
    let root = &environment.session.checkout;
    let layers = environment.config.trusted_layers(root)?;
    if !environment.config.is_trusted(root)? {
        warn(&format!(
            "{PROJECT_FILE} is not trusted, so its allow rules, servers and debuggers are left out: see `ap trust --show`"
        ));
    }
    let shared = super::servers::in_mcp_file(root, &mut warn)?;
    let settings = shared.iter().chain(layers.iter().rev().flat_map(|settings| &settings.mcp)).collect();
    let (servers, problems) =
        Servers::start(&settings, environment.session.worktree.root(), Some(&environment.sandbox), &environment.cancel);
    problems.iter().for_each(|problem| warn(&masked(problem)));
    let debuggers = layers.iter().flat_map(|settings| settings.debuggers.values().cloned()).collect();
    let mut tools = vec![
        AnyTool::new(read::ReadTool),
        AnyTool::new(search::SearchTool),
        AnyTool::new(find::FindTool),
        AnyTool::new(patch::PatchTool),
        AnyTool::new(run::RunTool),
        AnyTool::new(job::JobTool),
        AnyTool::new(checkpoint::CheckpointTool),
        AnyTool::new(preview::PreviewTool::default()),
    ];
    tools.extend(debug::tools(debuggers));
    tools.extend(mcp::tools(servers));
    tools.extend([AnyTool::new(web::WebTool), AnyTool::new(diff::DiffTool), AnyTool::new(sources::SourcesTool)]);
    Ok(tools)
}
