//! Brings a session's work into the checkout, three ways, through the one writer.

mod draft;
mod in_place;

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_128;

use super::changes::slashed;
use super::session::Checked;
use super::{AgentError, Session};
use crate::context::Globs;
use crate::git::{ChangedFile as FileChange, ObjectId};
use crate::plan::{ChangeSet, RelPath};
use crate::workspace::{self, Locked, Note, Workspace};
use draft::Draft;

/// What merging would do. With a conflict, nothing may be done.
#[derive(Debug)]
pub struct Merge {
    pub changes: ChangeSet,
    pub conflicts: Vec<Conflict>,
    /// The checkpoint that it brings over, unless files are skipped.
    whole: Option<ObjectId>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Conflict {
    pub path: String,
    pub reason: String,
}

impl Session {
    /// What the session has changed since its last merge that still stands.
    pub fn unmerged(&self, checkout: &Locked) -> Result<Vec<FileChange>, AgentError> {
        Ok(self.worktree.changes(&self.base(checkout)?, &self.worktree.last_checkpoint()?)?)
    }

    /// The files that both the checkout and the worktree go back to.
    pub(super) fn base(&self, checkout: &Locked) -> Result<ObjectId, AgentError> {
        let (merged, record) = (self.standing_merges(checkout)?.pop(), self.record());
        let taken_in =
            record.intakes.iter().rfind(|intake| intake.after_merge == merged).map(|intake| intake.to.clone());
        Ok(taken_in.or(merged).unwrap_or_else(|| record.start.clone()))
    }

    /// The session's checks and the `required` ones, unless they have passed on the very files that the merge gives.
    ///
    /// An unfinished session is merged without its own, unless they had no fair run.
    pub fn checks_to_repeat(
        &self,
        checkout: &Locked,
        merge: &Merge,
        required: Vec<String>,
    ) -> Result<Vec<String>, AgentError> {
        let record = self.record().clone();
        let checked = record.checked.unwrap_or(Checked { commands: record.tests, passed: None, is_in_doubt: false });
        if (record.is_unfinished && !checked.is_in_doubt) || checked.commands.is_empty() {
            return Ok(required);
        }
        let base = self.base(checkout)?;
        let is_as_checked = merge.whole.is_some()
            && checked.passed == Some(self.worktree.last_tree()?)
            // The checks may have needed those, and the checkout does not get them.
            && self.ignored_files()?.is_empty()
            && self.worktree.changes_from_top(&base, &self.worktree.snapshot_checkout(&base)?)?.is_empty();
        let others = Vec::from_iter(required.into_iter().filter(|command| !checked.commands.contains(command)));
        Ok(if is_as_checked { others } else { [checked.commands, others].concat() })
    }

    /// How many of those files a merge would change or stop at. The user's own may agree with the rest already.
    pub fn count_unmerged(&self, workspace: &Workspace, checkout: &Locked) -> Result<usize, AgentError> {
        let changes = self.unmerged(checkout)?;
        let (steps, conflicts) = Draft::of(workspace, self, &changes);
        let paths = steps.paths().into_iter().map(RelPath::as_str);
        let open: BTreeSet<_> = paths.chain(conflicts.iter().map(|conflict| conflict.path.as_str())).collect();
        Ok(changes.iter().filter(|change| open.contains(slashed(&change.path).as_str())).count())
    }

    pub fn plan_merge(&self, workspace: &Workspace, checkout: &Locked, skip: &Globs) -> Result<Merge, AgentError> {
        let tip = self.save_edits()?;
        let mut changes = self.unmerged(checkout)?;
        let count = changes.len();
        changes.retain(|change| !skip.matches(&slashed(&change.path)));
        let (steps, conflicts) = Draft::of(workspace, self, &changes);
        Ok(Merge { changes: steps, conflicts, whole: (changes.len() == count).then_some(tip) })
    }

    /// To be called before the merge is written. It counts only once the history has it too.
    pub fn note_merge(&self, checkout: &Locked, merge: &Merge) -> Result<(), AgentError> {
        let mut merges = self.standing_merges(checkout)?;
        merges.extend(merge.whole.clone());
        self.update(|record| record.merges = merges)
    }

    /// Writes the merge's changes, and gives their number in the checkout's history.
    pub fn write_merge(&self, checkout: &Locked, merge: &Merge, changes: &ChangeSet) -> Result<u64, workspace::Error> {
        let summary = format!("Session {}: {}", self.number, self.record().title);
        let note = Note { patch: merge.whole.as_ref().map_or(0, digest), summary: Some(&summary), ..Note::default() };
        checkout.commit(changes, note)
    }

    /// The merges up to the first that `ap undo` took back.
    pub(super) fn standing_merges(&self, checkout: &Locked) -> Result<Vec<ObjectId>, AgentError> {
        let mut merges = self.record().merges.clone();
        for at in 0..merges.len() {
            if !checkout.is_in_force(digest(&merges[at]))? {
                merges.truncate(at);
                break;
            }
        }
        Ok(merges)
    }
}

fn digest(checkpoint: &ObjectId) -> u128 {
    xxh3_128(checkpoint.as_str().as_bytes())
}
