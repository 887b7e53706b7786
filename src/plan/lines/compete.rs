//! Finds a later patch in an answer that is a second try at an earlier one, and not a next step.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::candidates;
use super::edit::TextEdit;
use super::haystack::Haystack;
use crate::locate::{Pattern, RowRange, Tolerance};
use crate::syntax::Language;
use crate::text::Lines;

/// Maps the number of each competing edit to that of the earlier one. `patches` has each patch's edits to `text`.
///
/// Two edits compete if they quote the same lines of the file, or if the second reverts the first.
pub fn competitors(text: &Lines, language: Language, patches: &[Vec<TextEdit<'_>>]) -> HashMap<usize, usize> {
    let file = Haystack::new(text, language);
    file.finder.prepare(patches.iter().flatten().flat_map(TextEdit::locators));
    let mut quoted: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    let mut swaps: HashMap<Swap<'_>, usize> = HashMap::default();
    let mut competitors = HashMap::default();
    for edits in patches {
        let quotes: Vec<Option<RowRange>> = edits.iter().map(|edit| quoted_rows(&file, edit)).collect();
        // A series of commits may well come back to a place.
        for (edit, rows) in edits.iter().zip(&quotes).filter(|(edit, _)| !edit.source.counted) {
            let (old, new) = swap(edit);
            let rival = rows.as_ref().and_then(|rows| nested_quote(&quoted, rows));
            let undone = swaps.get(&(new, old)).copied().filter(|_| old != new && rows.is_none());
            competitors.extend(rival.or(undone).map(|earlier| (edit.number, earlier)));
        }
        for (edit, rows) in edits.iter().zip(quotes) {
            quoted.extend(rows.map(|rows| (rows.start, (rows.end, edit.number))));
            swaps.insert(swap(edit), edit.number);
        }
    }
    competitors
}

/// What an edit takes out, and what it puts in.
type Swap<'a> = (Option<Pattern<'a>>, Option<Pattern<'a>>);

fn swap<'a>(edit: &TextEdit<'a>) -> Swap<'a> {
    (edit.snippet.filter(|_| !edit.is_insert()), edit.new_side())
}

/// The snippet's match, if it has just one.
fn quoted_rows(file: &Haystack<'_>, edit: &TextEdit<'_>) -> Option<RowRange> {
    let found = candidates::find(file, edit, Tolerance::Exact).ok()?;
    let [scope] = &found.scopes[..] else { return None };
    scope.first(file, &found.matches).filter(|_| scope.below(&found.matches).len() <= 1).cloned()
}

/// An edit whose quote holds the rows or lies in them. Neighbouring hunks only share some of their context.
fn nested_quote(quoted: &BTreeMap<usize, (usize, usize)>, rows: &RowRange) -> Option<usize> {
    let outer = quoted.range(..=rows.start).next_back().filter(|(_, (end, _))| *end >= rows.end);
    let inner = || quoted.range(rows.clone()).find(|(_, (end, _))| *end <= rows.end);
    outer.or_else(inner).map(|(_, &(_, edit))| edit)
}
