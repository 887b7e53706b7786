//! Tells a patch that is sent again from one that is sent again with fewer lines.
//!
//! ```text
//! setup(2)    <- the content of both, so the second patch looks done
//! debug()     <- only the first wrote this, and the second may be meant to take it back
//! ```

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashSet;

use crate::locate::RowRange;
use crate::patch::{Action, Patch};
use crate::plan::{Cause, EditStatus, Options, Outcome, Plan, Refusal, RelPath, Rule};
use crate::text::{self, Lines, Rows, differences, is_blank, overlap, trim};
use crate::workspace::{Error, Locked};

/// In a patch with nothing to write, refuses each edit whose content is only a part of what the last apply wrote there.
pub fn refuse(locked: &Locked<'_>, patch: &Patch<'_>, plan: &mut Plan, options: &Options) -> Result<(), Error> {
    if !plan.changes.steps.is_empty() || !plan.refusals.is_empty() {
        return Ok(());
    }
    let mut by_file: BTreeMap<RelPath, Vec<(&mut Outcome, &Action<'_>)>> = BTreeMap::new();
    for (outcome, (.., edit)) in plan.edits.iter_mut().zip(patch.edits()) {
        if let Some(path) = outcome.path.clone() {
            by_file.entry(path).or_default().push((outcome, &edit.action));
        }
    }
    by_file.retain(|_, edits| edits.iter().any(|(outcome, action)| only_looks_done(outcome, action)));
    if by_file.is_empty() {
        return Ok(());
    }
    for (path, sides) in locked.last_replacements(|path| by_file.contains_key(path))? {
        let Some(edits) = by_file.get_mut(&path) else { continue };
        let places = Vec::from_iter(edits.iter().filter_map(|(outcome, _)| outcome.rows.clone()));
        let longer = runs_with_other_lines(sides, &places, options);
        for (outcome, _) in edits.iter_mut().filter(|(outcome, action)| only_looks_done(outcome, action)) {
            if outcome.rows.as_ref().is_some_and(|rows| longer.iter().any(|run| overlap(run, rows))) {
                outcome.status = EditStatus::Refused;
                plan.refusals.push(Refusal::of(outcome, Cause::MaybeApplied));
            }
        }
    }
    plan.refusals.sort_by_key(|refusal| refusal.span.start);
    Ok(())
}

/// Whether an edit of one place counts as done by its content alone.
fn only_looks_done(outcome: &Outcome, action: &Action<'_>) -> bool {
    let has_one_place = matches!(action, Action::Lines(edit) if !edit.everywhere && edit.destination.is_none());
    has_one_place
        && outcome.status == EditStatus::Done
        && matches!(outcome.rule, Rule::NothingLeft | Rule::ContentStands)
}

/// The runs of rows that an apply wrote, and that have a line which none of the places has.
///
/// Lines are compared by their text, since a diff may shift a run over equal lines, such as closing braces.
fn runs_with_other_lines(sides: [Bytes; 2], places: &[RowRange], options: &Options) -> Vec<RowRange> {
    let decoded = |bytes: Bytes| text::decode(bytes, options.encoding).map(|(text, _)| text).unwrap_or_default();
    let texts = sides.map(|bytes| Lines::new(decoded(bytes)));
    let [old, new] = texts.each_ref().map(|text| Vec::from_iter((0..text.count()).map(|row| text.line(row))));
    let placed: HashSet<&[u8]> =
        places.iter().filter_map(|rows| new.get(rows.clone())).flatten().map(|line| trim(line)).collect();
    let is_other = |line: &&[u8]| !is_blank(line) && !placed.contains(trim(line));
    let runs = differences(&old, &new).into_iter().map(|difference| difference.new);
    runs.filter(|run| new[run.clone()].iter().any(is_other)).collect()
}
