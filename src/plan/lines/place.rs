//! One try at placing one edit in one text.

use std::borrow::Cow;

use super::align::{self, finished};
use super::choose::ambiguous;
use super::draft::Splice;
use super::fit::Fitted;
use super::request::{Request, is_declaration};
use super::scope::{Scope, Scopes};
use super::search::Search;
use crate::locate::{Loose, Pattern, RowRange, Way};
use crate::patch::{Locator, Position, Verb};
use crate::plan::outcome::Evidence;
use crate::plan::refusal::Failure;
use crate::plan::{Cause, Repair};
use crate::syntax::{self, BlockKind};
use crate::text::{Rows, indent, is_blank, solid, trim};

#[derive(Debug, Default)]
pub struct Placement<'a> {
    /// The snippet's match, and the whole target.
    pub snippet: RowRange,
    pub target: RowRange,
    /// Empty if the edit is done.
    pub splices: Vec<Splice<'a>>,
    /// Where its content stands, if it is done.
    pub standing: Option<RowRange>,
    pub repairs: Vec<Repair>,
    pub evidence: Evidence,
}

impl Placement<'_> {
    pub fn done(rows: RowRange) -> Self {
        Self { snippet: rows.clone(), target: rows.clone(), standing: Some(rows), ..Self::default() }
    }

    pub fn into_owned(self) -> Placement<'static> {
        let owned = |splice: Splice<'_>| Splice {
            lines: splice.lines.into_iter().map(|line| Cow::Owned(line.into_owned())).collect(),
            rows: splice.rows,
            clings_above: splice.clings_above,
        };
        let Self { snippet, target, splices, standing, repairs, evidence } = self;
        Placement { snippet, target, splices: splices.into_iter().map(owned).collect(), standing, repairs, evidence }
    }
}

pub type Placed<'a> = Result<Placement<'a>, Failure>;

