//! What of a session is merged, and what a further merge must check.

use std::collections::BTreeSet;

use super::{Checked, Session};
use crate::agent::AgentError;
use crate::context::Globs;
use crate::git::{ChangedFile, ObjectId};
use crate::ops::WorktreeMerge;
use crate::plan::slashed;
use crate::workspace::{Locked, Workspace};

impl Session {
    /// What the session has changed since its last merge that still stands.
    pub fn unmerged(&self, checkout: &Locked) -> Result<Vec<ChangedFile>, AgentError> {
        Ok(self.worktree.changes(&self.base(checkout)?, &self.worktree.last_checkpoint()?)?)
    }

    /// The files that both the checkout and the worktree go back to.
    pub(super) fn base(&self, checkout: &Locked) -> Result<ObjectId, AgentError> {
        let (merged, record) = (self.merges_in_force(checkout)?.pop(), self.record());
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
        merge: &WorktreeMerge,
        required: Vec<String>,
    ) -> Result<Vec<String>, AgentError> {
        let record = self.record().clone();
        let checked = record.checked.unwrap_or(Checked { commands: record.tests, passed: None, is_in_doubt: false });
        if (record.is_unfinished && !checked.is_in_doubt) || checked.commands.is_empty() {
            return Ok(required);
        }
        let base = self.base(checkout)?;
        let is_as_checked = merge.checkpoint.is_some()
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
        let merge = WorktreeMerge::of_changes(workspace, &self.worktree, &changes);
        let open = merge.open_paths();
        Ok(changes.iter().filter(|change| open.contains(slashed(&change.path).as_str())).count())
    }

    pub fn plan_merge(
        &self,
        workspace: &Workspace,
        checkout: &Locked,
        skip: &Globs,
    ) -> Result<WorktreeMerge, AgentError> {
        self.save_edits()?;
        Ok(WorktreeMerge::since(workspace, &self.worktree, &self.base(checkout)?, skip)?)
    }

    /// To be called before the merge is written. It counts only once the history has it too.
    pub fn note_merge(&self, checkout: &Locked, merge: &WorktreeMerge) -> Result<(), AgentError> {
        let mut merges = self.merges_in_force(checkout)?;
        merges.extend(merge.checkpoint.clone());
        self.update(|record| record.merges = merges)
    }

    /// Notes what the last step did, for the message of a commit. That can wait for the record's next save.
    pub(in crate::agent) fn note_summary(&self, summary: &str) {
        let mut record = self.record();
        let step = record.steps.len() - 1;
        record.summaries.push((step, summary.into()));
    }

    /// After a merge, since the next commit holds only what is new.
    pub fn forget_summaries(&self) -> Result<(), AgentError> {
        self.update(|record| record.summaries.clear())
    }

    /// The first patch's summary, over a list of the others. Without any, the session's title.
    pub fn commit_message(&self) -> String {
        let record = self.record();
        let mut seen = BTreeSet::new();
        let mut summaries = record.summaries.iter().map(|(_, summary)| summary).filter(|it| seen.insert(*it));
        let Some(subject) = summaries.next().or(Some(&record.title).filter(|title| !title.is_empty())) else {
            return format!("Merge session {}", self.number);
        };
        let others = String::from_iter(summaries.map(|summary| format!("\n- {summary}")));
        format!("{subject}\n{others}").trim_end().into()
    }

    /// The merges up to the first that `ap undo` took back.
    pub(super) fn merges_in_force(&self, checkout: &Locked) -> Result<Vec<ObjectId>, AgentError> {
        let mut merges = self.record().merges.clone();
        for at in 0..merges.len() {
            if !WorktreeMerge::is_in_force(checkout, &merges[at])? {
                merges.truncate(at);
                break;
            }
        }
        Ok(merges)
    }
}
