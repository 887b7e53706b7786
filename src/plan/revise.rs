//! One patch's line edits to one text: places them, verifies the result, and notes what became of each.

use super::ledger::Ledger;
use super::lines::{EditVerdict, Moves, Placed, Placement, Remains, Revised, TextEdit, place_all};
use super::outcome::Trace;
use super::task::Task;
use super::verify::{self, AppliedEdit, ChangedRows, EditKind, Objection, Revision};
use super::{Cause, EditStatus, Excerpt, Options, Rule};
use crate::patch::Patch;
use crate::syntax::Language;
use crate::text::{Content, Form, Lines, Rows, overlap};

/// What is known of the file that the text is from.
#[derive(Clone, Copy)]
pub struct FileContext<'a> {
    pub language: Language,
    pub form: Form,
    /// False for bytes in an encoding that nobody stated.
    pub takes_any_text: bool,
    pub options: &'a Options,
    pub patch: &'a Patch<'a>,
}

pub struct RevisedFile {
    pub text: Content,
    pub added: usize,
    pub removed: usize,
    pub moves: Moves,
}

/// There is one of `edits` for each of `tasks`.
pub fn revise(
    text: &Lines,
    tasks: &[Task<'_>],
    edits: &[TextEdit<'_>],
    context: FileContext<'_>,
    ledger: &mut Ledger<'_>,
) -> RevisedFile {
    let FileContext { language, options, patch, .. } = context;
    let keep = |number: usize| !options.skip.contains(&number);
    let is_whole_file = tasks[0].line_edit().is_none();
    let Placed { draft, verdicts, has_new_line, moves } =
        place_all(text, language, edits, tasks[0].block.new_blob.as_deref());
    let after = Revised::new(&draft, &keep);

    let placed = edits.iter().zip(&verdicts).filter_map(|(edit, verdict)| match verdict {
        EditVerdict::Placed(placement) if keep(edit.number) => {
            Some((edit, applied(edit, placement, &after, is_whole_file)))
        }
        _ => None,
    });
    let revision = Revision {
        language,
        before: text,
        after: &after,
        edits: &placed.flat_map(by_place).collect::<Vec<_>>(),
        patch,
    };
    let objections = if options.force { Vec::new() } else { verify::objections(&revision) };
    let mut objections = objections.into_iter().peekable();

    let has_newline = text.count().checked_sub(1).map(|last| text.ending(last).is_some());
    let mut final_newline = None;
    for ((&task, edit), verdict) in tasks.iter().zip(edits).zip(verdicts) {
        let wanted = edit.source.final_newline.filter(|&wanted| keep(edit.number) && has_newline != Some(wanted));
        final_newline = wanted.or(final_newline);
        let objection = objections.next_if(|objection| objection.edit == edit.number);
        if let Some(cause) = cannot_write(task, edit, &verdict, context) {
            ledger.refuse(task, cause);
        } else if let Some(Objection { cause, rows, .. }) = objection {
            ledger.refuse_with(task, cause, vec![Excerpt::new(&after, rows, 2)]);
        } else {
            let moves_newline = wanted.is_some() && has_newline.is_some();
            record(ledger, task, edit, verdict, text, has_new_line || is_whole_file, moves_newline);
        }
    }
    let (added, removed) = after.counts();
    RevisedFile { text: after.to_content(final_newline), added, removed, moves }
}

fn applied<'a>(
    edit: &TextEdit<'a>,
    placement: &Placement<'_>,
    after: &'a Revised<'_>,
    is_whole_file: bool,
) -> AppliedEdit<'a> {
    let kind = match placement.rule {
        _ if is_whole_file => EditKind::WholeFile,
        Rule::AsWritten => EditKind::ProgramHunk,
        _ => EditKind::Lines,
    };
    let (snippet, target) = (placement.snippet.clone(), placement.target.clone());
    AppliedEdit { number: edit.number, kind, source: edit.source, snippet, target, hunks: after.hunks_of(edit.number) }
}

