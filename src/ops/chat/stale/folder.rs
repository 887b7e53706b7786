//! A folder that a patch deletes with all in it.

use super::{ProjectFiles, Stale};
use crate::chat::ChatMemory;
use crate::context::{self, is_prompt};
use crate::plan::{Excerpt, Plan, RelPath, Veto};

/// For each such folder that holds work which the model never saw: the edit, and why it is refused.
pub fn objections(files: ProjectFiles, memory: &ChatMemory, plan: &Plan) -> Vec<(usize, Veto, Vec<Excerpt>)> {
    let deleted = plan.files.iter().enumerate().filter(|(_, file)| file.is_folder && file.to.is_none());
    let refused = deleted.filter_map(|(index, change)| {
        let folder = change.from.as_ref()?;
        let moved: Vec<&RelPath> = plan.files.iter().filter(|it| it.to.is_some()).flat_map(|it| &it.from).collect();
        let is_lost = |path: &RelPath| path.below(folder).is_some() && moved.iter().all(|it| path.below(it).is_none());
        let known: Vec<RelPath> = memory.known_in(folder.as_str()).flat_map(RelPath::new).collect();
        let has_changed = |path: &&RelPath| {
            let stale = memory.known(path.as_str()).and_then(|known| Stale::find(files, index, None, path, known));
            stale.is_some_and(|stale| stale.has_unseen_lines())
        };
        let what = match known.iter().filter(|path| is_lost(path)).find(has_changed) {
            Some(path) => format!("{path} changed"),
            // The model was never shown this folder, so it goes by the user's word.
            None if known.is_empty() => return None,
            None => format!("{} was made", newcomer(files, memory, is_lost)?),
        };
        Some((*change.edits.first()?, objection(&what), Vec::new()))
    });
    refused.collect()
}

/// A file that the last pack would have listed, and did not.
fn newcomer(files: ProjectFiles, memory: &ChatMemory, is_lost: impl Fn(&RelPath) -> bool) -> Option<RelPath> {
    // A pack that chose files by their text or by git's view passed over others in silence.
    let selection = memory.selection().filter(|selection| selection.grep.is_none() && selection.changed.is_none())?;
    let listed = context::list(files.workspace, selection).ok()?;
    let unknown = listed.iter().filter(|path| memory.known(path).is_none()).flat_map(|path| RelPath::new(path));
    unknown.filter(is_lost).find(|path| files.bytes(path).is_some_and(|bytes| !is_prompt(&bytes)))
}

fn objection(what: &str) -> Veto {
    let message = format!("{what} after the folder was shown, and this edit would wipe it out");
    let help = "Delete only the files that you have seen, or ask for the folder as it is now. \
                `ap context --since-last` packs it, and --force deletes it.";
    Veto { code: "stale-file", message, help: help.into() }
}
