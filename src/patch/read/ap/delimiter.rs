//! Which lines of plain AP are directives, as opposed to text.

use super::directive::{Directive, Keyword, has_drifted, is_standard_id, split_id, with_any_id};
use crate::patch::read::cursor::{Cursor, split_margin};

/// A line that ends a value.
#[derive(Clone, Copy)]
pub(super) enum Delimiter<'a> {
    Live { directive: Directive<'a>, drifted: bool },
    Commented(Option<Keyword>),
    Unknown,
}

pub(super) fn is_for_chat(mark: Delimiter<'_>) -> bool {
    matches!(mark, Delimiter::Live { directive: Directive { keyword: Keyword::Chat(_), .. }, .. })
}

pub(super) const COMMENT_MARKS: [char; 5] = ['#', '/', '*', ' ', '\t'];
#[inline]
pub(super) fn mark<'a>(id: &str, text: &'a str) -> Option<Delimiter<'a>> {
    match text.strip_prefix(id).and_then(|rest| Directive::bare(rest.strip_prefix(' ')?)) {
        Some(directive) if !id.is_empty() => Some(Delimiter::Live { directive, drifted: false }),
        _ if text.is_empty() => None,
        _ => unusual_mark(id, text),
    }
}

fn unusual_mark<'a>(id: &str, text: &'a str) -> Option<Delimiter<'a>> {
    if text.starts_with(['#', '/']) {
        let rest = text.trim_start_matches(['#', '/']);
        return match mark(id, rest.trim_start_matches(COMMENT_MARKS))? {
            Delimiter::Live { directive, .. } => Some(Delimiter::Commented(Some(directive.keyword))),
            _ => rest.starts_with(id).then_some(Delimiter::Commented(None)),
        };
    }
    // `-- ID FILE` or `**ID FILE**` may be a directive or a commented-out one, but is hardly text. So it is refused.
    let unmarked = ["--", ";", "<!--", "**"].into_iter().find_map(|opener| text.strip_prefix(opener));
    if let Some(rest) = unmarked.filter(|_| is_standard_id(id)).and_then(|it| it.trim_start().strip_prefix(id)) {
        return Directive::parse(rest.trim_matches([' ', '*'])).map(|_| Delimiter::Unknown);
    }
    if let Some(directive) = text.strip_prefix(id).filter(|_| is_standard_id(id)).and_then(Directive::parse) {
        return Some(Delimiter::Live { directive: Directive { well_spelled: false, ..directive }, drifted: false });
    }
    let Some((word, rest)) = split_id(text) else {
        return (is_standard_id(id) && text.trim_end() == id).then_some(Delimiter::Unknown);
    };
    if word == id {
        return Some(
            Directive::parse(rest)
                .map_or(Delimiter::Unknown, |directive| Delimiter::Live { directive, drifted: false }),
        );
    }
    let directive = Directive::parse(rest).filter(|_| has_drifted(id, word))?;
    Some(Delimiter::Live { directive, drifted: true })
}

pub fn is_taken_for_a_directive(id: &str, line: &str) -> bool {
    mark(id, line.trim_ascii_start()).is_some()
}

/// Whether the line would be read as a directive where no text is expected, whatever the patch's ID.
pub fn is_a_stray_directive(line: &str) -> bool {
    with_any_id(line).is_some()
}

/// Whether a line of prose is a directive of the patch above, set in bold.
pub fn is_in_bold(id: &str, text: &str) -> bool {
    let inner = text.strip_prefix("**").and_then(|text| text.trim_end().strip_suffix("**"));
    inner.and_then(with_any_id).is_some_and(|(own, directive)| own == id && directive.keyword != Keyword::End)
}

/// The ID of the patch that starts or goes on at `text`, a line of prose with `below` after it.
/// `known` is the ID of the patch above.
pub fn starts<'a>(known: &'a str, text: &'a str, below: &Cursor<'a>) -> Option<&'a str> {
    let Some((id, directive)) = with_any_id(text) else {
        let is_shouted = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        return split_id(text).filter(|(id, rest)| *id == known && is_shouted(rest.trim_end())).map(|_| known);
    };
    let ahead = || below.significant().take(3).map(|line| with_any_id(split_margin(line.text).1));
    let is_own = |(other, _): (&str, _)| other == id || has_drifted(id, other);
    let plain = directive.argument.is_empty()
        || directive.keyword == Keyword::File
        || (matches!(directive.keyword, Keyword::Chat(_)) && directive.well_spelled);
    match directive.keyword {
        Keyword::Header => match ahead().next().flatten() {
            Some(next) => is_own(next).then_some(id),
            None => (is_standard_id(id) || ahead().flatten().any(is_own)).then_some(id),
        },
        Keyword::End => None,
        _ if plain && (id == known || has_drifted(known, id)) => Some(known),
        _ if plain && is_standard_id(id) => Some(id),
        Keyword::File if ahead().flatten().any(|next| is_own(next) && next.1.well_spelled) => Some(id),
        _ => None,
    }
}
