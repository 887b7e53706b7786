//! The second phase: one file's bytes through all its edits. Files are independent of each other here.

use bytes::Bytes;

use super::document::Document;
use super::ledger::Ledger;
use super::lines::{Arrival, Moves, TextEdit, competitors, whole_file_lines};
use super::outcome::Trace;
use super::revise::{FileContext, revise};
use super::task::Task;
use super::whole_file::WholeFileRole;
use super::{
    Cause, EditStatus, Excerpt, MAX_FILE_BYTES, Options, Outcome, ReadError, ReadResult, Refusal, Rewrite, Rule, Tree,
    verify, whole_file,
};
use crate::locate::Line;
use crate::patch::{Action, LineEdit, Locator, Patch, Value};
use crate::syntax::Language;
use crate::text::{
    self, Content, DecodeError, Form, LineEnding, Lines, Rows, is_blank, non_blank_range, trim, trim_end,
};

pub struct EditedDocument {
    /// None if its bytes stay.
    pub rewrite: Option<Rewrite>,
    pub executable: Option<bool>,
    pub outcomes: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
    pub skipped_parsing: bool,
    /// What its MOVE edits take out.
    pub moves: Moves,
}

/// Runs the document's edits. Without `parse`, the result is parsed only if an edit needed a repair.
pub fn edit(
    document: &Document<'_>,
    patch: &Patch<'_>,
    language: Language,
    tree: &dyn Tree,
    options: &Options,
    arriving: &Moves,
    parse: bool,
) -> ReadResult<EditedDocument> {
    let mut editor = Editor {
        document,
        context: FileContext { language, form: Form::Plain, takes_any_text: true, options, patch },
        text: Content::default(),
        counts: (0, 0),
        is_changed: document.origin.is_none(),
        parse,
        has_executable_bit: tree.has_executable_bit(),
        executable: None,
        arriving,
        leaving: Moves::new(),
        ledger: Ledger::new(document, &options.skip),
    };
    let old = match editor.load(tree)? {
        Ok(old) => old,
        Err(cause) => {
            editor.ledger.refuse_all(cause, None);
            return Ok(editor.into_edited(None));
        }
    };
    let old_text = editor.text.to_bytes();
    let is_same_round = |left: &Task<'_>, right: &Task<'_>| {
        // The lines that move to a new file are all that later edits can find there.
        let fills_new_file = document.origin.is_none() && left.is_arrival && !right.is_arrival;
        let are_line_edits = left.line_edit().is_some() && right.line_edit().is_some();
        are_line_edits && left.block.round == right.block.round && !fills_new_file
    };
    let rounds: Vec<&[Task<'_>]> = document.tasks.chunk_by(is_same_round).collect();
    // An amendment is meant to come back to the lines of what it amends.
    let answers = rounds.chunk_by(|left, right| left[0].block.answer == right[0].block.answer);
    if answers.filter(|rounds| editor.refuse_competitors(rounds)).count() == 0 {
        rounds.into_iter().for_each(|tasks| editor.run(tasks, &old_text));
    }
    editor.convert_endings();
    let rewrite = editor.finish(old, &old_text);
    Ok(editor.into_edited(rewrite))
}

struct Editor<'e> {
    document: &'e Document<'e>,
    context: FileContext<'e>,
    text: Content,
    /// Lines added and removed.
    counts: (usize, usize),
    is_changed: bool,
    parse: bool,
    has_executable_bit: bool,
    executable: Option<bool>,
    arriving: &'e Moves,
    leaving: Moves,
    ledger: Ledger<'e>,
}

impl<'e> Editor<'e> {
    /// Reads and decodes the file, and gives its bytes.
    fn load(&mut self, tree: &dyn Tree) -> ReadResult<Result<Bytes, Cause>> {
        let tasks = &self.document.tasks;
        let is_needed = tasks.iter().any(|task| !matches!(task.edit.action, Action::Remove { expected: None }));
        let Some((path, stamp)) = self.document.origin.as_ref().filter(|_| is_needed) else {
            return Ok(Ok(Bytes::new()));
        };
        if stamp.size > MAX_FILE_BYTES {
            return Ok(Err(Cause::TooLarge));
        }
        let bytes = tree.read(path, stamp).map_err(ReadError::of(path))?;
        if !tasks.iter().any(Task::reads_text) {
            // A new mode is written as a new file, with bytes that need not be text.
            self.text = bytes.clone().into();
            return Ok(Ok(bytes));
        }
        let is_ascii = tasks.iter().all(|task| task.is_ascii() && !task.is_move());
        // ASCII edits work on bytes, so they cost no look at `.editorconfig`.
        let decoded = match is_ascii.then(|| text::decode(bytes.clone(), None)) {
            None | Some(Err(DecodeError::Binary)) => {
                text::decode(bytes.clone(), self.context.options.encoding.or_else(|| tree.charset(path)))
            }
            Some(decoded) => decoded,
        };
        Ok(decoded.map_err(Cause::Undecodable).map(|(text, form)| {
            self.context.takes_any_text = is_ascii || str::from_utf8(&text).is_ok();
            (self.text, self.context.form) = (text.into(), form);
            bytes
        }))
    }

