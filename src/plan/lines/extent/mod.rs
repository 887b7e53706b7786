//! The third stage: how far a target reaches from its snippet. To a tail, to the end of a block, over blank lines.

mod branches;
mod nesting;

use super::choice::Choice;
use super::edit::TextEdit;
use super::haystack::Haystack;
use crate::locate::{Pattern, RowRange, blanks_above, blanks_below};
use crate::patch::Locator;
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, LocatorPart, Repair};
use crate::syntax::{Brackets, Language, depth, is_word_byte};
use crate::text::{Rows, indent, is_blank, non_blank_range, trim};
use branches::unclear_end;
use nesting::missed_closer;

const BALANCED: [i32; 3] = [0; 3];

/// One past the target's last row, and the repair that it took. `tails` are the matches of the edit's tail.
pub fn target_end(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    Choice { rows: snippet, scope, .. }: &Choice,
    tails: &[RowRange],
) -> Result<(usize, Option<Repair>), Rejection> {
    if matches!(edit.source.tail, Some(Locator::End)) {
        return Ok((file.text.count(), None));
    }
    if let Some(tail) = edit.tail() {
        let (rows, repair) = tail_rows(file, edit, tail, snippet, tails)?;
        if scope.is_block && rows.start >= scope.end {
            return Err(Cause::OutsideAnchor(LocatorPart::Tail).at([rows]));
        }
        return Ok((rows.end, repair));
    }
    if !edit.source.scope_end {
        return Ok((snippet.end, None));
    }
    match branches::scope_end(file, edit, snippet)? {
        Some(end) => Ok((end, None)),
        None => Ok((snippet.end, Some(Repair::NoBlock))),
    }
}

/// The rows with the blank lines that the edit takes in on either side.
pub fn with_blank_lines(file: &Haystack<'_>, edit: &TextEdit<'_>, rows: RowRange) -> RowRange {
    let (mut above, mut below) = (edit.source.leading_blank_lines, edit.source.trailing_blank_lines);
    let sides = [Some(edit.old_side), Some(edit.content).filter(|_| edit.only_moves_blank_lines())];
    for lines in sides.into_iter().flatten().filter(|_| edit.snippet.is_some()) {
        let text = non_blank_range(lines);
        above = above.max(text.start);
        // Blank lines that end the snippet of a range lie inside it.
        below = below.max(if edit.source.tail.is_some() { 0 } else { lines.len() - text.end });
    }
    if let Some(Locator::Text(tail)) = &edit.source.tail
        && tail.verbatim
    {
        below = below.max(tail.lines.len() - non_blank_range(&tail.lines).end);
    }
    rows.start - blanks_above(file.text, rows.start, above)..rows.end + blanks_below(file.text, rows.end, below)
}

fn tail_rows(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    tail: Pattern<'_>,
    snippet: &RowRange,
    all: &[RowRange],
) -> Result<(RowRange, Option<Repair>), Rejection> {
    let below = &all[all.partition_point(|rows| rows.start < snippet.end)..];
    let wanted = || left_open_by(file, edit);
    let snippet_lines = || snippet.clone().map(|row| file.text.line(row));
    let ends_snippet = edit.snippet.is_some_and(|snippet| snippet.ends_with(tail));
    let missed = |end: usize| missed_closer(file.language, file.text, edit, snippet.start..end);
    let is_needless = match below {
        [] => ends_snippet || (edit.new_side() == Some(tail) && all.is_empty()),
        _ => ends_snippet && open_after(file.language, snippet_lines()) == wanted() && missed(snippet.end).is_none(),
    };
    // A tail such as `---` could be the snippet's own last line or the next such line.
    let is_bare = !tail.keys().flatten().any(|&byte| is_word_byte(byte) || b")]}".contains(&byte));
    if let Some(first) = below.first().filter(|_| is_needless && is_bare) {
        return Err(Cause::Ambiguous(LocatorPart::Tail, 2).at([snippet.end - 1..snippet.end, first.clone()]));
    }
    if is_needless {
        return Ok((snippet.clone(), Some(Repair::NeedlessTail)));
    }
    let [first, others @ ..] = below else { return Err(Cause::TailAbove.at(all.iter().rev().cloned())) };
    // An insert may follow the first match, also one that closes an inner block, if it is indented like that.
    let own = indent(file.text.line(first.end - 1));
    let is_level = |content: Pattern<'_>| indent(content.first()) == own && indent(tail.last()) == own;
    if others.is_empty() || (edit.is_insert() && !own.is_empty() && edit.new_side().is_some_and(is_level)) {
        return Ok((first.clone(), None));
    }
    let balancing = (wanted() == BALANCED).then(|| balancing(file, snippet.start, below)).flatten();
    let balancing = closer_in_sample(file, edit, tail, snippet, below).or(balancing);
    let mut closing = balancing.unwrap_or(first);
    if let Some(end) = missed(closing.end) {
        let holder = below.get(below.partition_point(|rows| rows.end < end)).filter(|rows| rows.start < end);
        closing = holder.ok_or_else(|| unclear_end(closing.end, end))?;
    }
    if let Some(rival) = tail_by_depth(file, edit, tail, snippet, below).filter(|it| it.end > closing.end) {
        return Err(unclear_end(closing.end, rival.end));
    }
    Ok((closing.clone(), (closing != first).then_some(Repair::ClosingTail)))
}

