//! Places an edit that builds on earlier ones, in the text as those left it.
//!
//! A copy of the whole draft for each such edit would take quadratic time. So the edit is tried in a window around a
//! line that only one place has, and the result counts if nothing outside the window can bear on it.

#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::iter::successors;

use super::draft::Draft;
use super::extent::missed_closer;
use super::place::{Placed, Placement};
use super::request::{Request, is_declaration};
use super::search::{Claims, Cursor, Peers, Search};
use super::view::{Spot, View};
use crate::locate::{Finder, Pattern, RowRange};
use crate::patch::{Position, Verb};
use crate::plan::{Cause, Part, Repair};
use crate::syntax::{self, Construct, Language};
use crate::text::{Lines, Rows, indent, is_blank};

/// Each window is this many times as large as the last, and as many times smaller than the draft.
const GROWTH: usize = 4;

/// How far a window reaches at first, in lines with text, for an edit that may look past its snippet.
const FIRST_REACH: usize = 24;

pub struct Sequel<'s, 't> {
    pub draft: &'s Draft<'t>,
    /// That of the draft's base.
    pub finder: &'s Finder<'t>,
    pub language: Language,
    pub cursor: Cursor,
    pub request: &'s Request<'t>,
}

/// Which of the edit's locators have a line that stands only once in the draft, and so at most one match.
#[derive(Clone, Copy)]
struct Pins {
    snippet: bool,
    all_anchors: bool,
    tail: bool,
    /// Such a line of the snippet, or else of the last anchor.
    middle: Spot,
}

impl<'t> Sequel<'_, 't> {
    /// None if the draft lacks a line of its anchors or its snippet.
    pub fn place(&self) -> Option<(View, Placed<'t>)> {
        let mut keys = self.request.anchors().chain(self.request.snippet).flat_map(Pattern::keys);
        if !keys.all(|key| self.draft.may_have_written(key) || self.finder.has_line(key)) {
            return None;
        }
        let in_windows = self.pins().and_then(|pins| {
            let edit = self.request.edit;
            let is_plain = edit.anchors.is_empty() && edit.tail.is_none() && !edit.scope_end;
            let first = 2 * self.margin() + if is_plain { 0 } else { FIRST_REACH };
            let larger = |reach: &usize| Some(reach * GROWTH).filter(|reach| 2 * reach * GROWTH < self.draft.size());
            successors(Some(first), larger).find_map(|reach| self.in_window(pins, reach))
        });
        Some(in_windows.unwrap_or_else(|| self.in_whole_draft()))
    }

    fn pins(&self) -> Option<Pins> {
        let pin = |locator: Pattern<'_>| locator.keys().find_map(|key| self.draft.only_line(key, self.finder));
        let snippet = pin(self.request.snippet?);
        let anchors: Option<Vec<Spot>> = self.request.anchors().map(pin).collect();
        let middle = snippet.or_else(|| anchors.as_ref()?.last().copied())?;
        let tail = self.request.tail().and_then(pin).is_some();
        Some(Pins { snippet: snippet.is_some(), all_anchors: anchors.is_some(), tail, middle })
    }

    /// More lines than the locators have, so that none of them is cut off that far from a window's edge.
    fn margin(&self) -> usize {
        self.request.locators().map(|locator| locator.lines().len()).sum::<usize>() + 1
    }

    fn in_whole_draft(&self) -> (View, Placed<'t>) {
        let view = self.draft.view();
        let placed = self.searching(&view, |search| search.place(self.request).map(Placement::into_owned));
        (view, placed)
    }

    /// What the whole draft would give. None if that takes more than this reach, which is at least the margin.
    fn in_window(&self, pins: Pins, reach: usize) -> Option<(View, Placed<'t>)> {
        let view = self.draft.view_around(pins.middle, reach);
        let placed = self.searching(&view, |search| {
            if pins.snippet && search.finder.exact(self.request.snippet?).is_empty() {
                return Some(Err(Cause::NotFound(Part::Snippet).into()));
            }
            let placement = search.place(self.request).ok()?;
            let window = Window { search, request: self.request, pins, inner: self.inner_rows(&view) };
            window.decides(&placement).then(|| Ok(placement.into_owned()))
        })?;
        Some((view, placed))
    }

    /// The rows that are clear of the edges where the view was cut.
    fn inner_rows(&self, View { text, is_cut: (above, below), .. }: &View) -> RowRange {
        let mut with_text = (0..text.count()).rev().filter(|&row| !is_blank(text.line(row)));
        usize::from(*above)..if *below { with_text.nth(self.margin() - 1).unwrap_or(0) } else { usize::MAX }
    }

    fn searching<'v, T>(&'v self, view: &'v View, act: impl FnOnce(&Search<'_, 'v>) -> T) -> T {
        let row_in_view = |row: usize| view.spots.partition_point(|spot| spot.row < row);
        act(&Search {
            finder: &Finder::new(&view.text),
            language: self.language,
            peers: &Peers::new(std::slice::from_ref(self.request)),
            cursor: Cursor { start: row_in_view(self.cursor.start), end: row_in_view(self.cursor.end), ..self.cursor },
            claims: &Claims::default(),
            is_swallowed: &|_| false,
            loose: false,
            is_draft: true,
        })
    }
}

