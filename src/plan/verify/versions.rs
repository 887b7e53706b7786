//! A new version of a line does not land beside the old one, which the edit did not quote.

use bstr::ByteSlice;

use super::owners::decorator_above;
use super::site::Site;
use super::source::SourceLine;
use super::{Flaw, Objection};
use crate::patch::Verb;
use crate::syntax::{self, Language, is_word_byte, words};
use crate::text::trim;

pub fn check(site: &Site<'_>) -> Option<Objection> {
    let (old, new) = stacked_decorator(site).or_else(|| overwritten_value(site))?;
    let rows = old.row.min(new.row)..old.row.max(new.row) + 1;
    site.after.is_code(old).then(|| site.object(Flaw::KeepsOldVersion(old.shown()), rows))
}

/// The snippet starts at a declaration, and the content at its decorator or doc comment.
///
/// ```text
/// #[derive(Debug)]           <- stays
/// #[derive(Debug, Clone)]    <- the content starts here
/// struct Buf {               <- the snippet
/// ```
fn stacked_decorator<'a>(site: &Site<'a>) -> Option<(SourceLine<'a>, SourceLine<'a>)> {
    let first = site.added().next().filter(|_| site.edit.source.verb == Verb::Replace)?;
    let quoted = site.before.lines(site.old.clone()).next()?;
    let is_first = site.after.lines(site.new.clone()).next()?.row == first.row;
    if !is_first || !matches!(first.trimmed[0], b'@' | b'#' | b'/' | b'[') || site.before.definition(quoted).is_none() {
        return None;
    }
    let rewrites_block = site.edit.source.scope_end;
    if site.language.is_comment(first.trimmed) {
        let doc = decorator_above(site).filter(|doc| doc.trimmed.get(..3) == first.trimmed.get(..3))?;
        // One more line of `///` is how a doc comment grows.
        let is_whole_doc = rewrites_block || first.trimmed.starts_with(b"/**") || doc.is_version_of(first);
        return (is_whole_doc && site.untouched(doc).is_some()).then_some((doc, first));
    }
    let above = site.after.lines(syntax::decorators_above(site.language, site.after.rows, site.new.start));
    let mut written = site.added().take_while(|line| site.after.decorator_end(*line).is_some());
    // Some decorators may be repeated, as `@option("--all")` and `@option("--quiet")` are.
    let is_version = |old: SourceLine<'_>, new: SourceLine<'_>| {
        let ((name, argument), (new_name, new_argument)) = (call(old.trimmed), call(new.trimmed));
        name == new_name && (rewrites_block || new_argument.starts_with(argument) || argument.starts_with(new_argument))
    };
    written
        .find_map(|new| Some((above.clone().find(|&old| is_version(old, new) && site.untouched(old).is_some())?, new)))
}

/// The name of a decorator, and its first argument without a value or a closing quote.
fn call(decorator: &[u8]) -> (&[u8], &[u8]) {
    let (name, arguments) = decorator.split_once_str("(").unwrap_or((decorator, b""));
    let first = &arguments[..arguments.find_byteset(b",=)").unwrap_or(arguments.len())];
    (name, first.trim_end_with(|mark| matches!(mark, '"' | '\'' | ' ')))
}

/// An edit that is sent again with another value, so that one of two assignments does nothing.
///
/// ```text
/// ttl = 30    <- the content
/// cap = 10    <-
/// ttl = 5     <- what the first version inserted
/// cap = 10
/// ```
fn overwritten_value<'a>(site: &Site<'a>) -> Option<(SourceLine<'a>, SourceLine<'a>)> {
    /// How many assignments on each side of a seam are compared.
    const NEAR: usize = 8;
    if !site.language.has_braces() && site.language != Language::Python {
        return None;
    }
    let is_replaced = |new: &Assignment<'_>| site.removed().filter_map(Assignment::on).any(|old| old.name == new.name);
    let across = |seam: usize| {
        let run = |rows: &mut dyn Iterator<Item = usize>| {
            Vec::from_iter(rows.take(NEAR).map_while(|row| Assignment::on(site.after.lines(row..row + 1).next()?)))
        };
        let above = run(&mut (0..seam).rev());
        let below = if above.is_empty() { Vec::new() } else { run(&mut (seam..)) };
        above.iter().enumerate().find_map(|(up, upper)| {
            let down = below.iter().position(|lower| lower.overwrites(upper))?;
            let is_unread = above[..up].iter().chain(&below[..down]).all(|between| between.ignores(upper));
            let (old, new) = if seam == site.new.end { (&below[down], upper) } else { (upper, &below[down]) };
            let is_new = site.added().any(|line| line.row == new.line.row) && !is_replaced(new);
            (is_unread && is_new).then_some((old.line, new.line))
        })
    };
    site.below.and_then(|_| across(site.new.end)).or_else(|| site.above.and_then(|_| across(site.new.start)))
}

/// A line that is all of `name = value`, `self.name: int = value`, an argument `name=value,` or a prop `name={value}`.
struct Assignment<'a> {
    line: SourceLine<'a>,
    name: &'a [u8],
    value: &'a [u8],
}

impl<'a> Assignment<'a> {
    fn on(line: SourceLine<'a>) -> Option<Self> {
        let (target, value) = line.trimmed.split_once_str("=")?;
        let name = trim(target.split_once_str(": ").map_or(target, |(name, _type)| name));
        let is_name = !matches!(name, b"" | b"_") && name.iter().all(|&byte| is_word_byte(byte) || byte == b'.');
        let is_operator = matches!(value, [b'=' | b'>', ..]) || matches!(target, [.., b'<' | b'>' | b'!']);
        (is_name && !is_operator && syntax::net_brackets(value) == 0).then_some(Self { line, name, value })
    }

    fn overwrites(&self, upper: &Self) -> bool {
        let uses_it = words(self.value).any(|word| Some(word) == words(upper.name).last());
        self.name == upper.name
            && self.line.depth() == upper.line.depth()
            && !uses_it
            && upper.line.is_version_of(self.line)
    }

    /// Whether it cannot read what the other assigns. Any call might.
    fn ignores(&self, other: &Self) -> bool {
        let names_it = words(self.value).any(|word| words(other.name).any(|part| part == word));
        self.line.depth() == other.line.depth() && !self.value.contains(&b'(') && !names_it
    }
}
