//! Finds secrets, and puts masks in their place.
//!
//! A mask is a keyed hash of its secret. So a file and the user's key are enough to turn it back, and the
//! model's provider cannot test guesses against it.

mod arguments;
mod assignment;
mod files;
mod key;
mod named;
mod shapes;
#[cfg(test)]
mod tests;
mod withheld;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use foldhash::HashMap;
use memchr::memmem;

pub use files::is_secret_file;
use named::HINTS;
use shapes::{ISSUED, run};
pub use withheld::mask_withheld;

/// How every mask starts.
pub const PREFIX: &str = "AP_MASKED_";

const KEY_HEADERS: [&str; 2] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
const LEADS: &[&str] = &["://", "Bearer ", " -u ", " -p", ":AA", "sig=", "IDENTIFIED BY ", "login(", "auth=(", "Auth("];

/// What a text is, which decides what counts as a value in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A whole file of a program.
    Code,
    /// A whole env, ini or YAML file, where a value without quotes runs to the end of its line.
    Settings,
    /// Any other whole file.
    Document,
    /// Anything else: a command's output, search results, a part of a diff.
    Excerpt,
}

impl Source {
    pub fn of(path: &str) -> Self {
        match path {
            _ if files::is_source(path) => Self::Code,
            _ if files::is_settings(path) => Self::Settings,
            _ => Self::Document,
        }
    }
}

/// Any text, such as a command's output, with its secrets masked. Lines keep their numbers.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_as(text, &[Source::Excerpt]).0
}

/// The whole text of the file at `path` with its secrets masked, as a pack shows it. Lines keep their numbers.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    mask_as(text, &[Source::of(path)]).0
}

/// The text with whatever is a secret in one of these sources masked, and the number of masks.
pub(super) fn mask_as<'a>(text: &'a str, sources: &[Source]) -> (Cow<'a, str>, usize) {
    let secrets = apart(find(text.as_bytes(), sources));
    let count = secrets.len();
    (if count == 0 { text.into() } else { replaced(text, secrets, key::mask_of).into() }, count)
}

/// The secrets of some files, by every mask that a model may have been shown for them.
pub struct Secrets<'a> {
    by_mask: HashMap<String, &'a str>,
    finder: OnceCell<AhoCorasick>,
}

impl<'a> Secrets<'a> {
    /// From each file's path and text.
    pub fn of(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let secrets = files.into_iter().flat_map(|(path, text)| {
            find(text.as_bytes(), &[Source::of(path), Source::Excerpt]).into_iter().map(|secret| &text[secret])
        });
        Self { by_mask: secrets.map(|secret| (key::mask_of(secret), secret)).collect(), finder: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_mask.is_empty()
    }

    /// The text with these secrets in place of their masks. Other masks stay.
    pub fn unmask(&self, text: &str) -> String {
        replaced(text, masks_in(text.as_bytes()), |mask| self.by_mask.get(mask).copied().unwrap_or(mask).into())
    }

    /// The text with these secrets masked, wherever they stand.
    pub fn mask(&self, text: &str) -> String {
        let finder = self.finder.get_or_init(|| searcher(self.by_mask.values()));
        replaced(text, finder.find_iter(text).map(|found| found.range()), key::mask_of)
    }
}

fn replaced(text: &str, places: impl IntoIterator<Item = Range<usize>>, replace: impl Fn(&str) -> String) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for place in places {
        result.extend([&text[done..place.start], &replace(&text[place.clone()])]);
        done = place.end;
    }
    result + &text[done..]
}

/// Where masks stand in a text, also those that a model garbled, cut short or made up.
pub fn masks_in(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let stem = PREFIX.trim_end_matches('_');
    let lowered = stem.to_ascii_lowercase();
    let starts = memmem::find_iter(text, stem).chain(memmem::find_iter(text, &lowered));
    let mut masks: Vec<_> = starts.filter_map(|start| mask_at(text, start..start + stem.len())).collect();
    masks.sort_unstable_by_key(|mask| mask.start);
    masks.dedup_by(|next, kept| next.start < kept.end);
    masks.into_iter()
}

/// The mask that starts with the letters of the prefix at `stem`.
fn mask_at(text: &[u8], stem: Range<usize>) -> Option<Range<usize>> {
    let rest = match text.get(stem.end) {
        Some(b'_') => {
            let reach = text.len().min(stem.end + 1 + key::DIGITS);
            run(&text[..reach], stem.end + 1, |byte| byte.is_ascii_alphanumeric())
        }
        Some(byte) if byte.is_ascii_alphanumeric() => return None,
        _ => stem.end..stem.end,
    };
    // It takes all the digits to tell a mask from a name such as `ap_masked` or `SWAP_MASKED_BITS`.
    let may_be_a_name =
        text[stem.start].is_ascii_lowercase() || text[..stem.start].last().is_some_and(u8::is_ascii_uppercase);
    let is_whole = rest.len() == key::DIGITS && text[rest.clone()].iter().all(u8::is_ascii_hexdigit);
    (is_whole || !may_be_a_name).then_some(stem.start..rest.end)
}

