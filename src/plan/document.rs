//! The second phase: one file's bytes through all its edits. Files are independent of each other here.

use bytes::Bytes;

use super::guard::brackets_shift;
use super::lines::{self, Request, Verdict, meant_lines};
use super::outcome::Evidence;
use super::refusal::Failure;
use super::{
    Cause, Excerpt, MAX_FILE_BYTES, Options, Outcome, Part, ReadError, Reading, Refusal, RelPath, Repair, Rewrite,
    Stamp, Status, Tree,
};
use crate::locate::{Line, Pattern, solid};
use crate::patch::{self, Action, Edit, FileBlock, LineEdit, Locator, Value, Verb};
use crate::syntax::{self, Language};
use crate::text::{self, Content, DecodeError, Form, LineEnding, Lines, Rows, is_blank, trim, trim_end};

pub struct Document<'a> {
    /// Where it is on disk, unless the patch makes it.
    pub origin: Option<(RelPath, Stamp)>,
    /// Where the patch first met it.
    pub path: RelPath,
    pub tasks: Vec<Task<'a>>,
    /// The edits that rename it.
    pub moves: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub number: usize,
    pub block_index: usize,
    pub block: &'a FileBlock<'a>,
    pub edit: &'a Edit<'a>,
}

#[derive(Default)]
pub struct Edited {
    /// None if its bytes stay.
    pub rewrite: Option<Rewrite>,
    pub executable: Option<bool>,
    pub outcomes: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
}

impl<'a> Document<'a> {
    pub fn new(origin: Option<(RelPath, Stamp)>, path: RelPath) -> Self {
        Self { origin, path, tasks: Vec::new(), moves: Vec::new() }
    }

    /// With `parse`, the result is parsed even if nothing hints at a misplaced edit.
    pub fn edit(&self, language: Language, tree: &dyn Tree, options: &Options, parse: bool) -> Reading<Edited> {
        let mut editor = Editor {
            document: self,
            language,
            options,
            form: Form::Plain,
            takes_any_text: true,
            text: Content::default(),
            counts: (0, 0),
            is_changed: self.origin.is_none(),
            is_unbalanced: false,
            parse,
            edited: Edited::default(),
        };
        let old = match self.tasks.iter().find(|task| task.reads_text()) {
            // A new mode is written as a new file, with bytes that need not be text.
            None => match (&self.origin, self.tasks.first().map(|task| &task.edit.action)) {
                (Some((path, stamp)), Some(Action::SetExecutable(_))) if stamp.size <= MAX_FILE_BYTES => {
                    editor.text = tree.read(path, stamp).map_err(ReadError::of(path))?.into();
                    editor.text.to_bytes()
                }
                _ => Bytes::new(),
            },
            Some(first) => match editor.load(tree)? {
                Ok(old) => old,
                Err(cause) => {
                    editor.refuse_all(*first, cause.into(), None);
                    return Ok(editor.edited);
                }
            },
        };
        let old_text = editor.text.to_bytes();
        let is_same_round = |left: &Task<'_>, right: &Task<'_>| {
            left.line_edit().is_some() && right.line_edit().is_some() && left.block.round == right.block.round
        };
        self.tasks.chunk_by(is_same_round).for_each(|tasks| editor.run(tasks));
        editor.convert_endings();
        Ok(editor.finish(old, &old_text))
    }
}

impl<'a> Task<'a> {
    fn line_edit(&self) -> Option<&'a LineEdit<'a>> {
        match &self.edit.action {
            Action::Lines(edit) => Some(edit),
            _ => None,
        }
    }

    fn reads_text(&self) -> bool {
        !matches!(self.edit.action, Action::Remove { expected: None } | Action::SetExecutable(_))
    }

    fn is_ascii(&self) -> bool {
        let is_ascii = |value: &Value<'_>| value.lines.iter().all(|line| line.is_ascii());
        let locates_ascii = |locator: &Locator<'_>| !matches!(locator, Locator::Text(value) if !is_ascii(value));
        match &self.edit.action {
            Action::Lines(edit) => {
                is_ascii(&edit.content)
                    && edit.anchors.iter().all(is_ascii)
                    && [&edit.snippet].into_iter().chain(&edit.tail).all(locates_ascii)
            }
            Action::Create { content, .. }
            | Action::Recreate { content }
            | Action::Remove { expected: Some(content) } => is_ascii(content),
            _ => true,
        }
    }
}

