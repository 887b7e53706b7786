//! What a patch did, for a script. Lines count from 1.

use serde_json::{Value, json};

use super::findings::verb;
use super::{Ending, Findings};
use crate::plan::{Count, EditStatus, Excerpt, FileChange, Outcome, Refusal};

/// One reason why an answer is refused. It serialises as an entry of `errors` in `ap apply --json`.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Stable, for programs, such as `snippet-not-found`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// What to change, for a person. It may name a flag of `ap apply`.
    pub help: String,
    /// The edit at fault, from 1. None if it is the answer as a whole.
    pub edit: Option<usize>,
    /// The edit's file.
    pub path: Option<String>,
    /// The line of the answer, from 1.
    pub patch_line: usize,
    /// The lines of the file that bear on it, such as the nearest ones, or each match.
    pub places: Vec<Quote>,
}

/// Lines of a file.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Quote {
    /// The number of the first, from 1.
    pub line: usize,
    /// Their text, without line endings.
    pub lines: Vec<String>,
}

impl Findings<'_> {
    pub fn json(&self) -> Value {
        let status = match self.ending {
            Ending::Applied(_) => "applied",
            Ending::WouldApply => "would-apply",
            Ending::AppliedAlready(_) => "applied-already",
            Ending::Refused => "refused",
            Ending::Partial(_) => "partial",
        };
        let slips = self.patch.slips.iter().map(|slip| {
            json!({ "code": slip.kind.code(), "message": slip.kind.to_string(), "patch_line": self.line_of(&slip.span) })
        });
        json!({
            "status": status,
            "number": self.ending.number(),
            "summary": self.patch.summary,
            "folder": self.plan.folder,
            "stale": self.plan.stale,
            "skipped_parsing": self.plan.skipped_parsing,
            "files": self.plan.files.iter().map(file).collect::<Value>(),
            "edits": self.plan.edits.iter().map(|it| self.edit(it)).collect::<Value>(),
            "slips": slips.collect::<Value>(),
            "errors": self.errors(),
        })
    }

    fn edit(&self, edit: &Outcome) -> Value {
        let status = match edit.status {
            EditStatus::Applied if matches!(self.ending, Ending::Refused | Ending::WouldApply) => "placed",
            EditStatus::Applied => "applied",
            EditStatus::Done => "applied-already",
            EditStatus::Skipped => "skipped",
            EditStatus::Refused => "refused",
        };
        let repairs = edit.repairs.iter().map(|repair| json!({ "code": repair.code(), "message": repair.to_string() }));
        json!({
            "number": edit.number,
            "status": status,
            "path": edit.path,
            "line": edit.rows.as_ref().map(|rows| rows.start + 1),
            "patch_line": self.line_of(&edit.span),
            "rule": matches!(edit.status, EditStatus::Applied | EditStatus::Done).then(|| edit.rule.code()),
            "occurrences": if let Some(Count::Occurrences(count)) = edit.count { Some(count) } else { None },
            "moved_lines": if let Some(Count::MovedLines(count)) = edit.count { Some(count) } else { None },
            "moved_to": edit.moved_to,
            "repairs": repairs.collect::<Value>(),
        })
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        let diagnostic = |refusal: &Refusal| Diagnostic {
            code: refusal.cause.code(),
            message: refusal.cause.to_string(),
            help: refusal.cause.help().to_string(),
            edit: refusal.edit,
            path: refusal.path.clone(),
            patch_line: self.line_of(&refusal.span),
            places: refusal.excerpts.iter().map(quote).collect(),
        };
        self.plan.refusals.iter().map(diagnostic).collect()
    }
}

fn file(file: &FileChange) -> Value {
    json!({
        "change": verb(file),
        "path": file.path(),
        "from": file.from.as_ref().filter(|_| verb(file) == "renamed"),
        "is_folder": file.is_folder,
        "added": file.bytes.as_ref().map(|bytes| bytes.added),
        "removed": file.bytes.as_ref().map(|bytes| bytes.removed),
        "edits": file.edits,
    })
}

fn quote(excerpt: &Excerpt) -> Quote {
    let lines = excerpt.rows().filter(|(row, _)| excerpt.focus.contains(row));
    Quote { line: excerpt.focus.start + 1, lines: lines.map(|(_, line)| line.into()).collect() }
}
