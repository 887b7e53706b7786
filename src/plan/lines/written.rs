//! The lines that edits write between two rows of a text.
//!
//! They stand in the order of the patch, unless that would part an earlier edit's lines from the code that they belong to.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::attached::{attached_above, only_annotates};
use super::haystack::Haystack;
use crate::syntax::{self, BlockKind, Language, depth};
use crate::text::{Lines, Rows, is_blank};

pub struct WrittenLine<'t> {
    pub line: Cow<'t, [u8]>,
    pub by: usize,
    pub removed_by: Option<usize>,
    /// Whether it belongs to the row above.
    pub clings_above: bool,
    pub is_gap: bool,
}

/// Moves the `index` of new lines down, past those with which other edits go on with a block or a section that they end.
pub fn past_block(language: Language, written: &[WrittenLine<'_>], index: usize, new: &dyn Rows) -> usize {
    let mut lines = (0..new.count()).map(|row| new.line(row));
    let Some(margin) = lines.find(|line| !is_blank(line)).map(depth) else { return index };
    let starts_section = language.has_sections() && syntax::declaration(language, new) == Some(BlockKind::Section);
    let goes_on = |run: &&[WrittenLine<'_>]| {
        let first = run.iter().find(|it| !is_blank(&it.line));
        first.is_some_and(|first| first.clings_above && (starts_section || depth(&first.line) > margin))
    };
    let runs = written[index..].chunk_by(|above, below| above.by == below.by);
    index + runs.take_while(goes_on).map(<[_]>::len).sum::<usize>()
}

/// Moves the `index` of new code up, past the decorators and comments that other edits have given to the next
/// line. `row_below` follows all the written lines.
pub fn above_decorators(
    language: Language,
    written: &[WrittenLine<'_>],
    index: usize,
    new: &dyn Rows,
    row_below: &[u8],
) -> usize {
    let owner = written.get(index).map_or(row_below, |next| &next.line);
    if is_blank(owner) || only_annotates(language, new) {
        return index;
    }
    let start = written[..index].iter().rposition(|it| is_blank(&it.line)).map_or(0, |blank| blank + 1);
    // A stray CR in content must not make a row of its own.
    let lines = written[start..index].iter().map(|it| &*it.line).chain([owner]).map(|line| line.replace("\r", ""));
    let text = Lines::new(bstr::join("\n", lines).into());
    start + attached_above(&Haystack::new(&text, language), index - start)
}