/// No brackets are counted in a document. There a tail such as `}`, written as deep as a snippet that opens a bracket, is
/// the first match at that depth.
fn closer_in_sample<'m>(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    tail: Pattern<'_>,
    snippet: &RowRange,
    below: &'m [RowRange],
) -> Option<&'m RowRange> {
    let opener = edit.snippet.filter(|_| file.language.is_prose())?.first();
    let is_level = |line: &[u8]| indent(line) == indent(opener);
    let ends_deeper = !edit.is_insert() && edit.new_side().is_some_and(|content| !is_level(content.last()));
    let is_pair =
        matches!(trim(opener), [.., b'{' | b'(' | b'[']) && matches!(trim(tail.last()), [b'}' | b')' | b']', ..]);
    if !is_pair || !is_level(tail.last()) || ends_deeper {
        return None;
    }
    let (text, top) = (file.text, depth(file.text.line(snippet.start)));
    let closer = (snippet.end..text.count()).find(|&row| !is_blank(text.line(row)) && depth(text.line(row)) <= top)?;
    below.iter().find(|rows| rows.end == closer + 1)
}

/// In languages such as Python: the first match of the tail, within the snippet's block, that is indented as the tail
/// is.
fn tail_by_depth<'m>(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    tail: Pattern<'_>,
    snippet: &RowRange,
    below: &'m [RowRange],
) -> Option<&'m RowRange> {
    let (own, depth_at) = (indent(tail.first()), |row: usize| indent(file.text.line(row)));
    let is_spelled = !own.is_empty() && indent(edit.snippet?.first()) == depth_at(snippet.start);
    if !file.language.is_indented() || !is_spelled || depth(file.text.line(below[0].start)) <= depth(tail.first()) {
        return None;
    }
    let end = file.block_at(snippet.start)?.end;
    below.iter().take_while(|rows| rows.end <= end).find(|rows| depth_at(rows.start) == own)
}

/// The brackets that an edit's range is to leave open.
fn left_open_by(file: &Haystack<'_>, edit: &TextEdit<'_>) -> [i32; 3] {
    let content = if edit.is_insert() { &[] } else { edit.content };
    open_after(file.language, content.iter().map(|line| line.as_bytes()))
}

/// The first tail that leaves no bracket open. The search ends where the enclosing block does.
fn balancing<'m>(file: &Haystack<'_>, start: usize, tails: &'m [RowRange]) -> Option<&'m RowRange> {
    let (mut brackets, mut row) = (Brackets::new(file.language), start);
    for tail in tails {
        while row < tail.end {
            brackets.feed(file.text.line(row));
            row += 1;
            if brackets.open().iter().any(|&open| open < 0) {
                return None;
            }
        }
        if brackets.open() == BALANCED {
            return Some(tail);
        }
    }
    None
}

fn open_after<'a>(language: Language, lines: impl Iterator<Item = &'a [u8]>) -> [i32; 3] {
    let mut brackets = Brackets::new(language);
    lines.for_each(|line| brackets.feed(line));
    brackets.open()
}
