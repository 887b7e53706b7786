//! Turns a file's hunks into edits.

use super::anchors::Anchors;
use super::hunk::Hunk;
use crate::patch::{Edit, FaultKind, Patch};

/// `may_change_nothing` lets the hunks change nothing, as those of a renamed file may.
pub(super) fn line_edits<'a>(patch: &mut Patch<'a>, hunks: Vec<Hunk<'a>>, may_change_nothing: bool) -> Vec<Edit<'a>> {
    let first = hunks.first().map(|hunk| hunk.span.clone());
    let (mut edits, mut anchors) = (Vec::with_capacity(hunks.len()), Anchors::default());
    for hunk in hunks {
        anchors.enter(&hunk);
        if hunk.has_changes {
            let span = hunk.span.clone();
            match hunk.into_edit(anchors.take()) {
                Ok(edit) => edits.push(edit),
                Err(kind) => patch.fault(kind, span),
            }
        } else {
            anchors.pass(hunk.old);
        }
    }
    if let Some(span) = first.filter(|_| edits.is_empty() && !may_change_nothing && patch.faults.is_empty()) {
        patch.fault(FaultKind::MalformedHunk("it changes nothing"), span);
    }
    edits
}
