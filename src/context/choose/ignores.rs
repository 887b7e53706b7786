//! Ignore files, matched as git matches them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use gix_glob::pattern::Case;

use super::globs::last_match;
use crate::text::decode_input;

/// The ignore files in force in a folder, the nearest first.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<Level>>);

struct Level {
    patterns: Vec<gix_glob::Pattern>,
    /// How much of a path leads to the folder that the patterns start in.
    folder: usize,
    above: Ignores,
}

/// The `.apignore` files in force in a folder. All that asks whether a path is hidden from models ends up here.
#[derive(Clone, Default)]
pub struct ApIgnores(Ignores);

/// Whether an `.apignore` keeps this file from models. The path of a folder ends in `/`.
pub fn is_apignored(root: &Path, path: &str) -> bool {
    ApIgnoreCache::new(root).hides(path)
}

/// [`is_apignored`] for many paths, which reads the list of each folder once.
pub struct ApIgnoreCache<'a> {
    root: &'a Path,
    by_folder: HashMap<String, ApIgnores>,
}

impl<'a> ApIgnoreCache<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, by_folder: HashMap::default() }
    }

    pub fn hides(&mut self, path: &str) -> bool {
        let mut lists = ApIgnores::default();
        let mut start = 0;
        path.split_inclusive('/').any(|name| {
            let folder = &path[..start];
            lists = self.by_folder.entry(folder.into()).or_insert_with(|| lists.entering(self.root, folder)).clone();
            start += name.len();
            lists.hides(path[..start].trim_end_matches('/'), name.ends_with('/'))
        })
    }
}

impl ApIgnores {
    /// These, and the list in `folder` (empty, or ending in `/`) below `top`.
    pub fn entering(&self, top: &Path, folder: &str) -> Self {
        Self(self.0.with(&top.join(folder).join(".apignore"), folder))
    }

    /// `private/` also hides `Private/`, so the answer depends on neither git's settings nor the file system.
    /// A `!` pattern uncovers only what it spells exactly.
    pub fn hides(&self, path: &str, is_folder: bool) -> bool {
        self.0.ignores(path, is_folder, Case::Fold) || self.0.ignores(path, is_folder, Case::Sensitive)
    }
}

impl Ignores {
    /// These, overruled by `file`, whose patterns start in `folder` (empty, or ending in `/`).
    pub fn with(&self, file: &Path, folder: &str) -> Self {
        // As in git, a file that cannot be read ignores nothing.
        let Some(bytes) = file.is_file().then(|| fs::read(file).ok()).flatten() else { return self.clone() };
        let text = decode_input(&bytes);
        let lines = gix_ignore::parse(text.as_ref().map_or(&bytes, |text| text.as_bytes()), false);
        let patterns = lines.map(|(pattern, ..)| pattern).collect();
        Self(Some(Arc::new(Level { patterns, folder: folder.len(), above: self.clone() })))
    }

    pub fn ignores(&self, path: &str, is_folder: bool, case: Case) -> bool {
        let mut levels = std::iter::successors(self.0.as_deref(), |level| level.above.0.as_deref());
        let decisive = levels.find_map(|level| last_match(&level.patterns, &path[level.folder..], is_folder, case));
        decisive.is_some_and(|pattern| !pattern.is_negative())
    }
}
