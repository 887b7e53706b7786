//! A plan as a diff.

use crate::plan::{EditStatus, Plan};
use crate::report::diff::{EditMark, FileDiff};
use crate::workspace::{Error, Workspace};

/// What a plan would do, file by file, with the numbers of the edits that do it.
pub fn preview(workspace: &Workspace, plan: &Plan) -> Result<Vec<FileDiff>, Error> {
    let mut files = workspace.preview(&plan.changes)?;
    for change in &plan.files {
        // The files are sorted, so all that start with a path stand together.
        let first = files.partition_point(|file| file.path() < change.path());
        for file in files[first..].iter_mut().take_while(|file| file.path().starts_with(change.path())) {
            let rest = &file.path()[change.path().len()..];
            if rest.is_empty() || (change.is_folder && rest.starts_with('/')) {
                let edits = change.edits.iter().map(|number| &plan.edits[number - 1]);
                let applied = edits.filter(|edit| edit.status == EditStatus::Applied);
                let has_rows = file.old.is_some();
                let marks =
                    applied.map(|edit| EditMark { number: edit.number, rows: edit.rows.clone().filter(|_| has_rows) });
                file.edits.extend(marks);
            }
        }
    }
    // In the patch's order, so that the numbers count up.
    files.sort_by_key(|file| file.edits.iter().map(|edit| edit.number).min());
    Ok(files)
}
