//! Untouched lines keep their owner: the lines below an edit stay under their header.
//!
//! Where brackets or closing words make blocks, most such slips leave one unpaired, and the parser finds them.

mod bodies;
mod decorators;
mod header;
mod next_line;

use super::site::Site;
use super::source::{SourceLine, SourceText};
use super::{Flaw, Objection};
use crate::locate::likeness;
use crate::patch::Verb;
use crate::syntax::{Language, Role};
pub use decorators::decorator_above;
use header::{Header, is_label, is_outer};

pub fn check(site: &Site<'_>) -> Option<Objection> {
    match site.language {
        Language::Plain => return None,
        Language::Html | Language::Xml => return bodies::closed_element(site),
        _ => {}
    }
    bodies::dropped_body(site)
        .or_else(|| bodies::closed_in_sample(site))
        .or_else(|| bodies::rewritten_in_sample(site))
        .or_else(|| changed_header(site))
        .or_else(|| taken_branch(site))
        .or_else(|| taken_insert(site))
        .or_else(|| parted_from_header(site))
        .or_else(|| next_line::check(site))
        .or_else(|| decorators::check(site))
}

/// Compares the header of the line below the edit, before and after.
fn changed_header(site: &Site<'_>) -> Option<Objection> {
    let starts_section = |line: SourceLine<'_>| site.language.has_sections() && Header::may_be(site.after, line);
    let below = site.below.filter(|&below| !below.closes() && !starts_section(below))?;
    let ends_in_header = |last: Option<SourceLine<'_>>| {
        last.is_some_and(|last| last.trimmed.ends_with(b":") && is_outer(site.language, last, below))
    };
    // Most often one header just gives way to another.
    if ends_in_header(site.last_old) && ends_in_header(site.last_new) {
        return None;
    }
    let old_below = site.untouched(below)?;
    let flaw = match (Header::of(site.before, &site.old, old_below), Header::of(site.after, &site.new, below)) {
        (None, None) => None,
        (Some(old), None) => loses_header(site, old),
        (None, Some(new)) => takes_lines(site, new, below),
        (Some(old), Some(new)) if has_nearer(site.before.code(site.old.clone()), old, new) => {
            // The new header stands for an earlier one, so the range has run on into the next block's header.
            let has_own_body = new.block.body < site.new.end;
            (has_own_body && old.block.body >= site.old.end).then(|| Flaw::LosesHeader(old.line.shown()))
        }
        (Some(old), Some(new)) if has_nearer(site.after.code(site.new.clone()), new, old) => {
            takes_lines(site, new, below)
        }
        (Some(old), Some(new)) => {
            bodies::rewrites_body(site, old, new, old_below).then(|| Flaw::KeepsOldBody(old.line.shown()))
        }
    };
    Some(site.object(flaw?, site.new.end.saturating_sub(1)..below.row + 1))
}

/// Whether a sibling of `header` among the lines is more like `counterpart` than it is.
fn has_nearer<'a>(
    mut lines: impl Iterator<Item = SourceLine<'a>>,
    header: Header<'_>,
    counterpart: Header<'_>,
) -> bool {
    let nearness = |line: SourceLine<'_>| likeness(line.trimmed, counterpart.line.trimmed);
    lines.any(|line| line.depth() == header.line.depth() && nearness(line) > nearness(header.line))
}

/// An edit that starts within one block and ends within the next joins the two on purpose.
fn loses_header(site: &Site<'_>, header: Header<'_>) -> Option<Flaw> {
    let is_first = site.before.code(site.old.start..header.line.row).next().is_none();
    let is_last = header.body(site.before, site.old.end).is_empty();
    let is_lost = match site.language {
        // Text reads as well without its heading, so only one that a range ends on is lost by mistake.
        Language::Markdown | Language::Rst => is_last && !is_first && site.edit.source.tail.is_some(),
        _ => is_first || is_last,
    };
    // Another edit may write a header in its place, and labels may share a body.
    let has_other = site.last_new.or(site.above).is_some_and(is_label)
        || site.above.is_some_and(|above| site.untouched(above).is_none());
    (is_lost && !has_other).then(|| Flaw::LosesHeader(header.line.shown()))
}

