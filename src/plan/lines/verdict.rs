//! What placing an edit comes to.

use super::draft::Splice;
use crate::locate::RowRange;
use crate::plan::refusal::Rejection;
use crate::plan::{Count, Repair, Rule};

#[derive(Debug)]
pub enum EditVerdict<'a> {
    /// It has a place, and something to write there.
    Placed(Placement<'a>),
    /// It is done: its content stands at these rows.
    Stands(RowRange, Rule),
    /// It has a place, and would change nothing in any file.
    Idle(RowRange, Vec<Repair>),
    /// Its snippet is gone, by an earlier run or by a misquote. Only the whole patch can tell.
    Gone(Rejection, Remains),
    Refused(Rejection),
}

/// What the file has in the stead of a snippet that is gone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remains {
    /// The edit's content, once, and tied to the snippet.
    Content(RowRange),
    /// Nothing, and a deletion leaves no more than that.
    Hole,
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
    /// Whether a second run could come to such a place too, with all the edit's lines in the file by then.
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
            Self::Stands(rows, rule) => EditVerdict::Stands(rows, rule),
            Self::Idle(rows, repairs) => EditVerdict::Idle(rows, repairs),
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
