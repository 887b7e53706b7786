//! Ties the two halves of each MOVE together. They may be in two files, which are edited apart from each other.

use super::editor::EditedDocument;
use super::lines::Moves;
use super::outcome::Trace;
use super::{Cause, EditStatus, Outcome, Plan, ReadResult, Refusal, Rule};

/// Lines that arrive may be moved on, and each such step takes one more pass.
const MAX_PASSES: usize = 8;

/// Edits the files until each MOVE puts in just the lines that it takes out. Gives the numbers of any that do not.
///
/// `edit_all` is given the lines that the pass before took out. A patch without a MOVE takes one pass.
pub fn settle(
    edit_all: impl Fn(&Moves) -> ReadResult<Vec<EditedDocument>>,
) -> ReadResult<(Vec<EditedDocument>, Vec<usize>)> {
    let (mut given, mut passes) = (Moves::new(), 0);
    loop {
        let mut edited = edit_all(&given)?;
        let taken: Moves = edited.iter_mut().flat_map(|file| std::mem::take(&mut file.moves)).collect();
        let is_unsettled = |number: &usize| taken.get(number) != given.get(number);
        let unsettled: Vec<usize> = taken.keys().chain(given.keys()).copied().filter(is_unsettled).collect();
        passes += 1;
        if unsettled.is_empty() || passes == MAX_PASSES {
            return Ok((edited, unsettled));
        }
        given = taken;
    }
}

/// Adds what became of each arrival to the outcome of its cut. Lines are never taken out unless they are put in.
pub fn join(plan: &mut Plan, arrivals: Vec<Outcome>, unsettled: &[usize]) {
    for arrival in arrivals {
        let cut = &mut plan.edits[arrival.number - 1];
        cut.repairs.extend(arrival.repairs);
        cut.count = arrival.count;
        if cut.trace == Trace::LinesGone {
            // Lines that are gone here count as moved only if the other file has them.
            cut.trace = if arrival.rule == Rule::ContentStands { Trace::Replaced } else { Trace::None };
        } else if arrival.status == EditStatus::Refused {
            (cut.status, cut.trace) = (EditStatus::Refused, Trace::None);
        } else if cut.status == EditStatus::Applied {
            cut.trace = Trace::Unapplied;
        }
    }
    for &number in unsettled {
        let edit = &mut plan.edits[number - 1];
        if std::mem::replace(&mut edit.status, EditStatus::Refused) != EditStatus::Refused {
            plan.refusals.push(Refusal::of(edit, Cause::TooManyDependentEdits));
        }
    }
}
