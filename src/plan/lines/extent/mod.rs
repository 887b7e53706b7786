//! How far a target reaches from its snippet: to a tail, to the end of a block, over blank lines.

mod branches;
mod nesting;

use super::request::Request;
use super::scope::Scope;
use super::search::Search;
use crate::locate::{Loose, Pattern, RowRange, Way, blanks_above, blanks_below, is_word_byte};
use crate::patch::Locator;
use crate::plan::refusal::Failure;
use crate::plan::{Cause, Part, Repair};
use crate::syntax::{self, Brackets, Language};
use crate::text::{Rows, indent, solid};

pub use nesting::missed_closer;

const BALANCED: [i32; 3] = [0; 3];

impl Search<'_, '_> {
    /// One past the last row of the target that starts with `snippet`.
    pub fn target_end(
        &self,
        request: &Request<'_>,
        snippet: &RowRange,
        scope: &Scope,
        repairs: &mut Vec<Repair>,
    ) -> Result<usize, Failure> {
        if matches!(request.edit.tail, Some(Locator::End)) {
            return Ok(self.text().count());
        }
        if let Some(tail) = request.tail() {
            let rows = self.tail_rows(request, tail, snippet, repairs)?;
            if scope.is_block && rows.start >= scope.end {
                return Err(Cause::OutsideAnchor(Part::Tail).at([rows]));
            }
            return Ok(rows.end);
        }
        if !request.edit.scope_end {
            return Ok(snippet.end);
        }
        Ok(self.scope_end(request, snippet)?.unwrap_or_else(|| {
            repairs.push(Repair::NoBlock);
            snippet.end
        }))
    }

    /// The rows with the blank lines that the edit takes in on either side.
    pub fn with_blank_lines(&self, request: &Request<'_>, rows: RowRange) -> RowRange {
        let (mut above, mut below) = (request.edit.leading_blank_lines, request.edit.trailing_blank_lines);
        let sides = [Some(request.old_side), Some(request.content).filter(|_| request.only_moves_blank_lines())];
        for lines in sides.into_iter().flatten().filter(|_| request.snippet.is_some()) {
            let text = solid(lines);
            above = above.max(text.start);
            // Blank lines that end the snippet of a range lie inside it.
            below = below.max(if request.edit.tail.is_some() { 0 } else { lines.len() - text.end });
        }
        if let Some(Locator::Text(tail)) = &request.edit.tail
            && tail.verbatim
        {
            below = below.max(tail.lines.len() - solid(&tail.lines).end);
        }
        rows.start - blanks_above(self.text(), rows.start, above)..rows.end + blanks_below(self.text(), rows.end, below)
    }

    fn tail_rows(
        &self,
        request: &Request<'_>,
        tail: Pattern<'_>,
        snippet: &RowRange,
        repairs: &mut Vec<Repair>,
    ) -> Result<RowRange, Failure> {
        let all = self.finder.exact(tail);
        let below = &all[all.partition_point(|rows| rows.start < snippet.end)..];
        let wanted = || self.left_open_by(request);
        let snippet_lines = || snippet.clone().map(|row| self.text().line(row));
        let ends_snippet = request.snippet.is_some_and(|snippet| snippet.ends_with(tail));
        let missed = |end: usize| missed_closer(self.language, self.text(), request, snippet.start..end);
        let is_needless = match below {
            [] => ends_snippet || (request.new_side() == Some(tail) && all.is_empty()),
            _ => {
                ends_snippet && open_after(self.language, snippet_lines()) == wanted() && missed(snippet.end).is_none()
            }
        };
        // A rule or a fence is as likely to open a range as to close it.
        let is_bare = !tail.keys().flatten().any(|&byte| is_word_byte(byte) || b")]}".contains(&byte));
        if let Some(first) = below.first().filter(|_| is_needless && is_bare) {
            return Err(Cause::Ambiguous(Part::Tail, 2).at([snippet.end - 1..snippet.end, first.clone()]));
        }
        if is_needless {
            repairs.push(Repair::NeedlessTail);
            return Ok(snippet.clone());
        }
        let [first, others @ ..] = below else { return self.repaired_tail(tail, snippet, &all, repairs) };
        // An insert leaves the range as it is, so it may follow an inner block if it is indented for that.
        let own = indent(self.text().line(first.end - 1));
        let is_level = |content: Pattern<'_>| indent(content.first()) == own && indent(tail.last()) == own;
        if others.is_empty() || (request.is_insert() && !own.is_empty() && request.new_side().is_some_and(is_level)) {
            return Ok(first.clone());
        }
        let balancing = (wanted() == BALANCED).then(|| self.balancing(snippet.start, below)).flatten();
        let mut closing = balancing.unwrap_or(first);
        if let Some(end) = missed(closing.end) {
            let holder = below.get(below.partition_point(|rows| rows.end < end)).filter(|rows| rows.start < end);
            closing = holder.ok_or_else(|| unclear_end(closing.end, end))?;
        }
        if let Some(rival) = self.tail_by_depth(request, tail, snippet, below).filter(|it| it.end > closing.end) {
            return Err(unclear_end(closing.end, rival.end));
        }
        repairs.extend((closing != first).then_some(Repair::ClosingTail));
        Ok(closing.clone())
    }

