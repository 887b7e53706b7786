//! Which form of AP says exactly what a patch means.

use std::borrow::Cow;

use crate::patch::read::{is_fenced_block, is_taken_for_a_directive, second_edit};
use crate::patch::{Action, FileBlock, Locator, Patch, Value, Verb};
use crate::text::{is_blank, non_blank_range};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// With an ID. Other patchers read it too.
    Plain,
    Quoted,
}

fn values<'v, 'a>(file: &'v FileBlock<'a>) -> impl Iterator<Item = &'v Value<'a>> {
    file.edits.iter().flat_map(|edit| {
        let text = |locator: &'v Locator<'a>| if let Locator::Text(text) = locator { Some(text) } else { None };
        let (anchors, others) = match &edit.action {
            Action::Lines(edit) => {
                (&edit.anchors[..], [text(&edit.snippet), edit.tail.as_ref().and_then(text), Some(&edit.content)])
            }
            Action::Create { content, .. } | Action::Recreate { content } => (&[][..], [Some(content), None, None]),
            _ => (&[][..], [None; 3]),
        };
        let place = edit.action.destination().map(|it| &it.insert).into_iter().flat_map(move |insert| {
            insert.anchors.iter().chain([&insert.snippet].into_iter().chain(&insert.tail).filter_map(text))
        });
        anchors.iter().chain(others.into_iter().flatten()).chain(place)
    })
}

impl Dialect {
    /// Plain wherever that loses nothing, unless a patch that was quoted should stay so.
    pub fn of(files: &[FileBlock<'_>], stays_quoted: bool) -> Self {
        let needs_quotes = |file: &FileBlock<'_>| {
            values(file).any(|value| {
                (value.verbatim && (stays_quoted || has_edges(value))) || is_fenced_block(&file.path, value)
            }) || file.edits.iter().any(|edit| second_edit(&file.path, &edit.action).is_some())
        };
        if files.iter().any(needs_quotes) { Self::Quoted } else { Self::Plain }
    }

    /// The lines that may count. Of a plain value's blank ends, only those of a line edit's content can.
    pub fn lines_of<'v>(self, value: &'v Value<'_>, verb: Option<Verb>, is_compact: bool) -> &'v [Cow<'v, str>] {
        match verb {
            _ if value.verbatim => &value.lines,
            Some(verb) if is_compact || (verb == Verb::InsertBefore && self == Self::Plain) => &value.lines,
            Some(_) => &value.lines[..non_blank_range(&value.lines).end],
            None => value.trimmed_lines(),
        }
    }
}

/// Whether the value has what plain AP takes for layout: blanks at its ends, or a closing remark.
fn has_edges(value: &Value<'_>) -> bool {
    let remarks = value.lines.iter().rev().take_while(|line| line.trim_start().starts_with('#')).count();
    let above_remarks = value.lines.iter().rev().nth(remarks);
    value.trimmed_lines().len() != value.lines.len()
        || value.lines.iter().any(|line| line.ends_with([' ', '\t']))
        || above_remarks.is_some_and(|line| is_blank(line.as_bytes()))
}

/// Whether the quoted dialect could take this path for a directive, a value or a comment.
pub fn needs_quoting(path: &str) -> bool {
    let first_word = path.split(|letter: char| letter == ':' || letter.is_whitespace()).next().unwrap_or_default();
    path.starts_with(['>', '#', '`', '~']) || !first_word.contains(['.', '/'])
}

/// The patch's own ID if it can stay, else one made from its text, so that the output is reproducible.
pub fn free_id(patch: &Patch<'_>) -> String {
    let lines = || {
        let paths = patch.files.iter().map(|file| &file.path);
        paths.chain(patch.files.iter().flat_map(values).flat_map(|value| &value.lines))
    };
    let is_free = |id: &str| !lines().any(|line| is_taken_for_a_directive(id, line));
    if let Some(id) = patch.id.filter(|id| is_free(id)) {
        return id.into();
    }
    let mut hash = lines().fold(0, |hash, line| xxhash_rust::xxh3::xxh3_64_with_seed(line.as_bytes(), hash));
    loop {
        let id = format!("{:08x}", hash as u32);
        if is_free(&id) {
            return id;
        }
        hash = xxhash_rust::xxh3::xxh3_64(&hash.to_le_bytes());
    }
}
