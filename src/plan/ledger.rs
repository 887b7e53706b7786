//! What became of each edit to one file.

use std::collections::BTreeSet;

use super::document::Document;
use super::lines::TextEdit;
use super::refusal::Rejection;
use super::task::Task;
use super::{Cause, EditStatus, Excerpt, LocatorPart, Outcome, Refusal};
use crate::patch::Span;
use crate::text::Lines;

pub struct Ledger<'a> {
    document: &'a Document<'a>,
    skip: &'a BTreeSet<usize>,
    pub outcomes: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
}

impl<'a> Ledger<'a> {
    pub fn new(document: &'a Document<'a>, skip: &'a BTreeSet<usize>) -> Self {
        Self { document, skip, outcomes: Vec::with_capacity(document.tasks.len()), refusals: Vec::new() }
    }

    /// The edits that are not left out.
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = Task<'a>> + use<'a> {
        let skip = self.skip;
        self.document.tasks.iter().copied().filter(move |task| !skip.contains(&task.number))
    }

    pub fn record(&mut self, task: Task<'_>, status: EditStatus) -> &mut Outcome {
        let index = self.outcomes.len();
        let outcome = Outcome::new(task.number, task.edit.span.clone(), status);
        self.outcomes.push(Outcome { is_arrival: task.is_arrival, ..outcome });
        &mut self.outcomes[index]
    }

    pub fn refuse(&mut self, task: Task<'_>, cause: Cause) {
        self.refuse_with(task, cause, Vec::new());
    }

    pub fn refuse_with(&mut self, task: Task<'_>, cause: Cause, excerpts: Vec<Excerpt>) {
        self.tell(task, cause, None, excerpts);
        self.record(task, EditStatus::Refused);
    }

    /// Refuses a line edit, and shows the places in `text` that bear on it.
    pub fn refuse_at(&mut self, task: Task<'_>, failure: Rejection, edit: &TextEdit<'_>, text: &Lines) -> &mut Outcome {
        let missing = match failure.cause {
            Cause::NotFound(LocatorPart::Anchor) => edit.anchors().last(),
            Cause::NotFound(LocatorPart::Snippet) => edit.snippet,
            Cause::NotFound(LocatorPart::Tail) => edit.tail(),
            _ => None,
        };
        let excerpts = failure.places.into_iter().map(|rows| Excerpt::beside(text, rows, missing)).collect();
        let span = failure.cause.part().and_then(|part| edit.span_of(part));
        self.tell(task, failure.cause, span, excerpts);
        self.record(task, EditStatus::Refused)
    }

    /// Refuses every edit of the file, with one message at the edit that is nearest above `excerpt`.
    pub fn refuse_all(&mut self, cause: Cause, excerpt: Option<Excerpt>) {
        let row = excerpt.as_ref().map_or(0, |excerpt| excerpt.focus.start);
        let placed = self.outcomes.iter().filter_map(|outcome| Some((outcome.rows.as_ref()?.start, outcome.number)));
        let nearest = placed.filter(|&(start, number)| start <= row && !self.skip.contains(&number)).max();
        if let Some(blamed) = self.kept().find(|task| nearest.is_none_or(|(_, number)| number == task.number)) {
            self.tell(blamed, cause, None, excerpt.into_iter().collect());
        }
        self.outcomes.clear();
        for &task in &self.document.tasks {
            self.record(task, EditStatus::Refused);
        }
    }

    fn tell(&mut self, task: Task<'_>, cause: Cause, span: Option<Span>, excerpts: Vec<Excerpt>) {
        if !self.skip.contains(&task.number) {
            let (path, span) = (Some(self.document.path.to_string()), span.unwrap_or(task.edit.span.clone()));
            self.refusals.push(Refusal { edit: Some(task.number), path, span, cause, excerpts });
        }
    }
}
