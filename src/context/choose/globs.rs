//! The one glob syntax: a line of `.gitignore`, in which `{a,b}` works too.

use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashSet;
use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use crate::context::ContextError;

const MOST_ALTERNATIVES: usize = 1024;
const CASE: Case = if cfg!(windows) { Case::Fold } else { Case::Sensitive };

/// Patterns for paths from the root. The last that matches decides, and one that starts with `!` says no.
pub struct Globs(Vec<Pattern>);

impl Globs {
    /// For paths that are not known yet. A pattern such as `app/[id]` matches that very name too.
    pub fn new(patterns: &[String]) -> Result<Self, ContextError> {
        let mut globs = Vec::new();
        for pattern in patterns {
            let pattern = &with_slashes(pattern);
            globs.extend(parse(pattern)?);
            if may_be_name(pattern) {
                globs.extend(parse(&with_names_escaped(pattern, |name| !name.contains(['*', '?', '\\'])))?);
            }
        }
        Ok(Self(globs))
    }

    /// A name that one of the paths has is only a name: if there is a folder `[id]`, `app/[id]` does not match `app/i`.
    /// The paths are listed only if a pattern could be read both ways.
    pub fn among<Paths: IntoIterator<Item: AsRef<str>>>(
        patterns: &[String],
        paths: impl FnOnce() -> Paths,
    ) -> Result<Self, ContextError> {
        let mut names = HashSet::<String>::default();
        if patterns.iter().any(|pattern| may_be_name(pattern)) {
            for path in paths() {
                names.extend(path.as_ref().split('/').filter(|name| may_be_name(name)).map(String::from));
            }
        }
        let escaped = |pattern| with_names_escaped(&with_slashes(pattern), |name| names.contains(name));
        let parsed = patterns.iter().map(|pattern| parse(&escaped(pattern)));
        Ok(Self(parsed.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// [`Globs::among`] the files and folders at `root`.
    pub fn in_project(patterns: &[String], root: &Path) -> Result<Self, ContextError> {
        Self::among(patterns, || names_below(root))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a file matches, or a folder above it. The path of a folder ends in `/`.
    pub fn matches(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        folders.any(|folder| self.matches_entry(folder, true))
            || !path.ends_with('/') && self.matches_entry(path, false)
    }

    /// Whether it matches itself, whatever holds for the folders above it.
    pub(super) fn matches_entry(&self, path: &str, is_folder: bool) -> bool {
        last_match(&self.0, path, is_folder, CASE).is_some_and(|pattern| !pattern.is_negative())
    }
}

pub(super) fn last_match<'a>(patterns: &'a [Pattern], path: &str, is_folder: bool, case: Case) -> Option<&'a Pattern> {
    if patterns.is_empty() || path.is_empty() || path.starts_with('/') {
        return None;
    }
    let (name, path) = (path.rfind('/').map(|slash| slash + 1), path.as_bytes().as_bstr());
    let matches =
        |it: &&Pattern| it.matches_repo_relative_path(path, name, Some(is_folder), case, Mode::NO_MATCH_SLASH_LITERAL);
    patterns.iter().rfind(matches)
}

/// Whether a pattern matches a word that is no path, so that `*` takes slashes too.
pub fn matches_word(pattern: &str, word: &str) -> bool {
    gix_glob::wildmatch(pattern.into(), word.into(), Mode::empty())
}

/// The pattern that matches only this text.
pub fn escape_glob(text: &str) -> String {
    let escaped = text.chars().flat_map(|it| r"\*?[]{}".contains(it).then_some('\\').into_iter().chain([it]));
    escaped.collect()
}

/// A typed path or pattern, with `/` between its names.
pub(super) fn with_slashes(typed: &str) -> String {
    if cfg!(windows) { from_windows_spelling(typed) } else { typed.into() }
}

/// A backslash parts names, as in `src\*.rs` and `app\[id]`, unless it escapes a bracket, as in `app/\[id\]`.
fn from_windows_spelling(typed: &str) -> String {
    let mut pieces = typed.split('\\');
    let mut pattern = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let is_escape = match piece.chars().next() {
            Some('[') => !piece.contains(']'),
            Some('{') => !piece.contains('}'),
            first => matches!(first, Some(']' | '}')),
        };
        pattern.extend([if is_escape { "\\" } else { "/" }, piece]);
    }
    // Windows PowerShell hands `'.\a b\'` over as `.\a b"`.
    match pattern.strip_suffix('"') {
        Some(folder) => format!("{folder}/"),
        None => pattern,
    }
}

/// The names in each folder that git does not ignore.
fn names_below(root: &Path) -> impl Iterator<Item = String> {
    let walk = ignore::WalkBuilder::new(root).hidden(false).filter_entry(|entry| entry.file_name() != ".git").build();
    let folders = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let entries = folders.flat_map(|folder| std::fs::read_dir(folder.path())).flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn may_be_name(pattern: &str) -> bool {
    pattern.contains(['[', '{'])
}

fn with_names_escaped(pattern: &str, is_name: impl Fn(&str) -> bool) -> String {
    let (negation, pattern) = pattern.split_at(usize::from(pattern.starts_with('!')));
    let names = pattern.split('/').map(|name| if is_name(name) { escape_glob(name) } else { name.into() });
    [negation, &Vec::from_iter(names).join("/")].concat()
}

fn parse(pattern: &str) -> Result<Vec<Pattern>, ContextError> {
    let (negation, rest) = pattern.split_at(usize::from(pattern.starts_with('!')));
    // The slash anchors all alternatives alike, as in `{src/*.rs,build.rs}`.
    let anchor = if rest.trim_end_matches('/').contains('/') { "/" } else { "" };
    let rest = rest.trim_start_matches("./").trim_start_matches('/');
    let alternatives = alternatives(rest).map_err(|problem| ContextError::pattern(pattern, problem))?;
    Ok(alternatives.iter().filter_map(|it| gix_glob::parse([negation, anchor, it].concat())).collect())
}

/// `a.py` and `a.rs` for `a.{py,rs}`.
fn alternatives(pattern: &str) -> Result<Vec<String>, &'static str> {
    let (mut waiting, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = waiting.pop() {
        match first_braces(&pattern)?.as_slice() {
            [] => done.push(pattern),
            marks => {
                let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                waiting.extend(marks.windows(2).map(|ends| [before, &pattern[ends[0] + 1..ends[1]], after].concat()));
            }
        }
        if waiting.len() + done.len() > MOST_ALTERNATIVES {
            return Err("its braces give too many alternatives");
        }
    }
    Ok(done)
}

/// Where the first `{` stands, its commas, and its `}`.
fn first_braces(pattern: &str) -> Result<Vec<usize>, &'static str> {
    let (mut marks, mut depth) = (Vec::new(), 0);
    let mut characters = pattern.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '[' => {
                // A `]` that comes first is a member of the class.
                characters.next_if(|(_, it)| "!^".contains(*it));
                characters.next();
                characters.find(|(_, it)| *it == ']').ok_or("a `[` is not closed")?;
            }
            '{' => {
                marks.extend((depth == 0).then_some(at));
                depth += 1;
            }
            ',' if depth == 1 => marks.push(at),
            '}' if depth == 1 => return Ok([marks, vec![at]].concat()),
            '}' if depth > 1 => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(marks) } else { Err("a `{` is not closed") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_a_backslash_parts_names_unless_it_escapes_a_bracket() {
        for (typed, meant) in [
            (r".\src\sub\", "./src/sub/"),
            (r"!src/a\**\*.{rs,py}", "!src/a/**/*.{rs,py}"),
            (r"app\[id]\{a,b}", "app/[id]/{a,b}"),
            (r#".\my files""#, "./my files/"),
        ] {
            assert_eq!(from_windows_spelling(typed), meant);
        }
        let escaped = escape_glob("app/[id]/{a}/[b");
        assert_eq!(from_windows_spelling(&escaped), escaped);
    }
}
