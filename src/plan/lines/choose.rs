//! Which of a snippet's matches is meant. One of several equals is never taken.

use std::rc::Rc;

use super::request::Request;
use super::scope::{Scope, Scopes};
use super::search::Search;
use crate::locate::{RowRange, blanks_below};
use crate::patch::{Position, Verb};
use crate::plan::refusal::Failure;
use crate::plan::{Cause, Part, Repair};
use crate::text::{Rows, solid};

/// The scopes that hold a match of a snippet, and the first match in each.
#[derive(Default)]
pub struct Holders {
    indices: Vec<usize>,
    firsts: Vec<RowRange>,
}

impl Holders {
    fn new(scopes: &Scopes, matches: &[RowRange]) -> Self {
        let first_of = |scope: &Scope| scope.overlapping(matches).or(scope.below(matches).first()).cloned();
        let mut holders = Self::default();
        for (index, first) in scopes.touching(matches).filter_map(|index| Some((index, first_of(&scopes[index])?))) {
            // Anchors that nest may lead to the same line.
            if holders.firsts.last().is_none_or(|last| last.start < first.start) {
                holders.indices.push(index);
                holders.firsts.push(first);
            }
        }
        holders
    }
}

impl<'t> Search<'_, 't> {
    /// The one match that is meant, and the scope that holds it.
    pub fn choose<'c>(
        &self,
        request: &Request<'t>,
        scopes: &'c Scopes,
        matches: &[RowRange],
        repairs: &mut Vec<Repair>,
    ) -> Result<(RowRange, &'c Scope), Failure> {
        if matches.is_empty() {
            return Err(Cause::NotFound(Part::Snippet).into());
        }
        if let [whole] = &scopes[..]
            && whole.anchor.is_empty()
        {
            return Ok((matches[self.among_twins(request, matches)?].clone(), whole));
        }
        let (shared, own);
        // Claims leave each edit other matches.
        let holders: &Holders = if scopes.len() > 1 && matches.len() > 1 && self.claims.is_empty() {
            let name = (request.anchors().collect(), request.snippet);
            shared = self.peers.holders.get_or(name, || Rc::new(Holders::new(scopes, matches)));
            &shared
        } else {
            own = Holders::new(scopes, matches);
            &own
        };
        let (scope, is_alone) = match holders.indices[..] {
            [] => return Err(Cause::OutsideAnchor(Part::Snippet).at(matches.iter().cloned())),
            [only] => (&scopes[only], true),
            _ => (&scopes[holders.indices[self.among_twins(request, &holders.firsts)?]], false),
        };
        let rows = match (scope.overlapping(matches), scope.below(matches)) {
            (Some(overlapping), []) => {
                repairs.push(Repair::AnchorOverlap);
                overlapping
            }
            (Some(overlapping), [below, ..]) => return Err(ambiguous(&[overlapping.clone(), below.clone()])),
            (None, below) if is_alone => &below[self.below_anchor(request, below)?],
            (None, below) => &below[0],
        };
        Ok((rows.clone(), scope))
    }

    /// The match that a diff's line number or end-of-file mark names.
    pub fn named_by_position(&self, request: &Request<'_>, matches: &[RowRange]) -> Option<usize> {
        match request.edit.position? {
            Position::Rows { .. } if self.is_draft => None,
            Position::Rows { old, .. } => {
                matches.binary_search_by_key(&old.saturating_add(solid(request.old_side).start), |it| it.start).ok()
            }
            Position::EndOfFile => matches.len().checked_sub(1).filter(|&last| self.is_at_end(&matches[last])),
        }
    }

    pub fn is_at_end(&self, rows: &RowRange) -> bool {
        rows.end + blanks_below(self.text(), rows.end, usize::MAX) == self.text().count()
    }

    fn among_twins(&self, request: &Request<'_>, twins: &[RowRange]) -> Result<usize, Failure> {
        if twins.len() == 1 {
            return Ok(0);
        }
        if let Some(named) = self.named_by_position(request, twins) {
            return Ok(named);
        }
        let turn = self.peers.turn(request);
        let in_turn = turn.mixed != Some(Verb::InsertBefore);
        if in_turn && turn.count == twins.len() {
            return Ok(turn.index);
        }
        let next = self.first_below_cursor(twins);
        let left = twins.len() - next;
        if !self.cursor.went_back && (left == 1 || (in_turn && left == turn.count - turn.index)) {
            return Ok(next);
        }
        Err(ambiguous(twins))
    }

    /// The first match, unless the order of the edits suggests a later one.
    fn below_anchor(&self, request: &Request<'_>, below: &[RowRange]) -> Result<usize, Failure> {
        if below.len() == 1 {
            return Ok(0);
        }
        if let Some(named) = self.named_by_position(request, below) {
            return Ok(named);
        }
        let turn = self.peers.turn(request);
        if turn.count > 1 {
            let in_turn = turn.mixed.is_none() && turn.count <= below.len();
            return if in_turn { Ok(turn.index) } else { Err(ambiguous(below)) };
        }
        match self.first_below_cursor(below) {
            next if next == 0 || next == below.len() || self.cursor.went_back => Ok(0),
            next if below[..next].iter().all(self.is_swallowed) => Ok(next),
            _ => Err(ambiguous(below)),
        }
    }

    pub fn first_below_cursor(&self, matches: &[RowRange]) -> usize {
        matches.partition_point(|rows| rows.start < self.cursor.end)
    }
}

pub fn ambiguous(twins: &[RowRange]) -> Failure {
    Cause::Ambiguous(Part::Snippet, twins.len()).at(twins.iter().cloned())
}
