//! Finds secrets, and puts masks in their place.
//!
//! A mask is a keyed hash of its secret. So a file and the user's key are enough to turn it back, and the
//! model's provider cannot test guesses against it.

mod arguments;
mod assignment;
mod files;
mod find;
mod key;
mod named;
mod shapes;
#[cfg(test)]
mod tests;
mod withheld;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use memchr::memmem;

pub use files::is_secret_file;
use find::{apart, find, searcher};
use shapes::run;
pub use withheld::mask_withheld;

/// How every mask starts.
pub const PREFIX: &str = "AP_MASKED_";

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