struct Editor<'e> {
    document: &'e Document<'e>,
    language: Language,
    options: &'e Options,
    form: Form,
    /// False for bytes in an encoding that nobody stated.
    takes_any_text: bool,
    text: Content,
    /// Lines added and removed.
    counts: (usize, usize),
    is_changed: bool,
    is_unbalanced: bool,
    parse: bool,
    edited: Edited,
}

impl<'e> Editor<'e> {
    /// Reads and decodes the file, and gives its bytes.
    fn load(&mut self, tree: &dyn Tree) -> Reading<Result<Bytes, Cause>> {
        let Some((path, stamp)) = &self.document.origin else { return Ok(Ok(Bytes::new())) };
        if stamp.size > MAX_FILE_BYTES {
            return Ok(Err(Cause::TooLarge));
        }
        let bytes = tree.read(path, stamp).map_err(ReadError::of(path))?;
        let is_ascii = self.document.tasks.iter().all(Task::is_ascii);
        // ASCII edits work on bytes, so they cost no look at `.editorconfig`.
        let decoded = match is_ascii.then(|| text::decode(bytes.clone(), None)) {
            None | Some(Err(DecodeError::Binary)) => {
                text::decode(bytes.clone(), self.options.encoding.or_else(|| tree.charset(path)))
            }
            Some(decoded) => decoded,
        };
        Ok(decoded.map_err(Cause::Undecodable).map(|(text, form)| {
            self.takes_any_text = is_ascii || str::from_utf8(&text).is_ok();
            (self.text, self.form) = (text.into(), form);
            bytes
        }))
    }

