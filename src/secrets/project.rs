//! The values that a project's secret files and the environment hold. They are masked wherever they stand.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::{env, fmt};

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::find::{apart, find, is_distinct, searcher};
use super::looks::{looks_generated, looks_like_key, looks_made_up};
use super::passwords::{is_strong_password, looks_like_password};
use super::place::replaced;
use super::search::secret_files;
use super::stand_ins::is_placeholder;
use super::{TextKind, key};
use crate::workspace::Workspace;

/// What a URL holds only in escaped form.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Passwords for a developer's own machine. Masking them would hide every mention of the product or the user.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "admin", "changeme", "database", "default", "development", "docker", "guest", "local", "localhost", "minioadmin",
    "mongo", "mysql", "postgres", "postgresql", "production", "rabbitmq", "redis", "root", "secret", "testing", "user",
];

/// The default knows no value, and masks only what shows by its shape or its name.
#[derive(Default)]
pub struct ProjectSecrets {
    values: Vec<(String, Reach)>,
    finder: Option<AhoCorasick>,
}

/// Where a value is masked, from the widest reach to the narrowest. Each one includes a program's output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// Nothing else looks like it.
    Anywhere,
    /// It could be an ordinary word, so in a file only a whole string counts.
    Strings,
    /// It may be a mere setting, such as `us-east-1`, which code has good reason to repeat.
    Output,
}

impl ProjectSecrets {
    pub fn of(workspace: &Workspace) -> Self {
        Self::at(workspace.checkout())
    }

    /// Reads the secret files below `root`, and this process's environment.
    pub fn at(root: &Path) -> Self {
        let variables = env::vars_os().map(|(name, value)| format!("{}={}\n", name.display(), value.display()));
        Self::from_texts(&secret_files(root), &variables.collect::<String>())
    }

    /// `environment` has a `NAME=value` on each line.
    pub(super) fn from_texts(files: &[(String, String)], environment: &str) -> Self {
        let mut values: Vec<(String, Reach)> = Vec::new();
        let in_files = files.iter().flat_map(|(name, text)| found_in(text, TextKind::of(name)));
        for secret in in_files.chain(found_in(environment, TextKind::Settings)) {
            values.extend(reach(secret).map(|reach| (secret.into(), reach)));
        }
        // In such a file, a value needs no telling name.
        for line in files.iter().filter(|(_, text)| !text.contains("-----BEGIN ")).flat_map(|(_, text)| text.lines()) {
            let value = line.split_once(['=', ':']).map_or(line, |(_, value)| value).trim_matches(is_padding);
            let fields = line.split(|it| is_padding(it) || ":;/".contains(it)).filter(|field| !field.contains('='));
            let distinctive = fields.chain([value]).filter(|field| is_distinctive(field));
            values.extend(distinctive.map(|field| (field.into(), Reach::Anywhere)));
            values.extend(is_distinct(value.as_bytes()).then(|| (value.into(), Reach::Output)));
        }
        let sure = values.iter().filter(|(_, reach)| *reach == Reach::Anywhere);
        let encoded: Vec<String> = sure.flat_map(|(value, _)| encodings(value)).collect();
        values.extend(encoded.into_iter().map(|value| (value, Reach::Anywhere)));
        values.sort_unstable();
        values.dedup_by(|next, kept| next.0 == kept.0);
        let finder = (!values.is_empty()).then(|| searcher(values.iter().map(|(value, _)| value)));
        Self { values, finder }
    }

