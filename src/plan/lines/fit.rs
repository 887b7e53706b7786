//! The fourth stage: the indentation that content gets. It keeps its own, unless it shares its snippet's wrong depth.

use std::borrow::Cow;

use foldhash::HashMap;

use super::depth::{Depth, Pair, step_at};
use super::edit::{Fitted, TextEdit};
use super::haystack::Haystack;
use super::strings;
use crate::locate::{Pattern, RowRange, blanks_below, likeness};
use crate::patch::Verb;
use crate::plan::Cause;
use crate::syntax;
use crate::text::{Rows, indent, is_blank, non_blank_range, trim, trim_end};

/// A line of the snippet, and the file's indentation of it.
type QuotedLine<'a> = (&'a [u8], &'a [u8]);

/// The content of an edit whose snippet stands at `rows`, and whose target ends at `end`.
pub fn fit<'a>(file: &Haystack<'_>, edit: &TextEdit<'a>, rows: &RowRange, end: usize) -> Result<Fitted<'a>, Cause> {
    match moved(file, edit, rows, end)? {
        Some(moved) if moves_new_label(file, edit, &moved, rows.start..end) => Err(Cause::UnclearDepth),
        Some(moved) => strings::restore(file, edit, &(rows.start..end), moved),
        None => Ok(edit.content.iter().map(|line| Cow::Borrowed(line.as_bytes())).collect()),
    }
}

/// Whether re-indenting would move a new label, such as C's `done:`. Labels are outdented from their code, so the right
/// column of one that was written at column 0 is unknown.
fn moves_new_label(file: &Haystack<'_>, edit: &TextEdit<'_>, moved: &Fitted<'_>, target: RowRange) -> bool {
    let labels = edit.content.iter().zip(moved).filter(|(line, _)| syntax::is_label(file.language, line.as_bytes()));
    let mut moved_labels = labels.filter(|(_, moved)| !indent(moved).is_empty());
    moved_labels.any(|(_, moved)| !target.clone().any(|row| file.text.line(row) == &**moved))
}

/// None if the content stays as it was written.
fn moved<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    rows: &RowRange,
    end: usize,
) -> Result<Option<Fitted<'a>>, Cause> {
    let written = edit.content.iter().map(|line| line.as_bytes());
    let (Some(snippet), Some(content)) = (edit.snippet, edit.new_side()) else { return Ok(None) };
    let quotes = snippet.beside(file.text, rows.clone()).map(|(line, row)| (line, indent(file.text.line(row))));
    if quotes.clone().all(|(line, actual)| indent(line) == actual) {
        return Ok(None);
    }
    let quotes: Vec<QuotedLine<'_>> = quotes.collect();
    let pairs: Vec<Pair<'_>> = quotes.iter().map(|&(line, actual)| (indent(line), actual)).collect();
    let lines: Vec<&[u8]> = content.written().collect();
    let rule = |pairs: &[Pair<'_>]| Depth::between(pairs, &lines, || step_at(file.text, rows.start));
    let shifted = |depth: Depth| written.clone().map(|line| depth.apply(line)).collect();
    // A value's first line often loses its indentation alone.
    let only_first = pairs.len() > 1 && pairs[1..].iter().all(|(written, actual)| written == actual);

    if edit.is_insert() {
        let nearest = if edit.verb() == Verb::InsertBefore { 0 } else { pairs.len() - 1 };
        let depth = rule(&pairs).filter(|_| !only_first).or_else(|| rule(&pairs[nearest..=nearest]));
        let depth = depth.unwrap_or(Depth::Same);
        return Ok(Some(shifted(depth_of_insert(file, edit, content, &pairs, depth, rows.start..end)?)));
    }
    // An edit that only indents has moved its snippet, and a second run must not move it further.
    let is_in_place = snippet == content && lines.iter().map(|line| indent(line)).eq(pairs.iter().map(|it| it.1));
    if is_in_place || !shares_depth(edit, content, &quotes) {
        return Ok(None);
    }
    if only_first {
        let first = Depth::Shift { from: pairs[0].0.into(), to: pairs[0].1.into() };
        let is_first = |line: &[u8]| std::ptr::eq(line, content.first()) && indent(line) == pairs[0].0;
        return Ok(Some(written.map(|line| if is_first(line) { first.apply(line) } else { line.into() }).collect()));
    }
    match rule(&pairs) {
        Some(_)
            if pairs[0].0.is_empty()
                && syntax::may_leave_its_function(file.language, &lines, file.text, rows.start..end) =>
        {
            Err(Cause::UnclearDepth)
        }
        Some(depth) => Ok(Some(with_odd_margins(file, shifted(depth), rows.end..end, pairs[0].1))),
        None => line_by_line(file, written, &quotes).map(Some),
    }
}

/// Keeps the indentation of a line that uses other whitespace than its range, such as a tab among spaces, if the
/// content has it unchanged.
fn with_odd_margins<'a>(file: &Haystack<'_>, mut content: Fitted<'a>, range: RowRange, margin: &[u8]) -> Fitted<'a> {
    let odd = range.map(|row| file.text.line(row)).filter(|line| !is_blank(line) && !line.starts_with(margin));
    let odd: HashMap<_, _> = odd.map(|line| ((indent(line).len(), trim(line)), line)).collect();
    for line in content.iter_mut().filter(|line| !odd.is_empty() && line.starts_with(margin)) {
        if let Some(own) = odd.get(&(indent(line).len(), trim(line))).map(|own| own.to_vec()) {
            *line = own.into();
        }
    }
    content
}

