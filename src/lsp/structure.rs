//! The patch as text: its outline, its folds and its tidy form.

use foldhash::HashSet;
use gen_lsp_types::{DocumentSymbol, FoldingRange, SymbolKind, TextEdit};

use super::document::OpenDocument;
use crate::patch::{self, Action, Edit, FileBlock, Format, Locator, Patch, Span};

/// From the FILE line, if there is one, to the end of the last edit.
fn extent(patch: &Patch<'_>, file: &FileBlock<'_>) -> Span {
    let above = patch.directives.partition_point(|directive| directive.start <= file.path_span.start);
    let directive = above.checked_sub(1).map(|index| &patch.directives[index]).filter(|_| patch.format == Format::Ap);
    let spans = || file.edits.iter().map(|edit| &edit.span).chain([&file.path_span]).chain(directive);
    spans().map(|span| span.start).min().unwrap_or(0)..spans().map(|span| span.end).max().unwrap_or(0)
}

pub fn outline(document: &OpenDocument) -> Vec<DocumentSymbol> {
    #[expect(deprecated, reason = "the type has no constructor that leaves the field out")]
    let symbol = |name: String, kind, whole: &Span, own: &Span, children| DocumentSymbol {
        name,
        kind,
        range: document.range(whole),
        selection_range: document.range(own),
        children,
        detail: None,
        tags: None,
        deprecated: None,
    };
    let patch = document.patch();
    let files = patch.files.iter().filter(|file| !file.path.trim().is_empty()).map(|file| {
        let edits = file.edits.iter().map(|edit| {
            let first_line = edit.span.start..document.line_at(edit.span.start).end.min(edit.span.end);
            symbol(title(edit), SymbolKind::Function, &edit.span, &first_line, None)
        });
        symbol(file.path.to_string(), SymbolKind::File, &extent(&patch, file), &file.path_span, Some(edits.collect()))
    });
    files.collect()
}

fn title(edit: &Edit<'_>) -> String {
    let lines = match &edit.action {
        Action::Lines(lines) => lines,
        Action::Create { .. } | Action::CreateFolder => return "CREATE".into(),
        Action::Recreate { .. } => return "RECREATE".into(),
        Action::CodeBlock { .. } => return "code block".into(),
        Action::Rename { to } => return format!("RENAME {to}"),
        Action::Remove { .. } => return "DELETE".into(),
        Action::SetExecutable(_) => return "change of mode".into(),
    };
    let verb = lines.keyword();
    let place = match &lines.snippet {
        Locator::Start => "^",
        Locator::End => "$",
        Locator::Text(text) => text.trimmed_lines().first().map_or("", |line| line.trim()),
    };
    format!("{verb} {place:.80}")
}

pub fn folds(document: &OpenDocument) -> Vec<FoldingRange> {
    let patch = document.patch();
    let blocks = || patch.files.chunk_by(FileBlock::shares_edits_with).map(|files| &files[0]);
    let edits = blocks().flat_map(|file| &file.edits).map(|edit| edit.span.clone());
    let ranges = blocks().map(|file| extent(&patch, file)).chain(edits).map(|span| document.range(&span));
    let tall = ranges.filter(|range| range.start.line < range.end.line);
    tall.map(|range| FoldingRange { start_line: range.start.line, end_line: range.end.line, ..Default::default() })
        .collect()
}

/// Only a whole AP patch is formatted, and only if that loses no line, as it would the prose of an answer.
/// One that lacks its END may have been cut off, and must not be made to look whole.
pub fn format(document: &OpenDocument) -> Option<Vec<TextEdit>> {
    let patch = Some(document.patch()).filter(|it| it.format == Format::Ap && it.faults.is_empty() && it.closed)?;
    let written = patch::write_with_comments(&patch, &document.text);
    let disabled = patch.comments.iter().filter(|comment| comment.keyword_start.is_some()).map(|it| &it.span);
    let respelled = patch.directives.iter().chain(disabled).flat_map(|span| document.text[span.clone()].lines().next());
    let kept: HashSet<&str> = written.text.lines().chain(respelled).map(str::trim).chain([""]).collect();
    if !written.losses.is_empty() || document.text.lines().any(|line| !kept.contains(line.trim())) {
        return None;
    }
    let text = if document.text.contains("\r\n") { written.text.replace('\n', "\r\n") } else { written.text };
    Some(Vec::from_iter(
        (text != document.text).then(|| TextEdit::new(document.range(&(0..document.text.len())), text)),
    ))
}
