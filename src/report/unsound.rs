//! Which edits of a refused patch the model has to send again. The others are kept.

use std::collections::BTreeSet;

use crate::patch::{FaultKind, Patch, Span};
use crate::plan::{Cause, Plan};

pub struct FailedEdits {
    pub failed: BTreeSet<usize>,
    /// Those of them that may lack their end.
    pub cut: BTreeSet<usize>,
}

impl FailedEdits {
    pub fn of(patch: &Patch<'_>, plan: &Plan) -> Self {
        let mut failed = BTreeSet::from_iter(plan.refusals.iter().filter_map(|refusal| refusal.edit));
        let mut cut = BTreeSet::new();
        for fault in &patch.faults {
            let touches = |span: &Span| fault.span.start <= span.end && span.start <= fault.span.end;
            let touched = patch.edits().filter(|(.., edit)| touches(&edit.span)).map(|(number, ..)| number);
            if matches!(fault.kind, FaultKind::CutOff(_)) {
                cut.extend(touched.chain(unfinished(patch, &fault.span)));
            } else {
                failed.extend(touched);
            }
        }
        failed.extend(&cut);
        Self { failed, cut }
    }
}

/// The text of the answer that holds a place.
fn answer_at(patch: &Patch<'_>, offset: usize) -> Span {
    let mut answers = patch.answers.iter().map(|answer| answer.span.clone());
    answers.find(|span| span.contains(&offset)).unwrap_or(0..usize::MAX)
}

fn has_directive_in(patch: &Patch<'_>, span: Span) -> bool {
    patch.directives.iter().any(|directive| span.contains(&directive.start))
}

/// The last edit of the answer that holds `fault`, unless a further directive shows it to be whole.
fn unfinished(patch: &Patch<'_>, fault: &Span) -> Option<usize> {
    let answer = answer_at(patch, fault.start);
    let (number, _, last) = patch.edits().filter(|(.., edit)| answer.contains(&edit.span.start)).last()?;
    (!has_directive_in(patch, last.span.end..answer.end)).then_some(number)
}

/// Whether every refusal is one edit's own, or a cut-off's. After any other, what was read may not be what was meant.
pub fn can_be_amended(patch: &Patch<'_>, plan: &Plan) -> bool {
    let is_at_the_cut = |span: &Span| {
        let below = span.start + 1..answer_at(patch, span.start).end;
        patch.is_cut_off() && !has_directive_in(patch, below)
    };
    plan.refusals.iter().all(|refusal| match &refusal.cause {
        Cause::Unreadable(kind) => match kind {
            FaultKind::CutOff(_) => true,
            FaultKind::MissingValue(_) | FaultKind::RepeatedValue(_) | FaultKind::UnexpectedValue(_) => true,
            FaultKind::MissingPath | FaultKind::EmptyBlock | FaultKind::UnknownDirective | FaultKind::StrayText => {
                is_at_the_cut(&refusal.span)
            }
            _ => false,
        },
        Cause::Competes(_) => false,
        _ => refusal.edit.is_some(),
    })
}
