//! The last stage of placing: the lines to take out and to put in.

use super::align::{self, finished};
use super::already_applied::maybe_applied;
use super::attached::{docstring_end, only_annotates};
use super::choice::Choice;
use super::draft::Splice;
use super::edit::{Fitted, Gaps, TextEdit};
use super::gaps;
use super::haystack::Haystack;
use super::verdict::{EditVerdict, Placement};
use crate::locate::{RowRange, blanks_above, blanks_below};
use crate::patch::{Locator, Position, Verb};
use crate::plan::{Repair, Rule};
use crate::syntax::{BlockKind, depth, starts_docstring};
use crate::text::{Rows, is_blank, non_blank_range, trim, trim_end};

pub fn splice<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    choice: &Choice,
    target: RowRange,
    content: Fitted<'a>,
) -> EditVerdict<'a> {
    if edit.is_insert() || (target.is_empty() && edit.source.tail.is_none()) {
        return insert(file, edit, choice, target, content);
    }
    let mut splices = align::splices(file.text, edit, &choice.rows, &target, content);
    if splices.is_empty() && gaps::are_there(file.text, edit.gaps, &target) {
        let is_no_op = edit.content.is_empty() || edit.old_side == edit.content;
        return if is_no_op {
            EditVerdict::NoOp(target, Vec::new())
        } else {
            EditVerdict::AlreadyApplied(target, Rule::ContentStands)
        };
    }
    gaps::add(&mut splices, edit, edit.gaps, &target);
    EditVerdict::Placed(Placement::new(choice.rows.clone(), target, splices, choice.rule))
}

fn insert<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    choice: &Choice,
    target: RowRange,
    lines: Fitted<'a>,
) -> EditVerdict<'a> {
    let is_after = match edit.source.snippet {
        Locator::End => false,
        // At a bare position, the lines go below it unless it is the end of the file.
        _ if target.is_empty() => target.start < file.text.count(),
        _ => edit.verb() != Verb::InsertBefore,
    };
    let function_end = is_after.then(|| function_end_for(file, edit, &lines, &target)).flatten();
    let past_docstring =
        (is_after && function_end.is_none()).then(|| docstring_end_for(file, edit, &lines, &target)).flatten();
    let row = function_end.or(past_docstring).unwrap_or(if is_after { target.end } else { target.start });
    let mut gaps = gaps::of_insert(file, edit, row);
    if function_end.is_some() && !is_blank(&lines[0]) {
        gaps.above = gaps.above.max(1);
    }
    if lines.is_empty() && gaps.below == 0 {
        return EditVerdict::NoOp(target, vec![Repair::EmptyInsert]);
    }
    let is_numbered = edit.snippet.is_none() && matches!(edit.position, Some(Position::Rows { .. }));
    if let Some(verdict) = beside(file, edit, &lines, gaps, row, is_after).filter(|_| !is_numbered) {
        return verdict;
    }
    let lines = lines.into_iter().map(|line| finished(edit, line)).collect();
    let mut splices = vec![Splice::new(row..row, lines, is_after)];
    gaps::add(&mut splices, edit, gaps, &(row..row));
    let placement = Placement::new(choice.rows.clone(), target, splices, choice.rule);
    EditVerdict::Placed(Placement {
        repairs: Vec::from_iter(
            function_end.map(|_| Repair::PastFunction).or(past_docstring.map(|_| Repair::PastDocstring)),
        ),
        ..placement
    })
}

/// Recognises an insert that is applied already: its lines are right below the row or, without `is_below`, right above.
fn beside<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    lines: &Fitted<'_>,
    gaps: Gaps,
    row: usize,
    is_below: bool,
) -> Option<EditVerdict<'a>> {
    let text = file.text;
    let (above, below) = (blanks_above(text, row, usize::MAX), blanks_below(text, row, usize::MAX));
    let Some(content) = edit.new_side() else {
        return (above + below >= lines.len() + gaps.below)
            .then_some(EditVerdict::AlreadyApplied(row..row, Rule::ContentStands));
    };
    let own = non_blank_range(edit.content);
    let (found, gap, wanted) = match is_below {
        true => (content.starting_from(text, row)?, below, own.start + gaps.above),
        false => (content.ending_above(text, row)?, above, lines.len() - own.end + gaps.below),
    };
    if !found.clone().map(|row| trim_end(text.line(row))).eq(lines[own.clone()].iter().map(|line| trim_end(line))) {
        return None;
    }
    if gap == wanted || edit.snippet.is_none() {
        return Some(EditVerdict::AlreadyApplied(found, Rule::ContentStands));
    }
    // One line may well be wanted twice, a blank line apart. A block or a declaration is not.
    (own.len() > 1 || edit.declares(file.language)).then(|| maybe_applied([found]).into())
}

/// The end of the function whose header is the target, if the lines declare something beside it.
///
/// ```text
/// func one() int {    <- INSERT_AFTER this, with `func two() int {` at the same depth
///     return 1
/// }                   <- goes below this
/// ```
fn function_end_for(file: &Haystack<'_>, edit: &TextEdit<'_>, lines: &Fitted<'_>, target: &RowRange) -> Option<usize> {
    let text = file.text;
    let own = depth(lines.iter().find(|line| !is_blank(line))?);
    let body = (target.end..text.count()).map(|row| text.line(row)).find(|line| !is_blank(line))?;
    let is_outside_body = own < depth(body) || (own == depth(body) && trim(body) == b"{");
    if !is_outside_body || !edit.declares(file.language) {
        return None;
    }
    let mut blocks = target.clone().filter_map(|row| file.block_at(row));
    let block = blocks.find(|block| block.kind == BlockKind::Function && block.end > target.end)?;
    (target.end <= block.body).then_some(block.end)
}

/// The end of the docstring whose header is the target, if the lines are statements for that body.
fn docstring_end_for(file: &Haystack<'_>, edit: &TextEdit<'_>, lines: &Fitted<'_>, target: &RowRange) -> Option<usize> {
    let header = target.clone().next_back().filter(|_| !edit.verbatim)?;
    let end = docstring_end(file, header)?;
    let first = lines.iter().find(|line| !is_blank(line))?;
    let is_statement = !starts_docstring(first) && !only_annotates(file.language, &edit.content_lines());
    (is_statement && depth(first) > depth(file.text.line(header))).then_some(end)
}
