//! From a selection to the paths that it means.

mod chosen;
mod globs;
mod ignores;
mod selection;
mod walk;

use std::path::Path;

use foldhash::HashSet;

pub use chosen::{Chosen, EntryKind, PassedOver};
pub use globs::{Globs, escape_glob, matches_word};
pub use ignores::{ApIgnoreCache, is_apignored};
pub use selection::{PartOfFile, Selection, glob_from_root};
pub use walk::walk_selection;

use super::ContextError;

pub struct Chooser<'a> {
    root: &'a Path,
    named: HashSet<&'a str>,
    /// The folders on the way to what is named.
    leads: HashSet<&'a str>,
    globs: Globs,
    exclude: Globs,
    with_rules: bool,
    heeds_apignore: bool,
}

/// The folders above a path, from the root's empty name down.
pub fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]))
}

impl<'a> Chooser<'a> {
    pub fn new(root: &'a Path, selection: &'a Selection, with_rules: bool) -> Result<Self, ContextError> {
        let mut named: HashSet<&str> = selection.paths.iter().map(String::as_str).collect();
        if named.is_empty() && selection.globs.is_empty() {
            named.insert("");
        }
        let leads = named.iter().flat_map(|path| folders_of(path)).collect();
        Ok(Self {
            root,
            named,
            leads,
            globs: Globs::in_project(&selection.globs, root)?,
            exclude: Globs::in_project(&selection.exclude, root)?,
            with_rules,
            heeds_apignore: !selection.no_apignore,
        })
    }

    /// Whether the selection would take a file at this path.
    pub fn selects(&self, path: &str) -> bool {
        let is_named = folders_of(path).chain([path]).any(|path| self.named.contains(path));
        (is_named || self.globs.matches(path)) && self.admits(path)
    }

    /// Whether the path is neither excluded nor withheld.
    pub fn admits(&self, path: &str) -> bool {
        !(self.exclude.matches(path) || self.heeds_apignore && is_apignored(self.root, path))
    }
}
