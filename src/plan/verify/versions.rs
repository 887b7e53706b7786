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

/// An insert that is sent again with another value, so that one of the two assignments does nothing.
///
/// ```text
/// seen = list()    <- the content
/// seen = set()     <- what the first version inserted
/// ```
fn overwritten_value<'a>(site: &Site<'a>) -> Option<(SourceLine<'a>, SourceLine<'a>)> {
    if !site.is_insert() || !site.language.has_braces() && site.language != Language::Python {
        return None;
    }
    let overwrites = |upper: SourceLine<'_>, lower: SourceLine<'_>| {
        let (Some((name, _)), Some((lower_name, value))) = (assignment(upper), assignment(lower)) else { return false };
        let uses_it = words(value).any(|word| Some(word) == words(name).last());
        let is_next = lower.row == upper.row + 1 && lower.depth() == upper.depth();
        name == lower_name && is_next && !uses_it && upper.is_version_of(lower)
    };
    let at_end = site.below.zip(site.last_new).filter(|&(old, new)| overwrites(new, old));
    at_end.or_else(|| site.above.zip(site.added().next()).filter(|&(old, new)| overwrites(old, new)))
}

/// The two sides of `name = value` or `self.name = value`, if the line is all of it.
fn assignment<'a>(line: SourceLine<'a>) -> Option<(&'a [u8], &'a [u8])> {
    let (name, value) = line.trimmed.split_once_str(" = ")?;
    let is_name = name != b"_" && name.iter().all(|&byte| is_word_byte(byte) || byte == b'.');
    (is_name && syntax::net_brackets(value) == 0).then_some((name, trim(value)))
}
