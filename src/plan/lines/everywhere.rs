//! REPLACE_ALL. It is placed after the file's other edits, since it passes over the lines that those replace.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::already_applied::{self, maybe_applied};
use super::candidates::{self, Candidates, SearchScope};
use super::choice::Choice;
use super::draft::Draft;
use super::edit::TextEdit;
use super::haystack::Haystack;
use super::stages::at_choice;
use super::substitution::{Substituted, Substitution, substitute, substitute_at};
use super::verdict::{EditVerdict, Placement, Remains};
use crate::locate::{Pattern, RowRange, Tolerance, whole_words};
use crate::patch::Verb;
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, Count, LocatorPart, Repair, Rule};
use crate::syntax;
use crate::text::{Rows, is_blank, overlap, trim};

/// The rows that an edit reaches: the file, or its anchor's block with the header and its decorators.
pub fn reach(file: &Haystack<'_>, edit: &TextEdit<'_>, repairs: &mut Vec<Repair>) -> Result<RowRange, Rejection> {
    let (text, language) = (file.text, file.language);
    if !edit.is_anchored() {
        return Ok(0..text.count());
    }
    let block = |SearchScope { anchor, .. }: &SearchScope| {
        let mut blocks = anchor.clone().rev().filter_map(|row| Some(row..file.block_at(row)?.end));
        let is_one_liner = || syntax::declaration(language, &vec![text.line(anchor.start)]).is_some();
        let rows = blocks.find(|rows| rows.end >= anchor.end).or_else(|| is_one_liner().then(|| anchor.clone()));
        let rows = rows.ok_or_else(|| Cause::AnchorOpensNoBlock.at([anchor.clone()]))?;
        Ok(syntax::decorators_above(language, text, rows.start).start..rows.end)
    };
    let scopes = candidates::scopes(file, edit, Tolerance::Any, repairs)?;
    let mut blocks = scopes.iter().map(block).collect::<Result<Vec<_>, Rejection>>()?;
    // A block that has the content counts as a candidate too, since an earlier run may have changed that one.
    let sides = [edit.snippet, edit.new_side()];
    if blocks.len() > 1 {
        blocks.retain(|rows| sides.iter().flatten().any(|&side| first_in(file, side, rows).is_some()));
    }
    match &blocks[..] {
        [] => Err(Cause::NotFound(LocatorPart::Snippet).into()),
        [only] => Ok(only.clone()),
        _ => {
            Err(Cause::Ambiguous(LocatorPart::Anchor, blocks.len()).at(blocks.iter().map(|it| it.start..it.start + 1)))
        }
    }
}

/// The first of the rows in which one line stands as whole words, or several stand as lines.
fn first_in(file: &Haystack<'_>, pattern: Pattern<'_>, rows: &RowRange) -> Option<RowRange> {
    if pattern.lines().len() > 1 {
        return file.finder.exact(pattern).iter().find(|found| rows.contains(&found.start)).cloned();
    }
    let has_words = |row: &usize| whole_words(file.text.line(*row), trim(pattern.first()), file.language).count() > 0;
    rows.clone().find(has_words).map(|row| row..row + 1)
}

