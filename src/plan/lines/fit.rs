//! The indentation that content gets. It keeps its own, unless it shares its snippet's wrong depth.

use std::borrow::Cow;

use foldhash::HashMap;

use super::depth::{Depth, Pair, step_at};
use super::request::{Request, is_declaration};
use super::search::Search;
use crate::locate::{Pattern, RowRange, blanks_below, likeness};
use crate::patch::Verb;
use crate::plan::Cause;
use crate::text::{Rows, indent, is_blank, trim, trim_end};

/// Content as it is to stand, still with its trailing blanks.
pub type Fitted<'a> = Vec<Cow<'a, [u8]>>;

/// A line of the snippet, and the file's indentation of it.
type Quote<'a> = (&'a [u8], &'a [u8]);

impl Search<'_, '_> {
    /// The content of an edit whose snippet stands at `rows`, and whose target ends at `end`.
    pub fn fit<'a>(&self, request: &Request<'a>, rows: &RowRange, end: usize) -> Result<Fitted<'a>, Cause> {
        let written = request.content.iter().map(|line| line.as_bytes());
        let as_written = || written.clone().map(Cow::Borrowed).collect();
        let (Some(snippet), Some(content)) = (request.snippet, request.new_side()) else { return Ok(as_written()) };
        let quotes = snippet.beside(self.text(), rows.clone()).map(|(line, row)| (line, indent(self.text().line(row))));
        if quotes.clone().all(|(line, actual)| indent(line) == actual) {
            return Ok(as_written());
        }
        let quotes: Vec<Quote<'_>> = quotes.collect();
        let pairs: Vec<Pair<'_>> = quotes.iter().map(|&(line, actual)| (indent(line), actual)).collect();
        let lines: Vec<&[u8]> = content.written().collect();
        let rule = |pairs: &[Pair<'_>]| Depth::between(pairs, &lines, || step_at(self.text(), rows.start));
        let moved = |depth: Depth| {
            let quoted = self.here_documents(request.content);
            let is_quoted =
                |row: usize| quoted.get(quoted.partition_point(|it| it.end <= row)).is_some_and(|it| it.start <= row);
            written
                .clone()
                .enumerate()
                .map(|(row, line)| if is_quoted(row) { line.into() } else { depth.apply(line) })
                .collect()
        };
        // A value's first line often loses its indentation alone.
        let only_first = pairs.len() > 1 && pairs[1..].iter().all(|(written, actual)| written == actual);

        if request.is_insert() {
            let nearest = if request.edit.verb == Verb::InsertBefore { 0 } else { pairs.len() - 1 };
            let depth = rule(&pairs).filter(|_| !only_first).or_else(|| rule(&pairs[nearest..=nearest]));
            let depth = depth.unwrap_or(Depth::Same);
            return Ok(moved(self.depth_of_insert(request, content, &pairs, depth, rows.start..end)?));
        }
        // An edit that only indents has moved its snippet, and a second run must not move it further.
        let is_in_place = snippet == content && lines.iter().map(|line| indent(line)).eq(pairs.iter().map(|it| it.1));
        if is_in_place || !shares_depth(request, content, &quotes) {
            return Ok(as_written());
        }
        if only_first {
            let first = Depth::Shift { from: pairs[0].0.into(), to: pairs[0].1.into() };
            let is_first = |line: &[u8]| std::ptr::eq(line, content.first()) && indent(line) == pairs[0].0;
            return Ok(written.map(|line| if is_first(line) { first.apply(line) } else { line.into() }).collect());
        }
        match rule(&pairs) {
            Some(_) if pairs[0].0.is_empty() && self.may_leave_its_function(content, rows.start..end) => {
                Err(Cause::UnclearDepth)
            }
            Some(depth) => Ok(self.with_odd_margins(moved(depth), rows.end..end, pairs[0].1)),
            None => self.line_by_line(written, &quotes),
        }
    }

    /// Lines of a range that have a margin of their own keep it, where the content differs in nothing else.
    fn with_odd_margins<'a>(&self, mut content: Fitted<'a>, range: RowRange, margin: &[u8]) -> Fitted<'a> {
        let odd = range.map(|row| self.text().line(row)).filter(|line| !is_blank(line) && !line.starts_with(margin));
        let odd: HashMap<_, _> = odd.map(|line| ((indent(line).len(), trim(line)), line)).collect();
        for line in content.iter_mut().filter(|line| !odd.is_empty() && line.starts_with(margin)) {
            if let Some(own) = odd.get(&(indent(line).len(), trim(line))).map(|own| own.to_vec()) {
                *line = own.into();
            }
        }
        content
    }

    /// Whether the rule that the snippet needed holds for inserted content too.
    fn depth_of_insert(
        &self,
        request: &Request<'_>,
        content: Pattern<'_>,
        pairs: &[Pair<'_>],
        depth: Depth,
        target: RowRange,
    ) -> Result<Depth, Cause> {
        let (text, own) = (self.text(), indent(content.first()));
        let next_row = target.end + blanks_below(text, target.end, usize::MAX);
        let next = if next_row < text.count() { indent(text.line(next_row)) } else { b"" };
        let last = (target.start..target.end).rev().map(|row| text.line(row)).find(|line| !is_blank(line));
        let last_line = last.unwrap_or_default();
        let (last, moved) = (indent(last_line), depth.apply(content.first()));
        let is_after = request.edit.verb == Verb::InsertAfter;
        let declares = is_after && is_declaration(request.content, self.language);
        let is_at_snippet = pairs.iter().any(|&(written, actual)| written == own && actual != own);
        let starts_body = is_after && !declares && next.len() > last.len() && own != next && indent(&moved) == next;
        if !is_at_snippet && !starts_body {
            return Ok(Depth::Same);
        }
        if is_after && own.is_empty() && next.is_empty() && self.belongs_at_top(request, content, last_line)? {
            return Ok(Depth::Same);
        }
        if !(declares && own.is_empty() && self.language.is_indented() && next.len() < last.len()) {
            return Ok(depth);
        }
        // Column 0 is also just the format's style, so after a block it is taken at its word where it can be.
        match self.function_around(target.end - 1).filter(|depth| !depth.is_empty()) {
            Some(method) if self.is_method(content) => Ok(Depth::Shift { from: Vec::new(), to: method.into() }),
            None if self.is_method(content) && self.is_in_class_body(target.end - 1) => Ok(depth),
            _ if next.is_empty() => Ok(Depth::Same),
            _ if indent(&moved) == next => Ok(depth),
            _ => Err(Cause::UnclearDepth),
        }
    }

    /// For a snippet that is off by no one rule: each line goes by the snippet's line that is most like it.
    fn line_by_line<'a>(
        &self,
        lines: impl Iterator<Item = &'a [u8]>,
        quotes: &[Quote<'_>],
    ) -> Result<Fitted<'a>, Cause> {
        const REACH: usize = 50;
        let mut next = 0;
        let fit = |line: &'a [u8]| {
            let own = indent(line);
            let ahead = quotes.iter().enumerate().skip(next).take(REACH);
            if let Some((number, (_, actual))) = ahead.clone().find(|(_, quote)| trim_end(quote.0) == trim_end(line)) {
                next = number + 1;
                return Ok([actual, &line[own.len()..]].concat().into());
            }
            let level = quotes[next.saturating_sub(REACH)..].iter().take(2 * REACH).filter(|it| indent(it.0) == own);
            let score = |quote: &&Quote<'_>| (likeness(quote.0, line) * 100.0) as u32;
            let is_agreed = |best: &&Quote<'_>| score(best) >= 50 || level.clone().all(|other| other.1 == best.1);
            let is_trusted = || quotes.iter().any(|&(line, actual)| !actual.is_empty() && indent(line) == actual);
            match level.clone().max_by_key(score).filter(is_agreed) {
                _ if is_blank(line) => Ok(line.into()),
                Some((_, actual)) => Ok([actual, &line[own.len()..]].concat().into()),
                None if self.language.is_indented() && !is_trusted() => Err(Cause::UnclearDepth),
                None if is_trusted() => Ok(line.into()),
                None => {
                    let (first, actual) = (indent(quotes[0].0), quotes[0].1);
                    Ok(line.strip_prefix(first).map_or(line.into(), |rest| [actual, rest].concat().into()))
                }
            }
        };
        lines.map(fit).collect()
    }
}

/// Whether a replacement was written at the same wrong depth as its snippet.
fn shares_depth(request: &Request<'_>, content: Pattern<'_>, quotes: &[Quote<'_>]) -> bool {
    let own = indent(content.first());
    let (first, actual) = quotes[0];
    if own == indent(first) {
        return true;
    }
    let is_carried =
        |line: &[u8]| content.written().any(|other| trim(other) == trim(line) && indent(other) == indent(line));
    let depths = || quotes.iter().map(|quote| indent(quote.0).len());
    let margin = content.written().map(|line| indent(line).len()).min();
    let has_same_margin = depths().min() != depths().max() && depths().min() == margin;
    let carries = quotes.iter().take(100).any(|&(line, actual)| indent(line) != actual && is_carried(line));
    (request.verbatim && carries) || (own != actual && (carries || has_same_margin))
}
