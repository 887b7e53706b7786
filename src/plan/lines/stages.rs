//! Runs the stages that follow the choice of a match: extent, fit and splice.

use super::candidates::Candidates;
use super::choice::Choice;
use super::draft::Splice;
use super::edit::TextEdit;
use super::haystack::Haystack;
use super::moving::{arrival, cut};
use super::verdict::{EditVerdict, Placement};
use super::{already_applied, extent, fit, mend, splice};
use crate::locate::{Deviation, Pattern};
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, LocatorPart, Repair, Rule};
use crate::text::Rows;

/// The extent, fit and splice of an edit whose snippet's place is chosen.
pub(super) fn at_choice<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    candidates: &Candidates,
    choice: &Choice,
) -> Result<EditVerdict<'a>, Rejection> {
    // A `# Heading` inside a string is text in any language.
    let edit = &if edit.lost_remark && file.starts_in_string(choice.rows.start) { edit.with_remark() } else { *edit };
    let (end, extent_repair) = extent::target_end(file, edit, choice, &candidates.tails)?;
    let range = choice.rows.start..end;
    if edit.is_part_of_move() {
        let mut verdict = match edit.arrival.and_then(|arrival| arrival.lines) {
            Some(moved) => arrival::splice(file, edit, choice, end, moved),
            None => cut::splice(file, choice, end),
        };
        if let EditVerdict::Placed(placement) = &mut verdict {
            placement.repairs.extend(candidates.repairs.iter().copied().chain(extent_repair));
        }
        return Ok(verdict);
    }
    if let Some(verdict) = already_applied::around_target(file, edit, &choice.rows, &range) {
        return Ok(verdict);
    }
    let content = fit::fit(file, edit, &choice.rows, end).map_err(|cause| cause.at([choice.rows.clone()]))?;
    let is_moved = content.iter().zip(edit.content).any(|(fitted, written)| **fitted != *written.as_bytes());
    let target = extent::with_blank_lines(file, edit, range);
    let mut verdict = splice::splice(file, edit, choice, target, content);
    if let EditVerdict::Placed(placement) = &mut verdict {
        let overlap = (choice.rule == Rule::OnAnchor).then_some(Repair::AnchorOverlap);
        let own = [overlap, extent_repair, is_moved.then_some(Repair::Indentation), edit.repair()];
        placement.repairs.splice(..0, candidates.repairs.iter().copied().chain(own.into_iter().flatten()));
    }
    Ok(verdict)
}

/// The same for a snippet that needed a repair, which its content gets too.
pub(super) fn at_fuzzy_choice<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    candidates: &Candidates,
    choice: &Choice,
) -> Result<EditVerdict<'a>, Rejection> {
    let Some(found) = &candidates.fuzzy else { return at_choice(file, edit, candidates, choice) };
    let rows = found.rows.clone();
    if let Deviation::PartOfLine(place) = found.deviation.clone()
        && !edit.is_insert()
        && !edit.source.scope_end
    {
        let line = mend::replace_part(file, edit, rows.start, place)
            .filter(|_| !edit.is_cut())
            .ok_or_else(|| Cause::PartOfLine.at([rows.clone()]))?;
        if line == file.text.line(rows.start) {
            return Ok(EditVerdict::AlreadyApplied(rows, Rule::ContentStands));
        }
        let splices = vec![Splice::new(rows.clone(), vec![line.into()], false)];
        let placement = Placement::new(rows.clone(), rows, splices, Rule::PartOfLine);
        let mut repairs = candidates.repairs.clone();
        if edit.may_be_part {
            // The snippet's repair is the last one.
            repairs.pop();
        }
        return Ok(EditVerdict::Placed(Placement { repairs, ..placement }));
    }
    let mended = mend::mend(file, edit, found).ok_or(Cause::NotFound(LocatorPart::Snippet))?;
    let (old_side, content) = (&mended.old_side[..], &mended.content[..]);
    let edit = TextEdit { snippet: Pattern::new(old_side), old_side, content, ..*edit };
    Ok(at_choice(file, &edit, candidates, choice)?.into_owned())
}