    /// Where indentation makes blocks: the first tail in the snippet's block that stands as deep as it was written.
    fn tail_by_depth<'m>(
        &self,
        request: &Request<'_>,
        tail: Pattern<'_>,
        snippet: &RowRange,
        below: &'m [RowRange],
    ) -> Option<&'m RowRange> {
        let (own, depth_at) = (indent(tail.first()), |row: usize| indent(self.text().line(row)));
        let is_spelled = !own.is_empty() && indent(request.snippet?.first()) == depth_at(snippet.start);
        if !self.language.is_indented() || self.is_draft || !is_spelled || depth_at(below[0].start).len() <= own.len() {
            return None;
        }
        let end = syntax::block_at(self.language, self.text(), snippet.start)?.end;
        below.iter().take_while(|rows| rows.end <= end).find(|rows| depth_at(rows.start) == own)
    }

    /// The brackets that an edit's range is to leave open.
    fn left_open_by(&self, request: &Request<'_>) -> [i32; 3] {
        let content = if request.is_insert() { &[] } else { request.content };
        open_after(self.language, content.iter().map(|line| line.as_bytes()))
    }

    /// Whether a tail further down than all those of this text could balance the range better than its own.
    pub fn may_balance_later(&self, request: &Request<'_>, range: RowRange) -> bool {
        self.left_open_by(request) == BALANCED
            && open_after(self.language, range.map(|row| self.text().line(row))) != BALANCED
    }

    fn repaired_tail(
        &self,
        tail: Pattern<'_>,
        snippet: &RowRange,
        elsewhere: &[RowRange],
        repairs: &mut Vec<Repair>,
    ) -> Result<RowRange, Failure> {
        if !elsewhere.is_empty() {
            return Err(Cause::TailAbove.at(elsewhere.iter().rev().cloned()));
        }
        // The range takes the tail's whole line, so the tail has to name all of it.
        let names_line = |found: &Loose| !matches!(found.way, Way::OtherLead | Way::PartOfLine(_));
        let admit = |found: &Loose| found.rows.start >= snippet.end && names_line(found);
        let found = if self.loose { self.finder.loosely(tail, self.language, admit) } else { Vec::new() };
        match &found[..] {
            [] => Err(Cause::NotFound(Part::Tail).into()),
            [only] => {
                repairs.push((&only.way).into());
                Ok(only.rows.clone())
            }
            _ => Err(Cause::Ambiguous(Part::Tail, found.len()).at(found.into_iter().map(|it| it.rows))),
        }
    }

    /// The first tail that leaves no bracket open. The search ends where the enclosing block does.
    fn balancing<'m>(&self, start: usize, tails: &'m [RowRange]) -> Option<&'m RowRange> {
        let (mut brackets, mut row) = (Brackets::new(self.language), start);
        for tail in tails {
            while row < tail.end {
                brackets.feed(self.text().line(row));
                row += 1;
                if brackets.open().iter().any(|&open| open < 0) {
                    return None;
                }
            }
            if brackets.open() == BALANCED {
                return Some(tail);
            }
        }
        None
    }
}

/// The refusal of a range that may end above either row.
fn unclear_end(near: usize, far: usize) -> Failure {
    Cause::UnclearRange.at([near - 1..near, far - 1..far])
}

fn open_after<'a>(language: Language, lines: impl Iterator<Item = &'a [u8]>) -> [i32; 3] {
    let mut brackets = Brackets::new(language);
    lines.for_each(|line| brackets.feed(line));
    brackets.open()
}
