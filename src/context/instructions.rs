//! `AGENTS.md`, `CLAUDE.md` and the files that they import.

use std::path::Path;

use super::checkout::Checkout;
use super::choose::{Chooser, Chosen, EntryKind};
use super::instruction_files::instructed_folder;
use super::read::FileReader;
use super::{File, Reason};
use crate::text::Fence;

/// As in Claude Code.
pub const MAX_IMPORT_DEPTH: usize = 5;

/// Keeps one of a folder's files of instructions that say the same, as when one is a link to the other.
pub(super) fn drop_duplicates(files: &mut Vec<File>, root: &Path) {
    let is_read = |file: &&mut File| file.is_rule && file.is_shown() && instructed_folder(&file.path).is_some();
    let mut instructions = Vec::from_iter(files.iter_mut().filter(is_read));
    instructions.sort_by_cached_key(|file| (!file.is_named, root.join(&file.path).is_symlink()));
    let mut seen = foldhash::HashSet::default();
    for file in instructions {
        if !seen.insert((instructed_folder(&file.path).map(String::from), file.digest)) && !file.is_named {
            file.leave_out(Reason::Duplicate);
        }
    }
    files.retain(|file| file.is_selected || file.reason() != Some(&Reason::Duplicate));
}

/// Makes a rule of each file of the project that Claude's instructions import. It is shown once, however often it is
/// imported.
pub(super) fn add_imports(files: &mut Vec<File>, chooser: &Chooser, reader: &FileReader, git: Option<&Checkout>) {
    let is_claudes = |file: &&File| {
        let is_claudes = instructed_folder(&file.path).is_some() && !file.path.ends_with("AGENTS.md");
        file.is_rule && file.is_shown() && is_claudes
    };
    let mut wanted = Vec::from_iter(files.iter().filter(is_claudes).flat_map(imported_by));
    for _ in 0..MAX_IMPORT_DEPTH {
        for path in std::mem::take(&mut wanted) {
            let at = match files.binary_search_by(|file| file.path.cmp(&path)) {
                Ok(at) if files[at].is_rule => continue,
                Ok(at) => at,
                Err(at) => {
                    // A repository must not be able to name just any ignored file of the user's.
                    let is_shared = path.ends_with(".md") || git.is_none_or(|git| git.tracks(&path));
                    if !is_shared || !chooser.admits(&path) {
                        continue;
                    }
                    // Read as a link, since any folder on its way may be one.
                    let chosen =
                        Chosen { path, kind: EntryKind::Link, is_named: false, is_rule: true, is_selected: false };
                    let Some(file) = reader.read(chosen).filter(File::is_shown) else { continue };
                    files.insert(at, file);
                    at
                }
            };
            if files[at].is_shown() {
                files[at].is_rule = true;
                wanted.extend(imported_by(&files[at]));
            }
        }
    }
}

/// Paths from the root. Those that leave it are dropped.
fn imported_by(file: &File) -> Vec<String> {
    let resolve = |import: String| {
        let mut parts = Vec::from_iter(file.path.split('/'));
        parts.pop();
        for part in import.split('/') {
            match part {
                "" | "~" => return None,
                "." => {}
                ".." => _ = parts.pop()?,
                name => parts.push(name),
            }
        }
        Some(parts.join("/"))
    };
    imports(file.text()).into_iter().filter_map(resolve).collect()
}

/// The paths that a Markdown text marks with `@` outside its code.
pub fn imports(text: &str) -> Vec<String> {
    let (mut paths, mut opener) = (Vec::new(), None);
    for line in text.lines() {
        match (Fence::parse(line.trim()), opener) {
            (Some(fence), None) => opener = Some(fence),
            (Some(fence), Some(open)) if fence.closes(open) => opener = None,
            (_, Some(_)) => {}
            (None, None) => paths.extend(line.split('`').step_by(2).flat_map(at_paths)),
        }
    }
    paths
}

/// The paths that a text marks with `@`, as in `see @docs/style.md.` A backslash keeps a blank in one.
pub fn at_paths(text: &str) -> impl Iterator<Item = String> {
    let starts = text
        .match_indices('@')
        .filter(|(at, _)| text[..*at].chars().next_back().is_none_or(|before| before.is_whitespace() || before == '('));
    starts.map(|(at, _)| {
        let rest = &text[at + 1..];
        let end = rest.match_indices(char::is_whitespace).find(|(at, _)| !rest[..*at].ends_with('\\'));
        let path = rest[..end.map_or(rest.len(), |(at, _)| at)].trim_end_matches(['.', ',', ';', ':', '?', '!', ')']);
        path.trim_start_matches("./").replace("\\ ", " ")
    })
}
