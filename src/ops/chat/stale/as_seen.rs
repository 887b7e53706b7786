//! Plans a patch against the files as the model knows them.

use std::io;

use bytes::Bytes;
use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};

use super::{ProjectFiles, Stale, result};
use crate::patch::Patch;
use crate::plan::{self, Entry, FileChange, RelPath, Stamp, Tree};
use crate::workspace::{Error, Workspace};

/// What the patch makes of the stale files as the model knows them.
pub fn meant(files: ProjectFiles, patch: &Patch, stale: &[Stale]) -> Result<HashMap<RelPath, Bytes>, Error> {
    let seen =
        stale.iter().filter_map(|file| Some((&file.path, file.form.encode(file.seen.clone()?.into()).to_bytes())));
    let tree = AsSeen { tree: files.workspace, seen: seen.collect() };
    if tree.seen.is_empty() {
        return Ok(HashMap::default());
    }
    // An edit that needs the present text must not keep the other files from being merged.
    let mut options = files.options.clone();
    let mut plan = plan::plan(patch, &tree, &options)?;
    let failed: HashSet<RelPath> =
        plan.refusals.iter().filter_map(|it| plan.edits[it.edit? - 1].path.clone()).collect();
    if !failed.is_empty() {
        let in_failed = plan.edits.iter().filter(|edit| edit.path.as_ref().is_some_and(|path| failed.contains(path)));
        options.skip.extend(in_failed.map(|edit| edit.number));
        plan = plan::plan(patch, &tree, &options)?;
    }
    let is_meant = |file: &&FileChange| {
        file.from.as_ref().is_some_and(|path| tree.seen.contains_key(path) && !failed.contains(path))
            && file.to.as_ref().is_some_and(|path| !failed.contains(path))
    };
    Ok(plan.files.iter().filter(is_meant).filter_map(|file| file.from.clone().zip(result(files, file))).collect())
}

/// A tree in which some files are as they were shown.
pub struct AsSeen<'a> {
    pub tree: &'a Workspace,
    pub seen: HashMap<&'a RelPath, Bytes>,
}

impl Tree for AsSeen<'_> {
    fn entry(&self, path: &RelPath) -> io::Result<Entry> {
        self.tree.entry(path)
    }

    fn read(&self, path: &RelPath, stamp: &Stamp) -> io::Result<Bytes> {
        self.seen.get(path).map_or_else(|| self.tree.read(path, stamp), |seen| Ok(seen.clone()))
    }

    fn name(&self) -> &str {
        self.tree.name()
    }

    fn inside(&self, absolute: &str) -> Option<String> {
        self.tree.inside(absolute)
    }

    fn charset(&self, path: &RelPath) -> Option<&'static Encoding> {
        self.tree.charset(path)
    }

    fn namesakes(&self, _: &str) -> Vec<RelPath> {
        Vec::new()
    }

    fn ignores_case(&self) -> bool {
        self.tree.ignores_case()
    }

    fn names(&self, folder: Option<&RelPath>) -> Vec<String> {
        self.tree.names(folder)
    }

    fn long_name(&self, path: &RelPath) -> Option<String> {
        self.tree.long_name(path)
    }
}
