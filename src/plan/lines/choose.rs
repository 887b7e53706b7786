//! Which of a snippet's matches is meant. One of several equals is never taken.

use super::request::Request;
use super::scope::Scope;
use super::search::Search;
use crate::locate::{RowRange, blanks_below};
use crate::patch::{Position, Verb};
use crate::plan::refusal::Failure;
use crate::plan::{Cause, Part, Repair};
use crate::text::{Rows, solid};

impl Search<'_, '_> {
    /// The one match that is meant, and the scope that holds it.
    pub fn choose<'c>(
        &self,
        request: &Request<'_>,
        scopes: &'c [Scope],
        matches: &[RowRange],
        repairs: &mut Vec<Repair>,
    ) -> Result<(RowRange, &'c Scope), Failure> {
        if matches.is_empty() {
            return Err(Cause::NotFound(Part::Snippet).into());
        }
        if let [whole] = scopes
            && whole.anchor.is_empty()
        {
            return Ok((matches[self.among_twins(request, matches)?].clone(), whole));
        }
        let first_of = |scope: &Scope| scope.overlapping(matches).or(scope.below(matches).first()).cloned();
        let (mut holders, mut firsts): (Vec<&Scope>, Vec<RowRange>) = Default::default();
        for (scope, first) in scopes.iter().filter_map(|scope| Some((scope, first_of(scope)?))) {
            // Anchors that nest may lead to the same line.
            if firsts.last().is_none_or(|last| last.start < first.start) {
                holders.push(scope);
                firsts.push(first);
            }
        }
        let (scope, is_alone) = match holders[..] {
            [] => return Err(Cause::OutsideAnchor(Part::Snippet).at(matches.iter().cloned())),
            [only] => (only, true),
            _ => (holders[self.among_twins(request, &firsts)?], false),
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
