use serde_json::json;

use super::amend::AmendArgs;
use super::pick::FilterArgs;
use super::report::ReportArgs;
use super::show::DiffStyleArgs;
use super::source::InputArgs;
use super::{Failure, Status, output, place};
use crate::ops::{self, Job};
use crate::report::{Ending, Findings};

/// Show what a patch would do, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ap diff answer.md                 with colours and each edit's number
  ap diff answer.md | git apply     a plain unified diff")]
pub struct DiffArgs {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    amend_args: AmendArgs,
    #[command(flatten)]
    form: DiffStyleArgs,
    #[command(flatten)]
    filter: FilterArgs,
}

impl DiffArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.source.place.workspace()?;
        let mut options = self.source.options(&workspace);
        let submission = self.amend_args.submission(&self.source, &workspace, &options)?;
        let (input, patch) = (&submission.input, submission.patch());
        if self.filter.is_set() {
            self.filter.narrow(&workspace, &patch, &mut options)?;
        }
        let locked = place::lock(&workspace)?;
        let prepared =
            Job { text: &input.text, patch: &patch, options: &options, partial: false }.prepare(&workspace, &locked)?;
        let files = ops::preview(&workspace, &prepared.plan)?;
        drop(locked);
        let findings = Findings::new(&input.name, &input.text, &patch, &prepared.plan, prepared.ending());
        if findings.ending == Ending::Refused {
            return ReportArgs::new(self.form.json).tell_preview(&findings);
        }
        if self.form.json || !files.is_empty() {
            self.form.print("", json!({}), &files)?;
        } else {
            output::remark(&findings.last_line());
        }
        Ok(Status::Done)
    }
}
