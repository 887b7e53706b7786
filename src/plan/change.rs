use super::{RelPath, Stamp};
use crate::text::Content;

/// What to do to a tree. No path in it passes through a link.
#[derive(Debug, Clone, Default)]
pub struct ChangeSet {
    /// In order, each seeing the result of those before. Every `Replace` comes first, and no two of
    /// them share a path, so they can run at once.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub enum Step {
    /// New bytes for the file that was read as `was`. `mode` is its permission bits from now on.
    Replace { path: RelPath, content: Content, was: Stamp, mode: u32 },
    /// A file at a free path, in a folder that exists. With no `mode`, it gets the usual one.
    Create { path: RelPath, content: Content, mode: Option<u32> },
    /// A folder at a free path, in a folder that exists.
    MakeFolder { path: RelPath },
    /// Takes away a file (seen as `was`), a link, or a folder with all in it.
    Remove { path: RelPath, was: Option<Stamp> },
    /// Moves a file, link or folder to a free path, in a folder that exists.
    Move { from: RelPath, to: RelPath },
}

impl ChangeSet {
    /// Every path that a step names, but for the folders that it makes.
    pub fn paths(&self) -> Vec<&RelPath> {
        let sources =
            self.steps.iter().filter_map(|step| if let Step::Move { from, .. } = step { Some(from) } else { None });
        self.steps
            .iter()
            .filter(|step| !matches!(step, Step::MakeFolder { .. }))
            .map(Step::path)
            .chain(sources)
            .collect()
    }
}

impl Step {
    /// The path that it leaves changed.
    pub fn path(&self) -> &RelPath {
        match self {
            Self::Replace { path, .. }
            | Self::Create { path, .. }
            | Self::MakeFolder { path }
            | Self::Remove { path, .. }
            | Self::Move { to: path, .. } => path,
        }
    }
}