/// The places that deserve a closer look, in order.
fn signs(text: &[u8]) -> Vec<Match> {
    // The SIMD search compares only as many bytes as its shortest pattern has, so two searches beat one fivefold.
    static SEARCHERS: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
        let issued = ISSUED.iter().map(|(prefix, _)| prefix);
        let all = issued.chain(HINTS).chain(&KEY_HEADERS).chain(LEADS);
        [true, false].map(|is_short| searcher(all.clone().filter(|sign| (sign.len() < 4) == is_short)))
    });
    let mut signs: Vec<Match> = SEARCHERS.iter().flat_map(|searcher| searcher.find_iter(text)).collect();
    signs.sort_by_key(Match::start);
    signs
}

/// Where the secrets stand, in order for each source. None spans lines.
fn find(text: &[u8], sources: &[Source]) -> Vec<Range<usize>> {
    let signs = signs(text);
    sources.iter().flat_map(|&source| find_at(text, &signs, source)).collect()
}

fn find_at(text: &[u8], signs: &[Match], source: Source) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let (mut token_end, mut name_end) = (0, 0);
    for sign in signs {
        if found.last().is_some_and(|last| last.contains(&sign.start())) {
            continue;
        }
        let spelling = &text[sign.range()];
        if let Some(&(_, least)) = ISSUED.iter().find(|(prefix, _)| prefix.as_bytes() == spelling) {
            let token = shapes::issued(text, sign.range(), least, &mut token_end);
            let id = token.as_ref().filter(|_| matches!(spelling, b"AKIA" | b"ASIA"));
            found.extend(id.and_then(|id| arguments::aws_secret(text, id.end)));
            found.extend(token);
            continue;
        }
        match spelling {
            b"://" => found.extend(shapes::url_password(text, sign.end())),
            b" -u " => found.extend(shapes::login_password(text, sign.end())),
            b":AA" => found.extend(shapes::bot_token(text, sign.start())),
            b" -p" => found.extend(arguments::option_password(text, sign.end())),
            b"IDENTIFIED BY " => found.extend(arguments::password_at(text, sign.end())),
            b"login(" | b"auth=(" | b"Auth(" => found.extend(arguments::call_password(text, sign.end())),
            b"sig=" if !matches!(text[..sign.start()], [.., b'?' | b'&' | b';']) => {}
            b"Bearer " | b"sig=" => {
                let token = run(text, sign.end(), |byte| byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(&byte));
                found.extend(Some(token).filter(|it| named::looks_generated(&text[it.clone()])));
            }
            [.., b'-'] => found.extend(shapes::key_lines(text, sign.end())),
            _ if sign.start() < name_end => {}
            _ => {
                let before = text[..sign.start()].iter().rev().take_while(|&&byte| named::is_name_byte(byte)).count();
                name_end = run(text, sign.end(), named::is_name_byte).end;
                found.extend(named::assigned(text, sign.start() - before..name_end, source));
            }
        }
    }
    if source == Source::Excerpt {
        found.extend(shapes::stray_key_lines(text));
    }
    // A scan that stopped at its bound may have stopped inside a character.
    for secret in &mut found {
        secret.end = run(text, secret.end, |byte| byte & 0xC0 == 0x80).end;
    }
    found.extend(echoes(text, &found));
    apart(found)
}

/// The other places where the secrets stand. One that could be an ordinary word is not looked for.
fn echoes(text: &[u8], secrets: &[Range<usize>]) -> Vec<Range<usize>> {
    let distinct: Vec<&[u8]> =
        secrets.iter().map(|secret| &text[secret.clone()]).filter(|it| is_distinct(it)).collect();
    if distinct.is_empty() {
        return Vec::new();
    }
    searcher(distinct).find_iter(text).map(|echo| echo.range()).collect()
}

fn is_distinct(secret: &[u8]) -> bool {
    let is_mixed = secret.iter().any(u8::is_ascii_digit) && secret.iter().any(u8::is_ascii_alphabetic);
    secret.len() >= 8 && is_mixed && !named::repeats(secret)
}

fn searcher(patterns: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).expect("the patterns are under 2 GiB")
}

/// In order, with overlapping ones made one.
fn apart(mut secrets: Vec<Range<usize>>) -> Vec<Range<usize>> {
    secrets.sort_unstable_by_key(|secret| secret.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    secrets
}
