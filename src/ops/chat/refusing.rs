//! Turns a placed edit into a refused one.

use crate::plan::{Cause, EditStatus, Excerpt, Plan, Refusal, RelPath, Veto};

/// Refuses an edit that the planner had placed.
pub(super) fn veto(plan: &mut Plan, number: usize, veto: Veto, excerpts: Vec<Excerpt>) {
    let edit = &mut plan.edits[number - 1];
    edit.status = EditStatus::Refused;
    let (path, span) = (edit.path.as_ref().map(RelPath::to_string), edit.span.clone());
    plan.refusals.push(Refusal { edit: Some(number), path, span, cause: Cause::Vetoed(veto), excerpts });
    (plan.changes, plan.files) = Default::default();
}
