//! The grammars and the two servers. The ignored tests need the programs that `editors/check` installs.

mod grammars;
mod lsp;
pub mod lsp_client;
pub mod mcp;
mod unsaved;

use std::path::{Path, PathBuf};

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
