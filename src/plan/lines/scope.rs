//! The part of a text that an edit's anchors leave to search in.

use std::iter::successors;
use std::ops::Deref;
use std::rc::Rc;

use super::request::Request;
use super::search::Search;
use crate::locate::{Lead, Loose, Matches, Pattern, RowRange, Way, reads_as_prose};
use crate::plan::refusal::Failure;
use crate::plan::{Cause, Part, Repair};
use crate::syntax::{self, BlockKind};
use crate::text::{Rows, is_blank};

#[derive(Debug, Clone)]
pub struct Scope {
    /// Empty if the edit has no anchor.
    pub anchor: RowRange,
    /// A match must start above this row.
    pub end: usize,
    /// Whether the anchor opens a block, which ends there.
    pub is_block: bool,
}

impl Scope {
    /// Those of the matches that start below the anchor.
    pub fn below<'m>(&self, matches: &'m [RowRange]) -> &'m [RowRange] {
        let from = |row: usize| matches.partition_point(|rows| rows.start < row);
        &matches[from(self.anchor.end)..from(self.bottom())]
    }

    /// The last match that shares a row with the anchor.
    pub fn overlapping<'m>(&self, matches: &'m [RowRange]) -> Option<&'m RowRange> {
        let above = &matches[..matches.partition_point(|rows| rows.start < self.anchor.end)];
        above.last().filter(|rows| rows.end > self.anchor.start)
    }

    fn reaches(&self, rows: &RowRange) -> bool {
        rows.end > self.anchor.start && rows.start < self.end
    }

    /// The next anchor may overlap this one, and so end the scope above its start.
    fn bottom(&self) -> usize {
        self.end.max(self.anchor.end)
    }
}

/// One scope for each place that an edit's anchors fit, from the top down.
#[derive(Clone)]
pub enum Scopes {
    One(Scope),
    /// They took work to find, so all edits with these anchors get the same.
    Shared(Rc<Shared>),
}

pub struct Shared {
    scopes: Vec<Scope>,
    /// For each scope, the nearest one above that ends below it. None where the anchors are out of order.
    wider: Option<Vec<Option<usize>>>,
}

impl Deref for Scopes {
    type Target = [Scope];

    fn deref(&self) -> &[Scope] {
        match self {
            Self::One(scope) => std::slice::from_ref(scope),
            Self::Shared(shared) => &shared.scopes,
        }
    }
}

impl Scopes {
    fn new(scopes: Vec<Scope>) -> Self {
        const SHORT_BLOCK: usize = 64;
        if let [only] = &scopes[..]
            && (!only.is_block || only.end < only.anchor.end + SHORT_BLOCK)
        {
            return Self::One(only.clone());
        }
        let mut wider: Vec<Option<usize>> = Vec::with_capacity(scopes.len());
        for (index, scope) in scopes.iter().enumerate() {
            let mut above = successors(index.checked_sub(1), |&other| wider[other]);
            wider.push(above.find(|&other| scopes[other].bottom() > scope.bottom()));
        }
        let wider = scopes.is_sorted_by_key(|scope| scope.anchor.start).then_some(wider);
        Self::Shared(Rc::new(Shared { scopes, wider }))
    }

    /// In order, the indices of at least all the scopes that have one of the matches in them or on their anchor.
    pub fn touching(&self, matches: &[RowRange]) -> impl Iterator<Item = usize> + use<> {
        let wider = match self {
            Self::Shared(shared) if matches.len() < self.len() => shared.wider.as_ref(),
            _ => None,
        };
        let Some(wider) = wider else { return (0..self.len()).chain(Vec::new()) };
        let mut found = Vec::new();
        for rows in matches {
            let mut next = self.partition_point(|scope| scope.anchor.start < rows.end).checked_sub(1);
            while let Some(index) = next {
                let touches = self[index].bottom() > rows.start;
                found.extend(touches.then_some(index));
                next = if touches { index.checked_sub(1) } else { wider[index] };
            }
        }
        found.sort_unstable();
        found.dedup();
        (0..0).chain(found)
    }

    /// The first scope that reaches the rows.
    pub fn reaching(&self, rows: &RowRange) -> Option<&Scope> {
        self.touching(std::slice::from_ref(rows)).map(|index| &self[index]).find(|scope| scope.reaches(rows))
    }
}

