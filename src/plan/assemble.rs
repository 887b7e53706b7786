//! Runs the two phases, and puts their results together.

#[cfg(feature = "threads")]
use rayon::prelude::*;

use super::document::Document;
use super::editor::EditedDocument;
use super::layout::{Layout, Pending};
use super::lines::Moves;
use super::{
    Cause, EditStatus, FileChange, Options, Outcome, Plan, ReadResult, Refusal, RelPath, Step, Tree, done, editor,
    moves, whole_file,
};
use crate::patch::{Patch, Span};
use crate::syntax::Language;

/// Models write no more edits than this. A larger patch comes from a program, and is parsed only where it needed a repair.
pub const MAX_PARSED_EDITS: usize = 256;

/// Threads pay off from about this much work, counted in bytes, with each file as a few pages more.
const PARALLEL_FROM: u64 = 1 << 20;
const COST_OF_A_FILE: u64 = 20 << 10;
/// Parsing a byte takes about as long as editing this many.
const COST_OF_PARSING: u64 = 50;

/// Works out in memory all that the patch would do to the tree.
///
/// An error is the tree's. What is wrong with the patch is in [`Plan::refusals`].
pub fn plan(patch: &Patch<'_>, tree: &dyn Tree, options: &Options) -> ReadResult<Plan> {
    let layout = Layout::of(patch, tree, options)?;
    let mut paths: Vec<Option<RelPath>> = vec![None; layout.documents.len()];
    layout.overlay.documents().for_each(|(document, path)| paths[document] = RelPath::new(path).ok());

    let parse = !options.may_skip_parsing || layout.outcomes.len() <= MAX_PARSED_EDITS;
    let size = |document: &Document<'_>| document.origin.as_ref().map_or(0, |(_, stamp)| stamp.size);
    let cost = |document: &Document<'_>| COST_OF_A_FILE + size(document) * if parse { COST_OF_PARSING } else { 1 };
    let (mut edited, unsettled) = moves::settle(|moves: &Moves| {
        let edit = |(document, path): (&Document<'_>, &Option<RelPath>)| {
            let language = Language::of(path.as_ref().unwrap_or(&document.path).as_str());
            editor::edit(document, patch, language, tree, options, moves, parse)
        };
        match layout.documents.iter().map(cost).sum::<u64>() {
            #[cfg(feature = "threads")]
            PARALLEL_FROM.. if paths.len() > 1 => layout.documents.par_iter().zip(&paths).map(edit).collect(),
            _ => layout.documents.iter().zip(&paths).map(edit).collect(),
        }
    })?;

    let mut plan =
        Plan { edits: layout.outcomes, refusals: layout.refusals, folder: layout.resolver.folder, ..Plan::default() };
    if !tree.has_executable_bit() {
        let wanted = paths.iter().zip(&mut edited).map(|(path, file)| path.clone().zip(file.executable.take()));
        plan.skipped_modes = wanted.flatten().collect();
    }
    let mut arrivals = Vec::new();
    for file in &mut edited {
        arrivals.extend(file.outcomes.extract_if(.., |outcome| outcome.is_arrival));
        plan.refusals.append(&mut file.refusals);
        plan.skipped_parsing |= file.skipped_parsing;
        for Outcome { number, status, rows, repairs, rule, count, trace, .. } in file.outcomes.drain(..) {
            let outcome = &mut plan.edits[number - 1];
            (outcome.status, outcome.rows, outcome.rule, outcome.trace) = (status, rows, rule, trace);
            outcome.count = count;
            outcome.repairs.extend(repairs);
        }
    }
    moves::join(&mut plan, arrivals, &unsettled);
    done::judge(&mut plan);
    leave_out_skipped(&mut plan, options);
    whole_file::refuse_mere_quotes(patch, !options.skip.is_empty(), &mut plan);
    refuse_slips(&mut plan, patch, options);
    plan.refusals.sort_by_key(|refusal| refusal.span.start);
    if plan.refusals.is_empty() && plan.numbers(EditStatus::Applied).next().is_some() {
        plan.files = layout.others;
        collect_changes(&mut plan, &layout.documents, paths, edited, layout.pending);
    }
    Ok(plan)
}

