//! Runs each edit through the stages, from the first to the last, and lays it over the text.

mod short_edits;

use super::candidates::{self, Candidates, SearchScope};
use super::choice::{self, ChoiceContext, PreviousEdit};
use super::draft::{Draft, Splice};
use super::edit::{EditOrder, TextEdit};
use super::haystack::Haystack;
use super::moving::{Moves, arrival, cut};
use super::siblings::Siblings;
use super::stages::{at_choice, at_fuzzy_choice};
use super::substitution::Substitution;
use super::verdict::{EditVerdict, Placement, Remains};
use super::view::DraftView;
use super::{already_applied, everywhere, program};
use crate::locate::{Pattern, RowRange, Tolerance};
use crate::patch::{Position, Verb};
use crate::plan::refusal::{MAX_DEPENDENT_EDITS, Rejection};
use crate::plan::{Cause, LocatorPart, Repair, Rule};
use crate::syntax::{Language, depth, is_word_byte};
use crate::text::{Lines, Rows, is_blank, overlap, trim};

/// After this many refusals in a file, the rest are not shown their nearest lines.
const MAX_EXPLAINED: usize = 200;

pub struct Placed<'t> {
    /// The text with the edits that have a place.
    pub draft: Draft<'t>,
    /// One for each edit. Their splices have gone into the draft.
    pub verdicts: Vec<EditVerdict<'t>>,
    /// Whether the draft has a line that the file lacks, as it never has on a second run.
    pub has_new_line: bool,
    /// What its MOVE edits take out.
    pub moves: Moves,
}

/// `new_blob` is what a diff's `index` line names as the result.
pub fn place_all<'t>(
    text: &'t Lines,
    language: Language,
    edits: &'t [TextEdit<'t>],
    new_blob: Option<&str>,
) -> Placed<'t> {
    let file = Haystack::new(text, language);
    let mut planner = Planner {
        substitutions: everywhere::substitutions(&file, edits),
        moves: Moves::new(),
        file,
        siblings: Siblings::new(edits),
        draft: Draft::new(text, language),
        cursor: PreviousEdit::default(),
        targets: Vec::with_capacity(edits.len()),
        views: 0,
        refusals: 0,
    };
    let verdicts = match program::verdicts(text, edits, new_blob) {
        Some(verdicts) => edits.iter().zip(verdicts).map(|(edit, verdict)| planner.accept(edit, verdict)).collect(),
        None => planner.place_each(edits),
    };
    let Planner { file, draft, moves, .. } = planner;
    let has_new_line = draft.written_lines().any(|line| !is_blank(line) && !file.finder.has_line(trim(line)));
    Placed { draft, verdicts, has_new_line, moves }
}

struct Planner<'t> {
    file: Haystack<'t>,
    siblings: Siblings<'t>,
    draft: Draft<'t>,
    cursor: PreviousEdit,
    /// Of the edits that were placed in the file, by their numbers.
    targets: Vec<(usize, RowRange)>,
    substitutions: Vec<Substitution<'t>>,
    moves: Moves,
    /// How many copies of the draft were made.
    views: usize,
    refusals: usize,
}