    /// What a program printed, with its secrets masked. Lines keep their numbers.
    pub fn mask_output<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked(text, self.places_in_output(text))
    }

    pub(super) fn places_in_output(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = find(text.as_bytes(), &[TextKind::Excerpt]);
        secrets.extend(self.copies(text, Reach::Output));
        apart(secrets)
    }

    /// A text that quotes files, such as search results.
    pub fn mask_excerpt<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_as(text, &[TextKind::Excerpt]).0
    }

    /// One file's part of a git diff. `whole` is the same with all the file's lines as context, since the name that
    /// makes a line secret may stand far above it.
    pub(crate) fn mask_diff(&self, diff: &str, whole: &str) -> String {
        let source = TextKind::of(diff.lines().next().unwrap_or_default().trim_end_matches('"'));
        let mut masked_lines: HashMap<&str, String> = HashMap::default();
        for mark in ['-', '+'] {
            let hunk = whole.lines().skip_while(|line| !line.starts_with("@@"));
            let side: Vec<&str> = hunk.filter_map(|line| line.strip_prefix([' ', mark])).collect();
            let text = side.join("\n");
            let masked = self.mask_as(&text, &[source]).0;
            let changed = side.into_iter().zip(masked.split('\n')).filter(|(real, masked)| real != masked);
            masked_lines.extend(changed.map(|(real, masked)| (real, masked.into())));
        }
        let lines = diff.split_inclusive('\n').map(|line| {
            let real = line.strip_prefix([' ', '-', '+']).unwrap_or_default().trim_end_matches(['\r', '\n']);
            let masked = masked_lines.get(real).map(|masked| [&line[..1], masked, &line[1 + real.len()..]].concat());
            masked.map_or(Cow::from(line), Cow::from)
        });
        self.mask_as(&lines.collect::<String>(), &[source, TextKind::Excerpt]).0.into_owned()
    }

    /// The whole text of the file at `path`, as a pack shows it. Lines keep their numbers.
    pub fn mask_file<'a>(&self, path: &str, text: &'a str) -> Cow<'a, str> {
        self.mask_as(text, &[TextKind::of(path)]).0
    }

    /// The text with whatever is a secret in one of these sources masked, and the number of masks.
    pub(crate) fn mask_as<'a>(&self, text: &'a str, sources: &[TextKind]) -> (Cow<'a, str>, usize) {
        let secrets = self.places(text, sources);
        let count = secrets.len();
        (masked(text, secrets), count)
    }

    /// Where [`Self::mask_as`] puts its masks.
    pub(super) fn places(&self, text: &str, sources: &[TextKind]) -> Vec<Range<usize>> {
        let mut secrets = find(text.as_bytes(), sources);
        secrets.extend(self.copies(text, Reach::Strings));
        apart(secrets)
    }

    /// Where the values stand that have at least this reach.
    fn copies(&self, text: &str, least: Reach) -> Vec<Range<usize>> {
        let mut copies = Vec::new();
        let mut from = 0;
        while let Some(found) = self.finder.as_ref().and_then(|finder| finder.find(&text.as_bytes()[from..])) {
            let place = from + found.start()..from + found.end();
            let neighbours = [text[..place.start].chars().next_back(), text[place.end..].chars().next()];
            let counts = match self.values[found.pattern()].1 {
                Reach::Anywhere => true,
                _ if least == Reach::Output => !neighbours.iter().flatten().any(|it| it.is_alphanumeric()),
                Reach::Strings => neighbours.iter().all(|it| matches!(it, Some('"' | '\'' | '`'))),
                Reach::Output => false,
            };
            // A value that does not count here may hold one that does, as a URL holds its password.
            from = if counts { place.end } else { place.start + 1 };
            copies.extend(counts.then_some(place));
        }
        copies
    }
}

/// Shows no value.
impl fmt::Debug for ProjectSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ProjectSecrets").finish_non_exhaustive()
    }
}

fn masked(text: &str, secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() { text.into() } else { replaced(text, secrets, key::mask_of).into() }
}

fn found_in(text: &str, source: TextKind) -> impl Iterator<Item = &str> {
    find(text.as_bytes(), &[source, TextKind::Excerpt]).into_iter().map(|secret| &text[secret])
}

/// How far to look for copies of a secret. One that is short or common has too many.
fn reach(secret: &str) -> Option<Reach> {
    let is_word = secret.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    match secret.len() {
        _ if COMMON_WORDS.contains(&secret.to_ascii_lowercase().as_str()) => None,
        0..6 => None,
        6..8 => Some(Reach::Strings),
        8..16 if is_word => Some(Reach::Strings),
        _ => Some(Reach::Anywhere),
    }
}

/// Whether a value in a secret file shows by its own look that it is no mere setting.
fn is_distinctive(value: &str) -> bool {
    let value = value.as_bytes();
    let is_generated = looks_generated(value) && !value.contains(&b':');
    let is_password = || is_strong_password(value) || looks_made_up(value) || looks_like_key(value);
    !is_placeholder(value) && (is_generated || (looks_like_password(value) && is_password()))
}

fn is_padding(character: char) -> bool {
    matches!(character, ' ' | '\t' | '"' | '\'' | ',')
}

/// The value as a URL, a JSON string and a Kubernetes manifest hold it.
fn encodings(value: &str) -> [String; 3] {
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
    [utf8_percent_encode(value, RESERVED).to_string(), escaped, BASE64_STANDARD.encode(value)]
}
