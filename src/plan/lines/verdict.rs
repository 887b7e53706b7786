//! What placing an edit comes to.

use super::draft::Splice;
use crate::locate::RowRange;
use crate::plan::refusal::Rejection;
use crate::plan::{Count, Repair, Rule};

#[derive(Debug)]
pub enum EditVerdict<'a> {
    /// It has a place, and something to write there.
    Placed(Placement<'a>),
    /// It is applied already: its content is at these rows.
    AlreadyApplied(RowRange, Rule),
    /// It has a place, and would change nothing in any file.
    NoOp(RowRange, Vec<Repair>),
    /// Its snippet is gone, by an earlier run or by a misquote. Only the whole patch can tell.
    Gone(Rejection, Remains),
    Refused(Rejection),
}

/// What the file has in place of a snippet that is gone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remains {
    /// The edit's content, which occurs once and shares a name with the snippet.
    Content(RowRange),
    /// A deletion would leave just that.
    Nothing,
}

#[derive(Debug)]
pub struct Placement<'a> {
    /// The snippet's match, and the whole target.
    pub snippet: RowRange,
    pub target: RowRange,
    pub splices: Vec<Splice<'a>>,
    pub rule: Rule,
    pub repairs: Vec<Repair>,
    /// The edits that wrote lines of its target.
    pub needs: Vec<usize>,
    /// Whether a second run could find such a place too, in a duplicate of the target.
    pub may_repeat: bool,
    pub count: Option<Count>,
}

impl<'a> Placement<'a> {
    pub fn new(snippet: RowRange, target: RowRange, splices: Vec<Splice<'a>>, rule: Rule) -> Self {
        let may_repeat = splices.iter().any(|splice| !splice.lines.is_empty());
        Self { snippet, target, splices, rule, repairs: Vec::new(), needs: Vec::new(), may_repeat, count: None }
    }
}

impl EditVerdict<'_> {
    pub fn into_owned(self) -> EditVerdict<'static> {
        match self {
            Self::Placed(placement) => {
                let splices = placement.splices.into_iter().map(Splice::into_owned).collect();
                let Placement { snippet, target, rule, repairs, needs, may_repeat, count, .. } = placement;
                EditVerdict::Placed(Placement { snippet, target, splices, rule, repairs, needs, may_repeat, count })
            }
            Self::AlreadyApplied(rows, rule) => EditVerdict::AlreadyApplied(rows, rule),
            Self::NoOp(rows, repairs) => EditVerdict::NoOp(rows, repairs),
            Self::Gone(failure, remains) => EditVerdict::Gone(failure, remains),
            Self::Refused(failure) => EditVerdict::Refused(failure),
        }
    }
}

impl From<Rejection> for EditVerdict<'_> {
    fn from(failure: Rejection) -> Self {
        Self::Refused(failure)
    }
}