/// A header with no body of its own is put above the lines on purpose.
fn takes_lines(site: &Site<'_>, header: Header<'_>, below: SourceLine<'_>) -> Option<Flaw> {
    let body = header.body(site.after, site.new.end);
    let is_complete = match site.language {
        Language::Yaml => !site.after.masked(header.line).ends_with(b":") && !header.line.trimmed.ends_with(b"|"),
        language => language == Language::Makefile,
    };
    if body.is_empty() && !is_complete {
        return None;
    }
    // Blocks often end alike, so an edit may end the old block anew, and leave the old ending to the new one.
    let mut ending = site.after.code(site.new.start..header.line.row);
    let name = |line| site.after.definition(line).map(|definition| definition.name);
    let cuts_off_below = body.last().is_some_and(|last| bodies::leaves(*last) && last.depth() == below.depth());
    let is_ended_anew = match site.language {
        Language::Markdown | Language::Rst => ending.next().is_some() || !splits_text(site, header, below),
        Language::Yaml | Language::Toml | Language::Ini | Language::Dockerfile => {
            ending.any(|line| line.depth() == below.depth() && name(line) == name(below))
        }
        _ => !cuts_off_below && ending.next().is_some_and(|first| first.depth() > header.line.depth()),
    };
    (!is_ended_anew).then(|| Flaw::TakesLines { header: header.line.shown(), line: below.shown() })
}

/// Whether a new section parts a heading from all its text. A subsection may, and link targets belong to no section.
fn splits_text(site: &Site<'_>, header: Header<'_>, below: SourceLine<'_>) -> bool {
    let mut upward = site.after.lines(site.new.start.saturating_sub(4)..site.new.start).rev();
    let above = upward.find(|line| line.has_words()).and_then(|line| Header::at(site.after, line));
    let is_target = below.trimmed.starts_with(b".. _") || below.trimmed.starts_with(b"[");
    above.is_some_and(|above| above.block.end <= header.line.row) && !is_target
}

/// An `if` or a loop that is inserted above the `else` of another.
fn taken_branch(site: &Site<'_>) -> Option<Objection> {
    let below = site.below.filter(|below| site.is_insert() && below.trimmed.starts_with(b"el"))?;
    let head = site.after.code(site.new.clone()).next().filter(|first| first.depth() == below.depth())?;
    let has_no_closer = site.language == Language::Python || site.last_new?.trimmed.ends_with(b"}");
    let is_taken = has_no_closer && Role::of(below.text).is_branch() && Role::of(head.text).is_head();
    let flaw = Flaw::TakesLines { header: head.shown(), line: below.shown() };
    (is_taken && !site.language.is_prose() && site.after.is_code(below)).then(|| site.object(flaw, below.rows()))
}

/// An insert below a member, where another edit has ended the class and begun the next.
///
/// ```text
///     def a(self): ...    <- the snippet
/// class B:                <- from the other edit
///     def c(self): ...    <- the content
/// ```
fn taken_insert(site: &Site<'_>) -> Option<Objection> {
    let is_past_its_snippet = site.edit.source.verb == Verb::InsertAfter && site.old.start > site.edit.snippet.end;
    let member = site.before.code(site.edit.snippet.clone()).next().filter(|_| is_past_its_snippet)?;
    let first = site.after.code(site.new.clone()).next().filter(|first| first.depth() == member.depth())?;
    let is_owner = |source: &SourceText<'_>, line: SourceLine<'_>| {
        line.depth() < member.depth() && line.has_words() && source.definition(line).is_some() && source.is_code(line)
    };
    let mut upward = site.after.code(0..first.row).rev();
    let owner = upward.by_ref().take_while(|line| line.text != member.text).find(|&line| is_owner(site.after, line))?;
    let old_owner = site.before.code(0..site.old.start).rev().find(|&line| is_owner(site.before, line))?;
    // If the old header is gone, the other edit has only renamed it.
    let is_taken = owner.text != old_owner.text && upward.any(|line| line.text == old_owner.text);
    is_taken.then(|| site.object(Flaw::TakesInsert { header: owner.shown(), line: first.shown() }, first.rows()))
}

/// A brace on a line of its own, or the one statement of an `if` without braces, no longer follows its header.
fn parted_from_header(site: &Site<'_>) -> Option<Objection> {
    let below = site.below.filter(|_| site.language.has_braces())?;
    let (header, is_brace) = (site.last_old.or(site.above)?, below.trimmed == b"{");
    if !is_brace && (!site.is_insert() || below.depth() <= header.depth()) {
        return None;
    }
    let code = site.before.masked(header);
    let awaits_body = match &code[..] {
        [b'#', ..] | [.., b';' | b',' | b'{' | b'}' | b':' | b'[' | b'('] => false,
        _ => is_brace || next_line::owns_next(site.before, header),
    };
    let last = site.last_new?;
    // The content may put the statement in braces, which another edit closes.
    let wraps_it = !is_brace && site.after.code(site.new.clone()).any(|line| line.trimmed == b"{");
    let is_ended = matches!(site.after.masked(last)[..], [.., b';' | b'}']) && !wraps_it;
    let is_parted = awaits_body && is_ended && site.untouched(below).is_some() && site.after.is_code(below);
    let flaw = if site.is_insert() { Flaw::LosesHeader } else { Flaw::KeepsOldBody };
    is_parted.then(|| site.object(flaw(header.shown()), last.row..below.row + 1))
}
