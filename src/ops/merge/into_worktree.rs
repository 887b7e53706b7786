//! The other way: the user's edits into an agent's worktree, where a conflict is marked and left for the agent.

use std::path::Path;

use super::{MergeConflict, slashed};
use crate::git::{Blob, ChangedFile, GitError, Worktree};

/// Makes the changes, whose paths start at the top, to the worktree's files. The reasons are in words for the model.
pub fn merge_into_worktree(worktree: &Worktree, changes: &[ChangedFile]) -> Result<Vec<MergeConflict>, GitError> {
    let from_root = |path: &Path| slashed(path.strip_prefix(worktree.prefix()).unwrap_or(path));
    let mut conflicts = Vec::new();
    // Deletions go first, since they may make room for what is new.
    let (deleted, written): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.new.is_none());
    for change in deleted.iter().chain(&written) {
        let agents = worktree.read(&change.path)?;
        let (merged, conflict) = merge_edit(worktree, change, agents.as_ref())?;
        if merged != agents {
            worktree.write(&change.path, merged.as_ref())?;
        }
        conflicts.extend(conflict.map(|reason| MergeConflict { path: from_root(&change.path), reason: reason.into() }));
    }
    Ok(conflicts)
}

/// What the file becomes, and what happened if the two sides conflict. Neither side's text is dropped.
fn merge_edit(
    worktree: &Worktree,
    edit: &ChangedFile,
    agents: Option<&Blob>,
) -> Result<(Option<Blob>, Option<&'static str>), GitError> {
    let (old, users) = (edit.old.as_ref(), edit.new.as_ref());
    let (agents, users) = match (agents, users) {
        _ if agents == old || agents == users => return Ok((users.cloned(), None)),
        (Some(agents), Some(users)) => (agents, users),
        (None, _) => return Ok((users.cloned(), Some("you had deleted it, and it is back with my change"))),
        (_, None) => {
            return Ok((agents.cloned(), Some("I deleted or moved it, and your changed copy is still there")));
        }
    };
    let replaced = || (Some(users.clone()), Some("my version has replaced yours"));
    if agents.is_link || users.is_link {
        return Ok(replaced());
    }
    let base = old.map_or(&[][..], |old| &old.bytes);
    let agent_set_mode = old.is_some_and(|old| old.is_executable != agents.is_executable);
    let is_executable = if agent_set_mode { agents.is_executable } else { users.is_executable };
    let file = |bytes| Some(Blob { bytes, is_executable, is_link: false });
    if let Ok(merged) = crate::merge::merge(&slashed(&edit.path), base, &users.bytes, &agents.bytes) {
        return Ok((file(merged), None));
    }
    let marked = worktree.mark_conflicts(base, &agents.bytes, &users.bytes)?;
    let reason = "we changed the same place. It now holds both changes, between conflict markers where they overlap";
    Ok(marked.map_or_else(replaced, |marked| (file(marked), Some(reason))))
}
