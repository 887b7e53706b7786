//! Decides which edits are applied already, where that takes a look at the whole patch.

use foldhash::HashSet;

use super::outcome::Trace;
use super::{Cause, EditStatus, Outcome, Plan, Refusal, Rule};

/// Settles the edits that may have been applied by an earlier run.
///
/// If every edit either is done or finds its snippet or file gone, the patch was applied before, and the latter count
/// as done too. If the patch still has something to write, they are misquotes and stay refused. A deletion leaves
/// nothing to recognise, so it also needs an edit beside it that is visibly done.
///
/// If some edits are done and the others would only write lines that the file has already, this may be a second run
/// that has found duplicates of the original targets. Those edits are refused.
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
    // If edit 2 changed a line that edit 1 wrote, a second run does not see edit 1 as done. So that is a hint too.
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
