//! Keeps a patch from wiping out lines that the model never saw, or that changed after it saw the file.

mod as_seen;
mod file;
mod folder;
mod gaps;

use file::{Stale, result};

use super::{MemoryUpdate, ProjectFiles, veto};
use crate::chat::ChatMemory;
use crate::patch::{Action, Patch};
use crate::plan::Plan;
use crate::workspace::Error;
pub use gaps::PartialFiles;

/// Merges or refuses the edits that would wipe out unseen lines.
pub fn reconcile(
    files: ProjectFiles,
    memory: &ChatMemory,
    patch: &Patch,
    plan: &mut Plan,
) -> Result<Vec<MemoryUpdate>, Error> {
    let actions: Vec<&Action> = patch.edits().map(|(.., edit)| &edit.action).collect();
    let (mut updates, stale) = compare(files, memory, &actions, plan);
    let mut meant = as_seen::meant(files, patch, &stale)?;
    let mut refused = if files.options.force { Vec::new() } else { folder::objections(files, memory, plan) };
    for file in &stale {
        let meant = meant.remove(&file.path);
        plan.stale.extend(file.was_shown.then(|| file.path.clone()));
        let sweeping =
            plan.files[file.index].edits.iter().copied().find(|&it| file.is_swept(actions[it - 1], plan, it));
        if let Some(number) = sweeping.filter(|_| !files.options.force) {
            match meant.as_ref().and_then(|meant| file.merged(meant)).filter(|_| !files.options.strict) {
                Some(merged) => file.rewrite(plan, number, merged),
                None if file.loses_nothing(result(files, &plan.files[file.index])) => continue,
                None => refused.push((number, file.objection(), file.excerpts())),
            }
        }
        updates[file.index].text = meant.or(updates[file.index].text.take());
    }
    for (number, objection, excerpts) in refused {
        veto(plan, number, objection, excerpts);
    }
    updates.retain(MemoryUpdate::changes_anything);
    Ok(updates)
}

/// An update of the memory for each of the plan's files, and those of them that are not as the model knows them.
fn compare(
    files: ProjectFiles,
    memory: &ChatMemory,
    actions: &[&Action],
    plan: &Plan,
) -> (Vec<MemoryUpdate>, Vec<Stale>) {
    let (mut updates, mut stale) = (Vec::new(), Vec::new());
    for (index, file) in plan.files.iter().enumerate() {
        let known = file.from.as_ref().and_then(|path| Some((path, memory.known(path.as_str())?)));
        let is_only_moved = file.bytes.is_none() && file.to.is_some();
        let found = known
            .filter(|_| !is_only_moved)
            .and_then(|(path, known)| Stale::find(files, index, file.bytes.as_ref(), path, known));
        let is_rewritten = file
            .edits
            .iter()
            .any(|number| matches!(actions[number - 1], Action::Recreate { .. } | Action::CodeBlock { .. }));
        let is_known = file.from.is_none() || (known.is_some() && (found.is_none() || is_rewritten));
        let text = is_known.then(|| result(files, file)).flatten();
        updates.push(MemoryUpdate { from: file.from.clone(), to: file.to.clone(), text });
        stale.extend(found);
    }
    (updates, stale)
}
