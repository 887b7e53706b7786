//! The slips that the planner forgives. Each is reported, and `--strict` refuses it.

use crate::locate::{Deviation, Marks};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Repair {
    #[error("the path is spelled in another way")]
    PathSpelling,
    #[error("it was out of order: its lines are above those of the previous edit")]
    OutOfOrder,
    #[error("a locator differs from the file in spacing or typography")]
    Retyped,
    #[error("a locator has line numbers in it")]
    LineNumbers,
    #[error("a locator has diff marks in it")]
    DiffMarks,
    #[error("a locator differs from the file in a bullet or comment opener")]
    Lead,
    #[error("it quotes only a part of a line")]
    PartOfLine,
    #[error("a closing `#` remark was left out")]
    Remark,
    #[error("the snippet overlaps its anchor")]
    AnchorOverlap,
    #[error("the tail repeats the end of the snippet, or the content")]
    NeedlessTail,
    #[error("the tail is the one that closes the range, not the first")]
    ClosingTail,
    #[error("`scope_end` was ignored, since the snippet opens no block")]
    NoBlock,
    #[error("the content was indented to fit the file")]
    Indentation,
    #[error("the declaration went past the end of the function")]
    PastFunction,
    #[error("the content went below the docstring")]
    PastDocstring,
    #[error("there is nothing to insert")]
    EmptyInsert,
    #[error("it was merged with changes that the model had not seen")]
    Merged,
    #[error("of several matches, it went to the only one that the model was shown")]
    OnlyShownMatch,
}

impl Repair {
    pub fn code(self) -> &'static str {
        match self {
            Self::PathSpelling => "path-spelling",
            Self::OutOfOrder => "out-of-order",
            Self::Retyped => "retyped",
            Self::LineNumbers => "line-numbers",
            Self::DiffMarks => "diff-marks",
            Self::Lead => "line-lead",
            Self::PartOfLine => "part-of-line",
            Self::Remark => "closing-remark",
            Self::AnchorOverlap => "anchor-overlap",
            Self::NeedlessTail => "needless-tail",
            Self::ClosingTail => "closing-tail",
            Self::NoBlock => "no-block",
            Self::Indentation => "indentation",
            Self::PastFunction => "past-function",
            Self::PastDocstring => "past-docstring",
            Self::EmptyInsert => "empty-insert",
            Self::Merged => "merged",
            Self::OnlyShownMatch => "only-shown-match",
        }
    }

    /// The format itself asks for this one, with a warning.
    pub(super) fn is_allowed_when_strict(self) -> bool {
        self == Self::NoBlock
    }
}

impl From<&Deviation> for Repair {
    fn from(deviation: &Deviation) -> Self {
        match deviation {
            Deviation::Retyped => Self::Retyped,
            Deviation::Unmarked(Marks::LineNumbers) => Self::LineNumbers,
            Deviation::Unmarked(Marks::Diff) => Self::DiffMarks,
            Deviation::Unremarked(_) => Self::Remark,
            Deviation::OtherLead => Self::Lead,
            Deviation::PartOfLine(_) => Self::PartOfLine,
        }
    }
}
