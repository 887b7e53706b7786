//! Tells a misquoted snippet from one that an earlier run replaced.

use super::ProjectFiles;
use crate::chat::ChatMemory;
use crate::plan::{Cause, EditStatus, LocatorPart, Plan, Refusal, RelPath, Rule};

/// Refuses an edit that counts as done because its snippet is gone, if the file is unchanged since the model saw it.
/// The snippet was then never there.
pub fn refuse(files: ProjectFiles, memory: &ChatMemory, plan: &mut Plan) {
    let is_as_known = |path: &RelPath| {
        let version = memory.known(path.as_str())?.versions.last()?;
        Some(version.is(&files.decode(path, files.bytes(path)?)?.0))
    };
    for edit in plan.edits.iter_mut().filter(|edit| edit.status == EditStatus::Done && edit.rule == Rule::NothingLeft) {
        if edit.path.as_ref().and_then(is_as_known) == Some(true) {
            edit.status = EditStatus::Refused;
            plan.refusals.push(Refusal::of(edit, Cause::NotFound(LocatorPart::Snippet)));
        }
    }
}