/// How to re-indent inserted content: by `depth`, the rule that fits the snippet, or not at all.
///
/// A statement that is written at its snippet's depth moves with the snippet. A function at column 0 after the last
/// line of a body stays at column 0.
fn depth_of_insert(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    content: Pattern<'_>,
    pairs: &[Pair<'_>],
    depth: Depth,
    target: RowRange,
) -> Result<Depth, Cause> {
    let (text, own) = (file.text, indent(content.first()));
    let next_row = target.end + blanks_below(text, target.end, usize::MAX);
    let next = if next_row < text.count() { indent(text.line(next_row)) } else { b"" };
    let last = (target.start..target.end).rev().map(|row| text.line(row)).find(|line| !is_blank(line));
    let last_line = last.unwrap_or_default();
    let (last, moved) = (indent(last_line), depth.apply(content.first()));
    let is_after = edit.verb() == Verb::InsertAfter;
    let declares = is_after && edit.declares(file.language);
    let is_at_snippet = pairs.iter().any(|&(written, actual)| written == own && actual != own);
    let starts_body = is_after && !declares && next.len() > last.len() && own != next && indent(&moved) == next;
    if !is_at_snippet && !starts_body {
        return Ok(Depth::Same);
    }
    let lines = edit.content_lines();
    let gap = edit.gaps.above + non_blank_range(edit.content).start;
    let is_at_top = || syntax::is_top_level(file.language, &lines, gap, last_line).ok_or(Cause::UnclearDepth);
    if is_after && own.is_empty() && next.is_empty() && is_at_top()? {
        return Ok(Depth::Same);
    }
    if !(declares && own.is_empty() && file.language.is_indented() && next.len() < last.len()) {
        return Ok(depth);
    }
    // AP allows any content at column 0. But a declaration after a block is taken to be top-level, unless it is a
    // method.
    let function = syntax::outermost_function(file.language, text, target.end - 1);
    match function.map(|row| indent(text.line(row))).filter(|margin| !margin.is_empty()) {
        Some(method) if syntax::is_method(&lines) => Ok(Depth::Shift { from: Vec::new(), to: method.into() }),
        None if syntax::is_method(&lines) && syntax::is_in_class_body(text, target.end - 1) => Ok(depth),
        _ if next.is_empty() => Ok(Depth::Same),
        _ if indent(&moved) == next => Ok(depth),
        _ => Err(Cause::UnclearDepth),
    }
}

/// For a snippet whose lines are off by different amounts: each content line gets the file's indentation of the most
/// similar snippet line.
fn line_by_line<'a>(
    file: &Haystack<'_>,
    lines: impl Iterator<Item = &'a [u8]>,
    quotes: &[QuotedLine<'_>],
) -> Result<Fitted<'a>, Cause> {
    const REACH: usize = 50;
    let mut next = 0;
    let fit = |line: &'a [u8]| {
        let own = indent(line);
        let ahead = quotes.iter().enumerate().skip(next).take(REACH);
        if let Some((number, (_, actual))) = ahead.clone().find(|(_, quote)| trim_end(quote.0) == trim_end(line)) {
            next = number + 1;
            return Ok([actual, &line[own.len()..]].concat().into());
        }
        let level = quotes[next.saturating_sub(REACH)..].iter().take(2 * REACH).filter(|it| indent(it.0) == own);
        let score = |quote: &&QuotedLine<'_>| (likeness(quote.0, line) * 100.0) as u32;
        let is_agreed = |best: &&QuotedLine<'_>| score(best) >= 50 || level.clone().all(|other| other.1 == best.1);
        let is_trusted = || quotes.iter().any(|&(line, actual)| !actual.is_empty() && indent(line) == actual);
        match level.clone().max_by_key(score).filter(is_agreed) {
            _ if is_blank(line) => Ok(line.into()),
            Some((_, actual)) => Ok([actual, &line[own.len()..]].concat().into()),
            None if file.language.is_indented() && !is_trusted() => Err(Cause::UnclearDepth),
            None if is_trusted() => Ok(line.into()),
            None => {
                let (first, actual) = (indent(quotes[0].0), quotes[0].1);
                Ok(line.strip_prefix(first).map_or(line.into(), |rest| [actual, rest].concat().into()))
            }
        }
    };
    lines.map(fit).collect()
}

/// Whether a replacement was written at the same wrong depth as its snippet.
fn shares_depth(edit: &TextEdit<'_>, content: Pattern<'_>, quotes: &[QuotedLine<'_>]) -> bool {
    let own = indent(content.first());
    let (first, actual) = quotes[0];
    if own == indent(first) {
        return true;
    }
    let is_carried =
        |line: &[u8]| content.written().any(|other| trim(other) == trim(line) && indent(other) == indent(line));
    let depths = || quotes.iter().map(|quote| indent(quote.0).len());
    let margin = content.written().map(|line| indent(line).len()).min();
    let has_same_margin = depths().min() != depths().max() && depths().min() == margin;
    let carries = quotes.iter().take(100).any(|&(line, actual)| indent(line) != actual && is_carried(line));
    (edit.verbatim && carries) || (own != actual && (carries || has_same_margin))
}
