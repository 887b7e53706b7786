//! A refusal as a message for the model.

use crate::chat::Followup;
use crate::plan::Refusal;
use crate::report::Findings;

/// What failed, the files' lines there, and what to send back.
pub fn refusal_message(findings: &Findings) -> String {
    Followup::Refused(&findings.message(&as_it_is, &str::to_owned)).message()
}

/// The same, with no word on what became of the other edits.
pub fn refusal_details(findings: &Findings) -> String {
    Followup::Refused(&findings.refusals(&as_it_is, &str::to_owned)).message()
}

/// The plan has no secret left in it.
fn as_it_is(_: &Refusal, _: usize, line: &str) -> Option<String> {
    Some(line.into())
}
