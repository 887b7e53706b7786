//! Nothing is newly doubled.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::site::{REACH, Site};
use super::source::{SourceLine, SourceText};
use super::{EditKind, Flaw, Objection, Revision};
use crate::patch::Verb;
use crate::syntax::{self, BlockKind, Definition, DefinitionKind, Language, Role};
use crate::text::{Rows, trim};

/// Content that repeats what stays beside it.
pub fn check(site: &Site<'_>) -> Option<Objection> {
    let past_comments =
        || at_seams(site, |line| !site.language.is_comment(line.trimmed)).filter(|it| site.after.is_code(*it));
    let found = has_a_neighbour(site).then(|| at_seams(site, |_| true).or_else(past_comments)).flatten();
    let Some(line) = found.or_else(|| sent_again(site)).or_else(|| repeated_decorator(site)) else {
        return repeated_anchor(site).or_else(|| repeated_snippet(site)).or_else(|| repeated_header(site));
    };
    let is_snippet = site.before.lines(site.edit.snippet.clone()).any(|quoted| site.after.says_the_same(quoted, line));
    let flaw = if site.is_insert() && is_snippet { Flaw::RepeatsSnippet } else { Flaw::RepeatsNeighbour };
    Some(site.object(flaw(line.shown()), line.rows()))
}

/// Whether the content holds one of the lines next to it, as every run across a seam must. Few edits do.
fn has_a_neighbour(site: &Site<'_>) -> bool {
    let (above, below) = (site.new.start.saturating_sub(REACH)..site.new.start, site.new.end..site.new.end + REACH);
    let neighbours = [
        site.after.lines(above.clone()).next_back(),
        site.after.code(above).next_back(),
        site.after.lines(below.clone()).next(),
        site.after.code(below).next(),
    ];
    let is_neighbour = |line| neighbours.iter().flatten().any(|&other| site.after.says_the_same(line, other));
    site.after.lines(site.new.clone()).any(is_neighbour)
}

/// A line at an end of the content that stays beside it too. Only the lines that `counts` accepts are compared.
fn at_seams<'a>(site: &Site<'a>, counts: impl Fn(&SourceLine<'_>) -> bool + Copy) -> Option<SourceLine<'a>> {
    let content = site.after.lines(site.new.clone()).filter(counts);
    let below = site.after.lines(site.new.end..site.new.end + REACH).filter(counts);
    let above = site.after.lines(site.new.start.saturating_sub(REACH)..site.new.start).filter(counts).rev();
    let old = site.before.lines(site.old.clone()).filter(counts);
    // A line that stood twice already is not newly doubled.
    let at_end = overlap(site, content.clone().rev(), below.clone())
        .filter(|_| overlap(site, old.clone().rev(), below).is_none());
    at_end.or_else(|| overlap(site, content, above.clone()).filter(|_| overlap(site, old, above).is_none()))
}

/// An insert that was applied once, and comes again with more lines or with a new first line: `b c` after `a`, where `b`
/// follows already, or `x' c d` where `x c d` does.
fn sent_again<'a>(site: &Site<'a>) -> Option<SourceLine<'a>> {
    let [hunk] = site.edit.hunks else { return None };
    let line_at = |row: usize| site.after.lines(row..row + 1).next();
    let (first, last) = (line_at(hunk.new.start)?, line_at(hunk.new.end.checked_sub(1)?)?);
    let is_before = site.edit.source.verb == Verb::InsertBefore;
    let (own, other) = match site.edit.source.verb {
        _ if !hunk.old.is_empty() || hunk.new.len() < 2 || hunk.new.end != site.new.end => return None,
        Verb::InsertBefore => (last, line_at(hunk.new.start.checked_sub(1)?)?),
        _ => (first, line_at(hunk.new.end)?),
    };
    // Blocks and sections often start or end alike.
    let is_plain = |line: SourceLine<'_>| {
        line.depth() == own.depth() && !line.closes() && !matches!(line.trimmed[0], b'@' | b'[' | b'<' | b'-' | b'*')
    };
    let is_flat = site.after.lines(hunk.new.clone()).all(is_plain) && site.after.decorator_end(own).is_none();
    let is_directive = own.text[0] == b'#' && !site.language.has_hash_lines();
    if !is_flat || is_directive {
        return None;
    } else if own.equals(other) {
        return own.has_words().then_some(own);
    }
    let twin = |row: usize| line_at(if is_before { row.checked_sub(hunk.new.len())? } else { row + hunk.new.len() });
    let stands_beside = |line: SourceLine<'_>| line.has_words() && twin(line.row).is_some_and(|it| it.equals(line));
    let mut rest = site.after.lines(hunk.new.clone()).filter(|line| line.row != own.row);
    let is_revised = own.is_version_of(other) && rest.clone().count() >= 2 && rest.clone().all(stands_beside);
    rest.next().filter(|_| is_revised)
}

