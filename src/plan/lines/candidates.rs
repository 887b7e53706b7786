//! The first stage: every match of an edit's locators that its anchors allow.

use super::edit::TextEdit;
use super::haystack::Haystack;
use super::mend;
use crate::locate::{Deviation, Fuzzy, Matches, Pattern, RowRange, Tolerance};
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, LocatorPart, Repair};
use crate::syntax::{self, BlockKind};
use crate::text::{Rows, is_blank};

/// An anchor with more matches than this narrows nothing, and is refused as ambiguous.
const MAX_ANCHOR_MATCHES: usize = 1000;

pub struct Candidates {
    /// Those that hold a match, from the top down. With no anchor, there is one for the whole file.
    pub scopes: Vec<SearchScope>,
    /// Of the snippet, also outside the scopes.
    pub matches: Matches,
    /// Of the tail, also above the snippet.
    pub tails: Matches,
    /// The snippet's one match, if that needed a repair.
    pub fuzzy: Option<Fuzzy>,
    pub repairs: Vec<Repair>,
}

/// The part of the text that one match of the anchors leaves to search in.
#[derive(Debug, Clone)]
pub struct SearchScope {
    /// Empty if the edit has no anchor.
    pub anchor: RowRange,
    /// A match must start above this row.
    pub end: usize,
    /// Whether the anchor opens a block, which ends there.
    pub is_block: bool,
}

impl SearchScope {
    pub fn below_row(row: usize, file: &Haystack<'_>) -> Self {
        Self { anchor: row..row, end: file.text.count(), is_block: false }
    }

    /// Those of the matches that start below the anchor.
    pub fn below<'m>(&self, matches: &'m [RowRange]) -> &'m [RowRange] {
        let from = |row: usize| matches.partition_point(|rows| rows.start < row);
        // The next anchor may overlap this one, and so end the scope above its start.
        &matches[from(self.anchor.end)..from(self.end.max(self.anchor.end))]
    }

    /// The last match that shares a row with the anchor.
    pub fn overlapping<'m>(&self, matches: &'m [RowRange]) -> Option<&'m RowRange> {
        let above = &matches[..matches.partition_point(|rows| rows.start < self.anchor.end)];
        above.last().filter(|rows| rows.end > self.anchor.start)
    }

    /// The last match among the decorators of the block that the anchor opens.
    ///
    /// ```text
    /// @app.route("/old")    <- the snippet
    /// def home():           <- the anchor
    /// ```
    pub fn in_decorators<'m>(&self, file: &Haystack<'_>, matches: &'m [RowRange]) -> Option<&'m RowRange> {
        let last = matches[..matches.partition_point(|rows| rows.start < self.anchor.start)].last()?;
        syntax::decorators_above(file.language, file.text, self.anchor.start).contains(&last.start).then_some(last)
    }

    pub fn first<'m>(&self, file: &Haystack<'_>, matches: &'m [RowRange]) -> Option<&'m RowRange> {
        self.overlapping(matches).or(self.below(matches).first()).or_else(|| self.in_decorators(file, matches))
    }
}

/// A locator is repaired, as far as `tolerance` allows, only if it has no exact match. An error says what is missing.
pub fn find(file: &Haystack<'_>, edit: &TextEdit<'_>, tolerance: Tolerance) -> Result<Candidates, Rejection> {
    let mut repairs = Vec::new();
    let mut scopes = scopes(file, edit, tolerance, &mut repairs)?;
    let Some(snippet) = edit.snippet else {
        let tails = tails(file, edit, 0, tolerance, &mut repairs)?;
        return Ok(Candidates { scopes, matches: Matches::default(), tails, fuzzy: None, repairs });
    };
    // The match that a line number names wins over its duplicates, so they need not be found.
    let named = edit.match_at_stated_row(file.text).filter(|_| !edit.is_anchored());
    let mut matches = named.map_or_else(|| file.finder.exact(snippet), |rows| [rows].into());
    let mut fuzzy = None;
    if matches.is_empty() {
        let in_scope = |rows: &RowRange| scopes.iter().any(|it| it.first(file, std::slice::from_ref(rows)).is_some());
        let admit = |found: &Fuzzy| in_scope(&found.rows) && mend::mend(file, edit, found).is_some();
        let found = only(file.finder.fuzzy(snippet, file.language, tolerance, admit), LocatorPart::Snippet)?;
        repairs.push((&found.deviation).into());
        (matches, fuzzy) = ([found.rows.clone()].into(), Some(found));
    }
    // Anchors that nest may lead to the same line.
    let mut last: Option<&RowRange> = None;
    scopes.retain(|scope| {
        let first = scope.first(file, &matches).filter(|first| last.is_none_or(|last| last.start < first.start));
        last = first.or(last);
        first.is_some()
    });
    let Some(first) = scopes.first().and_then(|scope| scope.first(file, &matches)) else {
        return Err(Cause::OutsideAnchor(LocatorPart::Snippet).at(matches.iter().cloned()));
    };
    let tails = tails(file, edit, first.end, tolerance, &mut repairs)?;
    Ok(Candidates { scopes, matches, tails, fuzzy, repairs })
}

