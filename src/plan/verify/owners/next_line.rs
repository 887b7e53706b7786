//! Lines that own just the next one: an `if` without braces, a line that ends in `\`, a title over its underline.

use crate::plan::verify::site::{REACH, Site};
use crate::plan::verify::source::{SourceLine, SourceText};
use crate::plan::verify::{Flaw, Objection};
use crate::syntax::{Language, Role, net_brackets};

pub fn check(site: &Site<'_>) -> Option<Objection> {
    takes_next_statement(site)
        .or_else(|| only_looks_owned(site))
        .or_else(|| parts_title(site))
        .or_else(|| joins_strings(site))
}

/// Whether the next line belongs to this one.
pub fn owns_next(source: &SourceText<'_>, line: SourceLine<'_>) -> bool {
    if line.trimmed.ends_with(b"\\") {
        return matches!(source.language, Language::Bash | Language::Dockerfile);
    }
    if !source.language.has_braces() || !(line.trimmed.ends_with(b")") || line.trimmed.ends_with(b"else")) {
        return false;
    }
    let code = source.masked(line);
    let is_control = matches!(Role::of(&code), Role::If | Role::Loop | Role::Branch | Role::Else);
    is_control && !code.starts_with(b"#") && net_brackets(&code) == 0
}

/// The owner above the edit loses its deeper line, and gets one of its own depth.
///
/// ```text
/// if (s > MAX)
///     warn(s);    <- deleted
/// return s;
/// ```
fn takes_next_statement(site: &Site<'_>) -> Option<Objection> {
    let owner = site.above.filter(|&above| owns_next(site.after, above))?;
    let was = site.before.code(site.untouched(owner)?.row + 1..site.old.end + REACH).next()?;
    let now = site.after.code(owner.row + 1..site.new.end + REACH).next()?;
    let is_taken =
        was.depth() > owner.depth() && now.depth() <= owner.depth() && now.has_words() && now.text[0] != b'#';
    let flaw = Flaw::TakesNextLine { header: owner.shown(), line: now.shown() };
    (is_taken && site.after.is_code(owner)).then(|| site.object(flaw, owner.row..now.row + 1))
}

/// A new line is indented as the owned one above it, which has ended.
///
/// ```text
/// if (s > MAX)
///     warn(s);
///     s = MAX;    <- runs in any case
/// ```
fn only_looks_owned(site: &Site<'_>) -> Option<Objection> {
    let is_candidate = |line: &SourceLine<'_>| line.depth() > 0 && line.trimmed[0].is_ascii_alphabetic();
    if !site.language.has_braces() && site.language != Language::Dockerfile {
        return None;
    }
    // A new line above the owned one pushes that out.
    let growing = site.edit.hunks.iter().filter(|hunk| hunk.new.len() > hunk.old.len());
    let pushed = growing.flat_map(|hunk| site.after.lines(hunk.new.end..hunk.new.end + 1));
    let line = site.added().chain(pushed).find(|line| {
        let mut upward = site.after.code(line.row.saturating_sub(2)..line.row).rev();
        let (Some(owned), Some(owner)) = (upward.next(), upward.next()) else { return false };
        let has_ended =
            if site.language.has_braces() { owned.trimmed.ends_with(b";") } else { !owns_next(site.after, owned) };
        is_candidate(line)
            && has_ended
            && owned.depth() == line.depth()
            && (owner.depth() < line.depth() || !site.language.has_braces())
            && owns_next(site.after, owner)
            && !site.alters_one_like(*line)
            && site.after.is_code(*line)
    })?;
    Some(site.object(Flaw::OutsideBlock(line.shown()), line.row - 2..line.row + 1))
}

/// The underline of a reST title stays below other text, or below a second underline.
fn parts_title(site: &Site<'_>) -> Option<Objection> {
    let is_underline = |line: &SourceLine<'_>| {
        line.text.len() > 2 && b"=-~^*#\"".contains(&line.text[0]) && line.text.iter().all(|byte| *byte == line.text[0])
    };
    let below = site.below.filter(|below| site.language == Language::Rst && is_underline(below))?;
    let row = site.untouched(below)?.row;
    let title = site.before.lines(row.checked_sub(1)?..row).next().filter(|title| title.has_words())?;
    let heir = site.after.lines(below.row.checked_sub(1)?..below.row).next();
    let is_parted =
        site.is_insert() && !site.added().any(|line| is_underline(&line)) || heir.is_none_or(|it| is_underline(&it));
    is_parted.then(|| site.object(Flaw::LosesHeader(title.shown()), site.new.start..below.row + 1))
}

/// Python joins two items of a list that no comma parts.
///
/// ```text
/// "admin",
/// "auth"
/// "blog",    <- the content
/// ```
fn joins_strings(site: &Site<'_>) -> Option<Objection> {
    if site.language != Language::Python {
        return None;
    }
    let joins = |upper: SourceLine<'_>, lower: SourceLine<'_>| {
        // The parts of one long string meet at a blank or a line break.
        let ends_item = matches!(upper.trimmed, [b'"' | b'\'', text @ .., b'"' | b'\''] if !matches!(text, [] | [.., b' '] | [.., b'\\', _]));
        let starts_item = matches!(lower.trimmed, [b'"' | b'\'', first, ..] if !b" \"'".contains(first));
        let is_in_list = || {
            let previous = site.after.code(upper.row.saturating_sub(REACH)..upper.row).next_back();
            previous.is_some_and(|line| matches!(line.trimmed, [.., b'['] | [b'"' | b'\'', .., b'"' | b'\'', b',']))
        };
        ends_item && starts_item && upper.depth() == lower.depth() && is_in_list() && site.after.is_code(upper)
    };
    let seams = [site.above.zip(site.added().next()), site.last_new.zip(site.below)];
    let (upper, lower) =
        seams.into_iter().flatten().find(|&(upper, lower)| site.old.is_empty() && joins(upper, lower))?;
    Some(site.object(Flaw::JoinsStrings(upper.shown()), upper.row..lower.row + 1))
}
