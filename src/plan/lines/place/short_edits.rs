//! Places the edits that depend on a REPLACE_ALL, a MOVE or a change to a part of a line in the same file.

use super::{MAX_DEPENDENT_EDITS, Planner, at_fuzzy_choice};
use crate::locate::Tolerance;
use crate::plan::lines::draft::{Draft, Splice};
use crate::plan::lines::edit::TextEdit;
use crate::plan::lines::haystack::Haystack;
use crate::plan::lines::moving::cut;
use crate::plan::lines::substitution::substitute_at;
use crate::plan::lines::verdict::{EditVerdict, Placement};
use crate::plan::lines::view::DraftView;
use crate::plan::lines::{candidates, choice, mend};
use crate::plan::{Cause, Repair, Rule};
use crate::text::{Lines, is_blank};

impl<'t> Planner<'t> {
    /// Places an edit that quotes the file as an earlier REPLACE_ALL leaves it. The rows are the same in both.
    pub(super) fn among_new_words(&mut self, edit: &TextEdit<'t>) -> Option<EditVerdict<'t>> {
        let earlier = &self.substitutions[..self.substitutions.partition_point(|it| it.number < edit.number)];
        if earlier.is_empty() || self.views >= MAX_DEPENDENT_EDITS {
            return None;
        }
        self.views += 1;
        let mut bytes = Vec::with_capacity(self.file.text.bytes().len());
        for (row, line) in self.file.text.iter().enumerate() {
            bytes.extend_from_slice(substitute_at(earlier, row, line).as_ref().map_or(line, |it| &it.line));
            bytes.push(b'\n');
        }
        let text = Lines::new(bytes.into());
        let file = Haystack::new(&text, self.file.language);
        let candidates = candidates::find(&file, edit, Tolerance::Any).ok()?;
        let choice = choice::choose(&file, edit, &candidates, self.context()).ok()?;
        let EditVerdict::Placed(placement) = at_fuzzy_choice(&file, edit, &candidates, &choice).ok()? else {
            return None;
        };
        Some(EditVerdict::Placed(Placement { rule: Rule::WrittenLines, ..placement }))
    }

    /// Replaces a part of a line that an earlier edit wrote: of any such line, or of the one that took the place of `row`.
    pub(super) fn in_written_line(&mut self, edit: &TextEdit<'t>, row: Option<usize>) -> Option<EditVerdict<'t>> {
        let is_free_part = edit.may_be_part && !edit.is_range() && !edit.is_anchored() && !self.draft.is_empty();
        if row.is_none() && !is_free_part {
            return None;
        }
        let view = self.view()?;
        let file = Haystack::new(&view.text, self.file.language);
        let is_replacement = |(own, _): &(usize, _)| {
            let spot = view.spots[*own];
            spot.index.is_some() && row.is_none_or(|row| row == spot.row)
        };
        let mut places = file.finder.within_lines(edit.snippet?, file.language).into_iter().filter(is_replacement);
        let (own, place) = places.next().filter(|_| places.next().is_none())?;
        let line = mend::replace_part(&file, edit, own, place)?;
        let target = row.map_or_else(|| view.base_rows(&(own..own + 1)), |row| row..row + 1);
        let rule = if row.is_some() { Rule::PartOfLine } else { Rule::WrittenLines };
        let needs = view.writers(&self.draft, &(own..own + 1));
        self.draft.apply(edit.number, vec![Splice::new(own..own + 1, vec![line.into()], false)], Some(&view.spots));
        let repairs = Vec::from_iter((!edit.may_be_part).then_some(Repair::PartOfLine));
        let placement = Placement::new(target.clone(), target, Vec::new(), rule);
        Some(EditVerdict::Placed(Placement { needs, repairs, ..placement }))
    }

    /// Takes out the target of a MOVE, with what earlier edits have made of it.
    pub(super) fn cut(&mut self, edit: &TextEdit<'t>, mut placement: Placement<'t>) -> EditVerdict<'t> {
        let Some(view) = self.view() else { return EditVerdict::Refused(Cause::TooManyDependentEdits.into()) };
        let rows = match cut::in_view(self.file.language, &self.draft, &view, &placement.target) {
            Ok(rows) => rows,
            Err(other) => return Cause::Overlaps(other).at([placement.snippet]).into(),
        };
        placement.needs = view.writers(&self.draft, &rows);
        placement.needs.extend(self.draft.removals().filter(|it| placement.target.contains(&it.0)).map(|it| it.1));
        self.moves.insert(edit.number, cut::carried(&self.file, &view, &rows, &self.substitutions));
        self.draft.apply(edit.number, cut::removal(rows), Some(&view.spots));
        placement.splices.clear();
        self.accept(edit, EditVerdict::Placed(placement))
    }

    /// Closes the gaps that cuts have left. Moves that only put lines back where they stand are done.
    pub(super) fn finish_moves(&mut self, edits: &[TextEdit<'t>], verdicts: &mut [EditVerdict<'t>]) {
        let placed = || {
            edits.iter().zip(&*verdicts).filter_map(|(edit, verdict)| match verdict {
                EditVerdict::Placed(placement) if !edit.is_skipped => Some((edit, placement.target.clone())),
                _ => None,
            })
        };
        let cuts: Vec<_> = placed().filter(|(edit, _)| edit.is_cut()).map(|(edit, rows)| (edit.number, rows)).collect();
        cut::close_gaps(&mut self.draft, &cuts);
        let is_within_file = |edit: &TextEdit<'_>| edit.is_cut() || edit.arrival.is_some_and(|it| it.is_from_same_file);
        if cuts.is_empty() || placed().count() != 2 * cuts.len() || !placed().all(|(edit, _)| is_within_file(edit)) {
            return;
        }
        let (before, after) = (self.file.text, DraftView::of(&self.draft).text);
        if before.iter().filter(|line| !is_blank(line)).eq(after.iter().filter(|line| !is_blank(line))) {
            self.draft = Draft::new(before, self.file.language);
            for verdict in verdicts {
                if let EditVerdict::Placed(placement) = verdict {
                    *verdict = EditVerdict::AlreadyApplied(placement.target.clone(), Rule::ContentStands);
                }
            }
        }
    }
}