    fn text_edits(&self, tasks: &[Task<'e>]) -> Vec<TextEdit<'e>> {
        let text_edit = |&task: &Task<'e>| {
            let edit = TextEdit::new(task, task.line_edit()?, self.context.patch, self.context.language);
            let Options { recorded, skip, .. } = self.context.options;
            let (is_recorded, is_skipped) = (recorded.contains(&task.number), skip.contains(&task.number));
            Some(TextEdit { is_recorded, is_skipped, arrival: self.arrival(task), ..edit })
        };
        tasks.iter().filter_map(text_edit).collect()
    }

    fn arrival(&self, task: Task<'e>) -> Option<Arrival<'e>> {
        let Action::Lines(cut) = &task.edit.action else { return None };
        let destination = cut.destination.as_ref().filter(|_| task.is_arrival)?;
        Some(Arrival {
            cut,
            lines: self.arriving.get(&task.number),
            is_from_same_file: self.document.has_cut(task.number),
            lacks_place: !destination.is_located && self.document.origin.is_some(),
        })
    }

    /// Refuses the edits of a later patch that compete with an earlier one's. True if there are any.
    fn refuse_competitors(&mut self, rounds: &[&[Task<'e>]]) -> bool {
        if rounds.len() < 2 {
            return false;
        }
        let mut patches: Vec<Vec<TextEdit<'_>>> = rounds.iter().map(|tasks| self.text_edits(tasks)).collect();
        patches.iter_mut().for_each(|edits| edits.retain(|edit| !self.context.options.skip.contains(&edit.number)));
        let competitors = competitors(&Lines::new(self.text.to_bytes()), self.context.language, &patches);
        for &task in &self.document.tasks {
            // Which of the two is meant is open, so `--partial` must take neither.
            if let Some(&earlier) = competitors.get(&task.number) {
                self.ledger.refuse(task, Cause::Competes(earlier));
            } else if competitors.values().any(|&earlier| earlier == task.number) {
                self.ledger.record(task, EditStatus::Refused);
            }
        }
        !competitors.is_empty()
    }

    fn run(&mut self, tasks: &'e [Task<'e>], original: &Bytes) {
        let task = tasks[0];
        match &task.edit.action {
            Action::Lines(_) => self.edit_lines(tasks, &self.text_edits(tasks)),
            Action::Create { content, .. } if !self.text.is_empty() => {
                if !self.holds(whole_file_lines(content, self.context.language), trim_end) {
                    return self.ledger.refuse(task, Cause::Exists);
                }
                self.ledger.record(task, EditStatus::Done);
            }
            Action::Create { content, final_newline } => self.write_whole(task, content, Some(*final_newline)),
            Action::Recreate { content } => self.write_whole(task, content, None),
            Action::CodeBlock { content, .. } => {
                match whole_file::role(content, self.context.language, original, &self.text.to_bytes()) {
                    Ok(WholeFileRole::WholeFile) => self.write_whole(task, content, None),
                    Ok(WholeFileRole::Quote) => _ = self.ledger.record(task, EditStatus::Skipped),
                    Err(cause) => self.ledger.refuse(task, cause),
                }
            }
            Action::Remove { expected: Some(expected) } if !self.holds(&expected.lines, trim) => {
                self.ledger.refuse(task, Cause::OtherContent);
            }
            &Action::SetExecutable(executable) if !self.has_executable_bit => {
                self.executable = Some(executable);
                self.ledger.record(task, EditStatus::Skipped);
            }
            &Action::SetExecutable(executable) => {
                let on_disk = self.document.origin.as_ref().map(|(_, stamp)| stamp.mode & 0o100 != 0);
                let is_done = self.executable.replace(executable).or(on_disk) == Some(executable);
                self.is_changed |= !is_done;
                self.ledger.record(task, if is_done { EditStatus::Done } else { EditStatus::Applied });
            }
            _ => {
                self.ledger.record(task, EditStatus::Applied);
            }
        }
    }

    /// Whether the text is these lines, but for blank lines at its ends and what `key` leaves out.
    fn holds(&self, lines: &[Line<'_>], key: fn(&[u8]) -> &[u8]) -> bool {
        let text = Lines::new(self.text.to_bytes());
        let mut own: Vec<&[u8]> = text.iter().skip_while(|line| is_blank(line)).map(key).collect();
        own.truncate(own.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
        own.into_iter().eq(lines[non_blank_range(lines)].iter().map(|line| key(line.as_bytes())))
    }

    fn write_whole(&mut self, task: Task<'e>, content: &Value<'_>, final_newline: Option<bool>) {
        let is_new = self.document.origin.is_none() && self.ledger.outcomes.is_empty();
        let edit =
            LineEdit { tail: Some(Locator::End), content: content.clone(), final_newline, ..LineEdit::default() };
        self.edit_lines(&[task], &[TextEdit::new(task, &edit, self.context.patch, self.context.language)]);
        if let Some(outcome) = self.ledger.outcomes.last_mut().filter(|outcome| outcome.status == EditStatus::Done) {
            // An empty file is still a new one.
            (outcome.status, outcome.rule) =
                if is_new { (EditStatus::Applied, Rule::WholeFile) } else { (EditStatus::Done, Rule::ContentStands) };
        }
    }

    fn edit_lines(&mut self, tasks: &[Task<'e>], edits: &[TextEdit<'_>]) {
        let text = Lines::new(self.text.to_bytes());
        let revised = revise(&text, tasks, edits, self.context, &mut self.ledger);
        self.is_changed |= revised.added + revised.removed > 0 || revised.text.len() != text.bytes().len();
        self.counts = (self.counts.0 + revised.added, self.counts.1 + revised.removed);
        self.text = revised.text;
        self.leaving.extend(revised.moves);
    }

    fn convert_endings(&mut self) {
        let Some(ending) = self.ledger.kept().filter(Task::reads_text).rev().find_map(|task| task.block.line_ending)
        else {
            return;
        };
        let text = Lines::new(self.text.to_bytes());
        let is_converted = (0..text.count()).all(|row| text.ending(row).is_none_or(|own| own == ending));
        if !is_converted {
            let line = |row: usize| [text.line(row), text.ending(row).map_or(b"", |_| LineEnding::as_bytes(ending))];
            self.text = (0..text.count()).flat_map(line).collect::<Vec<_>>().concat().into();
            self.is_changed = true;
            // The conversion is work to do, even where the edits are done.
            let Some(first) = self.ledger.outcomes.first_mut() else { return };
            first.trace = Trace::Unapplied;
            if first.status == EditStatus::Done {
                first.status = EditStatus::Applied;
            }
        }
    }

    /// None if the bytes stay, or the result is refused.
    fn finish(&mut self, old: Bytes, old_text: &Bytes) -> Option<Rewrite> {
        if !self.is_changed || !self.ledger.refusals.is_empty() {
            return None;
        }
        if self.document.origin.as_ref().is_some_and(|(_, stamp)| stamp.is_read_only()) {
            self.ledger.refuse_all(Cause::ReadOnly, None);
            return None;
        }
        self.parse |=
            self.ledger.outcomes.iter().any(|outcome| {
                !outcome.repairs.is_empty() || outcome.rule == Rule::PartOfLine || outcome.count.is_some()
            });
        if let Some((cause, excerpt)) = self.syntax_error(old_text) {
            self.ledger.refuse_all(cause, Some(excerpt));
            return None;
        }
        let (added, removed) = self.counts;
        Some(Rewrite { old, new: self.context.form.encode(std::mem::take(&mut self.text)), added, removed })
    }

    fn syntax_error(&self, old: &[u8]) -> Option<(Cause, Excerpt)> {
        let is_removed = self.ledger.kept().any(|task| matches!(task.edit.action, Action::Remove { .. }));
        if self.context.options.force || is_removed || !self.parse {
            return None;
        }
        let (cause, row) = verify::syntax_error(self.context.language, old, &self.text)?;
        let new = Lines::new(self.text.to_bytes());
        let row = row.min(new.count().saturating_sub(1));
        Some((cause, Excerpt::new(&new, row..row + 1, 3)))
    }

    fn into_edited(self, rewrite: Option<Rewrite>) -> EditedDocument {
        let Ledger { outcomes, refusals, .. } = self.ledger;
        let skipped_parsing = rewrite.is_some() && !self.parse && !self.context.language.is_prose();
        EditedDocument {
            rewrite,
            executable: self.executable,
            outcomes,
            refusals,
            skipped_parsing,
            moves: self.leaving,
        }
    }
}
