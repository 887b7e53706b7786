//! The second half of a MOVE: the row where the lines go in, and their depth and gaps there.

use std::borrow::Cow;
use std::iter::successors;

use super::{Arrival, MovedLines, is_edge, margin, text_above, text_from};
use crate::locate::{Pattern, RowRange};
use crate::patch::{Locator, Verb};
use crate::plan::lines::already_applied::maybe_applied;
use crate::plan::lines::attached::{are_decorators, attached_above, docstring_end};
use crate::plan::lines::choice::Choice;
use crate::plan::lines::depth::{Depth, step_at};
use crate::plan::lines::draft::Splice;
use crate::plan::lines::edit::{Gaps, TextEdit};
use crate::plan::lines::gaps;
use crate::plan::lines::haystack::Haystack;
use crate::plan::lines::verdict::{EditVerdict, Placement};
use crate::plan::{Cause, Count, Rule};
use crate::syntax::{self, BlockKind, Code, Language, LineStart, Role, depth, shallower_above};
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
    } else if let Some(place) = beside_branch(file, &target, &shape, is_before) {
        place
    } else if is_before {
        let row = if shape.decorates { target.start } else { attached_above(file, target.start) };
        (row, margin::above(file, target.start))
    } else if may_be_sibling(file, &target, &shape, lines[0])
        || may_be_beside_function(file, &target, &shape)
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

/// The place of a moved `elif` or `except`: beside the branch that the target starts or, with `after`, ends.
fn beside_branch(
    file: &Haystack<'_>,
    target: &RowRange,
    moved: &MovedCode,
    is_before: bool,
) -> Option<(usize, Vec<u8>)> {
    let text = file.text;
    let role = |row: usize| Role::of(text.line(row));
    let margin = |row: usize| indent(text.line(row)).to_vec();
    if !moved.is_branch {
        return None;
    } else if is_before {
        let is_edge = role(target.start).is_branch() || role(target.start) == Role::End;
        return is_edge.then(|| (attached_above(file, target.start), margin(target.start)));
    }
    let mut outer = successors(Some(target.start), |&row| shallower_above(text, row));
    let is_sibling = |&row: &usize| row == target.start || depth(text.line(row)) <= moved.depth;
    let header = outer.find(|row| (role(*row).is_head() || role(*row).is_branch()) && is_sibling(row))?;
    let is_past = |&row: &usize| {
        let line = text.line(row);
        !is_blank(line) && file.start_of(row) == LineStart::Code && depth(line) <= depth(text.line(header))
    };
    let next = (target.end..text.count()).find(is_past).unwrap_or(text.count());
    Some((text_above(text, next)? + 1, margin(header)))
}

/// The header of the function whose last line is the target, if the lines are a statement of that header's depth.
fn function_ended_by(file: &Haystack<'_>, target: &RowRange, moved: &MovedCode) -> Option<usize> {
    let text = file.text;
    let ends_here =
        |row: usize| file.block_at(row).is_some_and(|it| it.kind == BlockKind::Function && it.end == target.end);
    let mut outer = successors(shallower_above(text, target.start), |&row| shallower_above(text, row));
    outer.find(|&row| depth(text.line(row)) == moved.depth && ends_here(row)).filter(|_| !moved.declares)
}

/// The header of an `if TYPE_CHECKING:` or the like whose last import is the target, if the lines are other code of the
/// top level.
fn imports_ended_by(file: &Haystack<'_>, target: &RowRange, moved: &MovedCode) -> Option<usize> {
    let text = file.text;
    let is_other_code = file.language == Language::Python && moved.depth == 0 && !moved.is_import;
    let header = shallower_above(text, target.start).filter(|&row| is_other_code && depth(text.line(row)) == 0)?;
    let is_last = text_from(text, target.end)
        .is_none_or(|next| depth(text.line(next)) == 0 && !Role::of(text.line(next)).is_branch());
    (is_last && syntax::is_import(text.line(target.start))).then_some(header)
}

/// Whether no statement can follow the target in the function with this header.
fn leaves_function(file: &Haystack<'_>, target: &RowRange, header: usize) -> bool {
    let first = syntax::first_word(trim(file.text.line(target.start)));
    shallower_above(file.text, target.start) == Some(header) && syntax::is_among(first, "return raise")
}

/// Whether a statement that goes after a function's last line may be meant for its end, or for below it.
fn may_be_beside_function(file: &Haystack<'_>, target: &RowRange, moved: &MovedCode) -> bool {
    function_ended_by(file, target, moved).is_some_and(|header| !leaves_function(file, target, header))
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
    /// An `except`, a `} else {` or the like, which ends the branch above it.
    is_branch: bool,
    /// Only the top level can have it.
    is_export: bool,
    is_import: bool,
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
        let start = past_comments.map_or(&[][..], |row| trim(lines[row]));
        Self {
            declares: !decorates && syntax::declaration(language, &lines).is_some(),
            has_body: !decorates && lines.iter().any(|line| !is_blank(line) && depth(line) > own),
            takes_self: language == Language::Python && syntax::is_method(&lines),
            decorates,
            is_case: past_comments.is_some_and(|row| margin::is_case(language, lines[row])),
            is_branch: Role::of(start).is_branch()
                && !language.is_prose()
                && language.has_braces() == start.starts_with(b"}"),
            is_export: language.is_script() && start.starts_with(b"export "),
            is_import: syntax::is_import(start),
            first_code,
            depth: own,
        }
    }

    /// Whether it belongs beside the block of this kind and with this header, and not into it.
    fn is_peer_of(&self, kind: BlockKind, header: &[u8]) -> bool {
        let is_no_deeper = self.depth <= depth(header) && !self.takes_self;
        match kind {
            _ if self.is_export && is_no_deeper => true,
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
    if let Some(header) = function_ended_by(file, target, moved).or_else(|| imports_ended_by(file, target, moved)) {
        return (target.end, indent(text.line(header)).to_vec());
    }
    let is_whole_block = file.block_at(target.start).is_some_and(|block| block.end == target.end);
    if is_whole_block && !margin::is_aside(file.language, text, target.start) {
        return (target.end, indent(text.line(target.start)).to_vec());
    }
    (docstring_end(file, last).unwrap_or(target.end), margin::below(file, last))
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
