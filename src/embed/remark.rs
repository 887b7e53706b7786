use std::fmt::Display;

use crate::plan::EditStatus;
use crate::report::Findings;

/// Something that the user may want to know about an answer that was applied, such as a repaired slip.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// Stable, for programs.
    pub code: &'static str,
    /// The same in words.
    pub message: String,
    /// The edit that it is about, from 1.
    pub edit: Option<usize>,
}

impl Remark {
    pub(super) fn new(code: &'static str, message: impl Display, edit: Option<usize>) -> Self {
        Self { code, message: message.to_string(), edit }
    }

    pub(super) fn all_of(findings: &Findings<'_>) -> Vec<Self> {
        let slips = findings.patch.slips.iter().map(|slip| Self::new(slip.kind.code(), &slip.kind, None));
        let mut remarks = Vec::from_iter(slips);
        for edit in &findings.plan.edits {
            remarks.extend(edit.repairs.iter().map(|repair| Self::new(repair.code(), repair, Some(edit.number))));
            if edit.status == EditStatus::Done {
                remarks.push(Self::new("applied-already", "the edit was applied already", Some(edit.number)));
            }
        }
        for path in &findings.plan.stale {
            remarks.push(Self::new("stale", format_args!("{path} changed after the model saw it"), None));
        }
        if let Some(file) = findings.doubtful_removal() {
            let message = format!("the patch has no END, and last it deletes all of {}", file.path());
            remarks.push(Self::new("maybe-cut-off", message, file.edits.last().copied()));
        }
        remarks
    }
}
