//! `AGENTS.md`, `CLAUDE.md` and the files that they import.

/// The paths that a text marks with `@`, as in `see @docs/style.md.` A backslash keeps a blank in one.
pub fn at_paths(text: &str) -> impl Iterator<Item = String> {
    let starts = text
        .match_indices('@')
        .filter(|(at, _)| text[..*at].chars().next_back().is_none_or(|before| before.is_whitespace() || before == '('));
    starts.map(|(at, _)| {
        let rest = &text[at + 1..];
        let end = rest.match_indices(char::is_whitespace).find(|(at, _)| !rest[..*at].ends_with('\\'));
        let path = rest[..end.map_or(rest.len(), |(at, _)| at)].trim_end_matches(['.', ',', ';', ':', '?', '!', ')']);
        path.trim_start_matches("./").replace("\\ ", " ")
    })
}
