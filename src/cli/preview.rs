use std::path::{self, PathBuf};
use std::thread;

use super::place::ProjectArgs;
use super::{Failure, Status, output};
use crate::preview::{self, PreviewError};

/// Serve a web page on this machine, and reload it when its files change
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap preview index.html\n  ap preview site --port 8000")]
pub struct PreviewArgs {
    /// An HTML file, or a folder with an index.html
    file: PathBuf,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    place: ProjectArgs,
}

impl PreviewArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.place.workspace()?;
        let preview = preview::Preview::start(workspace.root(), self.port.unwrap_or(0))?;
        let page = path::absolute(&self.file).ok().filter(|page| self.place.dir.is_none() || page.exists());
        output::print(&format!("{}\n", preview.open(&page.unwrap_or(self.file))?))?;
        output::remark("The page reloads when its files change. Ctrl-C stops the server.\n");
        loop {
            thread::park();
        }
    }
}

impl From<PreviewError> for Failure {
    fn from(error: PreviewError) -> Self {
        match error {
            PreviewError::Unfit { .. } => Self::refused("not-served", error),
            PreviewError::Listen { .. } => {
                Self::environment("listen", error).help("leave out --port to get a free one")
            }
        }
    }
}
