//! The second half of a MOVE: the row where the lines go in, and their depth and gaps there.

use std::borrow::Cow;
use std::iter::successors;

use super::{Arrival, MovedLines, attached_above, is_edge, text_above, text_from};
use crate::locate::{Pattern, RowRange};
use crate::patch::{Locator, Verb};
use crate::plan::lines::already_applied::maybe_applied;
use crate::plan::lines::choice::Choice;
use crate::plan::lines::depth::{Depth, step_at};
use crate::plan::lines::draft::Splice;
use crate::plan::lines::edit::{Gaps, TextEdit};
use crate::plan::lines::gaps;
use crate::plan::lines::haystack::Haystack;
use crate::plan::lines::verdict::{EditVerdict, Placement};
use crate::plan::{Cause, Count, Rule};
use crate::syntax::{self, BlockKind, Language, LineStart, Role, depth, net_brackets, shallower_above};
use crate::text::{Lines, Rows, indent, is_blank, trim};

/// The verdict if there is nothing to place: the cut found no lines, or the edit names no place in a file that has
/// text.
pub fn precluded<'a>(file: &Haystack<'_>, arrival: Arrival<'_>) -> Option<EditVerdict<'a>> {
    if arrival.lines.is_some() {
        let lacks_place = arrival.lacks_place && text_from(file.text, 0).is_some();
        return lacks_place.then(|| EditVerdict::Refused(Cause::NoDestination.into()));
    }
    // An earlier run has left the cut's snippet here.
    let snippet = if let Locator::Text(snippet) = &arrival.cut.snippet { Pattern::new(&snippet.lines) } else { None };
    Some(match snippet.map(|snippet| file.finder.exact(snippet)).as_deref() {
        Some([rows]) if !arrival.is_from_same_file => EditVerdict::AlreadyApplied(rows.clone(), Rule::ContentStands),
        _ => EditVerdict::NoOp(0..0, Vec::new()),
    })
}

/// Puts the lines beside the target that ends at `end`.
pub fn splice<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    choice: &Choice,
    end: usize,
    moved: &MovedLines,
) -> EditVerdict<'a> {
    let (text, target, lines) = (file.text, choice.rows.start..end, moved.rows());
    let shape = MovedCode::of(file.language, moved);
    let (row, margin) = match edit.verb() {
        _ if edit.snippet.is_none() => (end, Vec::new()),
        Verb::InsertBefore => (attached_above(file, target.start), margin_above(text, target.start)),
        _ if may_be_sibling(file, &target, lines[0]) => {
            return EditVerdict::Refused(Cause::UnclearDestination.at([target]));
        }
        _ => place_below(file, &target, &shape),
    };
    let fitted = fit(file, &lines, row, &margin);
    let is_from_same_file = edit.arrival.is_some_and(|arrival| arrival.is_from_same_file);
    if let Some(rows) = copy_beside(text, &fitted, row).filter(|_| !is_from_same_file) {
        return maybe_applied([rows]).into();
    }
    let usual = if file.language == Language::Python && margin.is_empty() && shape.declares { 2 } else { 1 };
    let gap = |neighbour: Option<usize>| {
        let is_first_or_last = neighbour.is_some() && is_edge(text, neighbour, depth(&fitted[0]));
        if is_first_or_last { 0 } else { moved.gap.unwrap_or(usual) }
    };
    let gaps = Gaps { above: gap(text_above(text, row)), below: gap(text_from(text, row)), has_separator: false };
    // Without `clings_above`, the lines of several moves to one place keep the order of the patch.
    let mut splices = vec![Splice::new(row..row, fitted, false)];
    gaps::add(&mut splices, edit, gaps, &(row..row));
    let placement = Placement::new(choice.rows.clone(), target, splices, choice.rule);
    EditVerdict::Placed(Placement { count: Some(Count::MovedLines(lines.len())), may_repeat: false, ..placement })
}

/// Whether lines that go after the header of an `if` or a loop start as it does, and so may be meant for below its end.
fn may_be_sibling(file: &Haystack<'_>, target: &RowRange, first: &[u8]) -> bool {
    let header = file.text.line(target.start);
    let is_open = file.block_at(target.start).is_some_and(|it| it.kind == BlockKind::Control && it.body == target.end);
    is_open && depth(header) == depth(first) && syntax::first_word(trim(header)) == syntax::first_word(trim(first))
}

/// What the moved lines are.
struct MovedCode {
    declares: bool,
    has_body: bool,
    /// A method that stays one, wherever it was.
    takes_self: bool,
    depth: usize,
}

impl MovedCode {
    fn of(language: Language, moved: &MovedLines) -> Self {
        let lines = moved.rows();
        Self {
            declares: syntax::declaration(language, &lines).is_some(),
            has_body: lines.iter().any(|line| !is_blank(line) && depth(line) > depth(lines[0])),
            takes_self: language == Language::Python && syntax::is_method(&lines),
            depth: depth(lines[0]),
        }
    }

