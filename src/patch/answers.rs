//! A patch and its amendments, read as one patch.

use std::collections::BTreeSet;

use super::edit::Answer;
use super::read::read_from;
use super::{Action, FaultKind, FileBlock, Format, Patch};

/// The answers, the oldest first, as one patch in which each sees the result of those before it.
pub fn read_answers<'a>(text: &'a str, answers: &[Answer]) -> Patch<'a> {
    let mut whole = Patch::default();
    for (index, answer) in answers.iter().enumerate() {
        let mut patch = read_from(&text[..answer.span.end], answer.span.start, answer.format);
        if answer.needs_end {
            patch.require_end();
        }
        let is_amendment = index > 0;
        let adds_nothing = |kind: &FaultKind| is_amendment && matches!(kind, FaultKind::NoEdit | FaultKind::OnlyAsks);
        patch.faults.retain(|fault| !answer.is_mended && !adds_nothing(&fault.kind));
        patch.drop_edits(&answer.dropped);
        patch.answers = vec![Answer { style: (patch.format, patch.is_compact), ..answer.clone() }];
        whole = if is_amendment { whole.followed_by(patch) } else { patch };
    }
    whole
}

impl<'a> Patch<'a> {
    /// The format of the block's own answer, and whether that is compact.
    pub fn style_of(&self, block: &FileBlock<'_>) -> (Format, bool) {
        self.answers.get(block.answer).map_or((self.format, self.is_compact), |answer| answer.style)
    }

    /// Whether it holds nothing but `READ` and `GREP`.
    pub fn only_asks(&self) -> bool {
        matches!(&self.faults[..], [only] if only.kind == FaultKind::OnlyAsks)
    }

    pub fn is_cut_off(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault.kind, FaultKind::CutOff(_)))
    }

    /// How many of its edits come from answers before the newest.
    pub fn kept_edits(&self) -> usize {
        self.files.iter().filter(|block| block.answer + 1 < self.answers.len()).map(|block| block.edits.len()).sum()
    }

    /// The answers, such that reading them again gives none of the edits with these numbers.
    pub fn answers_without(&self, text: &str, numbers: &BTreeSet<usize>) -> Vec<Answer> {
        let mut answers = self.answers.clone();
        if answers.is_empty() {
            answers.push(Answer::new(0..text.len(), None, false));
        }
        let owners = Vec::from_iter(self.edits().map(|(_, block, _)| block.answer));
        for &number in numbers.range(1..).rev().filter(|&&number| number <= owners.len()) {
            let owner = owners[number - 1];
            answers[owner].drop_nth(number - 1 - owners.partition_point(|&other| other < owner));
        }
        answers
    }

    fn drop_edits(&mut self, numbers: &BTreeSet<usize>) {
        let mut number = 0;
        for block in self.files.iter_mut().filter(|_| !numbers.is_empty()) {
            block.edits.retain(|_| {
                number += 1;
                !numbers.contains(&number)
            });
        }
        self.files.retain(|block| !block.edits.is_empty());
    }

    fn followed_by(mut self, later: Self) -> Self {
        // A REPLACE_ALL that stands for a dropped edit must pass over what the kept edits write, as it would among them.
        let replaces_all = later.edits().any(|(_, _, edit)| matches!(&edit.action, Action::Lines(it) if it.everywhere));
        let is_correction = replaces_all && self.answers.iter().any(|earlier| !earlier.dropped.is_empty());
        let (round, answer) = (self.next_round().saturating_sub(usize::from(is_correction)), self.answers.len());
        self.files.extend(later.files.into_iter().map(|it| FileBlock { round: round + it.round, answer, ..it }));
        self.answers.extend(later.answers);
        self.slips.extend(later.slips);
        self.faults.extend(later.faults);
        self.directives.extend(later.directives);
        self.directives.sort_by_key(|span| span.start);
        Self { summary: self.summary.or(later.summary), closed: later.closed, asks: later.asks, ..self }
    }
}
