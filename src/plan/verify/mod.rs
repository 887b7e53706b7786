//! The last stage: looks at a file before and after its edits, and objects to what their author cannot have meant.

mod chat;
mod depth;
mod doubling;
mod flaw;
mod losses;
mod owners;
mod parsing;
mod revision;
mod site;
mod source;
mod versions;

pub use flaw::Flaw;
pub use parsing::syntax_error;
pub use revision::{AppliedEdit, ChangedRows, EditKind, Objection, Revision};
use site::Site;
use source::SourceText;

/// One slip may trip several checks, so those that name its cause best come first.
const CHECKS: [fn(&Site<'_>) -> Option<Objection>; 6] =
    [chat::check, losses::check, depth::check, owners::check, doubling::check, versions::check];

/// At most one objection to each edit.
pub fn objections(revision: &Revision<'_>) -> Vec<Objection> {
    let before = SourceText::new(revision.language, revision.before);
    let after = SourceText::new(revision.language, revision.after);
    let (mut objections, mut definitions) = (Vec::new(), Vec::new());
    for site in revision.edits.iter().filter_map(|edit| Site::new(&before, &after, edit, revision.patch)) {
        let checks = if site.edit.kind == EditKind::ProgramHunk { &[][..] } else { &CHECKS };
        match checks.iter().find_map(|check| check(&site)) {
            Some(objection) => objections.push(objection),
            None => doubling::new_definitions(&site, &mut definitions),
        }
    }
    objections.extend(doubling::defined_twice(revision, &after, definitions));
    objections.sort_by_key(|objection| objection.edit);
    objections.dedup_by_key(|objection| objection.edit);
    objections
}
