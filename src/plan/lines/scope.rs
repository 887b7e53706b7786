//! The part of a text that an edit's anchors leave to search in.

use super::request::Request;
use super::search::Search;
use crate::locate::{Lead, Loose, Pattern, RowRange, Way, reads_as_prose};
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
        &matches[from(self.anchor.end)..from(self.end.max(self.anchor.end))]
    }

    /// The last match that shares a row with the anchor.
    pub fn overlapping<'m>(&self, matches: &'m [RowRange]) -> Option<&'m RowRange> {
        let above = &matches[..matches.partition_point(|rows| rows.start < self.anchor.end)];
        above.last().filter(|rows| rows.end > self.anchor.start)
    }

    pub fn reaches(&self, rows: &RowRange) -> bool {
        rows.end > self.anchor.start && rows.start < self.end
    }
}

impl Search<'_, '_> {
    /// One scope for each place that the anchors fit, from the top down.
    pub fn scopes(&self, request: &Request<'_>, repairs: &mut Vec<Repair>) -> Result<Vec<Scope>, Failure> {
        let mut scopes = vec![Scope { anchor: 0..0, end: self.text().count(), is_block: false }];
        for anchor in request.anchors() {
            let exact = self.finder.exact(anchor);
            let repaired = if exact.is_empty() { self.repaired_anchor(anchor, repairs)? } else { Vec::new() };
            let matches = if exact.is_empty() { &repaired[..] } else { &exact[..] };
            let narrowed: Vec<Scope> = scopes.iter().flat_map(|outer| self.narrowed(outer, matches)).collect();
            if narrowed.is_empty() {
                return Err(Cause::OutsideAnchor(Part::Anchor).at(matches.iter().cloned()));
            }
            scopes = narrowed;
        }
        Ok(scopes)
    }

    fn repaired_anchor(&self, anchor: Pattern<'_>, repairs: &mut Vec<Repair>) -> Result<Vec<RowRange>, Failure> {
        let admit = |found: &Loose| self.is_live(anchor, found);
        let found = if self.loose { self.finder.loosely(anchor, self.language, admit) } else { Vec::new() };
        match &found[..] {
            [] => Err(Cause::NotFound(Part::Anchor).into()),
            [first, _, ..] if first.way != Way::Retyped => {
                Err(Cause::Ambiguous(Part::Anchor, found.len()).at(found.into_iter().map(|it| it.rows)))
            }
            [first, ..] => {
                repairs.push((&first.way).into());
                Ok(found.into_iter().map(|it| it.rows).collect())
            }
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
