//! The instructions that no pack of a worktree holds: the user's own, and those that git ignores.

use std::collections::BTreeSet;
use std::path::Path;

use super::reading::{is_personal, read_all};
use crate::agent::Problem;
use crate::config::user_folder;
use crate::context::{INSTRUCTION_FILES, MAX_IMPORT_DEPTH, imports, is_apignored};
use crate::plan::slashed;

pub struct Instructions {
    path: String,
    text: String,
}

pub fn load(root: &Path, problems: &mut Vec<Problem>) -> Vec<Instructions> {
    let mut read = |mut paths: Vec<String>| {
        paths.retain(|path| root.join(path).is_file() && (is_personal(path) || !is_apignored(root, path)));
        read_all(root, paths, |path, text| Ok(Instructions { path: path.into(), text: text.trim().into() }), problems)
    };
    let own = user_folder().into_iter().flat_map(|folder| ["AGENTS.md", "CLAUDE.md"].map(|name| folder.join(name)));
    let (mut all, mut wanted) = (Vec::new(), Vec::from_iter(own.map(|path| slashed(&path))));
    let mut seen = BTreeSet::new();
    for _ in 0..=MAX_IMPORT_DEPTH {
        wanted.retain(|path| dunce::canonicalize(path).is_ok_and(|real| seen.insert(real)));
        let found = read(wanted);
        wanted = found.iter().flat_map(Instructions::imported).collect();
        all.extend(found);
    }
    all.extend(read(INSTRUCTION_FILES.map(String::from).into()));
    all
}

impl Instructions {
    fn imported(&self) -> Vec<String> {
        let folder = dunce::canonicalize(&self.path).unwrap_or_default().with_file_name("");
        let resolve = |import: String| match import.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => slashed(&home.join(rest)),
            None => slashed(&folder.join(import)),
        };
        imports(&self.text).into_iter().map(resolve).collect()
    }
}

/// The text of those that a pack of the worktree lacks. No text is said twice.
pub fn beside(all: &[Instructions], worktree: &Path) -> String {
    let is_packed = |it: &&Instructions| !is_personal(&it.path) && worktree.join(&it.path).exists();
    let (packed, others): (Vec<_>, Vec<_>) = all.iter().partition(is_packed);
    let mut said = BTreeSet::from_iter(packed.iter().map(|it| it.text.as_str()).chain([""]));
    let section = |Instructions { path, text }: &Instructions| match is_personal(path) {
        true => format!("The user's instructions for all projects:\n{text}\n\n"),
        false => format!("The user's instructions in {path}:\n{text}\n\n"),
    };
    others.into_iter().filter(|it| said.insert(&it.text)).map(section).collect()
}