impl<'t> Planner<'t> {
    fn place_each(&mut self, edits: &'t [TextEdit<'t>]) -> Vec<EditVerdict<'t>> {
        let text = self.file.text;
        let searched = edits.iter().filter(|edit| edit.is_anchored() || edit.match_at_stated_row(text).is_none());
        self.file.finder.prepare(searched.flat_map(TextEdit::locators));
        let mut verdicts = Vec::with_capacity(edits.len());
        for block in edits.chunk_by(|above, below| above.block == below.block) {
            self.cursor = PreviousEdit::default();
            verdicts.extend(block.iter().map(|edit| self.place_in_turn(edit)));
        }
        everywhere::place(&self.file, edits, &self.substitutions, &mut self.draft, &mut verdicts);
        self.finish_moves(edits, &mut verdicts);
        for (edit, verdict) in edits.iter().zip(&mut verdicts) {
            self.refuse_if_removed(edit, verdict);
        }
        verdicts
    }

    fn place_in_turn(&mut self, edit: &'t TextEdit<'t>) -> EditVerdict<'t> {
        if edit.source.everywhere {
            // It gets its real verdict once the others are placed.
            return if edit.is_recorded {
                EditVerdict::AlreadyApplied(0..0, Rule::History)
            } else {
                EditVerdict::NoOp(0..0, Vec::new())
            };
        }
        let Some(arrival) = edit.arrival else { return self.place(edit) };
        // The order of a file's edits says nothing about where moved lines go.
        let cursor = std::mem::take(&mut self.cursor);
        let verdict = arrival::precluded(&self.file, arrival).unwrap_or_else(|| self.place(edit));
        self.cursor = cursor;
        verdict
    }

    /// Tries an exact match in the file, then one in the lines that earlier edits wrote, and last a fuzzy match.
    fn place(&mut self, edit: &'t TextEdit<'t>) -> EditVerdict<'t> {
        if edit.is_recorded {
            return self.accept(edit, EditVerdict::AlreadyApplied(self.recorded_rows(edit), Rule::History));
        }
        let verdict = match candidates::find(&self.file, edit, Tolerance::Exact) {
            Ok(candidates) => self.in_file(edit, &candidates).unwrap_or_else(EditVerdict::from),
            Err(missing) => match self.in_draft(edit, false) {
                Some(verdict) => return verdict,
                None => self.without_exact_match(edit, missing),
            },
        };
        let verdict = match verdict {
            EditVerdict::Gone(..) | EditVerdict::Refused(Rejection { cause: Cause::NotFound(_), .. }) => {
                match self.among_new_words(edit) {
                    Some(placed) => placed,
                    None => return self.in_written_line(edit, None).unwrap_or_else(|| self.accept(edit, verdict)),
                }
            }
            _ => verdict,
        };
        let verdict = match verdict {
            EditVerdict::Placed(placement) if edit.is_cut() => return self.cut(edit, placement),
            other => other,
        };
        let EditVerdict::Placed(placement) = &verdict else { return self.accept(edit, verdict) };
        let Some(other) = self.rival(edit, placement) else { return self.accept(edit, verdict) };
        if other == edit.number {
            return Cause::PlaceInMovedLines.at([placement.snippet.clone()]).into();
        }
        if placement.rule == Rule::PartOfLine
            && let Some(verdict) = self.in_written_line(edit, Some(placement.snippet.start))
        {
            return verdict;
        }
        let shares_line = self.shares_line(edit, placement, other);
        if shares_line && self.quotes_old_depth(edit, placement, other) {
            return self.accept(edit, verdict);
        }
        match self.in_draft(edit, true) {
            Some(verdict) => verdict,
            None if shares_line => self.accept(edit, verdict),
            None => Cause::Overlaps(other).at([placement.snippet.clone()]).into(),
        }
    }

    /// None once the file has had its share of copies.
    fn view(&mut self) -> Option<DraftView> {
        self.views += 1;
        (self.views <= MAX_DEPENDENT_EDITS).then(|| DraftView::of(&self.draft))
    }

    fn context(&self) -> ChoiceContext<'_, 't> {
        ChoiceContext { cursor: self.cursor, siblings: &self.siblings, draft: &self.draft }
    }

    fn in_file(&self, edit: &TextEdit<'t>, candidates: &Candidates) -> Result<EditVerdict<'t>, Rejection> {
        let (file, context) = (&self.file, self.context());
        if let Some(verdict) = already_applied::despite_matches(file, edit, candidates, context) {
            return Ok(verdict);
        }
        let choice = choice::choose(file, edit, candidates, context)?;
        let verdict = at_fuzzy_choice(file, edit, candidates, &choice)?;
        if matches!(verdict, EditVerdict::Placed(_))
            && let Some(applied) = already_applied::under_anchor(file, edit, &choice, context)
        {
            return Ok(applied);
        }
        Ok(verdict)
    }

    /// Places the edit in the text as the edits before it left it. None if it has no place there either.
    ///
    /// With `is_match_replaced`, an earlier edit has replaced this one's match in the file. Then the new match must
    /// include written lines, so that the edit does not slip to a duplicate.
    fn in_draft(&mut self, edit: &'t TextEdit<'t>, is_match_replaced: bool) -> Option<EditVerdict<'t>> {
        let keys = || edit.locators().flat_map(Pattern::keys);
        let may_be_joined = edit.locators().any(|locator| locator.lines().len() > 1);
        let may_match = !self.draft.is_empty()
            && (may_be_joined || keys().any(|key| self.draft.may_have_written(key)))
            && keys().all(|key| self.draft.may_have_written(key) || self.file.finder.has_line(key));
        if !may_match {
            return None;
        }
        let Some(view) = self.view() else { return Some(EditVerdict::Refused(Cause::TooManyDependentEdits.into())) };
        let mut placement = match self.in_view(edit, &view)? {
            EditVerdict::Placed(placement) => placement,
            _ if is_match_replaced => return None,
            EditVerdict::AlreadyApplied(rows, _) | EditVerdict::NoOp(rows, _) => {
                return Some(EditVerdict::NoOp(view.base_rows(&rows), Vec::new()));
            }
            EditVerdict::Refused(failure) | EditVerdict::Gone(failure, _) => {
                return Some(EditVerdict::Refused(failure.cause.into()));
            }
        };
        if is_match_replaced && view.writers(&self.draft, &placement.snippet).is_empty() {
            return None;
        }
        placement.needs = view.writers(&self.draft, &placement.target);
        if edit.is_cut() {
            self.moves.insert(edit.number, cut::carried(&self.file, &view, &placement.target, &self.substitutions));
        }
        self.draft.apply(edit.number, std::mem::take(&mut placement.splices), Some(&view.spots));
        let (snippet, target) = (view.base_rows(&placement.snippet), view.base_rows(&placement.target));
        self.cursor = PreviousEdit { start: target.start, end: target.end, was_done: false, ..self.cursor };
        Some(EditVerdict::Placed(Placement { snippet, target, rule: Rule::WrittenLines, ..placement }))
    }

    fn in_view(&self, edit: &TextEdit<'t>, view: &DraftView) -> Option<EditVerdict<'t>> {
        let file = Haystack::new(&view.text, self.file.language);
        // A diff's numbers are those of the file.
        let edit = TextEdit { position: edit.position.filter(|position| *position == Position::EndOfFile), ..*edit };
        let candidates = candidates::find(&file, &edit, Tolerance::Exact).ok()?;
        let cursor =
            PreviousEdit { start: view.row_for(self.cursor.start), end: view.row_for(self.cursor.end), ..self.cursor };
        let (siblings, draft) = (Siblings::new(std::slice::from_ref(&edit)), Draft::new(&view.text, file.language));
        let choice =
            choice::choose(&file, &edit, &candidates, ChoiceContext { cursor, siblings: &siblings, draft: &draft });
        Some(choice.and_then(|choice| at_choice(&file, &edit, &candidates, &choice)).unwrap_or_else(EditVerdict::from))
    }

    /// The verdict on an edit that has a locator with no exact match: a repair places it, or its snippet is gone.
    fn without_exact_match(&mut self, edit: &TextEdit<'t>, missing: Rejection) -> EditVerdict<'t> {
        let (file, context) = (&self.file, self.context());
        let Ok(scopes) = candidates::scopes(file, edit, Tolerance::Any, &mut Vec::new()) else {
            return self.repaired(edit, Tolerance::Any).unwrap_or_else(|failure| self.explained(edit, failure).into());
        };
        let places = already_applied::places(file, edit, &scopes);
        let remains = already_applied::remains(file, edit, &places, context);
        // If the content is in the file already, an earlier run explains that better than a match in a part of a line.
        let has_words = edit.content.iter().any(|line| line.bytes().any(is_word_byte));
        let tolerance = if places.is_empty() || !has_words { Tolerance::Any } else { Tolerance::WholeLines };
        match (self.repaired(edit, tolerance), remains) {
            (Ok(EditVerdict::Placed(placement)), Some(Remains::Content(rows)))
                if !overlap(&placement.target, &rows) =>
            {
                already_applied::maybe_applied([rows, placement.target]).into()
            }
            (Ok(EditVerdict::Placed(placement)), _) => EditVerdict::Placed(Placement { may_repeat: true, ..placement }),
            (Ok(verdict), _) => verdict,
            (Err(_), Some(Remains::Content(rows))) => {
                EditVerdict::Gone(already_applied::maybe_applied([rows.clone()]), Remains::Content(rows))
            }
            (Err(failure), Some(Remains::Nothing)) if missing.cause.part() == Some(LocatorPart::Snippet) => {
                EditVerdict::Gone(self.explained(edit, failure), Remains::Nothing)
            }
            (Err(failure), _) if failure.cause == Cause::OutsideAnchor(LocatorPart::Snippet) && !places.is_empty() => {
                already_applied::maybe_applied(places.into_iter().chain(failure.places)).into()
            }
            (Err(failure), _) => match already_applied::remains_in_line(&self.file, edit, &scopes) {
                Some(remains) => EditVerdict::Gone(self.explained(edit, failure), remains),
                None => self.explained(edit, failure).into(),
            },
        }
    }

    /// An error if no repair gives the edit candidates.
    fn repaired(&self, edit: &TextEdit<'t>, tolerance: Tolerance) -> Result<EditVerdict<'t>, Rejection> {
        let candidates = candidates::find(&self.file, edit, tolerance)?;
        Ok(self.in_file(edit, &candidates).unwrap_or_else(EditVerdict::from))
    }

    /// Adds the lines that are nearest to a locator that matches nothing.
    fn explained(&mut self, edit: &TextEdit<'_>, failure: Rejection) -> Rejection {
        let finder = &self.file.finder;
        let locator = match failure.cause {
            Cause::NotFound(LocatorPart::Anchor) => edit.anchors().find(|&anchor| finder.exact(anchor).is_empty()),
            Cause::NotFound(LocatorPart::Snippet) => edit.snippet,
            Cause::NotFound(LocatorPart::Tail) => edit.tail(),
            _ => None,
        };
        self.refusals += 1;
        let Some(locator) = locator.filter(|_| self.refusals <= MAX_EXPLAINED) else { return failure };
        let anchor = edit.anchors().last().and_then(|anchor| Some(finder.exact(anchor).first()?.end));
        failure.cause.at(finder.nearest(locator, anchor.unwrap_or(self.cursor.end)))
    }

    /// An earlier edit that has changed what this one is about to.
    fn rival(&self, edit: &TextEdit<'_>, placement: &Placement<'_>) -> Option<usize> {
        let (draft, splices) = (&self.draft, &placement.splices);
        let changer = match edit.verb() {
            _ if draft.is_empty() => return None,
            Verb::InsertBefore => draft.remover_of(&placement.snippet),
            Verb::InsertAfter => draft.remover_of(&placement.snippet).or_else(|| self.rival_insert(edit, splices)),
            // A hunk's context may well be what its neighbour changed.
            _ if edit.verbatim => splices.iter().find_map(|splice| draft.changer_of(&splice.rows)),
            _ => draft.changer_of(&placement.target),
        };
        changer.or_else(|| splices.iter().find_map(|splice| draft.repeater_of(splice)))
    }

    /// An earlier INSERT_AFTER of the same snippet at the same place. Run in order, the two would swap.
    fn rival_insert(&self, edit: &TextEdit<'_>, splices: &[Splice<'_>]) -> Option<usize> {
        if edit.arrival.is_some() {
            return None;
        }
        let earlier = self.siblings.get(self.draft.first_writer_at(splices.first()?.rows.start)?)?;
        let is_same = earlier.verb() == Verb::InsertAfter && edit.snippet.is_some() && earlier.snippet == edit.snippet;
        is_same.then_some(earlier.number)
    }

    /// Whether the edit inserts right before or after the lines that edit `other` replaced or deleted. That is no
    /// conflict.
    fn shares_line(&self, edit: &TextEdit<'_>, placement: &Placement<'_>, other: usize) -> bool {
        let Some((_, removed)) = self.targets.iter().rfind(|(number, _)| *number == other) else { return false };
        let is_at_edge = match edit.verb() {
            Verb::InsertAfter => {
                placement.target.end == removed.end && self.rival_insert(edit, &placement.splices).is_none()
            }
            Verb::InsertBefore => placement.target.start == removed.start,
            _ => false,
        };
        is_at_edge && placement.splices.iter().all(|splice| self.draft.repeater_of(splice).is_none())
    }

    /// Whether the snippet is indented as in the file, and not as edit `other` has written it again, as in a new `if`.
    /// Then the edit goes beside all that `other` wrote.
    fn quotes_old_depth(&self, edit: &TextEdit<'_>, placement: &Placement<'_>, other: usize) -> bool {
        let Some(quoted) = edit.snippet.map(Pattern::first) else { return false };
        let is_as_deep = |line: &[u8]| depth(line) == depth(quoted);
        is_as_deep(self.file.text.line(placement.snippet.start))
            && !self.draft.lines_of(other).any(|line| trim(line) == trim(quoted) && is_as_deep(line))
    }

    /// The rows of an edit that the history records as applied. They are needed to tell which matches lie below it.
    fn recorded_rows(&self, edit: &TextEdit<'_>) -> RowRange {
        let matches = edit.new_side().map(|content| self.file.finder.exact(content)).unwrap_or_default();
        let below = SearchScope::below_row(self.cursor.end, &self.file).below(&matches);
        below.first().or(matches.first()).cloned().unwrap_or(self.cursor.end..self.cursor.end)
    }

    /// Lays a placed edit over the text, and moves the cursor.
    fn accept(&mut self, edit: &TextEdit<'_>, mut verdict: EditVerdict<'t>) -> EditVerdict<'t> {
        let (rows, was_done) = match &verdict {
            EditVerdict::Placed(Placement { target, .. }) | EditVerdict::NoOp(target, _) => (target.clone(), false),
            EditVerdict::AlreadyApplied(rows, _) | EditVerdict::Gone(_, Remains::Content(rows)) => (rows.clone(), true),
            EditVerdict::Gone(..) | EditVerdict::Refused(_) => return verdict,
        };
        let went_back = edit.snippet.is_some() && rows.start < self.cursor.start;
        if let EditVerdict::Placed(placement) = &mut verdict {
            self.draft.apply(edit.number, std::mem::take(&mut placement.splices), None);
            self.targets.push((edit.number, rows.clone()));
            if went_back && edit.order == EditOrder::Required {
                placement.repairs.push(Repair::OutOfOrder);
            }
            // A first run may have taken a duplicate below the previous edit.
            placement.may_repeat |= went_back && self.cursor.was_done;
        }
        if edit.snippet.is_some() {
            let end = if edit.verb() == Verb::InsertBefore && !was_done { rows.start } else { rows.end };
            self.cursor =
                PreviousEdit { start: rows.start, end, was_done, went_back: self.cursor.went_back || went_back };
        }
        verdict
    }

    /// Refuses an edit that looks done only because of lines that another edit removes. That happens on a second run of
    /// a patch that moves lines by an INSERT and a DELETE.
    fn refuse_if_removed(&self, edit: &TextEdit<'_>, verdict: &mut EditVerdict<'_>) {
        if let EditVerdict::AlreadyApplied(rows, Rule::ContentStands) = verdict
            && self.draft.remover_of(&already_applied::own_rows(&self.file, edit, rows.clone())).is_some()
        {
            *verdict = already_applied::maybe_applied([rows.clone()]).into();
        }
    }
}