/// The checks look at one place at a time. A REPLACE_ALL has many, and a MOVE within a file has two.
fn by_place<'a>((edit, whole): (&TextEdit<'a>, AppliedEdit<'a>)) -> Vec<AppliedEdit<'a>> {
    let AppliedEdit { number, kind, source, hunks, .. } = whole;
    if source.everywhere {
        let place = |hunk: &'a ChangedRows| {
            let (snippet, target, hunks) = (hunk.old.clone(), hunk.old.clone(), std::slice::from_ref(hunk));
            AppliedEdit { number, kind, source, snippet, target, hunks }
        };
        return hunks.iter().map(place).collect();
    }
    if !edit.is_part_of_move() {
        return vec![whole];
    }
    let is_own = |hunk: &ChangedRows| match edit.arrival {
        Some(_) => !hunk.new.is_empty(),
        None => hunk.new.is_empty() && overlap(&hunk.old, &whole.target),
    };
    let own = hunks.iter().position(is_own).zip(hunks.iter().rposition(is_own));
    Vec::from_iter(own.map(|(first, last)| AppliedEdit { hunks: &hunks[first..=last], ..whole }))
}

/// Why the edit cannot be written even if it has a place: the file's encoding, or a skipped edit that it depends on.
fn cannot_write(
    task: Task<'_>,
    edit: &TextEdit<'_>,
    verdict: &EditVerdict<'_>,
    context: FileContext<'_>,
) -> Option<Cause> {
    if !context.takes_any_text && !task.is_ascii() {
        return Some(Cause::EncodingUnknown);
    }
    let EditVerdict::Placed(placement) = verdict else { return None };
    let arriving = edit.arrival.filter(|it| !it.is_from_same_file).and_then(|it| it.lines);
    let mut unencodable = edit.content.iter().find_map(|line| context.form.cannot_hold(line));
    for line in arriving.iter().flat_map(|moved| &moved.lines).filter(|line| !line.is_ascii()) {
        // Between two files, bytes mean the same only if both encodings are known.
        let Some(line) = str::from_utf8(line).ok().filter(|_| context.takes_any_text) else {
            return Some(Cause::EncodingUnknown);
        };
        unencodable = unencodable.or_else(|| context.form.cannot_hold(line));
    }
    let skipped = || placement.needs.iter().copied().find(|other| context.options.skip.contains(other));
    unencodable.map(Cause::Unencodable).or_else(|| skipped().map(Cause::NeedsSkipped))
}

fn record(
    ledger: &mut Ledger<'_>,
    task: Task<'_>,
    edit: &TextEdit<'_>,
    verdict: EditVerdict<'_>,
    text: &Lines,
    is_unapplied: bool,
    moves_newline: bool,
) {
    let unchanged = if moves_newline { EditStatus::Applied } else { EditStatus::Done };
    match verdict {
        EditVerdict::Placed(Placement { snippet, target, rule, repairs, may_repeat, count, .. }) => {
            // A MOVE is at its snippet, whatever comments it takes along.
            let target = if edit.is_cut() { snippet.start..target.end } else { target };
            let outcome = ledger.record(task, EditStatus::Applied);
            (outcome.rows, outcome.repairs, outcome.count) = (Some(target), repairs, count);
            outcome.rule = if task.line_edit().is_some() { rule } else { Rule::WholeFile };
            if !is_unapplied {
                outcome.trace = if may_repeat { Trace::Repeatable } else { Trace::None };
            }
        }
        EditVerdict::AlreadyApplied(rows, rule) => {
            let outcome = ledger.record(task, unchanged);
            // The history does not say where a deletion was.
            (outcome.rows, outcome.rule) = (Some(rows).filter(|rows| rule != Rule::History || !rows.is_empty()), rule);
        }
        EditVerdict::NoOp(rows, repairs) => {
            let outcome = ledger.record(task, unchanged);
            (outcome.rows, outcome.rule, outcome.repairs) = (Some(rows), Rule::NoChange, repairs);
        }
        EditVerdict::Gone(failure, remains) if !moves_newline => {
            let outcome = ledger.refuse_at(task, failure, edit, text);
            (outcome.rows, outcome.trace) = match remains {
                Remains::Content(rows) => (Some(rows), Trace::Replaced),
                Remains::Nothing => (None, Trace::LinesGone),
            };
        }
        EditVerdict::Gone(failure, _) | EditVerdict::Refused(failure) => {
            _ = ledger.refuse_at(task, failure, edit, text)
        }
    }
}
