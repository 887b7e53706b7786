//! All that there is to say about one run of a patch.

use std::cell::OnceCell;

use crate::patch::{Patch, Span};
use crate::plan::{FileChange, Plan};
use crate::text::Lines;

/// How a run ended. The numbers are those of the history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Applied(u64),
    WouldApply,
    AppliedAlready(Option<u64>),
    Refused,
    /// Some edits were refused and set aside.
    Partial(Option<u64>),
}

impl Ending {
    pub fn is_success(self) -> bool {
        !matches!(self, Self::Refused | Self::Partial(_))
    }

    pub fn number(self) -> Option<u64> {
        match self {
            Self::Applied(number) => Some(number),
            Self::AppliedAlready(number) | Self::Partial(number) => number,
            Self::WouldApply | Self::Refused => None,
        }
    }
}

pub struct Findings<'a> {
    /// What the input is called, and its text.
    pub name: &'a str,
    pub text: &'a str,
    pub patch: &'a Patch<'a>,
    pub plan: &'a Plan,
    pub ending: Ending,
    lines: OnceCell<Lines>,
}

impl<'a> Findings<'a> {
    pub fn new(name: &'a str, text: &'a str, patch: &'a Patch<'a>, plan: &'a Plan, ending: Ending) -> Self {
        Self { name, text, patch, plan, ending, lines: OnceCell::new() }
    }

    pub(super) fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(self.text.as_bytes().to_vec().into()))
    }

    /// The line of the input, from 1, where the span starts.
    pub fn line_of(&self, span: &Span) -> usize {
        self.lines().row_at(span.start.min(self.text.len().saturating_sub(1))) + 1
    }

    /// A file that an input with no clear end removes last. A snippet may have been cut from that DELETE.
    pub fn doubtful_removal(&self) -> Option<&'a FileChange> {
        let is_last = |file: &&FileChange| file.to.is_none() && file.edits.last() == Some(&self.plan.edits.len());
        self.plan.files.iter().filter(|_| !self.patch.closed).find(is_last)
    }
}

/// What happens to a file, in one word.
pub(super) fn verb(file: &FileChange) -> &'static str {
    match (&file.from, &file.to) {
        (None, _) => "created",
        (_, None) => "deleted",
        (from, to) if from != to => "renamed",
        _ => "edited",
    }
}
