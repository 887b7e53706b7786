//! Directives with the patch's ID, and paths.

use gen_lsp_types::{CompletionItem, CompletionItemKind as Kind, TextEdit};

use super::document::OpenDocument;
use crate::patch::{Patch, Span};
use crate::plan::RelPath;

const DIRECTIVES: [(&str, &str); 24] = [
    ("FILE", "Opens the edits to the files whose paths are on the next lines"),
    ("REPLACE", "Swaps the target for the content"),
    ("INSERT_AFTER", "Puts the content below the target"),
    ("INSERT_BEFORE", "Puts the content above the target"),
    ("DELETE", "Removes the target, or with no snippet the whole file"),
    ("REPLACE_ALL", "Swaps every occurrence of the snippet for the content"),
    ("MOVE", "Takes the target to another place, or to another file"),
    ("CREATE", "Makes a file from the content, or with none a folder"),
    ("RECREATE", "Overwrites the file with the content"),
    ("RENAME", "Moves the file to the path on the next line"),
    ("END", "Ends the patch"),
    ("AMEND", "Goes on from the patch that was last refused, cut off or failed its check"),
    ("READ", "Asks to see the paths on the next lines"),
    ("GREP", "Asks for the lines that match the patterns on the next lines"),
    ("anchor", "Lines above the snippet that narrow the search"),
    ("snippet", "The lines to find: the target, or its start"),
    ("snippet_tail", "The last lines of the target"),
    ("content", "The new lines"),
    ("scope_end", "The target runs to the end of the block that the snippet opens"),
    ("to", "The file that a MOVE takes its lines to"),
    ("after", "The lines that a MOVE puts its own below"),
    ("before", "The lines that a MOVE puts its own above"),
    ("include_leading_blank_lines 1", "The target takes in blank lines above it"),
    ("include_trailing_blank_lines 1", "The target takes in blank lines below it"),
];

pub fn items(document: &OpenDocument, at: usize) -> Vec<CompletionItem> {
    let (patch, line) = (document.patch(), document.line_at(at));
    let typed = line.start..at;
    let above = patch.directives.iter().rfind(|directive| directive.end < line.start);
    let words = |directive: &Span| document.text[directive.clone()].split_whitespace();
    let awaits_path = |directive: &&Span| {
        let last = words(directive).take(2).find(|word| matches!(*word, "FILE" | "RENAME" | "to" | "READ"));
        last.is_some() && document.text[directive.end..line.start].trim().is_empty()
    };
    match above {
        _ if above.filter(awaits_path).is_some() => paths(document, &typed).unwrap_or_default(),
        Some(_) => directives(document, &typed, &id_above(document, &patch, line.start), &DIRECTIVES),
        None => {
            let fresh = format!("{:08x} ", fastrand::u32(..));
            directives(document, &typed, &fresh, &[("AP 3.2", "Starts a patch, with a new ID")])
        }
    }
}

/// What a directive at this offset starts with: the ID and a space, or in the quoted dialect nothing.
pub fn id_above(document: &OpenDocument, patch: &Patch<'_>, offset: usize) -> String {
    let above = patch.directives.iter().take_while(|directive| directive.start < offset);
    let mut lines = above.map(|directive| document.text[directive.clone()].trim_start());
    let is_header = |line: &&str| line.split_whitespace().take(2).any(|word| word == "AP");
    let line = lines.clone().filter(is_header).last().or_else(|| lines.next()).unwrap_or_default();
    let id = line.split_whitespace().next().filter(|word| !matches!(*word, "AP" | "FILE"));
    id.map_or_else(String::new, |id| format!("{id} "))
}

fn directives(document: &OpenDocument, typed: &Span, id: &str, known: &[(&str, &str)]) -> Vec<CompletionItem> {
    let start = document.text[typed.clone()].to_lowercase();
    let items = known.iter().enumerate().filter_map(|(order, &(keyword, detail))| {
        let whole = format!("{id}{keyword}");
        // The ID may have been typed, or left to the completion.
        let filter = [keyword, &whole].into_iter().find(|it| it.to_lowercase().starts_with(&start))?;
        Some(CompletionItem {
            detail: Some(detail.into()),
            filter_text: Some(filter.into()),
            sort_text: Some(format!("{order:02}")),
            ..item(document, typed, keyword.into(), whole.clone(), Kind::Keyword)
        })
    });
    items.collect()
}

fn paths(document: &OpenDocument, typed: &Span) -> Option<Vec<CompletionItem>> {
    let mut folder = document.workspace().ok()?.root().to_owned();
    let mut name = typed.clone();
    if let Some((parent, _)) = document.text[typed.clone()].rsplit_once('/') {
        let root = folder.clone();
        folder = dunce::canonicalize(root.join(RelPath::new(parent).ok()?.as_str()))
            .ok()
            .filter(|it| it.starts_with(root))?;
        name.start += parent.len() + 1;
    }
    let entries = folder.read_dir().ok()?.flatten().filter_map(|entry| {
        let label = entry.file_name().into_string().ok().filter(|label| RelPath::new(label).is_ok())?;
        let (label, kind) = if entry.path().is_dir() { (label + "/", Kind::Folder) } else { (label, Kind::File) };
        Some(item(document, &name, label.clone(), label, kind))
    });
    Some(entries.collect())
}

fn item(document: &OpenDocument, typed: &Span, label: String, text: String, kind: Kind) -> CompletionItem {
    let text_edit = Some(TextEdit::new(document.range(typed), text).into());
    CompletionItem { label, kind: Some(kind), text_edit, ..CompletionItem::default() }
}