/// Those of the edits that change words within lines, and are to be written.
pub fn substitutions<'t>(file: &Haystack<'_>, edits: &[TextEdit<'t>]) -> Vec<Substitution<'t>> {
    let live = edits.iter().filter(|edit| is_live(edit));
    let mut all: Vec<Substitution<'t>> = Vec::new();
    for mut own in
        live.filter_map(|edit| Substitution::of(edit, reach(file, edit, &mut Vec::new()).ok()?, file.language))
    {
        let writer = all.iter().rfind(|it| it.new == own.old && overlap(&it.rows, &own.rows));
        let is_in_file = || own.rows.clone().any(|row| own.places(file.text.line(row)).next().is_some());
        own.follows = writer.filter(|_| !is_in_file()).map(|it| it.number);
        all.push(own);
    }
    all
}

fn is_live(edit: &TextEdit<'_>) -> bool {
    edit.source.everywhere && !edit.is_recorded && !edit.is_skipped
}

/// What the other edits have done with a row of the file.
#[derive(Clone, Copy, PartialEq)]
enum RowState {
    Stays,
    Replaced,
    /// By the edit with this number. The substitutions went along.
    Moved(usize),
}

/// Lays every REPLACE_ALL over a draft that has all the other edits, and gives each its verdict.
pub fn place<'t>(
    file: &Haystack<'t>,
    edits: &'t [TextEdit<'t>],
    substitutions: &[Substitution<'t>],
    draft: &mut Draft<'t>,
    verdicts: &mut [EditVerdict<'t>],
) {
    if !edits.iter().any(is_live) {
        return;
    }
    let states = states(file, edits, verdicts, draft);
    let mut pass = ReplaceAllPass { file, substitutions, draft, states, changed: HashMap::default() };
    let is_within_lines = |edit: &TextEdit<'_>| substitutions.iter().any(|it| it.number == edit.number);
    for (edit, verdict) in edits.iter().zip(&mut *verdicts).filter(|(edit, _)| is_live(edit) && !is_within_lines(edit))
    {
        *verdict = pass.replace_lines(edit).unwrap_or_else(EditVerdict::from);
    }
    pass.substitute_in_written_lines(edits, verdicts);
    pass.substitute_in_file();
    for (edit, verdict) in edits.iter().zip(verdicts) {
        if let Some(substitution) = substitutions.iter().find(|it| it.number == edit.number) {
            *verdict = pass.verdict_on(edit, substitution);
        }
    }
}

fn states(
    file: &Haystack<'_>,
    edits: &[TextEdit<'_>],
    verdicts: &[EditVerdict<'_>],
    draft: &Draft<'_>,
) -> Vec<RowState> {
    let mut states = vec![RowState::Stays; file.text.count()];
    let kept = || edits.iter().zip(verdicts).filter(|(edit, _)| !edit.is_skipped && !edit.source.everywhere);
    let removers: HashMap<usize, bool> = kept().map(|(edit, _)| (edit.number, edit.is_part_of_move())).collect();
    for (edit, verdict) in kept().filter(|(edit, _)| !edit.is_part_of_move()) {
        let has_content =
            |rows: &RowRange| edit.new_side().is_some_and(|it| it.through(file.text, rows.start, 0).is_some());
        let rows = match verdict {
            // A REPLACE decides the final text of its whole target, unless it quoted the text as a REPLACE_ALL leaves
            // it.
            EditVerdict::Placed(it) if edit.verb() == Verb::Replace && it.rule != Rule::WrittenLines => &it.target,
            EditVerdict::AlreadyApplied(rows, _) | EditVerdict::Gone(_, Remains::Content(rows))
                if has_content(rows) =>
            {
                rows
            }
            _ => continue,
        };
        states[rows.clone()].fill(RowState::Replaced);
    }
    for (row, edit) in draft.removals() {
        match removers.get(&edit) {
            Some(true) => states[row] = RowState::Moved(edit),
            Some(false) => states[row] = RowState::Replaced,
            None => {}
        }
    }
    states
}

struct ReplaceAllPass<'p, 't> {
    file: &'p Haystack<'t>,
    substitutions: &'p [Substitution<'t>],
    draft: &'p mut Draft<'t>,
    states: Vec<RowState>,
    /// By each substitution's number, the row of every occurrence that it changed.
    changed: HashMap<usize, Vec<usize>>,
}

impl<'t> ReplaceAllPass<'_, 't> {
    /// Where the snippet or the content has several lines, each match is replaced as REPLACE would do it.
    fn replace_lines(&mut self, edit: &TextEdit<'t>) -> Result<EditVerdict<'t>, Rejection> {
        let (file, mut repairs) = (self.file, Vec::new());
        let rows = reach(file, edit, &mut repairs)?;
        let snippet = edit.snippet.ok_or(Cause::NotFound(LocatorPart::Snippet))?;
        let matches = file.finder.exact(snippet);
        let is_part = |row: &usize| {
            let is_open =
                self.states[*row] != RowState::Replaced && trim(file.text.line(*row)) != trim(snippet.first());
            is_open && first_in(file, snippet, &(*row..row + 1)).is_some()
        };
        if let Some(row) = rows.clone().filter(|_| snippet.lines().len() == 1).find(is_part) {
            return Err(Cause::PartOfLine.at(Some(row..row + 1)));
        }
        let candidates = Candidates { scopes: Vec::new(), matches, tails: [].into(), fuzzy: None, repairs: Vec::new() };
        let mut changed = Vec::new();
        for found in candidates.matches.iter().filter(|found| rows.contains(&found.start)) {
            match self.states[found.clone()].iter().find(|&&state| state != RowState::Stays) {
                Some(&RowState::Moved(other)) => return Err(Cause::Overlaps(other).at([found.clone()])),
                Some(_) => continue,
                None => {}
            }
            let choice =
                Choice { rows: found.clone(), scope: SearchScope::below_row(0, file), rule: Rule::EveryOccurrence };
            match at_choice(file, edit, &candidates, &choice)? {
                EditVerdict::Placed(placement) => {
                    if let Some(other) = self.draft.changer_of(&placement.target) {
                        return Err(Cause::Overlaps(other).at([found.clone()]));
                    }
                    self.states[found.clone()].fill(RowState::Replaced);
                    self.draft.apply(edit.number, placement.splices, None);
                    repairs.extend(placement.repairs.into_iter().filter(|&it| it != Repair::Indentation));
                    changed.push(found.start);
                }
                EditVerdict::Gone(failure, _) | EditVerdict::Refused(failure) => return Err(failure),
                EditVerdict::AlreadyApplied(..) | EditVerdict::NoOp(..) => {}
            }
        }
        repairs.dedup();
        Ok(self.verdict(edit, &rows, &changed, repairs))
    }

    /// Reaches the lines that an earlier MOVE has brought, and the rest of a line of which a part is replaced.
    fn substitute_in_written_lines(&mut self, edits: &[TextEdit<'t>], verdicts: &[EditVerdict<'t>]) {
        let is_open = |(edit, verdict): &(&TextEdit<'t>, &EditVerdict<'t>)| match verdict {
            EditVerdict::Placed(placement) => {
                !edit.is_skipped && (edit.arrival.is_some() || placement.rule == Rule::PartOfLine)
            }
            _ => false,
        };
        let writers: HashMap<usize, &TextEdit<'t>> =
            edits.iter().zip(verdicts).filter(is_open).map(|(edit, _)| (edit.number, edit)).collect();
        for (row, number, line) in self.draft.written_lines_mut() {
            let Some(writer) = writers.get(&number) else { continue };
            let result = match writer.arrival.and_then(|arrival| arrival.lines) {
                Some(moved) => {
                    let reaches = |it: &&Substitution<'_>| {
                        let is_inside = it.rows.contains(&row) || it.rows.len() == self.file.text.count();
                        is_inside && it.number > number && !moved.has_been_through(it.old)
                    };
                    substitute(self.substitutions.iter().filter(reaches), line, 0..0)
                }
                None => {
                    let content = writer.new_side().map_or(&[][..], |content| trim(content.first()));
                    let spared = line.find(content).map_or(0..0, |start| start..start + content.len());
                    substitute(self.substitutions.iter().filter(|it| it.rows.contains(&row)), line, spared)
                }
            };
            if let Some(Substituted { line: new, edits }) = result {
                *line = new.into();
                edits.into_iter().for_each(|edit| self.changed.entry(edit).or_default().push(row));
            }
        }
    }

    fn substitute_in_file(&mut self) {
        for (row, &state) in self.states.iter().enumerate().filter(|(_, state)| **state != RowState::Replaced) {
            let Some(Substituted { line, edits }) = substitute_at(self.substitutions, row, self.file.text.line(row))
            else {
                continue;
            };
            if state == RowState::Stays {
                // A line that loses all of its words goes.
                self.draft.overwrite(edits[0], row, Some(line).filter(|line| !is_blank(line)));
            }
            edits.into_iter().for_each(|edit| self.changed.entry(edit).or_default().push(row));
        }
    }

    fn verdict_on(&self, edit: &TextEdit<'t>, substitution: &Substitution<'t>) -> EditVerdict<'t> {
        let (text, mut repairs) = (self.file.text, Vec::new());
        let _ = reach(self.file, edit, &mut repairs);
        let changed = self.changed.get(&edit.number).map_or(&[][..], Vec::as_slice);
        let is_open =
            |row: &usize| self.states[*row] != RowState::Replaced && substitution.places(text.line(*row)).count() > 0;
        if changed.is_empty()
            && let Some(row) = substitution.rows.clone().find(is_open)
            && let Some(taken) = substitute_at(self.substitutions, row, text.line(row))
        {
            return Cause::Overlaps(taken.edits[0]).at(Some(row..row + 1)).into();
        }
        self.verdict(edit, &substitution.rows, changed, repairs)
    }

    /// The verdict on an edit that applies to `rows`, and has changed an occurrence at each row in `changed`.
    fn verdict(
        &self,
        edit: &TextEdit<'t>,
        rows: &RowRange,
        changed: &[usize],
        repairs: Vec<Repair>,
    ) -> EditVerdict<'t> {
        if let (Some(&first), Some(&last)) = (changed.iter().min(), changed.iter().max()) {
            let target = first..self.file.text.count().min(last + 1);
            let placement = Placement::new(target.clone(), target, Vec::new(), Rule::EveryOccurrence);
            return EditVerdict::Placed(Placement {
                repairs,
                count: Some(Count::Occurrences(changed.len())),
                ..placement
            });
        }
        let [snippet, content] = [edit.snippet, edit.new_side()].map(|side| first_in(self.file, side?, rows));
        match (snippet, content) {
            (Some(_), Some(found)) if edit.snippet != edit.new_side() => {
                EditVerdict::AlreadyApplied(found, Rule::ContentStands)
            }
            (Some(found), _) => EditVerdict::NoOp(found, repairs),
            (None, Some(found)) if already_applied::shares_a_name(edit) => {
                EditVerdict::Gone(maybe_applied([found.clone()]), Remains::Content(found))
            }
            // The new name may have been there before, and the old one be misspelled.
            (None, Some(_)) => EditVerdict::Gone(Cause::NoOccurrence.into(), Remains::Nothing),
            (None, None) if edit.only_deletes() => EditVerdict::Gone(Cause::NoOccurrence.into(), Remains::Nothing),
            (None, None) => EditVerdict::Refused(Cause::NoOccurrence.into()),
        }
    }
}
