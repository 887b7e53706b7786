//! Recognises an edit that an earlier run has applied, by finding its content in the file.

use foldhash::HashSet;

use super::candidates::{Candidates, SearchScope};
use super::choice::{Choice, ChoiceContext, named_by_position};
use super::depth::{Depth, Pair};
use super::edit::TextEdit;
use super::haystack::Haystack;
use super::verdict::{EditVerdict, Remains};
use crate::locate::{Line, Pattern, RowRange, blanks_above, blanks_below};
use crate::patch::Position;
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, Rule};
use crate::syntax::{self, depth};
use crate::text::{Rows, indent, is_blank, non_blank_range, trim};

/// Content with more matches than this proves nothing.
const MAX_PLACES: usize = 256;

/// How content compares with lines that have its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum WhitespaceMatch {
    Same,
    OtherBlankLines,
    OtherDepth,
}

pub fn maybe_applied(places: impl IntoIterator<Item = RowRange>) -> Rejection {
    Cause::MaybeApplied.at(places)
}

/// Each match of the content in the scopes, with the indentation and blank lines that the edit would have given it.
pub fn places(file: &Haystack<'_>, edit: &TextEdit<'_>, scopes: &[SearchScope]) -> Vec<RowRange> {
    let Some(content) = edit.new_side().filter(|_| !edit.is_insert()) else { return Vec::new() };
    let matches = file.finder.exact(content);
    let in_scopes =
        scopes.iter().flat_map(|scope| scope.overlapping(&matches).into_iter().chain(scope.below(&matches)));
    in_scopes.take(MAX_PLACES + 1).filter(|rows| is_as_written(file, edit, rows)).cloned().collect()
}

/// The evidence that an earlier run applied an edit whose snippet is gone. `places` are the matches of its content.
pub fn remains<'t>(
    file: &Haystack<'t>,
    edit: &TextEdit<'t>,
    places: &[RowRange],
    context: ChoiceContext<'_, 't>,
) -> Option<Remains> {
    if edit.only_deletes() {
        return Some(Remains::Nothing);
    }
    let rows = places.get(context.cursor.passed(places)).or(places.first())?;
    if is_only_context(file, edit, rows) {
        return Some(Remains::Nothing);
    }
    let is_accounted_for = places.len() <= MAX_PLACES && places.len() == context.siblings.writers_of(edit);
    (is_accounted_for && shares_a_name(edit) && !may_start_old_range(file, edit, rows))
        .then(|| Remains::Content(rows.clone()))
}

/// Like [`remains`], for a snippet that may have been a part of a line: the content must occur inside exactly one line.
pub fn remains_in_line(file: &Haystack<'_>, edit: &TextEdit<'_>, scopes: &[SearchScope]) -> Option<Remains> {
    let is_part = edit.may_be_part && !edit.is_range() && edit.snippet?.lines().len() == 1;
    let content = edit.new_side().filter(|_| is_part && shares_a_name(edit))?;
    let is_in_scope = |row: &usize| scopes.iter().any(|scope| (scope.anchor.start..scope.end).contains(row));
    let rows = file.finder.within_lines(content, file.language).into_iter().map(|(row, _)| row).filter(is_in_scope);
    match rows.collect::<Vec<_>>()[..] {
        [row] if trim(file.text.line(row)) != trim(content.first()) => Some(Remains::Content(row..row + 1)),
        _ => None,
    }
}

/// Whether snippet and content share a name. `TIMEOUT = 30` and `TIMEOUT = 60` do; `return 0` and `return 1` do not.
pub fn shares_a_name(edit: &TextEdit<'_>) -> bool {
    let quoted = edit.snippet.into_iter().chain(edit.tail()).flat_map(Pattern::keys);
    let names: HashSet<&[u8]> = quoted.flat_map(syntax::names).collect();
    edit.content.iter().flat_map(|line| syntax::names(line.as_bytes())).any(|name| names.contains(name))
}

/// Whether the edit only drops lines at its snippet's ends. Then its content is context, which a first run finds too.
///
/// ```text
///  init();      <- stands before the edit and after it
/// -debug();
/// ```
fn is_only_context(file: &Haystack<'_>, edit: &TextEdit<'_>, rows: &RowRange) -> bool {
    let (Some(snippet), Some(content)) = (edit.snippet, edit.new_side()) else { return false };
    let (old, new): (Vec<_>, Vec<_>) = (snippet.keys().collect(), content.keys().collect());
    let Some(start) = old.windows(new.len()).position(|part| part == new) else { return false };
    // At an edge of the file there is no room for a misquoted line.
    let has_room_above = blanks_above(file.text, rows.start, usize::MAX) < rows.start;
    let has_room_below = rows.end + blanks_below(file.text, rows.end, usize::MAX) < file.text.count();
    (start > 0 && has_room_above) || (start + new.len() < old.len() && has_room_below)
}

