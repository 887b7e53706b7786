//! The map of a pack.

use std::fmt::Write;

use super::block::PromptBlock;
use super::{File, Reason, Shown};
use crate::report::one_line;

/// The files as an indented tree. More than `depth` names down, those that are not shown are only counted.
pub fn tree(files: &[File], depth: usize) -> PromptBlock {
    let mut text = String::new();
    let listed: Vec<&File> =
        files.iter().filter(|file| !matches!(file.reason(), Some(Reason::Seen | Reason::Prompt))).collect();
    folder(&mut text, &listed, 0, 0, depth);
    PromptBlock::fenced("## Tree\n", "", &text)
}

/// `files` are sorted, and share their first `start` bytes.
fn folder(text: &mut String, files: &[&File], start: usize, level: usize, depth: usize) {
    let name = |file: &'_ File| file.path[start..].find('/').map_or(file.path.len(), |slash| start + slash + 1);
    let mut line = String::new();
    let mut hidden = 0;
    for group in files.chunk_by(|a, b| a.path[start..name(a)] == b.path[start..name(b)]) {
        let (first, end) = (group[0], name(group[0]));
        let has_shown = level + 1 >= depth && group.iter().any(|file| file.is_shown());
        if level >= depth && !has_shown {
            hidden += group.len();
            continue;
        }
        let is_leaf = end == first.path.len();
        let is_folded = level + 1 >= depth && !has_shown;
        line.clear();
        line.extend((0..level).map(|_| "  ").chain([&*one_line(&first.path[start..end])]));
        let _ = match &first.shown {
            _ if !is_leaf && is_folded => write!(line, " [{} not shown]", group.len()),
            Shown::Parts if is_leaf => write!(line, " [in part]"),
            Shown::Outline if is_leaf => write!(line, " [outline]"),
            Shown::No(Reason::Budget | Reason::NoOutline) if is_leaf => write!(line, " [not shown]"),
            Shown::No(reason) if is_leaf => write!(line, " [{reason}]"),
            _ => Ok(()),
        };
        text.extend([&line, "\n"]);
        if !is_leaf && !is_folded {
            folder(text, group, end, level + 1, depth);
        }
    }
    if hidden > 0 {
        let _ = writeln!(text, "{}[{hidden} more not shown]", "  ".repeat(level));
    }
}