impl<'t> Search<'_, 't> {
    pub fn place(&self, request: &Request<'t>) -> Placed<'t> {
        let mut repairs = Vec::new();
        let scopes = self.scopes(request, &mut repairs)?;
        let Some(snippet) = request.snippet else {
            return match self.place_without_text(request)? {
                Ok(rows) => self.place_at(request, rows, &scopes[0], repairs),
                Err(standing) => Ok(Placement::done(standing)),
            };
        };
        // The match that a line number names wins over its twins, so they need not be found.
        let wins = |rows: &RowRange| {
            !self.is_draft && request.edit.anchors.is_empty() && self.claims.on(rows, request.number).is_none()
        };
        let named = request.at_its_number(self.text()).filter(wins);
        let all = named.map_or_else(|| self.finder.exact(snippet), |rows| [rows].into());
        let matches = self.claims.unclaimed(&all, request.number);
        if let Some(placed) = self.done_despite(request, &scopes, &matches) {
            return placed;
        }
        match self.choose(request, &scopes, &matches, &mut repairs) {
            Ok((rows, scope)) => self.weigh_second_run(request, scope, self.place_at(request, rows, scope, repairs)?),
            Err(missing) if self.loose && all.is_empty() => {
                self.place_loosely(request, &scopes, repairs).unwrap_or(Err(missing))
            }
            Err(failure) => Err(failure),
        }
    }

    /// The target of `^`, of `$` or of a hunk with no text to find; else where its content stands.
    fn place_without_text(&self, request: &Request<'_>) -> Result<Result<RowRange, RowRange>, Failure> {
        let (text, count) = (self.text(), self.text().count());
        let (old, new) = match (&request.edit.snippet, request.edit.position) {
            (Locator::Start, _) => return Ok(Ok(0..0)),
            (Locator::End, _) | (_, Some(Position::EndOfFile)) => return Ok(Ok(count..count)),
            (_, Some(Position::Rows { old, new })) => (old, new),
            (_, None) if text.iter().all(is_blank) => return Ok(Ok(0..count.min(request.old_side.len()))),
            (_, None) => return Err(Cause::NoContext.into()),
        };
        let row = new.saturating_add(solid(request.content).start);
        if let Some(standing) = request.new_side().and_then(|content| content.through(text, row, 0)) {
            return Ok(Err(standing));
        }
        let rows = old..old.saturating_add(request.old_side.len());
        // Nothing here can show the number to be right, so the other hunks or an end of the file must.
        let is_sure = self.peers.numbers_hold(text).unwrap_or(rows.start == 0 || rows.end == count);
        let fits = rows.end <= count && rows.clone().all(|row| is_blank(text.line(row)));
        if is_sure && fits { Ok(Ok(rows)) } else { Err(Cause::NoContext.into()) }
    }

    /// None if no repair finds the snippet.
    fn place_loosely(&self, request: &Request<'t>, scopes: &Scopes, mut repairs: Vec<Repair>) -> Option<Placed<'t>> {
        // Content that stands whole is likelier the work of an earlier run than a part of a line is the target.
        let stands = !request.is_insert() && !self.standing_in(request, scopes).is_empty();
        let admit = |found: &Loose| {
            let is_fragment = matches!(found.way, Way::OtherLead | Way::PartOfLine(_));
            scopes.reaching(&found.rows).is_some() && !(stands && is_fragment) && self.mend(request, found).is_some()
        };
        let found = match &self.finder.loosely(request.snippet?, self.language, admit)[..] {
            [] => return None,
            [only] if stands && !self.claims.is_empty() => {
                return Some(Err(Cause::MaybeApplied.at([only.rows.clone()])));
            }
            [only] => only.clone(),
            twins => return Some(Err(ambiguous(&twins.iter().map(|it| it.rows.clone()).collect::<Vec<_>>()))),
        };
        repairs.push((&found.way).into());
        if let Way::PartOfLine(place) = found.way.clone()
            && !request.is_insert()
            && !request.edit.scope_end
        {
            let Some(line) = self.replace_part(request, found.rows.start, place) else {
                return Some(Err(Cause::PartOfLine.at([found.rows])));
            };
            if line == self.text().line(found.rows.start) {
                return Some(Ok(Placement::done(found.rows)));
            }
            let splices = vec![Splice { rows: found.rows.clone(), lines: vec![line.into()], clings_above: false }];
            return Some(Ok(Placement { splices, repairs, standing: None, ..Placement::done(found.rows) }));
        }
        let mended = self.mend(request, &found)?;
        let (old_side, content) = (&mended.old_side[..], &mended.content[..]);
        let request = Request { snippet: Pattern::new(old_side), old_side, content, ..*request };
        Some(
            self.place_at(&request, found.rows.clone(), scopes.reaching(&found.rows)?, repairs)
                .map(Placement::into_owned),
        )
    }

    fn place_at<'a>(
        &self,
        request: &Request<'a>,
        snippet: RowRange,
        scope: &Scope,
        mut repairs: Vec<Repair>,
    ) -> Placed<'a> {
        let end = self.target_end(request, &snippet, scope, &mut repairs);
        if let Some(placed) = self.done_around(request, &snippet, end.as_ref().ok().copied()) {
            return placed;
        }
        let end = end?;
        let content = self.fit(request, &snippet, end).map_err(|cause| cause.at([snippet.clone()]))?;
        if content.iter().zip(request.content).any(|(fitted, written)| **fitted != *written.as_bytes()) {
            repairs.push(Repair::Indentation);
        }
        let target = self.with_blank_lines(request, snippet.start..end);
        let mut placement = Placement { snippet, target, repairs, ..Placement::default() };
        if request.is_insert() || (placement.target.is_empty() && request.edit.tail.is_none()) {
            self.insert(request, content, &mut placement);
        } else {
            placement.splices = align::splices(self.text(), request, &placement.snippet, &placement.target, content);
        }
        if let [addition] = &placement.splices[..]
            && let Some(rows) = self.displaced(request, addition)
        {
            return Ok(Placement::done(rows));
        }
        if placement.splices.is_empty() && placement.standing.is_none() {
            placement.standing = Some(placement.target.clone());
            let is_idle = request.content.is_empty() || request.old_side == request.content;
            placement.evidence = if is_idle { Evidence::Idle } else { Evidence::Sound };
        }
        Ok(placement)
    }

    fn insert<'a>(&self, request: &Request<'a>, mut lines: Fitted<'a>, placement: &mut Placement<'a>) {
        if lines.is_empty() {
            return placement.repairs.push(Repair::EmptyInsert);
        }
        let is_after = match request.edit.snippet {
            Locator::End => false,
            // At a bare position, the lines go below it unless it is the end of the file.
            _ if placement.target.is_empty() => placement.target.start < self.text().count(),
            _ => request.edit.verb != Verb::InsertBefore,
        };
        let mut at = if is_after { placement.target.end } else { placement.target.start };
        let function_end = self.function_end_for(request, &lines, &placement.target).filter(|_| is_after);
        at = function_end.unwrap_or(at);
        let is_numbered = request.snippet.is_none() && matches!(request.edit.position, Some(Position::Rows { .. }));
        placement.standing = self.beside(request, &lines, at, is_after).filter(|_| !self.is_draft && !is_numbered);
        if placement.standing.is_some() {
            return;
        }
        if function_end.is_some() {
            placement.repairs.push(Repair::PastFunction);
            if !is_blank(&lines[0]) {
                lines.insert(0, Cow::default());
            }
        }
        let lines = lines.into_iter().map(|line| finished(request, line)).collect();
        placement.splices.push(Splice { rows: at..at, lines, clings_above: is_after });
    }

    /// The end of the function whose header is the target, if the lines declare something beside it.
    fn function_end_for(&self, request: &Request<'_>, lines: &Fitted<'_>, target: &RowRange) -> Option<usize> {
        let text = self.text();
        let depth = indent(lines.iter().find(|line| !is_blank(line))?).len();
        let body = (target.end..text.count()).map(|row| text.line(row)).find(|line| !is_blank(line))?;
        let is_outside_body = depth < indent(body).len() || (depth == indent(body).len() && trim(body) == b"{");
        if !is_outside_body || !is_declaration(request.content, self.language) {
            return None;
        }
        let mut blocks = target.clone().filter_map(|row| syntax::block_at(self.language, text, row));
        let block = blocks.find(|block| block.kind == BlockKind::Function && block.end > target.end)?;
        (target.end <= block.body).then_some(block.end)
    }
}
