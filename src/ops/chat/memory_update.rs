//! Updates the chat's memory after an apply, since a model knows the result of its own patch.

use bytes::Bytes;

use crate::chat::ChatMemory;
use crate::plan::RelPath;
use crate::workspace::{Error, Workspace};

/// A file's path and text as the model expects them after its patch.
pub struct MemoryUpdate {
    pub(super) from: Option<RelPath>,
    pub(super) to: Option<RelPath>,
    pub(super) text: Option<Bytes>,
}

impl MemoryUpdate {
    pub(super) fn changes_anything(&self) -> bool {
        self.text.is_some() || (self.from.is_some() && self.from != self.to)
    }
}

/// Without this, a model's own earlier edit would count as lines that it never saw.
pub fn update_memory(workspace: &Workspace, updates: &[MemoryUpdate]) -> Result<(), Error> {
    if updates.is_empty() {
        return Ok(());
    }
    let Some(mut memory) = ChatMemory::load(workspace.state())? else { return Ok(()) };
    for MemoryUpdate { from, to, text } in updates {
        if let Some(from) = from.as_ref().filter(|_| from != to) {
            memory.moved(from.as_str(), to.as_ref().map(RelPath::as_str));
        }
        if let Some((to, text)) = to.as_ref().zip(text.as_ref()) {
            memory.add_version(to.as_str(), text);
        }
    }
    memory.save(workspace.state())
}