    /// Whether it belongs beside the block of this kind and with this header, and not into it.
    fn is_peer_of(&self, kind: BlockKind, header: &[u8]) -> bool {
        let is_no_deeper = self.depth <= depth(header) && !self.takes_self;
        match kind {
            BlockKind::Function => self.declares,
            BlockKind::Type | BlockKind::Section => self.declares && is_no_deeper,
            BlockKind::Data => (self.declares || self.has_body) && is_no_deeper,
            BlockKind::Control => false,
        }
    }
}

/// The row and the indentation of lines that go after the target. A function that is moved after `def a():` goes below
/// all of `a`, and not into it.
fn place_below(file: &Haystack<'_>, target: &RowRange, moved: &MovedCode) -> (usize, Vec<u8>) {
    let text = file.text;
    let last = text_above(text, target.end).unwrap_or(target.start);
    let peer = |header: usize| {
        let block = file.block_at(header).filter(|block| moved.is_peer_of(block.kind, text.line(header)))?;
        Some((block.end, indent(text.line(header)).to_vec()))
    };
    if let Some(place) = target.clone().filter_map(peer).find(|(end, _)| *end >= target.end) {
        return place;
    }
    // In Python, the last line of a body also ends its block, so a function that follows it goes beside that block.
    let outer = successors(shallower_above(text, last), |&row| shallower_above(text, row));
    if let Some(place) = outer.filter_map(peer).filter(|(end, _)| *end == last + 1).last() {
        return place;
    }
    let line = text.line(last);
    let is_whole_block = file.block_at(target.start).is_some_and(|block| block.end == target.end);
    let next = text_from(text, target.end).map(|row| text.line(row));
    let margin = match next {
        _ if is_whole_block => indent(text.line(target.start)).to_vec(),
        Some(next) if depth(next) > depth(line) => indent(next).to_vec(),
        Some(next) if net_brackets(line) > 0 && closes(next) => margin_inside(text, last),
        // The last line of a call or a list that is spread over several.
        _ if net_brackets(line) < 0 && !closes(line) => {
            indent(text.line(shallower_above(text, last).unwrap_or(last))).to_vec()
        }
        _ => indent(line).to_vec(),
    };
    (target.end, margin)
}

fn closes(line: &[u8]) -> bool {
    let is_keyword = matches!(Role::of(line), Role::End | Role::Else | Role::Branch | Role::Finally);
    is_keyword || matches!(trim(line), [b'}' | b']' | b')', ..] | [b'<', b'/', ..])
}

/// The margin of lines that go right above the row. Above a closer, they are the last of its block.
fn margin_above(text: &Lines, row: usize) -> Vec<u8> {
    let line = text.line(row);
    if !closes(line) {
        return indent(line).to_vec();
    }
    let above = (0..row).rev().map(|row| text.line(row)).filter(|line| !is_blank(line));
    let shallowest = above.take_while(|inner| depth(inner) > depth(line)).min_by_key(|inner| depth(inner));
    shallowest.map_or_else(|| margin_inside(text, row), |inner| indent(inner).to_vec())
}

/// One level deeper than the row, for a block that has no line to go by.
fn margin_inside(text: &Lines, row: usize) -> Vec<u8> {
    let level = text
        .iter()
        .filter(|line| !trim(line).starts_with(b"*") && !is_blank(line))
        .map(indent)
        .find(|it| !it.is_empty());
    [indent(text.line(row)), level.unwrap_or(b"    ")].concat()
}

/// The lines at the margin. Those that start inside a string keep their bytes.
fn fit<'a>(file: &Haystack<'_>, lines: &[&[u8]], row: usize, margin: &[u8]) -> Vec<Cow<'a, [u8]>> {
    let starts: Vec<LineStart> = syntax::line_starts(file.language, lines.iter().copied()).collect();
    let is_level = |row: &usize| text_above(file.text, *row).is_some() && indent(file.text.line(*row)) == margin;
    let file_step =
        || step_at(file.text, text_from(file.text, row).into_iter().chain(text_above(file.text, row)).find(is_level)?);
    let non_blank: Vec<&[u8]> = lines.iter().copied().filter(|line| !is_blank(line)).collect();
    let shift = || Depth::Shift { from: indent(lines[0]).to_vec(), to: margin.to_vec() };
    let depth = Depth::between(&[(indent(lines[0]), margin)], &non_blank, file_step).unwrap_or_else(shift);
    let fit = |(line, start): (&&[u8], LineStart)| match start {
        LineStart::String => line.to_vec(),
        _ => depth.apply(line).into_owned(),
    };
    lines.iter().zip(starts).map(fit).map(Cow::Owned).collect()
}

/// The rows right above or below the row that hold these lines already.
fn copy_beside(text: &Lines, lines: &[Cow<'_, [u8]>], row: usize) -> Option<RowRange> {
    let starts = [text_above(text, row).and_then(|last| (last + 1).checked_sub(lines.len())), text_from(text, row)];
    let holds = |rows: &RowRange| {
        rows.end <= text.count() && rows.clone().zip(lines).all(|(row, line)| text.line(row) == &**line)
    };
    starts.into_iter().flatten().map(|start| start..start + lines.len()).find(holds)
}