fn leave_out_skipped(plan: &mut Plan, options: &Options) {
    plan.edits
        .iter_mut()
        .filter(|edit| options.skip.contains(&edit.number))
        .for_each(|edit| edit.status = EditStatus::Skipped);
    plan.refusals.retain(|refusal| refusal.edit.is_none_or(|number| !options.skip.contains(&number)));
}

/// Refuses what could not be read, and under `--strict` all that was forgiven.
fn refuse_slips(plan: &mut Plan, patch: &Patch<'_>, options: &Options) {
    if !patch.faults.is_empty() {
        let faults =
            patch.faults.iter().map(|it| refusal_of_input(it.span.clone(), Cause::Unreadable(it.kind.clone())));
        // An edit that was read only in part fails for no reason of its own.
        let is_sound =
            |span: &Span| !patch.faults.iter().any(|it| it.span.start <= span.end && span.start <= it.span.end);
        plan.refusals.retain(|refusal| refusal.edit.is_none_or(|number| is_sound(&plan.edits[number - 1].span)));
        plan.refusals.extend(faults);
    }
    if !options.strict {
        return;
    }
    plan.refusals
        .extend(patch.slips.iter().map(|it| refusal_of_input(it.span.clone(), Cause::StrictSlip(it.kind.clone()))));
    for edit in plan.edits.iter_mut().filter(|edit| matches!(edit.status, EditStatus::Applied | EditStatus::Done)) {
        if let Some(&repair) = edit.repairs.iter().find(|repair| !repair.is_allowed_when_strict()) {
            edit.status = EditStatus::Refused;
            plan.refusals.push(Refusal::of(edit, Cause::StrictRepair(repair)));
        }
    }
}

fn refusal_of_input(span: Span, cause: Cause) -> Refusal {
    Refusal { edit: None, path: None, span, cause, excerpts: Vec::new() }
}

fn collect_changes(
    plan: &mut Plan,
    documents: &[Document<'_>],
    paths: Vec<Option<RelPath>>,
    edited: Vec<EditedDocument>,
    pending: Vec<Pending>,
) {
    let mut created = Vec::with_capacity(documents.len());
    for ((document, to), file) in documents.iter().zip(paths).zip(edited) {
        let old_mode = document.origin.as_ref().map_or(0o644, |(_, stamp)| stamp.mode);
        let mode = match file.executable {
            Some(true) => old_mode | (old_mode & 0o444) >> 2,
            Some(false) => old_mode & !0o111,
            None => old_mode,
        };
        let content = file.rewrite.as_ref().map(|rewrite| rewrite.new.clone());
        match (&document.origin, &to, content) {
            (Some((path, was)), Some(_), Some(content)) => {
                plan.changes.steps.push(Step::Replace { path: path.clone(), content, was: *was, mode });
                created.push(None);
            }
            (_, _, content) => created.push(Some((content.unwrap_or_default(), (mode != old_mode).then_some(mode)))),
        }
        let from = document.origin.as_ref().map(|(path, _)| path.clone());
        let mut edits: Vec<usize> =
            document.tasks.iter().map(|task| task.number).chain(document.moves.clone()).collect();
        edits.retain(|number| plan.edits[number - 1].status == EditStatus::Applied);
        edits.sort_unstable();
        edits.dedup();
        if !edits.is_empty() && (from.is_some() || to.is_some()) {
            let (bytes, modes) =
                (file.rewrite.filter(|_| to.is_some()), (mode != old_mode).then_some((old_mode, mode)));
            plan.files.push(FileChange { from, to, is_folder: false, bytes, modes, edits });
        }
    }
    plan.files.sort_by_key(|file| file.edits[0]);
    plan.changes.steps.extend(pending.into_iter().map(|pending| match pending {
        Pending::Step(step) => step,
        Pending::Create { path, document } => {
            let (content, mode) = created[document].take().unwrap_or_default();
            Step::Create { path, content, mode }
        }
    }));
}
