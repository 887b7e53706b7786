//! Whether the declarations of a merge are those that the two sides wrote.

use super::lines::Merged;
use crate::syntax::{Language, decorator_end, duplicates};

/// The rows of the result with a decorator that now stands above another declaration, or with a name that each side
/// defined anew.
pub fn clashes(language: Language, merged: &Merged<'_>) -> Vec<usize> {
    let rows = Vec::from_iter(merged.lines.iter().map(|line| line.trim_ascii_end()));
    let is_only_on = |side: usize, row: usize| merged.origins[row][1 - side].is_none();
    // The line below it is one that its own side has elsewhere. A header that the other side rewrote is not.
    let has_moved_on = |row: usize, side: usize| {
        let end = is_only_on(side, row).then(|| decorator_end(language, &rows, row))??;
        let heir = (end..rows.len()).find(|&below| !rows[below].is_empty())?;
        Some(merged.origins[heir][side]? > merged.origins[row][side]? + (heir - row))
    };
    let passed = (0..rows.len()).filter(|&row| (0..2).any(|side| has_moved_on(row, side) == Some(true)));

    let theirs = Vec::from_iter((0..rows.len()).filter(|&row| is_only_on(1, row)));
    let doubled = duplicates(language, &rows, &theirs).into_iter().filter(|twin| is_only_on(0, twin.other_row));
    passed.chain(doubled.map(|twin| twin.other_row)).collect()
}
