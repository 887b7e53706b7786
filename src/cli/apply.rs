use std::ffi::OsStr;

use super::amend::AmendArgs;
use super::guards::{CommitMessageArgs, GuardArgs, GuardResults};
use super::pick::PickArgs;
use super::question::Keyboard;
use super::report::ReportArgs;
use super::source::InputArgs;
use super::{Failure, Status, followup, output, place};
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
    amend_args: AmendArgs,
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
    report_args: ReportArgs,
    #[command(flatten)]
    pick_args: PickArgs,
}

impl ApplyArgs {
    /// `ap apply PATCH`, with no flag.
    pub fn of(patch: &OsStr) -> Self {
        let mut apply = Self::default();
        apply.source.patch = Some(patch.into());
        apply
    }

    pub fn run(mut self) -> Result<Status, Failure> {
        if self.source.patch.is_none() && !self.source.paste && !self.amend_args.last {
            self.source.patch = self.guards.take_patch();
        }
        super::progress::silence_if(self.report_args.is_terse());
        self.report_args.finish(self.apply())
    }

    fn apply(&self) -> Result<Status, Failure> {
        let workspace = self.source.place.workspace()?;
        let mut options = self.source.options(&workspace);
        let submission = self.amend_args.submission(&self.source, &workspace, &options)?;
        let guard_settings = self.guards.with_settings(workspace.root(), self.dry_run)?.with_message(&self.message);
        options.may_skip_parsing = !guard_settings.tests();
        let (input, patch) = (&submission.input, submission.patch());
        let keyboard = || Keyboard::beside(&self.source);
        let declined = self.pick_args.choose(&workspace, &keyboard, &input.text, &patch, &mut options)?;
        let job = Job { text: &input.text, patch: &patch, options: &options, partial: self.partial };
        let is_queued = guard_settings.is_wanted() && !self.dry_run;
        let _turn = is_queued.then(|| place::queue_for_guards(&workspace)).transpose()?;
        let locked = place::lock(&workspace)?;
        let writes_now = !self.dry_run && !guard_settings.is_wanted();
        let (prepared, ending) = job.run(&workspace, &locked, |_| Ok::<_, Failure>(writes_now))?;
        drop(locked);
        let findings = |ending| prepared.findings(&input.name, ending);
        let (ending, guarded) = if guard_settings.is_wanted() {
            guard_settings.apply(&prepared, &declined, &workspace, self.dry_run, &self.report_args)?
        } else {
            (ending, GuardResults::default())
        };
        let status = guarded.tell(&self.report_args, &findings(ending));
        if !self.dry_run {
            output::after_change(declined.record(&workspace, ending, self.report_args.is_terse()));
        }
        if !self.dry_run && !self.report_args.json {
            followup::point_to(&patch, ending);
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
