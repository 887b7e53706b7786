//! What a patch did, for a person.

use std::fmt::Write;

use super::findings::verb;
use super::{Ending, Findings, Paint, counted, visible};
use crate::patch::Ask;
use crate::plan::{Count, EditStatus, FileChange, MAX_PARSED_EDITS, Outcome};

impl Findings<'_> {
    /// A line for each file, each repair, and a last line. With `verbose`, also a line for each edit.
    pub fn summary(&self, verbose: bool) -> String {
        let mut text = String::with_capacity(self.plan.files.len() * 96 + 128);
        for file in &self.plan.files {
            write_file(&mut text, file);
            for edit in file.edits.iter().map(|number| &self.plan.edits[number - 1]) {
                let is_destination =
                    edit.moved_to.is_some() && (edit.moved_to == file.to || edit.moved_to == file.from);
                if !is_destination {
                    write_edit(&mut text, edit, verbose);
                }
            }
        }
        let mut note = |note: std::fmt::Arguments<'_>| {
            let _ = writeln!(text, "{} {}", Paint::Warning.on("note:"), visible(&note.to_string()));
        };
        if let count @ 1.. = self.patch.kept_edits() {
            note(format_args!("this amends the kept patch, and takes {} from it", counted(count, "edit")));
        }
        if let Some(folder) = &self.plan.folder {
            note(format_args!("the patch's paths start at {folder}/"));
        }
        for path in &self.plan.stale {
            note(format_args!(
                "{path} changed after it was packed; `ap context --since-last`, or `m` in `ap chat`, tells the model"
            ));
        }
        if self.plan.skipped_parsing {
            note(format_args!(
                "past {MAX_PARSED_EDITS} edits the results are not parsed; `ap check` parses any number"
            ));
        }
        for (path, is_executable) in &self.plan.skipped_modes {
            let sign = if *is_executable { '+' } else { '-' };
            note(format_args!(
                "the mode of {path} stays, since files here have no executable bit; `git add --chmod={sign}x` sets git's"
            ));
        }
        for slip in &self.patch.slips {
            note(format_args!("line {} of the patch: {}", self.line_of(&slip.span), slip.kind));
        }
        let names_done = verbose || !matches!(self.ending, Ending::AppliedAlready(_));
        for edit in self.plan.edits.iter().filter(|edit| edit.status == EditStatus::Done && names_done) {
            let path = edit.path.as_ref().map_or(String::new(), |path| format!(" ({path}{})", line(edit, ":")));
            note(format_args!("edit {}{path} was applied already", edit.number));
        }
        if let Some(file) = self.doubtful_removal() {
            let path = file.path();
            note(format_args!(
                "the patch has no END, and last it deletes all of {path}. If it was cut off, run `ap undo`"
            ));
        }
        text + &self.last_line()
    }

    /// A line for each edit that is not refused, with the rule that placed it or shows it to be done.
    pub fn explanation(&self) -> String {
        let explained = |edit: &Outcome| {
            let place = edit.path.as_ref().map_or(String::new(), |path| format!(" ({path}{})", line(edit, ":")));
            let state = if edit.status == EditStatus::Done { "is done" } else { "is placed" };
            format!("edit {}{} {state} by {}: {}\n", edit.number, visible(&place), edit.rule.code(), edit.rule)
        };
        self.plan
            .edits
            .iter()
            .filter(|edit| matches!(edit.status, EditStatus::Applied | EditStatus::Done))
            .map(explained)
            .collect()
    }

    /// A line for each thing that the answer asks to see.
    pub fn requests(&self) -> String {
        let line = |ask: &Ask<'_>| format!("The model asks: {} {}\n", ask.keyword(), visible(ask.value()));
        self.patch.asks.iter().map(line).collect()
    }

    pub fn last_line(&self) -> String {
        let count = |status: EditStatus| self.plan.numbers(status).count();
        let edits =
            || format!("{} to {}", counted(count(EditStatus::Applied), "edit"), counted(self.plan.files.len(), "file"));
        let line = match self.ending {
            Ending::Applied(_) => format!("{} {}. `ap undo` takes it back.", Paint::Good.on("Applied"), edits()),
            Ending::WouldApply => format!("{} {}. Nothing was written.", Paint::Good.on("Would apply"), edits()),
            Ending::AppliedAlready(Some(number)) => {
                format!("{} as number {number} of `ap log`. Nothing changed.", Paint::Good.on("Applied already,"))
            }
            Ending::AppliedAlready(None) if !self.plan.skipped_modes.is_empty() => "Nothing changed.".into(),
            Ending::AppliedAlready(None) if count(EditStatus::Done) == 0 => {
                "No edit was chosen. Nothing changed.".into()
            }
            Ending::AppliedAlready(None) => format!("{} Nothing changed.", Paint::Good.on("Applied already.")),
            Ending::Refused if self.patch.only_asks() => "The answer has no edit yet. Nothing was written.".into(),
            Ending::Refused => {
                let problems = counted(self.plan.refusals.len(), "problem");
                format!("{} {problems}. Nothing was written.", Paint::Bad.on("Refused:"))
            }
            Ending::Partial(number) => {
                let applied = number.map_or("nothing".into(), |_| edits());
                let refused = counted(count(EditStatus::Refused), "refused edit");
                format!("{} {applied}, and left {refused} in afailed.ap.", Paint::Warning.on("Applied"))
            }
        };
        line + "\n"
    }
}

fn write_file(text: &mut String, file: &FileChange) {
    let slash = if file.is_folder { "/" } else { "" };
    let _ = write!(text, "{:8} ", verb(file));
    if let Some(from) = file.from.as_ref().filter(|_| verb(file) == "renamed") {
        let _ = write!(text, "{}{slash} → ", visible(from.as_str()));
    }
    text.extend([&visible(file.path()), slash]);
    if let Some(bytes) = &file.bytes {
        let (added, removed) = (format_args!("+{}", bytes.added), format_args!("-{}", bytes.removed));
        let _ = write!(text, "  {} {}", Paint::Good.on(added), Paint::Bad.on(removed));
    }
    if let Some((old, new)) = file.modes {
        let _ = write!(text, "  mode {old:o} → {new:o}");
    }
    text.push('\n');
}

fn write_edit(text: &mut String, edit: &Outcome, verbose: bool) {
    if verbose {
        let _ = writeln!(text, "  edit {}{}", edit.number, line(edit, " at line "));
    }
    let _ = match edit.count {
        Some(Count::Occurrences(count)) => writeln!(text, "  edit {}: {}", edit.number, counted(count, "occurrence")),
        Some(Count::MovedLines(count)) => {
            let to = edit.moved_to.as_ref().map_or(String::new(), |to| format!(" to {}", visible(to.as_str())));
            writeln!(text, "  edit {}: {} moved{to}", edit.number, counted(count, "line"))
        }
        None => Ok(()),
    };
    for repair in &edit.repairs {
        let _ = writeln!(
            text,
            "  {} edit {}{}: {repair}",
            Paint::Warning.on("repaired"),
            edit.number,
            line(edit, " at line ")
        );
    }
}

fn line(edit: &Outcome, lead: &str) -> String {
    edit.rows.as_ref().map_or(String::new(), |rows| format!("{lead}{}", rows.start + 1))
}
