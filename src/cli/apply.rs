use std::ffi::OsStr;

use super::amend::AmendArgs;
use super::guards::{CommitMessageArgs, GuardArgs, GuardResults};
use super::pick::PickArgs;
use super::question::Keyboard;
use super::report::ReportArgs;
use super::source::InputArgs;
use super::{Failure, Status, output, place};
use crate::ops::Job;

/// Apply a patch or a whole chat answer: all of it, or nothing
#[derive(Debug, Default, clap::Parser)]
#[command(after_help = "Examples:
  ap apply answer.md     a patch in AP, diff, SEARCH/REPLACE or *** Begin Patch form
  ap apply --paste       the answer on the clipboard
  ap apply --last        the patch that was refused, was cut off or failed its check
  ap apply answer.md --test 'cargo test' --commit
  git diff | ap apply --dir ../copy")]
pub struct ApplyArgs {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    amending: AmendArgs,
    /// Say what would happen, and write nothing
    #[arg(short = 'n', long, conflicts_with = "in_place")]
    dry_run: bool,
    /// Apply the edits that have a place, and write the others to afailed.ap
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    guards: GuardArgs,
    #[command(flatten)]
    message: CommitMessageArgs,
    #[command(flatten)]
    telling: ReportArgs,
    #[command(flatten)]
    choosing: PickArgs,
}

impl ApplyArgs {
    /// `ap apply PATCH`, with no flag.
    pub fn of(patch: &OsStr) -> Self {
        let mut apply = Self::default();
        apply.source.patch = Some(patch.into());
        apply
    }

    pub fn run(mut self) -> Result<Status, Failure> {
        if self.source.patch.is_none() && !self.source.paste && !self.amending.last {
            self.source.patch = self.guards.take_patch();
        }
        super::progress::silence_if(self.telling.is_terse());
        self.telling.finish(self.apply())
    }

    fn apply(&self) -> Result<Status, Failure> {
        let workspace = self.source.place.workspace()?;
        let mut options = self.source.options(&workspace);
        let submission = self.amending.submission(&self.source, &workspace, &options)?;
        let guarding = self.guards.with_settings(workspace.root(), self.dry_run)?.with_message(&self.message);
        options.may_skip_parsing = !guarding.tests();
        let (input, patch) = (&submission.input, submission.patch());
        let keyboard = || Keyboard::beside(&self.source);
        let declined = self.choosing.choose(&workspace, &keyboard, &input.text, &patch, &mut options)?;
        let job = Job { text: &input.text, patch: &patch, options: &options, partial: self.partial };
        let is_queued = guarding.is_wanted() && !self.dry_run;
        let _turn = is_queued.then(|| place::queue_for_guards(&workspace)).transpose()?;
        let locked = place::lock(&workspace)?;
        let writes_now = !self.dry_run && !guarding.is_wanted();
        let (prepared, ending) = job.run(&workspace, &locked, |_| Ok::<_, Failure>(writes_now))?;
        drop(locked);
        let findings = |ending| prepared.findings(&input.name, ending);
        let (ending, guarded) = if guarding.is_wanted() {
            guarding.apply(&prepared, &declined, &workspace, self.dry_run, &self.telling)?
        } else {
            (ending, GuardResults::default())
        };
        let status = guarded.tell(&self.telling, &findings(ending));
        if !self.dry_run {
            output::after_change(declined.record(&workspace, ending, self.telling.is_terse()));
        }
        if !patch.asks.is_empty() && !self.dry_run && !self.telling.json {
            output::remark("`ap followup --copy` copies what the chat asks to see.\n");
        } else if !ending.is_success() && !self.dry_run && !self.telling.json {
            output::remark("`ap followup --copy` copies a message that tells the chat what to correct.\n");
        }
        // The process is about to end, and freeing a large plan piece by piece takes longer than that.
        std::mem::forget(prepared);
        std::mem::forget(patch);
        status
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn a_lone_patch_means_the_same_without_the_parser() {
        let parsed = ApplyArgs::parse_from(["ap apply", "fix.ap"]);
        assert_eq!(format!("{:?}", ApplyArgs::of("fix.ap".as_ref())), format!("{parsed:?}"));
    }
}
