//! Keeps a second run from going on to a twin, where the snippet of a done edit still matches something.
//!
//! A first run can look the same. Then the edit is refused, since skipping it would be as wrong as repeating it.

use super::done::Standing;
use super::place::{Placed, Placement};
use super::request::Request;
use super::scope::{Scope, Scopes};
use super::search::Search;
use crate::locate::{Pattern, RowRange, is_word_byte, likeness};
use crate::patch::Position;
use crate::plan::Cause;
use crate::plan::outcome::Evidence;
use crate::syntax;
use crate::text::{Rows, indent, is_blank, trim};

impl<'t> Search<'_, 't> {
    /// Where the content of an edit stands whose snippet matches nothing.
    pub fn done_without_snippet(&self, request: &Request<'t>) -> Option<RowRange> {
        self.instead(request, &self.scopes(request, &mut Vec::new()).ok()?)
    }

    /// A verdict that comes before any choice among the snippet's matches.
    pub fn done_despite(&self, request: &Request<'t>, scopes: &[Scope], matches: &[RowRange]) -> Option<Placed<'t>> {
        if self.is_draft || request.is_insert() || self.named_by_position(request, matches).is_some() {
            return None;
        }
        match (self.at_position(request, matches), matches.last()) {
            // The number may be wrong, and hit the content by chance.
            (Some(rows), Some(twin)) if !self.cursor.was_done => return Some(unsure([rows, twin.clone()])),
            (Some(rows), _) => return Some(Ok(Placement::done(rows))),
            (None, Some(twin)) if request.edit.position == Some(Position::EndOfFile) && request.only_deletes() => {
                return Some(unsure([twin.clone()]));
            }
            (None, _) if !scopes[0].anchor.is_empty() => return None,
            (None, _) => {}
        }
        if let [first, .., last] = matches
            && let Some((rows, Standing::Exact)) = self.around(request, first).filter(|(rows, _)| rows.end >= last.end)
        {
            return Some(Ok(Placement::done(rows)));
        }
        // The first run took the twin below the previous edit, and left those above.
        let is_left_above =
            self.cursor.was_done && !matches.is_empty() && self.first_below_cursor(matches) == matches.len();
        let below = Scope { anchor: self.cursor.end..self.cursor.end, end: self.text().count(), is_block: false };
        let rows = is_left_above.then(|| self.instead(request, &Scopes::One(below)))??;
        Some(Ok(Placement::done(rows)))
    }

    /// Whether the edit only drops lines at its snippet's ends, and one like them is still beside the content at `rows`.
    ///
    /// Such content stood there before the edit too, so it shows no more than a missing `DELETE` snippet does.
    pub fn keeps_dropped_lines(&self, request: &Request<'_>, rows: &RowRange) -> bool {
        const ALIKE: f32 = 0.45;
        const MOST_COMPARED: usize = 8;
        const FORGOTTEN_LINES: usize = 3;
        let (Some(snippet), Some(content)) = (request.snippet, request.new_side()) else { return false };
        let (old, new): (Vec<_>, Vec<_>) = (snippet.keys().collect(), content.keys().collect());
        let starts = [old.iter().position(|&key| key == new[0]), old.len().checked_sub(new.len())];
        let Some(start) = starts.into_iter().flatten().find(|&at| old[at..].starts_with(&new)) else { return false };
        let has_one_of = |dropped: &mut dyn Iterator<Item = &&[u8]>, beside: &mut dyn Iterator<Item = usize>| {
            let dropped: Vec<_> =
                dropped.take(MOST_COMPARED).filter(|key| key.iter().any(|&it| is_word_byte(it))).collect();
            let reach = if dropped.is_empty() { 0 } else { dropped.len() + FORGOTTEN_LINES };
            let lines = beside.map(|row| trim(self.text().line(row))).filter(|key| !key.is_empty()).take(reach);
            let mut alike = lines.filter(|key| dropped.iter().any(|it| likeness(it, key) >= ALIKE));
            alike.any(|key| !self.is_named_by_others(request, key))
        };
        has_one_of(&mut old[..start].iter().rev(), &mut (0..rows.start).rev())
            || has_one_of(&mut old[start + new.len()..].iter(), &mut (rows.end..self.text().count()))
    }

    /// The verdict if content that holds its snippet stands there. `end` is the target's, if it has one.
    pub fn done_around<'a>(&self, request: &Request<'a>, snippet: &RowRange, end: Option<usize>) -> Option<Placed<'a>> {
        let (rows, standing) = self.around(request, snippet).filter(|_| !self.is_draft)?;
        let is_covered = match end {
            Some(end) => end <= rows.end && (end < rows.end || rows.start < snippet.start),
            None => self.explains_missing_tail(request, &rows),
        };
        match (standing, end) {
            (Standing::Exact, _) if is_covered => Some(Ok(Placement::done(rows))),
            (Standing::OtherBlankLines, _) if is_covered => Some(unsure([rows])),
            (Standing::Exact, Some(end)) if request.tail().is_some() && self.runs_on(snippet, rows.end..end) => {
                Some(unsure([rows, end - 1..end]))
            }
            _ => None,
        }
    }

    /// Whether the rest of a range goes on into something else than the snippet starts.
    fn runs_on(&self, snippet: &RowRange, rest: RowRange) -> bool {
        let text = self.text();
        let depth = indent(text.line(snippet.start)).len();
        match syntax::block_at(self.language, text, snippet.start) {
            Some(block) => !rest.is_empty() && block.end < rest.end,
            None => rest.map(|row| text.line(row)).any(|line| is_blank(line) || indent(line).len() < depth),
        }
    }

    /// Marks or refuses a placement that a second run would make as well.
    pub fn weigh_second_run(&self, request: &Request<'t>, scope: &Scope, mut placed: Placement<'t>) -> Placed<'t> {
        if self.is_draft || request.is_insert() || placed.standing.is_some() {
            return Ok(placed);
        }
        let snippet = placed.snippet.clone();
        if scope.anchor.is_empty() {
            if request.only_deletes() && self.cursor.was_done && snippet.start < self.cursor.start {
                placed.evidence = Evidence::Twin;
            }
            return Ok(placed);
        }
        let Some(echo) = self.standing_above(request, scope, snippet.start) else { return Ok(placed) };
        let is_empty = |row: usize| is_blank(self.text().line(row));
        let is_part = |(new, old): (Pattern<'_>, Pattern<'_>)| new.keys().all(|key| old.keys().any(|it| it == key));
        let only_drops_lines = request.new_side().zip(request.snippet).is_some_and(is_part);
        if !(scope.anchor.end..echo.start).all(is_empty) || self.peers.turn(request).count > 1 || only_drops_lines {
            return Ok(Placement { evidence: Evidence::Twin, ..placed });
        }
        // An anchor that opens no block, such as a comment, speaks for its paragraph.
        let is_elsewhere = !scope.is_block && (echo.end..snippet.start).any(is_empty);
        if is_elsewhere { Ok(Placement::done(echo)) } else { unsure([echo, snippet]) }
    }
}

fn unsure<'a>(places: impl IntoIterator<Item = RowRange>) -> Placed<'a> {
    Err(Cause::MaybeApplied.at(places))
}