/// A search in a part of the draft.
struct Window<'w, 't> {
    search: &'w Search<'w, 't>,
    request: &'w Request<'t>,
    pins: Pins,
    inner: RowRange,
}

impl Window<'_, '_> {
    /// Whether the whole draft gives this placement too.
    fn decides(&self, placement: &Placement<'_>) -> bool {
        placement.target.end <= self.inner.end
            && self.decides_snippet(placement)
            && self.decides_tail(placement)
            && self.decides_blocks(placement)
            && self.decides_depth(&placement.snippet)
    }

    fn decides_snippet(&self, placement: &Placement<'_>) -> bool {
        let overlaps = placement.repairs.contains(&Repair::AnchorOverlap);
        if self.pins.snippet {
            // A twin of the anchor further up may hold the snippet too, and be the one that bounds the tail.
            return self.pins.all_anchors || !(overlaps || self.request.tail().is_some());
        }
        let cursor = self.search.cursor;
        let takes_first = (cursor.end <= placement.snippet.start || cursor.went_back)
            && self.request.edit.position != Some(Position::EndOfFile);
        (takes_first && !overlaps)
            || self.search.scopes(self.request, &mut Vec::new()).is_ok_and(|scopes| scopes[0].is_block)
    }

    fn decides_tail(&self, Placement { snippet, target, .. }: &Placement<'_>) -> bool {
        let Some(tail) = self.request.tail() else { return true };
        match self.search.finder.exact(tail).last() {
            None => false,
            Some(_) if self.pins.tail => true,
            Some(last) => last.start >= snippet.end && !self.search.may_balance_later(self.request, target.clone()),
        }
    }

    /// Whether each block that the edit may ask for can be found without a look at the edges.
    fn decides_blocks(&self, Placement { snippet, target, .. }: &Placement<'_>) -> bool {
        let (search, edit) = (self.search, self.request.edit);
        let mut openers: Vec<RowRange> = Vec::new();
        for anchor in self.request.anchors() {
            openers.extend(search.finder.exact(anchor).iter().filter(|rows| rows.start < snippet.end).cloned());
        }
        if edit.verb == Verb::InsertAfter && is_declaration(self.request.content, search.language) {
            openers.push(target.clone());
        }
        let watched = Watched { text: search.text(), inner: &self.inner, has_left: Cell::new(false) };
        for row in snippet.clone().filter(|_| edit.scope_end) {
            Construct::at(search.language, &watched, row);
        }
        if !self.pins.tail {
            // Each tail down to the chosen one may have been weighed, and so may the snippet alone.
            let ends = self.request.tail().map(|tail| search.finder.exact(tail)).unwrap_or_default();
            let first = ends.iter().find(|rows| rows.start >= snippet.end).map(|rows| rows.end);
            let last = ends.iter().rfind(|rows| rows.start >= snippet.end && rows.end <= target.end).map(|it| it.end);
            for end in [Some(snippet.end), first, last].into_iter().flatten() {
                let missed = missed_closer(search.language, &watched, self.request, snippet.start..end);
                watched.has_left.update(|has_left| has_left || missed > Some(target.end) && end > snippet.end);
            }
        }
        !watched.has_left.get()
            && openers.into_iter().flatten().all(|row| {
                syntax::block_at(search.language, &watched, row);
                !watched.has_left.get()
            })
    }

    /// Content that must move goes by the lines that its snippet is nested in, up to one at the left edge.
    fn decides_depth(&self, snippet: &RowRange) -> bool {
        let text = self.search.text();
        let mut quotes = self.request.snippet.into_iter().flat_map(|it| it.beside(text, snippet.clone()));
        let is_outermost = |line: &[u8]| !is_blank(line) && indent(line).is_empty();
        self.inner.start == 0
            || quotes.all(|(line, row)| indent(line) == indent(text.line(row)))
            || text.iter().take(snippet.start + 1).any(is_outermost)
    }
}

/// A text that notes whether a row outside `inner` was read.
struct Watched<'w> {
    text: &'w Lines,
    inner: &'w RowRange,
    has_left: Cell<bool>,
}

impl Rows for Watched<'_> {
    fn count(&self) -> usize {
        self.text.count()
    }

    fn line(&self, row: usize) -> &[u8] {
        self.has_left.update(|has_left| has_left || !self.inner.contains(&row));
        self.text.line(row)
    }
}
