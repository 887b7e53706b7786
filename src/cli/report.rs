//! How a command tells what became of a patch.

use serde_json::{Value, json};

use super::{Failure, Status, output};
use crate::report::{Ending, Findings};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct ReportArgs {
    /// Print the result as JSON
    #[arg(long, alias = "json-report")]
    pub json: bool,
    /// Also list each edit with its line
    #[arg(short, long, conflicts_with = "quiet")]
    verbose: bool,
    /// Also name the rule that placed each edit
    #[arg(long, conflicts_with = "quiet")]
    explain: bool,
    /// Print nothing but refusals and errors
    #[arg(short, long)]
    pub quiet: bool,
}

impl ReportArgs {
    /// For a command that does not take all of these flags.
    pub fn new(json: bool) -> Self {
        Self { json, verbose: false, explain: false, quiet: false }
    }

    /// Whether the user wants no remarks on the way.
    pub fn is_terse(&self) -> bool {
        self.quiet || self.json
    }

    pub fn tell(&self, findings: &Findings<'_>) -> Result<Status, Failure> {
        self.tell_with(findings, [])
    }

    /// With more fields for the JSON.
    pub fn tell_with(
        &self,
        findings: &Findings<'_>,
        more: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Result<Status, Failure> {
        if self.explain && !self.json {
            output::remark(&findings.explanation());
        }
        let told = if self.json {
            let mut result = findings.json();
            more.into_iter().for_each(|(key, value)| result[key] = value);
            output::print_json(&result)
        } else if findings.patch.only_asks() {
            // The prompt invites such an answer, so it is no error.
            output::remark(&(findings.requests() + &findings.last_line()));
            Ok(())
        } else if findings.ending == Ending::Refused {
            output::remark(&(findings.diagnostics() + &findings.last_line()));
            Ok(())
        } else {
            if !findings.plan.refusals.is_empty() {
                output::remark(&findings.diagnostics());
            }
            if self.quiet { Ok(()) } else { output::print(&findings.summary(self.verbose)) }
        };
        match findings.ending {
            Ending::Applied(_) | Ending::Partial(_) => output::after_change(told),
            _ => told?,
        }
        Ok(if findings.ending.is_success() { Status::Done } else { Status::Refused })
    }

    /// As [`Self::tell`], for a command that leaves no follow-up.
    pub fn tell_preview(&self, findings: &Findings<'_>) -> Result<Status, Failure> {
        let status = self.tell(findings)?;
        if findings.patch.only_asks() && !self.json {
            output::remark("Give it to `ap apply`, and `ap followup --copy` then copies what it asks to see.\n");
        }
        Ok(status)
    }

    /// With `--json`, an error too is a result that a script can read.
    pub fn finish(&self, result: Result<Status, Failure>) -> Result<Status, Failure> {
        match result {
            Err(Failure { status, code, message, help }) if self.json => {
                let name = if status == Status::Refused { "refused" } else { "failed" };
                output::print_json(
                    &json!({ "status": name, "errors": [{ "code": code, "message": message, "help": help }] }),
                )?;
                Ok(status)
            }
            result => result,
        }
    }
}
