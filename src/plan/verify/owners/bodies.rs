//! A header that is replaced by a whole block, or a block by its header.

use super::header::{Header, is_label};
use crate::plan::verify::site::Site;
use crate::plan::verify::source::SourceLine;
use crate::plan::verify::{Flaw, Objection};
use crate::syntax::{Language, first_word, is_among, starts_docstring};

/// `scope_end` covers a block, and the content is only a header.
pub fn dropped_body(site: &Site<'_>) -> Option<Objection> {
    let old = site.before.code(site.old.clone()).next().filter(|_| site.edit.source.scope_end && !site.is_insert())?;
    let mut content = site.after.code(site.new.clone());
    let new = content.next().filter(|_| content.next().is_none())?;
    let has_lost_body = site.before.code(site.unquoted()).next().is_some();
    let code = site.after.masked(new);
    let is_header = match site.language {
        Language::Makefile => {
            site.after.definition(new).is_some()
                && site.before.lines(site.unquoted()).all(|line| line.text[0] == b'\t')
                && code.contains(&b':')
                && !code.contains(&b';')
        }
        Language::Yaml => code.ends_with(b":") || code.starts_with(b"- name:"),
        language if language.has_sections() => Header::at(site.after, new).is_some(),
        _ => code.ends_with(b":") || code.ends_with(b"{"),
    };
    (is_header && has_lost_body).then(|| site.object(Flaw::DropsBody(old.shown()), new.rows()))
}

/// An element's opening tag is replaced by a whole element, and the old children stay below it.
pub fn closed_element(site: &Site<'_>) -> Option<Objection> {
    let (old, below) = (site.last_old?, site.below?);
    let first = site.after.code(site.new.clone()).next()?;
    let is_closed = site.last_new.is_some_and(|last| last.trimmed.starts_with(b"</") && last.depth() == first.depth());
    let is_header = old.row == site.old.start && old.depth() == first.depth() && below.depth() > old.depth();
    (is_closed && is_header && site.before.block(old).is_some())
        .then(|| site.object(Flaw::KeepsOldBody(old.shown()), site.new.end - 1..below.row + 1))
}

/// No parser reads the code in a document or in a string, so there a header that gives way to a closed block is found here.
pub fn closed_in_sample(site: &Site<'_>) -> Option<Objection> {
    let header = site.last_old.filter(|old| old.trimmed.ends_with(b"{"))?;
    let closer = site.last_new.filter(|new| new.trimmed == b"}" && new.depth() == header.depth())?;
    let below = site.below.filter(|below| below.depth() > header.depth())?;
    (site.language.is_prose() || !site.before.is_code(header))
        .then(|| site.object(Flaw::KeepsOldBody(header.shown()), closer.row..below.row + 1))
}

/// The same for a Python function in a document: its header gives way to a function, and the old body stays below that.
pub fn rewritten_in_sample(site: &Site<'_>) -> Option<Objection> {
    let is_header =
        |line: &SourceLine<'_>| is_among(first_word(line.trimmed), "def async") && line.trimmed.ends_with(b":");
    let header = site.last_old.filter(|old| site.language.is_prose() && is_header(old))?;
    let below = site.below.filter(|below| below.depth() > header.depth())?;
    let written = Vec::from_iter(site.after.lines(site.new.clone()));
    let body = &written[written.iter().rposition(|line| line.depth() <= header.depth())? + 1..];
    let last = last_statement(body).filter(|last| last.depth() == below.depth())?;
    (leaves(last) || body[0].equals(below))
        .then(|| site.object(Flaw::KeepsOldBody(header.shown()), last.row..below.row + 1))
}

/// Whether the lines under the new header are a whole body, and not just new first lines for the old one.
///
/// `below` is the first line of the old body that stays.
pub fn rewrites_body(site: &Site<'_>, old: Header<'_>, new: Header<'_>, below: SourceLine<'_>) -> bool {
    let quotes_body = site.before.code(old.block.body..site.old.end).next().is_some();
    if !quotes_body && starts_docstring(below.text) {
        return site.after.code(new.block.body..site.new.end).next().is_some();
    }
    let mut written = new.body(site.after, site.new.end);
    // Lines may move in from above the header, as into a `try`.
    written.retain(|line| site.before.lines(site.old.start..old.line.row).all(|moved| moved.trimmed != line.trimmed));
    let mut kept = old.body(site.before, old.block.end);
    kept.retain(|line| line.row >= below.row);
    let (Some(last), Some(old_last)) = (last_statement(&written), last_statement(&kept)) else { return false };

    let is_same = |left: SourceLine<'_>, right: SourceLine<'_>| left.equals(right) && left.has_words();
    let starts_alike = is_same(written[0], below);
    let ends_alike = is_same(written[written.len() - 1], kept[kept.len() - 1]);
    let is_as_long = written.len() >= kept.len();
    match site.language {
        Language::Python if leaves(last) && below.depth() == last.depth() => true,
        Language::Python if quotes_body => ends_alike && is_as_long,
        _ if is_label(new.line) && !quotes_body && (leaves(last) || last.trimmed == b"break;") => true,
        _ if quotes_body => false,
        Language::Python | Language::Makefile => {
            let is_stub =
                kept.len() == 1 && (matches!(below.trimmed, b"pass" | b"...") || below.trimmed.starts_with(b"raise "));
            let does_its_work = last.is_version_of(old_last) || !prepares(site, last, &kept);
            starts_alike || ends_alike || is_stub || is_as_long && does_its_work
        }
        // Keys that stand twice are another check's to find.
        _ => {
            let mut items =
                written.iter().filter(|line| line.depth() == below.depth() && !line.trimmed.contains(&b':'));
            starts_alike && ends_alike || items.any(|item| kept.iter().any(|old| is_same(*item, *old)))
        }
    }
}

/// The first line of a body's last statement.
fn last_statement<'a>(body: &[SourceLine<'a>]) -> Option<SourceLine<'a>> {
    let margin = body.first()?.depth();
    body.iter().copied().rfind(|line| line.depth() == margin && !line.closes())
}

/// Whether nothing below the statement would run.
pub fn leaves(line: SourceLine<'_>) -> bool {
    is_among(first_word(line.trimmed), "return raise")
}

/// Whether a statement only makes ready for `rest`: a guard, an import, or a value for a name that `rest` does not set.
fn prepares(site: &Site<'_>, statement: SourceLine<'_>, rest: &[SourceLine<'_>]) -> bool {
    let target = |line: SourceLine<'_>| {
        let code = site.after.masked(line);
        let end = code.iter().position(|byte| b"=(".contains(byte)).filter(|&at| code[at] == b'=')?;
        Some(code[..end].trim_ascii().to_vec())
    };
    match target(statement) {
        _ if is_among(first_word(statement.trimmed), "if assert import from global nonlocal") => true,
        Some(name) => rest.iter().all(|line| target(*line).as_ref() != Some(&name)),
        None => false,
    }
}
