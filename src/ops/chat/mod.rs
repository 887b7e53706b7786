//! What an apply owes to the chat that a patch came from: masks are turned back, lines that the model never saw
//! are kept, and a refusal becomes a message.

mod lesson;
mod masks;
mod message;
mod stale;

use bytes::Bytes;
use encoding_rs::UTF_8;

pub use lesson::{Lesson, learn};
pub use message::{refusal_details, refusal_message};

use crate::context::Memory;
use crate::patch::Patch;
use crate::plan::{self, Cause, Entry, Excerpt, MAX_FILE_BYTES, Options, Plan, Refusal, RelPath, Status, Tree, Veto};
use crate::text::Form;
use crate::workspace::{Error, Workspace};

/// The plan, and what the model will know once it is written. With no mask and no pack, it is the planner's own.
pub fn plan(
    workspace: &Workspace,
    patch: &Patch,
    options: &Options,
    may_have_masks: bool,
) -> Result<(Plan, Vec<Lesson>), Error> {
    let files = Files { workspace, options };
    let mut plan = plan::plan(patch, workspace, options)?;
    let unmasked = may_have_masks.then(|| masks::unmasked(files, patch, &plan)).flatten();
    if let Some(unmasked) = &unmasked {
        plan = plan::plan(&unmasked.patch, workspace, options)?;
        unmasked.refuse_unknown(&mut plan);
    }
    let patch = unmasked.as_ref().map_or(patch, |unmasked| &unmasked.patch);
    let memory = if plan.files.is_empty() { None } else { Memory::load(workspace.state())? };
    let lessons = match memory {
        Some(memory) => stale::reconcile(files, &memory, patch, &mut plan)?,
        None => Vec::new(),
    };
    plan.refusals.sort_by_key(|refusal| refusal.span.start);
    Ok((plan, lessons))
}

/// The project's text, read as a pack reads it.
#[derive(Clone, Copy)]
struct Files<'a> {
    workspace: &'a Workspace,
    options: &'a Options,
}

impl Files<'_> {
    fn bytes(self, path: &RelPath) -> Option<Bytes> {
        match self.workspace.entry(path).ok()? {
            Entry::File(stamp) if stamp.size <= MAX_FILE_BYTES => self.workspace.read(path, &stamp).ok(),
            _ => None,
        }
    }

    fn decode(self, path: &RelPath, bytes: Bytes) -> Option<(Bytes, Form)> {
        crate::context::decode_file(bytes, || self.options.encoding.or_else(|| self.workspace.charset(path))).ok()
    }

    fn text(self, path: &RelPath) -> Option<String> {
        Some(UTF_8.decode_without_bom_handling(&self.decode(path, self.bytes(path)?)?.0).0.into_owned())
    }

    /// The text of each file that the plan's edits found.
    fn touched(self, plan: &Plan) -> Vec<(RelPath, String)> {
        let paths: std::collections::BTreeSet<&RelPath> = plan.edits.iter().flat_map(|edit| &edit.path).collect();
        paths.into_iter().filter_map(|path| Some((path.clone(), self.text(path)?))).collect()
    }
}

/// Refuses an edit that the planner had placed.
fn veto(plan: &mut Plan, number: usize, veto: Veto, excerpts: Vec<Excerpt>) {
    let edit = &mut plan.edits[number - 1];
    edit.status = Status::Refused;
    let (path, span) = (edit.path.as_ref().map(RelPath::to_string), edit.span.clone());
    plan.refusals.push(Refusal { edit: Some(number), path, span, cause: Cause::Vetoed(veto), excerpts });
    (plan.changes, plan.files) = Default::default();
}
