//! The second half of a MOVE: the row where the lines go in, and their depth and gaps there.

use std::borrow::Cow;
use std::iter::successors;

use super::attached::{are_decorators, attached_above};
use super::{Arrival, MovedLines, is_edge, margin, text_above, text_from};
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
use crate::syntax::{self, BlockKind, Code, Language, LineStart, depth, shallower_above};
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
    let is_from_same_file = edit.arrival.is_some_and(|arrival| arrival.is_from_same_file);
    let is_before = edit.verb() == Verb::InsertBefore;
    let (row, margin) = if edit.snippet.is_none() {
        (end, Vec::new())
    } else if is_before {
        let row = if shape.decorates { target.start } else { attached_above(file, target.start) };
        (row, margin::above(file, target.start))
    } else if may_be_sibling(file, &target, &shape, lines[0])
        || is_from_same_file && shape.declares && is_own_header(file, &target, moved)
    {
        return EditVerdict::Refused(Cause::UnclearDestination.at([target]));
    } else {
        place_below(file, &target, &shape)
    };
    // Labels and directives line up with their own kind, and not with statements.
    let margin = match shape.first_code {
        _ if edit.snippet.is_none() => None,
        Some(_) if shape.is_case => margin::of_case(file, if is_before { target.start } else { row }, is_before),
        Some(_) => None,
        None => margin::of_directive(file, target.start, is_before).or((shape.depth == 0).then(Vec::new)),
    }
    .unwrap_or(margin);
    let fitted = fit(file, &lines, shape.first_code, row, &margin);
    if let Some(rows) = copy_beside(text, &fitted, row).filter(|_| !is_from_same_file) {
        return maybe_applied([rows]).into();
    }
    let usual = if file.language == Language::Python && margin.is_empty() && shape.declares { 2 } else { 1 };
    // A function that had no blank line around it among statements needs one among functions.
    let leaves_its_function = shape.declares && shape.has_body && depth(&fitted[0]) < shape.depth;
    let own_gap = moved.gap.filter(|&gap| gap > 0 || !leaves_its_function);
    let gap = |neighbour: Option<usize>| {
        let is_first_or_last = neighbour.is_some() && is_edge(text, neighbour, depth(&fitted[0]));
        if is_first_or_last { 0 } else { own_gap.unwrap_or(usual) }
    };
    let gaps = Gaps { above: gap(text_above(text, row)), below: gap(text_from(text, row)), has_separator: false };
    // Without `clings_above`, the lines of several moves to one place keep the order of the patch.
    let mut splices = vec![Splice::new(row..row, fitted, false)];
    gaps::add(&mut splices, edit, gaps, &(row..row));
    let placement = Placement::new(choice.rows.clone(), target, splices, choice.rule);
    EditVerdict::Placed(Placement { count: Some(Count::MovedLines(lines.len())), may_repeat: false, ..placement })
}

/// Whether lines that go after the header of an `if` or a loop start as it does, and so may be meant for below its end.
fn may_be_sibling(file: &Haystack<'_>, target: &RowRange, moved: &MovedCode, first: &[u8]) -> bool {
    let header = file.text.line(target.start);
    let is_open = file.block_at(target.start).is_some_and(|it| it.kind == BlockKind::Control && it.body == target.end);
    let starts_alike = syntax::first_word(trim(header)) == syntax::first_word(trim(first));
    let are_cases = moved.is_case && moved.has_body && margin::is_case(file.language, header);
    is_open && (are_cases || starts_alike && depth(header) == depth(first))
}

/// Whether the target is the header of a function that held the lines. They may be meant for its top, or to leave it.
fn is_own_header(file: &Haystack<'_>, target: &RowRange, moved: &MovedLines) -> bool {
    target.clone().any(|header| {
        let block = file.block_at(header).filter(|it| it.kind == BlockKind::Function && target.end <= it.body);
        block.is_some_and(|it| (header..it.body).any(|row| moved.owners.iter().any(|own| own == file.text.line(row))))
    })
}

/// What the moved lines are.
struct MovedCode {
    declares: bool,
    has_body: bool,
    /// A method that stays one, wherever it was.
    takes_self: bool,
    decorates: bool,
    is_case: bool,
    /// The line that gives them their depth. None if they are only directives.
    first_code: Option<usize>,
    depth: usize,
}

impl MovedCode {
    fn of(language: Language, moved: &MovedLines) -> Self {
        let lines = moved.rows();
        let first_code =
            (0..lines.len()).find(|&row| !is_blank(lines[row]) && !margin::is_aside(language, &lines, row));
        let (own, decorates) = (depth(lines[first_code.unwrap_or(0)]), are_decorators(language, &lines));
        let past_comments = Code::new(language, &lines, first_code.unwrap_or(0)).next_filled();
        Self {
            declares: !decorates && syntax::declaration(language, &lines).is_some(),
            has_body: !decorates && lines.iter().any(|line| !is_blank(line) && depth(line) > own),
            takes_self: language == Language::Python && syntax::is_method(&lines),
            decorates,
            is_case: past_comments.is_some_and(|row| margin::is_case(language, lines[row])),
            first_code,
            depth: own,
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
    let is_whole_block = file.block_at(target.start).is_some_and(|block| block.end == target.end);
    if is_whole_block && !margin::is_aside(file.language, text, target.start) {
        return (target.end, indent(text.line(target.start)).to_vec());
    }
    (target.end, margin::below(file, last))
}

/// The lines at the margin. Those that start inside a string keep their bytes, as do directives at column 0.
fn fit<'a>(
    file: &Haystack<'_>,
    lines: &Vec<&[u8]>,
    first_code: Option<usize>,
    row: usize,
    margin: &[u8],
) -> Vec<Cow<'a, [u8]>> {
    // At the top level, what is indented under an `#if` stays so.
    let own = indent(lines[first_code.filter(|_| !margin.is_empty()).unwrap_or(0)]);
    let starts: Vec<LineStart> = syntax::line_starts(file.language, lines.iter().copied()).collect();
    let is_level = |row: &usize| text_above(file.text, *row).is_some() && indent(file.text.line(*row)) == margin;
    let file_step =
        || step_at(file.text, text_from(file.text, row).into_iter().chain(text_above(file.text, row)).find(is_level)?);
    let non_blank: Vec<&[u8]> = lines.iter().copied().filter(|line| !is_blank(line)).collect();
    let shift = || Depth::Shift { from: own.to_vec(), to: margin.to_vec() };
    let depth = Depth::between(&[(own, margin)], &non_blank, file_step).unwrap_or_else(shift);
    let fit = |(row, line): (usize, &&[u8])| {
        let is_pinned = first_code.is_some() && indent(line).is_empty() && margin::is_aside(file.language, lines, row);
        if is_pinned || starts[row] == LineStart::String { line.to_vec() } else { depth.apply(line).into_owned() }
    };
    lines.iter().enumerate().map(fit).map(Cow::Owned).collect()
}

/// The rows right above or below the row that hold these lines already.
fn copy_beside(text: &Lines, lines: &[Cow<'_, [u8]>], row: usize) -> Option<RowRange> {
    let starts = [text_above(text, row).and_then(|last| (last + 1).checked_sub(lines.len())), text_from(text, row)];
    let holds = |rows: &RowRange| {
        rows.end <= text.count() && rows.clone().zip(lines).all(|(row, line)| text.line(row) == &**line)
    };
    starts.into_iter().flatten().map(|start| start..start + lines.len()).find(holds)
}
