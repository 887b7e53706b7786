//! Losses are explained.

mod names;
mod remarks;
mod variables;
mod whole_file;

use super::site::Site;
use super::source::SourceLine;
use super::{Flaw, Objection};
use crate::patch::{is_ellipsis, is_placeholder};
use crate::syntax::{Language, LineStart};

pub fn check(site: &Site<'_>) -> Option<Objection> {
    if site.before.rows.count() == 0 {
        return None;
    }
    placeholder(site).or_else(|| remarks::check(site)).or_else(|| whole_file::check(site))
}

/// A line such as `// ... existing code ...` is never meant, whatever it replaces.
fn placeholder(site: &Site<'_>) -> Option<Objection> {
    let replaces_lines = || site.removed().next().is_some();
    let line = site.added().find(|&line| {
        let is_suspect = match line.trimmed {
            b"..." => site.language == Language::Python && stands_beside_statement(site, line),
            text if is_ellipsis(text) => {
                !site.language.is_prose() && site.language.is_comment(text) && replaces_lines()
            }
            text => is_placeholder(text, site.language.is_prose()),
        };
        is_suspect && !site.before.has(line) && matches!(site.after.start_of(line), LineStart::Code)
    })?;
    Some(site.object(Flaw::Placeholder(line.shown()), line.rows()))
}

/// Python's `...` means something only as a whole body, perhaps below a docstring.
fn stands_beside_statement(site: &Site<'_>, dots: SourceLine<'_>) -> bool {
    let above = site.after.code(site.new.start..dots.row).next_back();
    let below = site.after.code(dots.row + 1..site.new.end).next();
    let is_statement =
        |line: SourceLine<'_>| line.depth() == dots.depth() && !matches!(line.trimmed, [.., b',' | b'"' | b'\'']);
    above.into_iter().chain(below).any(is_statement)
}
