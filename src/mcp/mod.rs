//! The Model Context Protocol server, which gives other agents atomic edits within one root.

mod tools;

use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use crate::context::GUIDE;
use crate::ops::{Settled, settle_commit};
use crate::workspace::Workspace;

#[derive(Clone)]
struct ToolServer {
    root: PathBuf,
}

/// Serves one client on standard input and output, until it goes away. `root` is a workspace's.
pub fn serve(root: PathBuf) -> Result<(), Box<dyn std::error::Error>> {
    crate::runtime::shared()?.block_on(async {
        ToolServer { root }.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}

#[tool_router]
impl ToolServer {
    /// Change files: all edits of the patch, or none. Edits are found by the text of the lines, with no line
    /// numbers. Takes an AP patch (see `guide`), a unified diff, SEARCH/REPLACE blocks or `*** Begin Patch`.
    /// A refusal names each failing edit with the nearest lines, and then nothing was written.
    #[tool(annotations(destructive_hint = true, idempotent_hint = true, open_world_hint = false))]
    fn apply(&self, Parameters(arguments): Parameters<tools::PatchParams>) -> CallToolResult {
        self.run(|workspace| tools::apply(workspace, &arguments, true))
    }

    /// Tell whether a patch would apply and every changed file would still parse. Writes nothing.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn check(&self, Parameters(arguments): Parameters<tools::PatchParams>) -> CallToolResult {
        self.run(|workspace| tools::apply(workspace, &arguments, false))
    }

    /// Take back an apply, and keep all later work.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    fn undo(&self, Parameters(arguments): Parameters<tools::UndoParams>) -> CallToolResult {
        self.run_settled(|workspace, settled| tools::undo(workspace, &arguments, settled))
    }

    /// Read many files of the project at once, within a budget of tokens and with secrets masked.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn context(&self, Parameters(arguments): Parameters<tools::Packing>) -> CallToolResult {
        self.run(|workspace| tools::context(workspace, &arguments))
    }

    /// How to write an AP patch. Read it before the first `apply`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn guide(&self) -> String {
        GUIDE.into()
    }

    /// A failure is a result, so that the model sees it and can do better.
    fn run(&self, tool: impl FnOnce(&Workspace) -> Result<String, tools::ToolFailure>) -> CallToolResult {
        self.run_settled(|workspace, _| tool(workspace))
    }

    /// The server outlives other runs of `ap`, so any call may be the first since one of them was killed.
    fn run_settled(
        &self,
        tool: impl FnOnce(&Workspace, Option<&Settled>) -> Result<String, tools::ToolFailure>,
    ) -> CallToolResult {
        let mut note = String::new();
        let run = || -> Result<String, tools::ToolFailure> {
            let workspace = Workspace::find(Some(&self.root), &self.root)?;
            if workspace.is_unsettled() {
                workspace.lock()?;
            }
            // Where this fails, the next run that commits tries again.
            let settled = settle_commit(&workspace, None).ok().flatten();
            note.extend(settled.iter().map(|settled| format!("note: {settled}\n")));
            tool(&workspace, settled.as_ref())
        };
        let result = run();
        let content = |text: &str| vec![ContentBlock::text(format!("{note}{text}"))];
        match result {
            Ok(text) => CallToolResult::success(content(&text)),
            Err(tools::ToolFailure(text)) => CallToolResult::error(content(&text)),
        }
    }
}

#[tool_handler(name = "ap", instructions = "Atomic edits to many files of one project. Paths start at its root.")]
impl ServerHandler for ToolServer {}
