//! Refusals for a model: short, and with the lines that it needs to correct them.

use std::fmt::Write;

use super::followup::{PARTLY_APPLIED, UNCHANGED, amend_with, quoted};
use super::unsound::{self, FailedEdits};
use super::{Ending, Findings, counted};
use crate::patch::{FaultKind, Span};
use crate::plan::{Cause, EditStatus, Excerpt, Refusal};

const SEND_AGAIN: &str = "Send the whole patch again, corrected.";
const PATCH_LINES: usize = 3;
const CUT_LINES: usize = 6;
/// Shared between the places of one refusal.
const FILE_LINES: usize = 15;
const PLACES: usize = 3;
/// Past this many, the model has the wrong files in mind, and more of their lines would not help.
const REFUSALS_IN_FULL: usize = 20;

/// How a line of the refusal's file, at this row, may be shown. None withholds its excerpt.
pub type ShowLine<'a> = &'a dyn Fn(&Refusal, usize, &str) -> Option<String>;

impl Findings<'_> {
    /// `hide` goes over each cause, which may quote a line.
    pub fn message(&self, show: ShowLine, hide: &dyn Fn(&str) -> String) -> String {
        if matches!(self.ending, Ending::Partial(_)) {
            return format!(
                "{PARTLY_APPLIED}\n{}\nSend a new patch with only these edits, corrected.\n",
                self.refusals(show, hide)
            );
        }
        format!("{UNCHANGED}\n{}\n{}\n", self.refusals(show, hide), self.what_to_send())
    }

    /// The same where the refused answer is not kept, so that the model cannot amend it.
    pub fn message_without_amending(&self) -> String {
        format!("{UNCHANGED}\n{}\n{SEND_AGAIN}\n", self.refusals(&|_, _, line| Some(line.into()), &str::to_owned))
    }

    fn what_to_send(&self) -> String {
        let has_fault = |kind: FaultKind| self.patch.faults.iter().any(|fault| fault.kind == kind);
        let unsound = FailedEdits::of(self.patch, self.plan);
        let sound = self.plan.edits.iter().filter(|edit| edit.status != EditStatus::Skipped);
        let sound = Vec::from_iter(sound.filter(|edit| !unsound.failed.contains(&edit.number)));
        if has_fault(FaultKind::UnclearAmendment) {
            return "Send it again with AMEND, or send one whole patch with all the edits.".into();
        } else if self.patch.faults.iter().any(|fault| matches!(fault.kind, FaultKind::RewordsKeptInsert(_))) {
            return format!(
                "I still have your earlier patch. {} all the edits of this amendment.",
                amend_with(self.patch.id)
            );
        } else if sound.is_empty() || !unsound::can_be_amended(self.patch, self.plan) {
            return SEND_AGAIN.into();
        }
        let kept = format!("I have kept your {}, so do not repeat that work.", counted(sound.len(), "other edit"));
        let amend = amend_with(self.patch.id);
        if self.patch.is_cut_off() {
            let (opening, number) = match unsound.cut.first() {
                Some(&number) => ("It stopped in this edit", number),
                None => ("It stopped after this edit", sound[sound.len() - 1].number),
            };
            let (_, block, edit) = self.patch.edits().nth(number - 1).expect("the plan has the patch's edits");
            let rest = if unsound.cut.is_empty() { "all that follows" } else { "that edit whole, all that follows" };
            let start = self.start_of(&edit.span, CUT_LINES);
            return format!(
                "{opening} to {}:\n{}{kept} {amend} {rest}, and any edit that failed.",
                block.path,
                quoted(start)
            );
        }
        let passed_over =
            if self.patch.answers.len() > 1 { " To do without them, send AMEND and no edit." } else { "" };
        format!("{kept} {amend} only the failed edits, corrected.{passed_over}")
    }

    /// The middle of that message: a paragraph for each refusal.
    pub fn refusals(&self, show: ShowLine, hide: &dyn Fn(&str) -> String) -> String {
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
        // The place of these says nothing to the model. Where a cut-off stopped is told at the end.
        if refusal.span == (0..0) || matches!(refusal.cause, Cause::Unreadable(FaultKind::CutOff(_))) {
            return String::new();
        }
        let start = self.start_of(&refusal.span, PATCH_LINES);
        match start.as_slice() {
            [] => String::new(),
            [only] if Some(only.trim()) == refusal.path.as_deref() => String::new(),
            _ => format!("You wrote:\n{}", quoted(start)),
        }
    }

    fn start_of(&self, span: &Span, count: usize) -> Vec<&str> {
        let mut lines = self.text.get(span.clone()).unwrap_or_default().lines().filter(|line| !line.trim().is_empty());
        let mut start: Vec<&str> = lines.by_ref().take(count).collect();
        start.extend(lines.next().map(|_| "[and so on]"));
        start
    }
}

/// The lines that matter most: around the first that was misquoted, else from the start.
fn place(refusal: &Refusal, excerpt: &Excerpt, show: ShowLine) -> Option<String> {
    let room = FILE_LINES / refusal.excerpts.len().min(PLACES);
    let wanted =
        excerpt.misquoted.first().map_or(excerpt.focus.start, |(row, _)| *row).saturating_sub(excerpt.first_row);
    let skipped = wanted.saturating_sub(room / 3).min(excerpt.lines.len().saturating_sub(room));
    // The header of the next block, below a twin, would be taken for its anchor.
    let depth = |line: &str| line.len() - line.trim_start().len();
    let own = excerpt.lines.get(wanted).map_or(0, |line| depth(line));
    let is_twin = matches!(refusal.cause, Cause::Ambiguous(..));
    let is_near = |&(row, line): &(usize, &str)| {
        !is_twin || row < excerpt.focus.end || (!line.trim().is_empty() && depth(line) >= own)
    };
    let lines: Vec<String> = excerpt
        .rows()
        .skip(skipped)
        .take(room)
        .take_while(is_near)
        .map(|(row, line)| show(refusal, row, line))
        .collect::<Option<_>>()?;
    let subject =
        if matches!(refusal.cause, Cause::BreaksSyntax(_)) { "The result would have" } else { "The file has" };
    let first = excerpt.first_row + skipped + 1;
    let within =
        if excerpt.headers.is_empty() { String::new() } else { format!(", in `{}`", excerpt.headers.join("` > `")) };
    (!lines.is_empty())
        .then(|| format!("{subject}, from line {first}{within}:\n{}", quoted(lines.iter().map(String::as_str))))
}

/// The help without what it says about flags and `ap followup`, which only the user can act on.
fn advice(cause: &Cause) -> String {
    let help = cause.help();
    let sentences: String = help
        .split_inclusive(". ")
        .filter(|sentence| {
            !sentence.contains(" --") && !sentence.starts_with("--") && !sentence.contains("`ap followup`")
        })
        .collect();
    if sentences.is_empty() { sentences } else { format!("{}\n", sentences.trim_end()) }
}
