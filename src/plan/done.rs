//! Which edits count as applied already, where one edit alone cannot show it.

use foldhash::HashSet;

use super::outcome::Trace;
use super::{Cause, EditStatus, Outcome, Plan, Refusal, Rule};

/// An edit is called done only on proof, and none is dropped while others are written.
///
/// - If all that is left of a patch are edits whose snippet or file is gone, those are done. Else they are misquotes,
///   and stay refused. A deletion leaves nothing to see, so it also needs a done edit beside it.
/// - If some edit is done and no other writes a new line, this may be a second run that has come to twins.
pub fn judge(plan: &mut Plan) {
    let is_gone = |edit: &Outcome| matches!(edit.trace, Trace::Replaced | Trace::LinesGone | Trace::FileGone);
    let is_done = |edit: &Outcome| edit.status == EditStatus::Done && edit.rule != Rule::NoChange;
    let has_nothing_left =
        plan.edits.iter().all(|edit| is_gone(edit) || matches!(edit.status, EditStatus::Done | EditStatus::Skipped));
    if has_nothing_left {
        let witnesses = plan.edits.iter().filter(|edit| is_done(edit) || edit.trace == Trace::Replaced);
        let witnessed: HashSet<_> = witnesses.map(|edit| edit.path.clone()).collect();
        for edit in &mut plan.edits {
            let is_proven = match edit.trace {
                Trace::Replaced => true,
                Trace::LinesGone => witnessed.contains(&edit.path),
                Trace::FileGone => !witnessed.is_empty(),
                _ => false,
            };
            if is_proven {
                (edit.status, edit.rule, edit.repairs) = (EditStatus::Done, Rule::NothingLeft, Vec::new());
            }
        }
        let is_refused = |number: usize| plan.edits[number - 1].status == EditStatus::Refused;
        plan.refusals.retain(|refusal| refusal.edit.is_none_or(is_refused));
        return;
    }
    // A second run also finds work for an edit whose lines a later one has changed.
    let hints_at_run =
        |edit: &Outcome| (is_done(edit) && edit.rule != Rule::History) || edit.rule == Rule::WrittenLines;
    let is_first_run = plan.edits.iter().any(|edit| edit.trace == Trace::Unapplied && edit.status != EditStatus::Done);
    if !is_first_run && plan.edits.iter().any(hints_at_run) {
        for edit in
            plan.edits.iter_mut().filter(|edit| edit.trace == Trace::Repeatable && edit.status == EditStatus::Applied)
        {
            edit.status = EditStatus::Refused;
            plan.refusals.push(Refusal::of(edit, Cause::MaybeApplied));
        }
    }
}