/// Whether the content at `rows` may be only the start of the old range, which the edit fails to find because it
/// misquotes a locator.
///
/// ```text
/// def load(path):        <- the content, which is to replace all of the function
///     return read(path)  <-
///     log(path)          <- still in the block, so the edit is not done
/// ```
fn may_start_old_range(file: &Haystack<'_>, edit: &TextEdit<'_>, rows: &RowRange) -> bool {
    if !edit.is_range() {
        return false;
    }
    if let Some(block) = file.block_at(rows.start) {
        return block.end > rows.end;
    }
    let snippet_stands = edit.snippet.is_some_and(|snippet| !file.finder.exact(snippet).is_empty());
    let tail_follows = |tail| file.finder.exact(tail).last().is_some_and(|last| last.end > rows.end);
    snippet_stands || edit.tail().is_some_and(tail_follows)
}

/// Recognises an applied edit whose snippet still matches, because the file has duplicates of the line that was edited.
///
/// ```text
/// 12  retries = 5    <- the content, where the hunk's line number points
/// 40  retries = 3    <- the snippet, which must not be changed as well
/// ```
pub fn despite_matches<'t>(
    file: &Haystack<'t>,
    edit: &TextEdit<'t>,
    Candidates { matches, .. }: &Candidates,
    context: ChoiceContext<'_, 't>,
) -> Option<EditVerdict<'t>> {
    if edit.is_insert() || named_by_position(file, edit, matches).is_some() {
        return None;
    }
    let stated = at_position(file, edit).filter(|rows| !matches.iter().any(|snippet| covers(snippet, rows)));
    let Some(last) = matches.last() else {
        return stated.map(|rows| EditVerdict::AlreadyApplied(rows, Rule::ContentStands));
    };
    if let Some(rows) = stated {
        return Some(gone(file, edit, rows, last, context));
    }
    if edit.position == Some(Position::EndOfFile) && edit.only_deletes() {
        return Some(maybe_applied([last.clone()]).into());
    }
    if edit.is_anchored() {
        return None;
    }
    if let [first, _, ..] = &matches[..]
        && let Some((rows, WhitespaceMatch::Same)) = around(file, edit, first).filter(|(rows, _)| covers(rows, last))
    {
        return Some(EditVerdict::AlreadyApplied(rows, Rule::ContentStands));
    }
    // An earlier run edited the match below the previous edit, and left the duplicates above it.
    let cursor = context.cursor;
    if cursor.was_done && cursor.passed(matches) == matches.len() {
        let below = places(file, edit, &[SearchScope::below_row(cursor.end, file)]);
        return below.into_iter().next().map(|rows| gone(file, edit, rows, last, context));
    }
    None
}

/// Recognises an applied edit whose content is right under its anchor, while its snippet matches further down.
///
/// ```text
/// # Uploads          <- the anchor
/// timeout = 60       <- the content
///
/// # Downloads
/// timeout = 30       <- the snippet
/// ```
pub fn under_anchor<'t>(
    file: &Haystack<'t>,
    edit: &TextEdit<'t>,
    Choice { rows: snippet, scope, .. }: &Choice,
    context: ChoiceContext<'_, 't>,
) -> Option<EditVerdict<'t>> {
    let content = edit.new_side().filter(|_| edit.is_anchored() && !edit.is_insert())?;
    let rows = content.starting_from(file.text, scope.anchor.end)?;
    let is_replacement =
        rows.end <= snippet.start && is_as_written(file, edit, &rows) && !is_only_context(file, edit, &rows);
    if !is_replacement || context.siblings.turn(edit).count > 1 {
        return None;
    }
    // An anchor that opens no block, such as a comment, covers only the lines down to the next blank one.
    let is_elsewhere = !scope.is_block && (rows.end..snippet.start).any(|row| is_blank(file.text.line(row)));
    Some(if is_elsewhere {
        gone(file, edit, rows, snippet, context)
    } else {
        maybe_applied([rows, snippet.clone()]).into()
    })
}

fn gone<'t>(
    file: &Haystack<'t>,
    edit: &TextEdit<'t>,
    rows: RowRange,
    duplicate: &RowRange,
    context: ChoiceContext<'_, 't>,
) -> EditVerdict<'t> {
    let remains = remains(file, edit, std::slice::from_ref(&rows), context);
    let failure = maybe_applied([rows, duplicate.clone()]);
    match remains {
        Some(remains) => EditVerdict::Gone(failure, remains),
        None => failure.into(),
    }
}

/// Content that stands where a diff's line number or end-of-file mark puts it.
pub fn at_position(file: &Haystack<'_>, edit: &TextEdit<'_>) -> Option<RowRange> {
    let content = edit.new_side()?;
    let at = |row: usize| content.through(file.text, row.saturating_add(non_blank_range(edit.content).start), 0);
    let rows = match edit.position? {
        Position::Rows { new, .. } if edit.snippet.is_none() => at(new)?,
        Position::Rows { old, new } => at(new).or_else(|| at(old))?,
        Position::EndOfFile => content.ending_above(file.text, file.text.count())?,
    };
    Some(rows).filter(|rows| is_as_written(file, edit, rows))
}

