use super::amend::AmendArgs;
use super::progress::{self, Spinner};
use super::report::ReportArgs;
use super::source::InputArgs;
use super::{Failure, Status, place};
use crate::ops::Job;

/// Place every edit and parse every result, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ap check answer.md && ap apply answer.md")]
pub struct CheckArgs {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    amend_args: AmendArgs,
    #[command(flatten)]
    report_args: ReportArgs,
}

impl CheckArgs {
    pub fn run(self) -> Result<Status, Failure> {
        progress::silence_if(self.report_args.is_terse());
        self.report_args.finish(self.check())
    }

    fn check(&self) -> Result<Status, Failure> {
        let workspace = self.source.place.workspace()?;
        let options = self.source.options(&workspace);
        let submission = self.amend_args.submission(&self.source, &workspace, &options)?;
        let (input, patch) = (&submission.input, submission.patch());
        let job = Job { text: &input.text, patch: &patch, options: &options, partial: false };
        let (prepared, ending) = {
            let locked = place::lock(&workspace)?;
            let _spinner = Spinner::new("Placing the edits and parsing the results");
            job.run(&workspace, &locked, |_| Ok::<_, Failure>(false))?
        };
        self.report_args.tell_preview(&prepared.findings(&input.name, ending))
    }
}
