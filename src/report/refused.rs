//! Refusals for a model: short, and with the lines that it needs to correct them.

use std::fmt::Write;

use super::followup::quoted;
use super::{Ending, Findings};
use crate::plan::{Cause, Excerpt, Refusal, Status};

const PATCH_LINES: usize = 3;
/// Shared between the places of one refusal.
const FILE_LINES: usize = 15;
const PLACES: usize = 3;
/// Past this many, the model has the wrong files in mind, and more of their lines would not help.
const REFUSALS_IN_FULL: usize = 20;

/// How a line of the refusal's file, at this row, may be shown. None withholds its excerpt.
pub type Show<'a> = &'a dyn Fn(&Refusal, usize, &str) -> Option<String>;

impl Findings<'_> {
    /// `hide` goes over each cause, which may quote a line.
    pub fn message(&self, show: Show, hide: &dyn Fn(&str) -> String) -> String {
        let is_partial = matches!(self.ending, Ending::Partial(_));
        let mut text = String::from(match is_partial {
            true => "These edits of your patch failed. The others are applied.\n",
            false => "Nothing was applied: the files are unchanged.\n",
        });
        text += &self.refusals(show, hide);
        let others_fit = self.plan.numbers(Status::Applied).next().is_some();
        text + match (is_partial, others_fit) {
            (true, _) => "\nSend a new patch with only these edits, corrected.\n",
            (false, true) => "\nSend the whole patch again, corrected, with the edits that did not fail.\n",
            (false, false) => "\nSend the whole patch again, corrected.\n",
        }
    }

    /// The middle of that message: a paragraph for each refusal.
    pub fn refusals(&self, show: Show, hide: &dyn Fn(&str) -> String) -> String {
        let mut text = String::new();
        for (index, refusal) in self.plan.refusals.iter().enumerate() {
            let subject = match (refusal.edit, &refusal.path) {
                (Some(edit), Some(path)) => format!("Edit {edit}, {path}"),
                (Some(edit), None) => format!("Edit {edit}"),
                (None, _) => "Your answer".into(),
            };
            let _ = writeln!(text, "\n{subject}: {}.", hide(&refusal.cause.to_string()));
            if index < REFUSALS_IN_FULL {
                text += &self.as_written(refusal);
                text.extend(refusal.excerpts.iter().take(PLACES).filter_map(|excerpt| place(refusal, excerpt, show)));
                text += &advice(&refusal.cause);
            }
        }
        text
    }

    /// The model did not number its edits, so it knows one by how it starts.
    fn as_written(&self, refusal: &Refusal) -> String {
        let written = self.text.get(refusal.span.clone()).unwrap_or_default();
        let mut lines = written.lines().filter(|line| !line.trim().is_empty());
        let mut start: Vec<&str> = lines.by_ref().take(PATCH_LINES).collect();
        start.extend(lines.next().map(|_| "[and so on]"));
        match start.as_slice() {
            [] => String::new(),
            [only] if Some(only.trim()) == refusal.path.as_deref() => String::new(),
            _ => format!("You wrote:\n{}", quoted(start)),
        }
    }
}

/// The lines that matter most: around the first that was misquoted, else from the start.
fn place(refusal: &Refusal, excerpt: &Excerpt, show: Show) -> Option<String> {
    let room = FILE_LINES / refusal.excerpts.len().min(PLACES);
    let wanted =
        excerpt.misquoted.first().map_or(excerpt.focus.start, |(row, _)| *row).saturating_sub(excerpt.first_row);
    let skipped = wanted.saturating_sub(room / 3).min(excerpt.lines.len().saturating_sub(room));
    let lines: Vec<String> =
        excerpt.rows().skip(skipped).take(room).map(|(row, line)| show(refusal, row, line)).collect::<Option<_>>()?;
    let subject =
        if matches!(refusal.cause, Cause::BreaksSyntax(_)) { "The result would have" } else { "The file has" };
    let first = excerpt.first_row + skipped + 1;
    (!lines.is_empty()).then(|| format!("{subject}, from line {first}:\n{}", quoted(lines.iter().map(String::as_str))))
}

/// The help without what it says about flags, which only the user can act on.
fn advice(cause: &Cause) -> String {
    let help = cause.help();
    let sentences: String = help
        .split_inclusive(". ")
        .filter(|sentence| !sentence.contains(" --") && !sentence.starts_with("--"))
        .collect();
    if sentences.is_empty() { sentences } else { format!("{}\n", sentences.trim_end()) }
}
