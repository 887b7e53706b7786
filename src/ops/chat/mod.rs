//! What an apply owes to the chat that a patch came from: masks are turned back, lines that the model never saw
//! are kept, and a refusal shows no secret.

mod folders;
mod headers;
mod masks;
mod memory_update;
mod message;
mod misquote;
mod protected;
mod redact;
mod stale;

use std::sync::OnceLock;

use bytes::Bytes;
use encoding_rs::UTF_8;

pub use memory_update::{MemoryUpdate, learn};
pub use message::{refusal_details, refusal_message};

use crate::chat::ChatMemory;
use crate::patch::Patch;
use crate::plan::{
    self, Cause, EditStatus, Entry, Excerpt, MAX_FILE_BYTES, Options, Plan, Refusal, RelPath, Tree, Veto,
};
use crate::secrets::{ProjectSecrets, Secrets};
use crate::text::Form;
use crate::workspace::{Error, Workspace};

/// The plan, and what the model will know once it is written.
pub fn plan(
    workspace: &Workspace,
    patch: &Patch,
    options: &Options,
    may_have_masks: bool,
) -> Result<(Plan, Vec<MemoryUpdate>), Error> {
    let files = ProjectFiles { workspace, options, secrets: &OnceLock::new() };
    let mut plan = plan::plan(patch, workspace, options)?;
    let unmasked = may_have_masks.then(|| masks::unmasked(files, patch, &plan)).flatten();
    if let Some(unmasked) = &unmasked {
        plan = plan::plan(&unmasked.patch, workspace, options)?;
    }
    let patch = unmasked.as_ref().map_or(patch, |unmasked| &unmasked.patch);
    let memory = if plan.edits.is_empty() { None } else { ChatMemory::load(workspace.state())? };
    let gaps = stale::PartialFiles::of(files, memory.as_ref(), &plan);
    gaps.prefer_shown_lines(files, patch, &mut plan)?;
    if let Some(unmasked) = &unmasked {
        unmasked.refuse_unknown(&mut plan);
    }
    protected::keep_withheld(files, patch, &mut plan);
    if !options.force {
        masks::keep_secrets(files, patch, &mut plan, memory.is_some() && unmasked.is_none());
        let objections = gaps.objections(patch, &plan);
        protected::refuse(&mut plan, objections);
    }
    memory.iter().for_each(|memory| misquote::refuse(files, memory, &mut plan));
    let mut lessons = Vec::new();
    if let Some(memory) = memory.as_ref().filter(|_| !plan.files.is_empty()) {
        let unshown = protected::unshown_losses(files, memory, patch, &plan);
        lessons = stale::reconcile(files, memory, patch, &mut plan)?;
        protected::refuse(&mut plan, unshown);
    }
    folders::keep_hidden_content(files, &mut plan);
    protected::correct_advice(files, memory.as_ref(), &mut plan);
    redact::redact(files, &mut plan);
    plan.refusals.sort_by_key(|refusal| refusal.span.start);
    Ok((plan, lessons))
}

/// The project's text, read as a pack reads it.
#[derive(Clone, Copy)]
struct ProjectFiles<'a> {
    workspace: &'a Workspace,
    options: &'a Options,
    secrets: &'a OnceLock<ProjectSecrets>,
}

impl<'a> ProjectFiles<'a> {
    /// They take a walk through the project, which a plain apply does without.
    fn project_secrets(self) -> &'a ProjectSecrets {
        self.secrets.get_or_init(|| ProjectSecrets::of(self.workspace))
    }

    fn secrets_in(self, texts: &[(RelPath, String)]) -> Secrets<'_> {
        Secrets::in_project(self.project_secrets(), texts.iter().map(|(path, text)| (path.as_str(), text.as_str())))
    }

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
    edit.status = EditStatus::Refused;
    let (path, span) = (edit.path.as_ref().map(RelPath::to_string), edit.span.clone());
    plan.refusals.push(Refusal { edit: Some(number), path, span, cause: Cause::Vetoed(veto), excerpts });
    (plan.changes, plan.files) = Default::default();
}