/// The verdict on content that holds its own snippet, and stands around the target.
///
/// ```text
/// try:
///     os.remove(path)    <- the snippet still matches
/// except OSError:
/// ```
pub fn around_target<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    snippet: &RowRange,
    target: &RowRange,
) -> Option<EditVerdict<'a>> {
    let (rows, layout) = around(file, edit, snippet)?;
    let is_covered = covers(&rows, target) && rows != *target;
    match layout {
        WhitespaceMatch::Same if is_covered => Some(EditVerdict::AlreadyApplied(rows, Rule::ContentStands)),
        WhitespaceMatch::OtherBlankLines if is_covered => Some(maybe_applied([rows]).into()),
        WhitespaceMatch::Same if edit.tail().is_some() && runs_on(file, snippet, rows.end..target.end) => {
            Some(maybe_applied([rows, target.end - 1..target.end]).into())
        }
        _ => None,
    }
}

/// Whether the rows in `rest` leave the block or paragraph that the snippet starts, as when the tail has matched the
/// next function's `return`.
fn runs_on(file: &Haystack<'_>, snippet: &RowRange, rest: RowRange) -> bool {
    let own = depth(file.text.line(snippet.start));
    match file.block_at(snippet.start) {
        Some(block) => !rest.is_empty() && block.end < rest.end,
        None => rest.map(|row| file.text.line(row)).any(|line| is_blank(line) || depth(line) < own),
    }
}

/// A larger match of the content that contains the snippet's match at `rows`, and how its whitespace compares.
fn around(file: &Haystack<'_>, edit: &TextEdit<'_>, rows: &RowRange) -> Option<(RowRange, WhitespaceMatch)> {
    let (text, snippet, content) = (file.text, edit.snippet?, edit.new_side().filter(|_| !edit.is_insert())?);
    let first = trim(snippet.first());
    let offsets = content.keys().enumerate().filter(|&(_, key)| key == first).take(MAX_PLACES);
    let mut matches = offsets.filter_map(|(offset, _)| content.through(text, rows.start, offset));
    let found = matches.find(|found| found.end >= rows.end && found != rows)?;
    let is_off = snippet.beside(text, rows.clone()).any(|(line, row)| indent(line) != indent(text.line(row)));
    let is_level = |line: &[u8]| indent(line) == indent(snippet.first());
    let shares_depth = is_level(content.first()) || content.written().any(|line| trim(line) == first && is_level(line));
    Some((found.clone(), layout(file, edit, content, found, is_off && shares_depth)))
}

/// The rows of the content's match, without the context lines at its ends, which the snippet has too.
pub fn own_rows(file: &Haystack<'_>, edit: &TextEdit<'_>, mut rows: RowRange) -> RowRange {
    let Some(snippet) = edit.snippet.filter(|_| !edit.is_insert()) else { return rows };
    let key = |row: usize| trim(file.text.line(row));
    let with_text = |rows: RowRange| rows.filter(|&row| !key(row).is_empty());
    let head = with_text(rows.clone()).zip(snippet.keys()).take_while(|&(row, own)| key(row) == own);
    rows.start = head.last().map_or(rows.start, |(row, _)| row + 1);
    let foot = with_text(rows.clone()).rev().zip(snippet.keys().rev()).take_while(|&(row, own)| key(row) == own);
    rows.end = foot.last().map_or(rows.end, |(row, _)| row);
    rows
}

fn covers(outer: &RowRange, inner: &RowRange) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Whether the content's match at `rows` also has the whitespace that the edit would have written.
fn is_as_written(file: &Haystack<'_>, edit: &TextEdit<'_>, rows: &RowRange) -> bool {
    let Some(content) = edit.new_side() else { return false };
    let (own, actual) = (indent(content.first()), indent(file.text.line(rows.start)));
    let shares_depth = edit.snippet.is_some_and(|snippet| indent(snippet.first()) == own);
    let may_move = shares_depth && (own.is_empty() || (!actual.is_empty() && own[0] != actual[0]));
    layout(file, edit, content, rows.clone(), may_move) == WhitespaceMatch::Same
}

fn layout(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    content: Pattern<'_>,
    rows: RowRange,
    may_move: bool,
) -> WhitespaceMatch {
    let text = file.text;
    let pair = |(line, row)| (indent(line), indent(text.line(row)));
    let pairs: Vec<Pair<'_>> = content.beside(text, rows.clone()).map(pair).collect();
    let depth = Depth::between(&pairs, &content.written().collect::<Vec<_>>(), || None);
    let blanks = content.lines().iter().map(|line: &Line<'_>| is_blank(line.as_bytes()));
    if !depth.is_some_and(|depth| may_move || depth == Depth::Same) {
        WhitespaceMatch::OtherDepth
    } else if edit.verbatim || blanks.eq(rows.map(|row| is_blank(text.line(row)))) {
        WhitespaceMatch::Same
    } else {
        WhitespaceMatch::OtherBlankLines
    }
}
