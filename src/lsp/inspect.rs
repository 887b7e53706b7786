//! What the edit under the cursor does, and where.

use std::fmt::Write;

use bstr::ByteSlice;
use gen_lsp_types::{Contents, Hover, Location, MarkupContent, MarkupKind};

use super::document::{DryRun, OpenDocument, location, touches};
use crate::patch::{Action, Edit, Locator, Value};
use crate::plan::EditStatus;
use crate::report::{diff, followup::fence_for};
use crate::text::{Rows, trim};

const MOST_HOVER_LINES: usize = 200;

pub fn hover(document: &OpenDocument, at: usize) -> Option<Hover> {
    let patch = document.patch();
    let (number, file, edit) = patch.edits().find(|(_, _, edit)| touches(&edit.span, at))?;
    let DryRun { workspace, plan } = document.trial(&patch, Some(number))?;
    let mut text = format!("Edit {number} of {}: ", file.path);
    match plan.refusals.first() {
        Some(refusal) => _ = write!(text, "{}.\n{}\n", refusal.cause, refusal.cause.help()),
        None if plan.edits[number - 1].status == EditStatus::Done => text += "applied already\n",
        None => {
            let diff = diff::unified(&workspace.preview(&plan.changes).ok()?);
            let lines =
                diff.lines().skip(1).skip_while(|line| line.starts_with(b"--- a") || line.starts_with(b"+++ b"));
            text.replace_range(text.len() - 2.., "\n");
            for (count, line) in lines.take(MOST_HOVER_LINES + 1).enumerate() {
                _ = writeln!(text, "{}", if count < MOST_HOVER_LINES { line.to_str_lossy() } else { "…".into() });
            }
        }
    }
    // All of it is in the fence, so that nothing from the patch or the file is taken for Markdown.
    let fence = fence_for(&text);
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: format!("{fence}diff\n{text}{fence}") };
    Some(Hover { contents: Contents::MarkupContent(contents), range: Some(document.range(&edit.span)) })
}

/// The lines that the locator under the cursor finds. For a refused edit, the twins or the nearest lines.
pub fn definition(document: &OpenDocument, at: usize) -> Option<Vec<Location>> {
    let patch = document.patch();
    let (number, _, edit) =
        patch.edits().find(|(_, file, edit)| touches(&file.path_span, at) || touches(&edit.span, at))?;
    let trial = document.trial(&patch, None)?;
    let refusals = trial.plan.refusals.iter().filter(|refusal| refusal.edit == Some(number));
    let mut places: Vec<_> = refusals.flat_map(|refusal| &refusal.excerpts).map(|it| it.focus.clone()).collect();
    match trial.plan.edits.get(number - 1)?.rows.clone() {
        _ if !touches(&edit.span, at) => places = vec![Default::default()],
        Some(target) => places = vec![other_locator(&trial, number, edit, at, &target).unwrap_or(target)],
        None => {}
    }
    let path = trial.path_of(number).filter(|path| trial.workspace.root().join(path.as_str()).exists())?;
    places.iter().map(|rows| location(&trial.workspace, path, rows)).collect()
}

/// The first row of the anchor or the tail, if the cursor is in one: the nearest that reads like it.
fn other_locator(
    trial: &DryRun,
    number: usize,
    edit: &Edit<'_>,
    at: usize,
    target: &std::ops::Range<usize>,
) -> Option<std::ops::Range<usize>> {
    let Action::Lines(edit) = &edit.action else { return None };
    let tail = edit
        .tail
        .iter()
        .filter_map(|tail| if let Locator::Text(text) = tail { Some((text, target.end)) } else { None });
    let anchors = edit.anchors.iter().map(|anchor| (anchor, target.start + 1));
    let (value, limit): (&Value<'_>, _) = anchors.chain(tail).find(|(value, _)| touches(&value.span, at))?;
    let (first, lines) = (value.trimmed_lines().first()?.as_bytes(), trial.lines_of(number)?);
    (0..limit.min(lines.count())).rfind(|&row| trim(lines.line(row)) == trim(first)).map(|row| row..row + 1)
}