    fn run(&mut self, tasks: &'e [Task<'e>]) {
        let task = tasks[0];
        match &task.edit.action {
            Action::Lines(_) => self.edit_lines(tasks, &tasks.iter().filter_map(Task::line_edit).collect::<Vec<_>>()),
            Action::Create { content, .. } if !self.text.is_empty() => {
                let is_done = self.holds(meant_lines(content, Verb::Replace, self.language).0, trim_end);
                if is_done { self.record(task, Status::Done) } else { self.refuse(task, Cause::Exists.into(), None) }
            }
            Action::Create { content, final_newline } => self.write_whole(task, content, Some(*final_newline)),
            Action::Recreate { content } => self.write_whole(task, content, None),
            Action::Remove { expected: Some(expected) } if !self.holds(&expected.lines, trim) => {
                self.refuse(task, Cause::OtherContent.into(), None);
            }
            Action::SetExecutable(executable) => {
                let was =
                    self.edited.executable.or(self.document.origin.as_ref().map(|(_, stamp)| stamp.mode & 0o100 != 0));
                if self.document.origin.as_ref().is_some_and(|(_, stamp)| stamp.size > MAX_FILE_BYTES) {
                    return self.refuse(task, Cause::TooLarge.into(), None);
                }
                let is_done = was == Some(*executable);
                (self.edited.executable, self.is_changed) = (Some(*executable), self.is_changed || !is_done);
                self.record(task, if is_done { Status::Done } else { Status::Applied });
            }
            _ => self.record(task, Status::Applied),
        }
    }

    /// Whether the text is these lines, but for blank lines at its ends and what `key` leaves out.
    fn holds(&self, lines: &[Line<'_>], key: fn(&[u8]) -> &[u8]) -> bool {
        let text = Lines::new(self.text.to_bytes());
        let mut own: Vec<&[u8]> = text.iter().skip_while(|line| is_blank(line)).map(key).collect();
        own.truncate(own.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
        own.into_iter().eq(lines[solid(lines)].iter().map(|line| key(line.as_bytes())))
    }

    fn write_whole(&mut self, task: Task<'e>, content: &Value<'_>, final_newline: Option<bool>) {
        let is_new = self.document.origin.is_none() && self.edited.outcomes.is_empty();
        let edit =
            LineEdit { tail: Some(Locator::End), content: content.clone(), final_newline, ..LineEdit::default() };
        self.edit_lines(&[task], &[&edit]);
        if let Some(outcome) = self.edited.outcomes.last_mut().filter(|outcome| outcome.status == Status::Done) {
            outcome.status = if is_new { Status::Applied } else { Status::Done };
            outcome.evidence = Evidence::Sound;
        }
    }

    fn edit_lines(&mut self, tasks: &[Task<'e>], edits: &[&LineEdit<'_>]) {
        let (text, language, options) = (Lines::new(self.text.to_bytes()), self.language, self.options);
        let request = |(task, edit): (&Task<'_>, _)| {
            Request::new(task.number, task.block_index, task.block.ordered, edit, language)
        };
        let requests: Vec<Request<'_>> = tasks.iter().zip(edits.iter().copied()).map(request).collect();
        let (draft, verdicts) = lines::edit(&text, language, &requests);
        let keep = |number: usize| !options.skip.contains(&number);
        let mut final_newline = None;
        for ((&task, request), verdict) in tasks.iter().zip(&requests).zip(verdicts) {
            let has_newline = text.count().checked_sub(1).map(|last| text.ending(last).is_some());
            let wanted = request.edit.final_newline.filter(|&wanted| keep(task.number) && has_newline != Some(wanted));
            final_newline = wanted.or(final_newline);
            self.judge(task, request, verdict, &text, wanted.is_some() && has_newline.is_some());
        }
        let rendered = draft.render(&keep, final_newline);
        self.is_changed |= rendered.added + rendered.removed > 0 || rendered.text.len() != text.bytes().len();
        self.is_unbalanced |= !language.is_prose() && brackets_shift(&draft, language, &keep);
        self.counts = (self.counts.0 + rendered.added, self.counts.1 + rendered.removed);
        self.text = rendered.text;
    }

    fn judge(&mut self, task: Task<'e>, request: &Request<'_>, verdict: Verdict, text: &Lines, moves_newline: bool) {
        let result = match verdict.result {
            _ if !self.takes_any_text && !task.is_ascii() => Err(Cause::EncodingUnknown.into()),
            Ok(settled) if settled.is_done => Ok(settled),
            Ok(settled) => self.objection(request, &settled.needs, text).map_or(Ok(settled), |cause| Err(cause.into())),
            Err(failure) => Err(failure),
        };
        match result {
            Ok(mut settled) => {
                let is_done = settled.is_done && !moves_newline;
                settled.repairs.extend(request.repair.filter(|_| !is_done));
                self.parse |= settled.repairs.iter().any(|&repair| {
                    repair.may_misplace() && (repair != Repair::Indentation || self.language.is_indented())
                });
                self.record(task, if is_done { Status::Done } else { Status::Applied });
                let outcome = self.edited.outcomes.last_mut().expect("just recorded");
                (outcome.rows, outcome.repairs) = (Some(settled.rows), settled.repairs);
            }
            Err(failure) => self.refuse(task, failure, Some((request, text))),
        }
        self.edited.outcomes.last_mut().expect("just recorded").evidence = verdict.evidence;
    }

    /// What is wrong with an edit that has found its place.
    fn objection(&self, request: &Request<'_>, needs: &[usize], text: &Lines) -> Option<Cause> {
        let is_in_file = |line: &&Line<'_>| {
            let key = trim(line.as_bytes());
            request.snippet.into_iter().flat_map(Pattern::keys).chain(text.iter().map(trim)).any(|other| other == key)
        };
        let mut placeholders = request.content.iter().filter(|line| !self.options.force && patch::is_placeholder(line));
        let placeholder =
            placeholders.find(|line| !is_in_file(line)).map(|line| Cause::Placeholder(line.trim().into()));
        let unencodable =
            || request.content.iter().find_map(|line| self.form.cannot_hold(line)).map(Cause::Unencodable);
        let skipped = || needs.iter().copied().find(|edit| self.options.skip.contains(edit)).map(Cause::NeedsSkipped);
        placeholder.or_else(unencodable).or_else(skipped)
    }

    fn record(&mut self, task: Task<'_>, status: Status) {
        let (number, span, evidence) = (task.number, task.edit.span.clone(), Evidence::Sound);
        self.edited.outcomes.push(Outcome {
            number,
            span,
            status,
            path: None,
            rows: None,
            repairs: Vec::new(),
            evidence,
        });
    }

    fn refuse(&mut self, task: Task<'_>, failure: Failure, at: Option<(&Request<'_>, &Lines)>) {
        self.record(task, Status::Refused);
        if self.options.skip.contains(&task.number) {
            return;
        }
        let span = at.and_then(|(request, _)| request.span_of(failure.cause.part()?));
        let missing = at.and_then(|(request, _)| match failure.cause {
            Cause::NotFound(Part::Anchor) => request.anchors().last(),
            Cause::NotFound(Part::Snippet) => request.snippet,
            Cause::NotFound(Part::Tail) => request.tail(),
            _ => None,
        });
        let excerpts =
            at.map(|(_, text)| failure.places.into_iter().map(|rows| Excerpt::beside(text, rows, missing)).collect());
        self.edited.refusals.push(Refusal {
            edit: Some(task.number),
            path: Some(self.document.path.to_string()),
            span: span.unwrap_or(task.edit.span.clone()),
            cause: failure.cause,
            excerpts: excerpts.unwrap_or_default(),
        });
    }

    /// Refuses every edit of the file, with one message.
    fn refuse_all(&mut self, blamed: Task<'_>, failure: Failure, text: Option<&Lines>) {
        let blamed = self.kept().find(|task| task.number >= blamed.number).unwrap_or(blamed);
        let excerpts = text.map(|text| failure.places.iter().map(|rows| Excerpt::new(text, rows.clone(), 3)).collect());
        self.edited.outcomes.clear();
        self.document
            .tasks
            .iter()
            .filter(|task| task.number != blamed.number)
            .for_each(|&task| self.record(task, Status::Refused));
        self.refuse(blamed, failure, None);
        if let (Some(refusal), Some(excerpts)) = (self.edited.refusals.last_mut(), excerpts) {
            refusal.excerpts = excerpts;
        }
    }

    fn kept(&self) -> impl DoubleEndedIterator<Item = Task<'e>> + use<'e> {
        let options = self.options;
        self.document.tasks.iter().copied().filter(move |task| !options.skip.contains(&task.number))
    }

    fn convert_endings(&mut self) {
        let Some(ending) = self.kept().filter(Task::reads_text).rev().find_map(|task| task.block.line_ending) else {
            return;
        };
        let text = Lines::new(self.text.to_bytes());
        let is_converted = (0..text.count()).all(|row| text.ending(row).is_none_or(|own| own == ending));
        if !is_converted {
            let line = |row: usize| [text.line(row), text.ending(row).map_or(b"", |_| LineEnding::as_bytes(ending))];
            self.text = (0..text.count()).flat_map(line).collect::<Vec<_>>().concat().into();
            self.is_changed = true;
            // The conversion is work to do, even where the edits are done.
            let done = self.edited.outcomes.iter_mut().filter(|outcome| outcome.status == Status::Done);
            done.take(1).for_each(|outcome| outcome.status = Status::Applied);
        }
    }

    fn finish(mut self, old: Bytes, old_text: &Bytes) -> Edited {
        let Some(first) = self.kept().next().filter(|_| self.is_changed && self.edited.refusals.is_empty()) else {
            return self.edited;
        };
        if self.document.origin.as_ref().is_some_and(|(_, stamp)| stamp.is_read_only()) {
            self.refuse_all(first, Cause::ReadOnly.into(), None);
        } else if let Some((error, new)) = self.syntax_error(old_text) {
            let is_above = |outcome: &&Outcome| outcome.rows.as_ref().is_some_and(|rows| rows.start <= error.row);
            let nearest =
                self.edited.outcomes.iter().filter(is_above).max_by_key(|it| it.rows.as_ref().map(|rows| rows.start));
            let blamed = self.kept().find(|task| nearest.is_some_and(|it| it.number == task.number)).unwrap_or(first);
            let row = error.row.min(new.count().saturating_sub(1));
            self.refuse_all(blamed, Cause::BreaksSyntax(error.problem).at(Some(row..row + 1)), Some(&new));
        } else {
            let (added, removed) = self.counts;
            self.edited.rewrite = Some(Rewrite { old, new: self.form.encode(self.text), added, removed });
        }
        self.edited
    }

    fn syntax_error(&self, old: &[u8]) -> Option<(syntax::SyntaxError, Lines)> {
        let is_removed = self.kept().any(|task| matches!(task.edit.action, Action::Remove { .. }));
        if self.options.force || is_removed || !(self.parse || self.is_unbalanced) {
            return None;
        }
        let new = self.text.to_bytes();
        let is_suspect = self.parse || syntax::balance_differs(self.language, old, &new);
        let error = is_suspect.then(|| syntax::new_error(self.language, old, &new))??;
        (self.options.parse_all || !error.is_stub).then(|| (error, Lines::new(new)))
    }
}
