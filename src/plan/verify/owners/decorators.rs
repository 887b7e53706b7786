//! A decorator or a doc comment stays with its declaration.

use crate::locate::RowRange;
use crate::plan::verify::site::{REACH, Site};
use crate::plan::verify::source::{SourceLine, SourceText};
use crate::plan::verify::{Flaw, Objection};
use crate::syntax::{self, DefinitionKind, Language, Role};

pub fn check<'a>(site: &Site<'a>) -> Option<Objection> {
    let heads_file = |line: SourceLine<'_>| line.row == 0 && line.trimmed.starts_with(b"/**");
    let decorator = decorator_above(site).filter(|&line| !heads_file(line) && site.untouched(line).is_some())?;
    let owner = declaration(site.before, site.old.start..site.old.end + REACH).filter(|line| !line.closes())?;
    let heir = declaration(site.after, site.new.start..site.new.end + REACH)?;
    let name = |line| site.after.definition(line).map(|definition| definition.name);
    let is_owner =
        |line: &SourceLine<'a>| line.trimmed == owner.trimmed || name(owner).is_some() && name(*line) == name(owner);
    if is_owner(&heir) {
        return None;
    }
    // Many declarations start alike, so an edit may keep one `#[test]` and write or remove the next.
    let is_alike = |line: SourceLine<'_>| line.equals(decorator);
    let is_rotated = site.added().any(is_alike) || site.removed().any(is_alike);
    let is_deleted = site.old.contains(&owner.row) && !site.new.contains(&heir.row);
    let is_displaced = site.new.contains(&heir.row)
        && (!site.old.contains(&owner.row) || site.after.code(site.new.clone()).any(|line| is_owner(&line)));
    // A `/** */` may as well head a file, or a group of fields or macros, to which an edit adds one more.
    let is_declared = |line| {
        let kind = site.after.definition(line).map(|definition| definition.kind);
        matches!(kind, Some(DefinitionKind::Function | DefinitionKind::Type))
    };
    let is_taken_by_insert = || {
        let stands_apart = site.new.len() > site.after.code(site.new.clone()).count();
        let may_be_in_group = owner.depth() > 0 || owner.trimmed[0] == b'#' || syntax::is_import(owner.trimmed);
        site.is_insert() && (stands_apart || decorator.trimmed.starts_with(b"//") || !may_be_in_group)
    };
    let is_attached = !site.language.is_comment(decorator.trimmed)
        || is_declared(owner) && is_declared(heir)
        || heir.closes()
        || is_taken_by_insert();
    ((is_deleted || is_displaced) && is_attached && !is_rotated && site.after.is_code(decorator))
        .then(|| site.object(Flaw::PassesDecorator(decorator.shown()), decorator.row..site.new.start + 1))
}

/// The first line of the decorator or the doc comment that ends right above the edit.
pub fn decorator_above<'a>(site: &Site<'a>) -> Option<SourceLine<'a>> {
    let rows_above = site.new.start.saturating_sub(REACH)..site.new.start;
    let mut upward = site.after.lines(rows_above).rev();
    let last = upward.clone().next().filter(|_| site.language.has_braces() || site.language == Language::Python)?;
    let touches_edit = last.row + 1 == site.new.start;
    // Go's doc comments are plain ones that start with the name.
    let documents_go = |line: SourceLine<'_>| {
        let owner = site.before.lines(site.old.start..site.old.start + 1).next();
        let name = owner.and_then(|owner| site.before.definition(owner)).map(|definition| definition.name);
        site.language == Language::Go && line.trimmed.starts_with(b"// ") && syntax::words(line.trimmed).next() == name
    };
    let mut comment = upward.clone().take_while(|line| line.trimmed.starts_with(b"//"));
    let is_template =
        site.language == Language::Cpp && last.trimmed.starts_with(b"template") && last.trimmed.ends_with(b">");
    if touches_edit && (last.trimmed.starts_with(b"///") || is_template || comment.any(documents_go)) {
        return Some(last);
    }
    if last.trimmed.ends_with(b"*/") && touches_edit {
        let start = upward.find(|line| line.trimmed.starts_with(b"/*"))?;
        return Some(start).filter(|start| start.trimmed.starts_with(b"/**"));
    }
    let end = site.above?.row + 1;
    let decorators = syntax::decorators_above(site.language, site.after.rows, end);
    site.after.lines(decorators).rfind(|line| site.after.decorator_end(*line) == Some(end))
}

/// The first code in the rows that is no decorator, nor an `#if` around one.
fn declaration<'a>(source: &SourceText<'a>, mut rows: RowRange) -> Option<SourceLine<'a>> {
    let is_conditional = |line: SourceLine<'_>| line.trimmed[0] == b'#' && Role::of(line.trimmed) != Role::Other;
    loop {
        let line = source.code(rows.clone()).next()?;
        match source.decorator_end(line) {
            Some(end) => rows.start = end,
            None if is_conditional(line) => rows.start = line.row + 1,
            None => return Some(line),
        }
    }
}