/// One scope for each place that the anchors fit. Each anchor narrows those of the one before.
pub fn scopes(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    tolerance: Tolerance,
    repairs: &mut Vec<Repair>,
) -> Result<Vec<SearchScope>, Rejection> {
    let mut scopes = vec![SearchScope::below_row(0, file)];
    for anchor in edit.anchors() {
        let matches = anchor_matches(file, anchor, tolerance, repairs)?;
        let count: usize = scopes.iter().map(|outer| outer.below(&matches).len()).sum();
        match count {
            0 => return Err(Cause::OutsideAnchor(LocatorPart::Anchor).at(matches.iter().cloned())),
            1..=MAX_ANCHOR_MATCHES => scopes = scopes.iter().flat_map(|outer| within(file, outer, &matches)).collect(),
            _ => return Err(Cause::Ambiguous(LocatorPart::Anchor, count).at(matches.iter().cloned())),
        }
    }
    Ok(scopes)
}

fn anchor_matches(
    file: &Haystack<'_>,
    anchor: Pattern<'_>,
    tolerance: Tolerance,
    repairs: &mut Vec<Repair>,
) -> Result<Matches, Rejection> {
    let exact = file.finder.exact(anchor);
    if !exact.is_empty() {
        return Ok(exact);
    }
    let mut found = file.finder.fuzzy(anchor, file.language, tolerance, |found| mend::is_live(file, anchor, found));
    if tolerance == Tolerance::Any && found.iter().all(|it| matches!(it.deviation, Deviation::PartOfLine(_))) {
        let headers = shortened_headers(file, anchor);
        if !headers.is_empty() {
            repairs.push(Repair::PartOfLine);
            return Ok(headers);
        }
    }
    // Several lines may differ from the anchor only in whitespace. All stay candidates, since the snippet may be under
    // just one.
    if found.first().is_none_or(|first| first.deviation != Deviation::Retyped) {
        found = vec![only(found, LocatorPart::Anchor)?];
    }
    repairs.push((&found[0].deviation).into());
    Ok(found.into_iter().map(|it| it.rows).collect())
}

/// The declarations that an anchor names by their start: `class Hen:` for `class Hen(Pet):`, and `def legs()` for
/// `def legs(self):`.
fn shortened_headers(file: &Haystack<'_>, anchor: Pattern<'_>) -> Matches {
    let [line] = anchor.lines() else { return Matches::default() };
    let start = line.trim().trim_end_matches([':', '{', ' ']).trim_end_matches("()");
    // A keyword alone names nothing.
    if !start.contains(' ') {
        return Matches::default();
    }
    let goes_on = |rest: &[u8]| matches!(rest.first(), Some(b'(' | b'<' | b':' | b'{' | b' '));
    let is_header = |&row: &usize| {
        file.text.line(row).trim_ascii_start().strip_prefix(start.as_bytes()).is_some_and(goes_on)
            && file.block_at(row).is_some_and(|block| matches!(block.kind, BlockKind::Function | BlockKind::Type))
    };
    (0..file.text.count()).filter(is_header).map(|row| row..row + 1).collect()
}

fn within<'a>(
    file: &'a Haystack<'_>,
    outer: &'a SearchScope,
    matches: &'a [RowRange],
) -> impl Iterator<Item = SearchScope> + 'a {
    let anchors = outer.below(matches);
    let next_starts = anchors.iter().skip(1).map(|next| next.start).chain([outer.end]);
    let ends: Vec<Option<usize>> = anchors.iter().map(|anchor| block_end(file, anchor)).collect();
    anchors.iter().zip(ends).zip(next_starts).map(|((anchor, end), next)| SearchScope {
        anchor: anchor.clone(),
        end: end.unwrap_or(next),
        is_block: end.is_some() || (outer.is_block && next == outer.end),
    })
}

/// The end of the innermost block that the anchor opens and does not close. An `if` or a loop sets no bound.
fn block_end(file: &Haystack<'_>, anchor: &RowRange) -> Option<usize> {
    const LINES_TRIED: usize = 12;
    let rows = anchor.clone().rev().filter(|&row| !is_blank(file.text.line(row))).take(LINES_TRIED);
    let mut blocks = rows.filter_map(|row| file.block_at(row));
    blocks.find(|block| block.kind != BlockKind::Control && block.end > anchor.end).map(|block| block.end)
}

/// The tail's matches. It is an error if none starts at `row` or below, unless the tail is redundant.
fn tails(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    row: usize,
    tolerance: Tolerance,
    repairs: &mut Vec<Repair>,
) -> Result<Matches, Rejection> {
    let Some(tail) = edit.tail() else { return Ok(Matches::default()) };
    let exact = file.finder.exact(tail);
    let is_needless = edit.snippet.is_some_and(|snippet| snippet.ends_with(tail))
        || (exact.is_empty() && edit.new_side() == Some(tail));
    match exact.last() {
        _ if is_needless => Ok(exact),
        Some(last) if last.start >= row => Ok(exact),
        Some(_) => Err(Cause::TailAbove.at(exact.iter().rev().cloned())),
        None => {
            // The range takes the tail's whole line, so the tail has to name all of it.
            let tolerance = tolerance.min(Tolerance::WholeLines);
            let found = file.finder.fuzzy(tail, file.language, tolerance, |found| found.rows.start >= row);
            let found = only(found, LocatorPart::Tail)?;
            repairs.push((&found.deviation).into());
            Ok([found.rows].into())
        }
    }
}

/// A repair has to give exactly one place.
fn only(mut found: Vec<Fuzzy>, part: LocatorPart) -> Result<Fuzzy, Rejection> {
    match found.len() {
        0 | 1 => found.pop().ok_or(Cause::NotFound(part).into()),
        count => Err(Cause::Ambiguous(part, count).at(found.into_iter().map(|it| it.rows))),
    }
}
