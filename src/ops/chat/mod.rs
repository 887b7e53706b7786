//! Plans a patch in the light of what its chat was shown: masks are turned back into secrets, lines that the model
//! never saw are kept, and a refusal shows no secret.

mod files;
mod folders;
mod headers;
mod masks;
mod memory_update;
mod message;
mod misquote;
mod protected;
mod redact;
mod refusing;
mod stale;

use std::sync::OnceLock;

use files::ProjectFiles;
use refusing::veto;

pub use memory_update::{MemoryUpdate, update_memory};
pub use message::{refusal_details, refusal_message};

use crate::chat::ChatMemory;
use crate::patch::Patch;
use crate::plan::{self, Options, Plan};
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
    if let Some(memory) = &memory {
        misquote::refuse(files, memory, &mut plan);
    }
    let mut updates = Vec::new();
    if let Some(memory) = memory.as_ref().filter(|_| !plan.files.is_empty()) {
        let unshown = protected::unshown_losses(files, memory, patch, &plan);
        updates = stale::reconcile(files, memory, patch, &mut plan)?;
        protected::refuse(&mut plan, unshown);
    }
    folders::keep_hidden_content(files, &mut plan);
    protected::correct_advice(files, memory.as_ref(), &mut plan);
    redact::redact(files, &mut plan);
    plan.refusals.sort_by_key(|refusal| refusal.span.start);
    Ok((plan, updates))
}