impl<'t> Search<'_, 't> {
    pub fn scopes(&self, request: &Request<'t>, repairs: &mut Vec<Repair>) -> Result<Scopes, Failure> {
        let mut scopes = Scopes::One(Scope { anchor: 0..0, end: self.text().count(), is_block: false });
        for (index, anchor) in request.anchors().enumerate() {
            let name = || (request.anchors().take(index + 1).collect(), self.loose);
            let repair;
            (scopes, repair) = match self.peers.scopes.get(name) {
                Some(known) => known,
                None => match self.under(anchor, &scopes)? {
                    found @ (Scopes::Shared(_), _) => self.peers.scopes.keep(name(), found),
                    found => found,
                },
            };
            repairs.extend(repair);
        }
        Ok(scopes)
    }

    /// What the anchor leaves of the outer scopes, and the repair that it needed.
    fn under(&self, anchor: Pattern<'_>, outer: &Scopes) -> Result<(Scopes, Option<Repair>), Failure> {
        let (matches, repair) = match self.finder.exact(anchor) {
            exact if exact.is_empty() => self.repaired_anchor(anchor).map(|(found, repair)| (found, Some(repair)))?,
            exact => (exact, None),
        };
        let narrowed: Vec<Scope> =
            outer.touching(&matches).flat_map(|index| self.narrowed(&outer[index], &matches)).collect();
        if narrowed.is_empty() {
            return Err(Cause::OutsideAnchor(Part::Anchor).at(matches.iter().cloned()));
        }
        Ok((Scopes::new(narrowed), repair))
    }

    fn repaired_anchor(&self, anchor: Pattern<'_>) -> Result<(Matches, Repair), Failure> {
        let admit = |found: &Loose| self.is_live(anchor, found);
        let found = if self.loose { self.finder.loosely(anchor, self.language, admit) } else { Vec::new() };
        match &found[..] {
            [] => Err(Cause::NotFound(Part::Anchor).into()),
            [first, _, ..] if first.way != Way::Retyped => {
                Err(Cause::Ambiguous(Part::Anchor, found.len()).at(found.into_iter().map(|it| it.rows)))
            }
            [first, ..] => Ok((found.iter().map(|it| it.rows.clone()).collect(), (&first.way).into())),
        }
    }

    /// False where the locator names code, and the file has that code commented out.
    pub fn is_live(&self, locator: Pattern<'_>, found: &Loose) -> bool {
        let own = Lead::of(locator.first(), self.language);
        let is_commented = || Lead::of(self.text().line(found.rows.start), self.language).is_comment;
        found.way != Way::OtherLead || own.is_comment || reads_as_prose(own.text) || !is_commented()
    }

    fn narrowed(&self, outer: &Scope, matches: &[RowRange]) -> Vec<Scope> {
        let anchors = outer.below(matches);
        let next_starts = anchors.iter().skip(1).map(|next| next.start).chain([outer.end]);
        let scope = |(anchor, next): (&RowRange, usize)| match self.block_end(anchor) {
            Some(end) => Scope { anchor: anchor.clone(), end, is_block: true },
            None => Scope { anchor: anchor.clone(), end: next, is_block: outer.is_block && next == outer.end },
        };
        anchors.iter().zip(next_starts).map(scope).collect()
    }

    /// The end of the innermost block that the anchor opens and does not close.
    fn block_end(&self, anchor: &RowRange) -> Option<usize> {
        const LINES_TRIED: usize = 12;
        let rows = anchor.clone().rev().filter(|&row| !is_blank(self.text().line(row))).take(LINES_TRIED);
        let mut blocks = rows.filter_map(|row| syntax::block_at(self.language, self.text(), row));
        blocks.find(|block| block.kind != BlockKind::Control && block.end > anchor.end).map(|block| block.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_scope_that_holds_a_match_is_passed_over() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut passed_over = 0;
        for round in 0..2000 {
            let mut starts = |share: u8| (0..60).filter(|_| random.u8(..share) == 0).collect::<Vec<usize>>();
            let (anchors, matches) = (starts(4), starts(20));
            let matches: Vec<RowRange> = matches.into_iter().map(|start| start..start + 1 + round % 3).collect();
            let scope = |start: usize| {
                let longest = if random.u8(..5) == 0 { 40 } else { 5 };
                Scope { anchor: start..start + 1 + round % 2, end: start + random.usize(1..longest), is_block: true }
            };
            let mut all: Vec<Scope> = anchors.into_iter().map(scope).collect();
            if round % 10 == 0 {
                random.shuffle(&mut all);
            }
            let scopes = Scopes::new(all);
            let holds = |&index: &usize| {
                scopes[index].overlapping(&matches).is_some() || !scopes[index].below(&matches).is_empty()
            };
            assert!(scopes.touching(&matches).filter(holds).eq((0..scopes.len()).filter(holds)));
            for rows in &matches {
                let plain = scopes.iter().find(|scope| scope.reaches(rows));
                assert_eq!(scopes.reaching(rows).map(|it| &it.anchor), plain.map(|it| &it.anchor));
            }
            passed_over += scopes.len() - scopes.touching(&matches).count();
        }
        assert!(passed_over > 10_000, "{passed_over}");
    }
}
