//! `ap lsp`

use lsp_server::Connection;

use super::place::ProjectArgs;
use super::{Failure, Status};

/// Serve an editor: diagnostics, hover, completion and code actions for patches
#[derive(clap::Args)]
#[command(after_help = "The editor starts it, and speaks the Language Server Protocol on standard input and output.

Example, for Neovim:
  vim.lsp.config('ap', { cmd = { 'ap', 'lsp' }, filetypes = { 'ap' } })")]
pub struct LspArgs {
    #[command(flatten)]
    place: ProjectArgs,
    /// Some editors pass this to every server
    #[arg(long, hide = true)]
    stdio: bool,
}

impl LspArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let dir = self.place.dir.is_some().then(|| self.place.workspace()).transpose()?.map(|it| it.root().into());
        let (connection, threads) = Connection::stdio();
        crate::lsp::serve(&connection, dir).map_err(|error| Failure::environment("protocol", error))?;
        drop(connection);
        threads.join().map_err(|error| Failure::environment("protocol", error))?;
        Ok(Status::Done)
    }
}