/// A line of a run that stands on both sides of a seam. Both sides are given from the seam outward.
///
/// With `c b a` inside and `b c d` outside, the file reads `a b c b c d`, and the run is `b c`.
fn overlap<'a>(
    site: &Site<'_>,
    inside: impl Iterator<Item = SourceLine<'a>> + Clone,
    outside: impl Iterator<Item = SourceLine<'a>> + Clone,
) -> Option<SourceLine<'a>> {
    let nearest = outside.clone().next()?;
    let is_same = |line: SourceLine<'_>, other: SourceLine<'_>| site.after.says_the_same(line, other);
    // Nested blocks that are not indented end in equal lines, as with `#endif`.
    let is_telling = |line: &SourceLine<'_>| {
        let is_flat_closer =
            || line.depth() == 0 && Role::of(line.trimmed) == Role::End && site.after.masked(*line).len() <= 15;
        (line.has_words() || line.trimmed.len() > 3) && !is_flat_closer()
    };
    inside.clone().take(REACH).zip(1..).filter(|(line, _)| is_same(*line, nearest)).find_map(|(_, length)| {
        let run: Vec<SourceLine<'_>> = inside.clone().take(length).collect();
        let matching = run.iter().rev().zip(outside.clone()).take_while(|(inner, outer)| is_same(**inner, *outer));
        (matching.count() == length).then(|| run.into_iter().find(is_telling))?
    })
}

/// Content that starts with one of the decorators that stay above it.
fn repeated_decorator<'a>(site: &Site<'a>) -> Option<SourceLine<'a>> {
    site.above?;
    let is_decorator = |line: &SourceLine<'_>| site.after.decorator_end(*line) == Some(line.row + 1);
    site.after.code(site.new.clone()).take_while(is_decorator).find(|line| {
        let above = syntax::decorators_above(site.language, site.after.rows, site.new.start);
        site.after.lines(above).any(|other| other.equals(*line))
    })
}

/// Content that starts with the header of the block in which it stands.
fn repeated_anchor(site: &Site<'_>) -> Option<Objection> {
    let anchor = trim(site.edit.source.anchors.last()?.trimmed_lines().first()?.as_bytes());
    let first = site.added().next().filter(|line| line.trimmed == anchor && line.has_words())?;
    let is_replaced = site.before.lines(site.old.clone()).any(|line| line.trimmed == anchor);
    let is_inside = site.edit.source.verb == Verb::Replace
        || site.below.is_some_and(|it| it.depth() >= first.depth() && site.after.definition(first).is_some());
    (is_inside && !is_replaced).then(|| site.object(Flaw::RepeatsAnchor(first.shown()), first.rows()))
}

/// An insert of plain statements that has its snippet at the far end: `b a` after `a`.
fn repeated_snippet(site: &Site<'_>) -> Option<Objection> {
    let content = site.after.lines(site.new.clone());
    let far_end = match site.edit.source.verb {
        Verb::InsertAfter => content.clone().next_back()?,
        Verb::InsertBefore => content.clone().next()?,
        _ => return None,
    };
    let mut snippet = site.before.code(site.edit.snippet.clone());
    let quoted = snippet.next().filter(|line| line.equals(far_end) && snippet.next().is_none())?;
    // Blocks and sections often start or end alike.
    let is_plain = |line: SourceLine<'_>| {
        line.depth() == quoted.depth() && !line.closes() && !matches!(line.trimmed[0], b'@' | b'#' | b'[' | b'<')
    };
    (!site.language.is_prose() && quoted.has_words() && content.clone().all(is_plain))
        .then(|| site.object(Flaw::RepeatsSnippet(far_end.shown()), far_end.rows()))
}

