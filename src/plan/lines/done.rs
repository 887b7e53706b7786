//! Whether the file alone shows that an edit was made: its content stands at its own place.

use std::ops::Range;

use super::depth::{Depth, Pair};
use super::draft::Splice;
use super::fit::Fitted;
use super::request::{Request, is_declaration};
use super::scope::{Scope, Scopes};
use super::search::Search;
use crate::locate::{Line, Matches, Near, Pattern, RowRange, blanks_above, blanks_below, is_word_byte, resemblance};
use crate::patch::Position;
use crate::text::{Rows, indent, is_blank, solid, trim, trim_end};

/// A line less alike than this is no misquoted snippet. An anchor vouches for a place, so it takes more.
const RIVAL: f32 = 0.3;
const RIVAL_UNDER_ANCHOR: f32 = 0.7;
/// It does not vouch for content that is this much less like the snippet than another line is.
const CLEAR_LEAD: f32 = 0.4;

/// Content that holds its snippet's first line more often than this is looked for once, not tried at each.
const FEW_OFFSETS: usize = 8;

/// How content compares with lines that have its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Exact,
    OtherBlankLines,
    OtherDepth,
}

impl<'t> Search<'_, 't> {
    /// Content that holds its own snippet, standing around the snippet's match.
    pub fn around(&self, request: &Request<'_>, rows: &RowRange) -> Option<(RowRange, Standing)> {
        let (snippet, content) = (request.snippet?, request.new_side().filter(|_| !request.is_insert())?);
        let first = trim(snippet.first());
        let is_around = |found: &RowRange| found.end >= rows.end && found != rows;
        let offsets = content.keys().enumerate().filter(|&(_, key)| key == first);
        let found = if offsets.clone().nth(FEW_OFFSETS).is_none() {
            offsets.filter_map(|(offset, _)| content.through(self.text(), rows.start, offset)).find(is_around)?
        } else {
            let matches = (trim(self.text().line(rows.start)) == first).then(|| self.finder.exact(content))?;
            let above = matches[..matches.partition_point(|it| it.start <= rows.start)].iter().rev();
            above.take_while(|it| it.end > rows.start).find(|it| is_around(it))?.clone()
        };
        let is_off =
            snippet.beside(self.text(), rows.clone()).any(|(it, row)| indent(it) != indent(self.text().line(row)));
        let is_level = |line: &[u8]| indent(line) == indent(snippet.first());
        let shares_depth = is_level(content.first()) || content.written().any(|it| trim(it) == first && is_level(it));
        Some((found.clone(), self.standing(request, content, found, is_off && shares_depth)))
    }

    /// Inserted lines that stand next to the row `at`, past what other edits inserted there.
    pub fn beside(&self, request: &Request<'_>, lines: &Fitted<'_>, mut at: usize, below: bool) -> Option<RowRange> {
        let text = self.text();
        let Some(content) = request.new_side() else {
            let blanks = if below { blanks_below(text, at, lines.len()) } else { blanks_above(text, at, lines.len()) };
            return (blanks == lines.len()).then_some(at..at);
        };
        let own = solid(request.content);
        loop {
            let gap = if below { blanks_below(text, at, usize::MAX) } else { blanks_above(text, at, usize::MAX) };
            let found = if below { content.starting_from(text, at) } else { content.ending_above(text, at) };
            let is_equal = |rows: &RowRange| {
                rows.clone().map(|row| trim_end(text.line(row))).eq(lines[own.clone()].iter().map(|it| trim_end(it)))
            };
            // One line may well be wanted twice, a blank line apart. A block or a declaration is not.
            let is_adjacent = || gap == if below { own.start } else { lines.len() - own.end };
            if let Some(rows) = found.filter(is_equal)
                && (own.len() > 1 || is_adjacent() || is_declaration(request.content, self.language))
            {
                return Some(rows);
            }
            let next = if below { at + gap } else { (at - gap).checked_sub(1)? };
            let (claimed, _) = self.claims.on(&(next..next + 1), request.number)?;
            at = if below { claimed.end } else { claimed.start };
        }
    }

    /// Added lines that stand below what another edit added at the same place.
    pub fn displaced(&self, request: &Request<'_>, addition: &Splice<'_>) -> Option<RowRange> {
        let at = addition.rows.start;
        let (claimed, _) = self.claims.on(&(at..at + 1), request.number).filter(|_| addition.rows.is_empty())?;
        let rows = claimed.end..self.text().count().min(claimed.end + addition.lines.len());
        rows.clone().map(|row| self.text().line(row)).eq(addition.lines.iter().map(|line| &**line)).then_some(rows)
    }

    /// Content that stands where a diff's line number or end-of-file mark puts it.
    pub fn at_position(&self, request: &Request<'_>, snippets: &[RowRange]) -> Option<RowRange> {
        let content = request.new_side()?;
        let at = |row: usize| content.through(self.text(), row.saturating_add(solid(request.content).start), 0);
        let rows = match request.edit.position? {
            Position::Rows { old, new } => at(new).or_else(|| at(old))?,
            Position::EndOfFile => content.ending_above(self.text(), self.text().count())?,
        };
        let is_unedited = snippets.iter().any(|snippet| snippet.start <= rows.start && rows.end <= snippet.end);
        Some(rows).filter(|rows| !is_unedited && self.stands(request, rows))
    }

    /// Content that stands in the stead of a snippet that is gone from `scopes`.
    pub fn instead(&self, request: &Request<'t>, scopes: &Scopes) -> Option<RowRange> {
        let (snippet, content) = (request.snippet?, request.new_side().filter(|_| !request.is_insert())?);
        let writers = self.peers.writers_of(content, self.finder);
        let places = self.standing_in(request, scopes);
        let is_anchored = !scopes[0].anchor.is_empty();
        // Edits with one content each need a place of their own, and in a whole file no more may be there.
        let is_accounted_for = match scopes[0].anchor {
            Range { start: 0, end: 0 } => places.len() == writers,
            _ if is_anchored => places.len() >= self.peers.turn(request).count,
            _ => (1..=writers).contains(&places.len()),
        };
        if !is_accounted_for {
            return None;
        }
        let rows = places.get(self.first_below_cursor(&places)).unwrap_or(&places[0]).clone();
        let scope = scopes.reaching(&rows)?;
        if self.starts_old_range(request, snippet, &rows) {
            return None;
        }
        let bar = if is_anchored { RIVAL_UNDER_ANCHOR.min(resemblance(snippet, content) + CLEAR_LEAD) } else { RIVAL };
        Some(rows).filter(|rows| !self.has_rival(request, snippet, rows, scope.anchor.end..scope.end, bar))
    }

    /// Whether the content at `rows` may be just the start of a range that is still there, under a misquoted snippet.
    fn starts_old_range(&self, request: &Request<'_>, snippet: Pattern<'_>, rows: &RowRange) -> bool {
        let is_range = request.edit.scope_end || request.edit.tail.is_some();
        let is_retyped = || self.finder.folded(snippet).iter().any(|found| rows.contains(&found.start));
        let has_words = |tail: &Pattern<'_>| tail.keys().flatten().any(|&byte| is_word_byte(byte));
        let is_only_below = |tail| {
            let tails = self.finder.exact(tail);
            let next = tails.get(tails.partition_point(|tail| tail.start < rows.start));
            next.is_some_and(|tail| tail.end > rows.end && self.claims.on(tail, request.number).is_none())
        };
        is_range && (is_retyped() || request.tail().filter(has_words).is_some_and(is_only_below))
    }

    /// Each place in the scopes where the content stands as it would have been written.
    pub fn standing_in(&self, request: &Request<'t>, scopes: &Scopes) -> Matches {
        let Some(content) = request.new_side() else { return Matches::default() };
        let matches = self.finder.exact(content);
        let standing = || {
            let touched = scopes.touching(&matches).map(|index| &scopes[index]);
            let reached =
                touched.flat_map(|scope| scope.overlapping(&matches).into_iter().chain(scope.below(&matches)));
            reached.filter(|rows| self.stands(request, rows)).cloned().collect()
        };
        let is_shared = match scopes {
            Scopes::One(scope) => scope.anchor.end == 0 && scope.end == self.text().count(),
            Scopes::Shared(_) => true,
        };
        if is_shared && matches.len() > 1 { self.peers.standing_anywhere(request, standing) } else { standing() }
    }

    /// The first place between the scope's anchor and `row` where the content stands.
    pub fn standing_above(&self, request: &Request<'_>, scope: &Scope, row: usize) -> Option<RowRange> {
        let matches = self.finder.exact(request.new_side()?);
        let above = Scope { end: row, ..scope.clone() };
        above.below(&matches).iter().find(|rows| rows.end <= row && self.stands(request, rows)).cloned()
    }

    /// Whether a range whose tail is gone was replaced by the content at `rows`.
    pub fn explains_missing_tail(&self, request: &Request<'_>, rows: &RowRange) -> bool {
        let below = rows.end..self.text().count();
        request.tail().is_some_and(|tail| !self.has_rival(request, tail, rows, below, RIVAL))
    }

    fn stands(&self, request: &Request<'_>, rows: &RowRange) -> bool {
        let Some(content) = request.new_side() else { return false };
        let (own, actual) = (indent(content.first()), indent(self.text().line(rows.start)));
        let shares_depth = request.snippet.is_some_and(|snippet| indent(snippet.first()) == own);
        let may_move = shares_depth && (own.is_empty() || (!actual.is_empty() && own[0] != actual[0]));
        self.standing(request, content, rows.clone(), may_move) == Standing::Exact
    }

    fn standing(&self, request: &Request<'_>, content: Pattern<'_>, rows: RowRange, may_move: bool) -> Standing {
        let text = self.text();
        let pair = |(line, row)| (indent(line), indent(text.line(row)));
        let pairs: Vec<Pair<'_>> = content.beside(text, rows.clone()).map(pair).collect();
        let depth = Depth::between(&pairs, &content.written().collect::<Vec<_>>(), || None);
        let is_empty = |line: &Line<'_>| is_blank(line.as_bytes());
        if !depth.is_some_and(|depth| may_move || depth == Depth::Same) {
            Standing::OtherDepth
        } else if request.verbatim || content.lines().iter().map(is_empty).eq(rows.map(|row| is_blank(text.line(row))))
        {
            Standing::Exact
        } else {
            Standing::OtherBlankLines
        }
    }

    /// Whether other edits and its own content account for every line with this key.
    /// One more may be this edit's misquoted target.
    pub fn is_named_by_others(&self, request: &Request<'_>, key: &[u8]) -> bool {
        const MOST_COUNTED: usize = 64;
        match self.peers.other_namers(key, request.number) {
            0 => false,
            MOST_COUNTED.. => true,
            namers => {
                let is_written = request.new_side().is_some_and(|content| content.keys().any(|own| own == key));
                let namers = namers + usize::from(is_written);
                !key.iter().any(|&byte| is_word_byte(byte)) || self.finder.some_rows(key, namers + 1).len() <= namers
            }
        }
    }

    /// Whether other lines look more like the locator than the content at `rows` does.
    fn has_rival(
        &self,
        request: &Request<'_>,
        locator: Pattern<'_>,
        rows: &RowRange,
        within: RowRange,
        bar: f32,
    ) -> bool {
        let own = request.new_side().map_or(0.0, |content| resemblance(locator, content));
        let is_explained = |near: &Near| {
            let mut differing = locator
                .beside(self.text(), near.rows.clone())
                .filter_map(|(line, row)| Some(trim(self.text().line(row))).filter(|key| *key != trim(line)));
            differing.clone().next().is_some() && differing.all(|key| self.is_named_by_others(request, key))
        };
        let is_rival = |near: &Near| {
            let is_apart = near.rows.end <= rows.start || rows.end <= near.rows.start;
            let is_inside = rows.start <= near.rows.start && near.rows.end <= rows.end;
            let wins = near.likeness > own || (is_apart && near.likeness == own);
            wins && near.likeness >= bar && !is_inside && self.claims.on(&near.rows, request.number).is_none()
        };
        let within = within.start..within.end.max(within.start);
        let nearest = self.finder.at_least_as_near(locator, within, rows.start, own.max(bar));
        nearest.iter().any(|near| is_rival(near) && !is_explained(near))
    }
}