/// An insert that starts with the function's header which it quotes, and so defines that function anew beside itself.
///
/// [`defined_twice`] lets this pass where the function is a local one, or has a decorator.
fn repeated_header(site: &Site<'_>) -> Option<Objection> {
    let quoted = site.before.code(site.edit.snippet.clone()).next().filter(|_| site.is_insert())?;
    let first = site.after.code(site.new.clone()).next().filter(|first| first.equals(quoted))?;
    let Definition { kind, name } = site.before.definition(quoted)?;
    let may_repeat = site.language == Language::Go && name == b"init";
    let is_beside = site.before.code(quoted.row..site.old.start).all(|line| line.depth() >= quoted.depth());
    let opens_function = kind == DefinitionKind::Function
        && site.before.block(quoted).is_some_and(|block| block.kind == BlockKind::Function);
    (opens_function && is_beside && !may_repeat && site.after.is_code(first))
        .then(|| site.object(Flaw::RepeatsSnippet(first.shown()), first.rows()))
}

/// A row on which an edit defines a name that it does not also remove.
pub struct NewDefinition {
    row: usize,
    edit: usize,
    /// The rows of the edit, in which the author saw what stands twice.
    written: std::ops::Range<usize>,
}

pub fn new_definitions(site: &Site<'_>, found: &mut Vec<NewDefinition>) {
    let is_data = matches!(site.language, Language::Yaml | Language::Json | Language::Jsonc | Language::Toml);
    if site.edit.kind == EditKind::ProgramHunk && !is_data {
        return;
    }
    let defined = |line| Some((site.after.definition(line)?, line.depth()));
    let mut added = site.added().filter_map(|line| Some((line.row, defined(line)?))).peekable();
    if added.peek().is_none() {
        return;
    }
    let mut removed: HashMap<_, usize> = HashMap::default();
    site.removed().filter_map(defined).for_each(|definition| *removed.entry(definition).or_default() += 1);
    for (row, definition) in added {
        match removed.get_mut(&definition) {
            Some(count @ 1..) => *count -= 1,
            _ => found.push(NewDefinition { row, edit: site.edit.number, written: site.new.clone() }),
        }
    }
}

/// Whether no other line defines one of the names, under any parent. A search for a few names is far quicker than
/// finding the parent of every line.
fn has_only_new_names(revision: &Revision<'_>, after: &SourceText<'_>, new: &[NewDefinition]) -> bool {
    const FEW: usize = 64;
    let Revision { language, before, edits, .. } = *revision;
    let is_in_before = |definition: &Definition<'_>| {
        let mut rows = before.bytes().find_iter(definition.name).map(|at| before.row_at(at));
        rows.any(|row| Definition::on(language, before.line(row)).as_ref() == Some(definition))
    };
    if new.len() > FEW {
        return false;
    }
    let added = edits.iter().flat_map(|edit| edit.hunks).flat_map(|hunk| after.lines(hunk.new.clone()));
    let added: Vec<_> = added.filter_map(|line| after.definition(line)).collect();
    let mut definitions = new.iter().filter_map(|new| Definition::on(language, after.rows.line(new.row)));
    definitions.all(|own| added.iter().filter(|other| **other == own).count() == 1 && !is_in_before(&own))
}

/// Keys and definitions that now stand twice under one parent. It reads the file once for all edits.
pub fn defined_twice(revision: &Revision<'_>, after: &SourceText<'_>, mut new: Vec<NewDefinition>) -> Vec<Objection> {
    if new.is_empty() || has_only_new_names(revision, after, &new) {
        return Vec::new();
    }
    new.sort_by_key(|definition| definition.row);
    let rows: Vec<usize> = new.iter().map(|definition| definition.row).collect();
    let duplicates = syntax::duplicates(after.language, after.rows, &rows).into_iter();
    let objections = duplicates.filter_map(|duplicate| {
        let own = &new[rows.binary_search(&duplicate.row).ok()?];
        let is_key = matches!(duplicate.definition.kind, DefinitionKind::Key | DefinitionKind::Constant);
        let flaw = Flaw::DefinedTwice(duplicate.definition.name.to_str_lossy().into());
        let (first, second) = (own.row.min(duplicate.other_row), own.row.max(duplicate.other_row));
        // Two rows that are far apart do not fit one excerpt, and the model knows its own.
        let rows = if second - first < 20 { first..second + 1 } else { duplicate.other_row..duplicate.other_row + 1 };
        (is_key || !own.written.contains(&duplicate.other_row)).then(|| Objection::new(own.edit, flaw, rows))
    });
    objections.collect()
}
