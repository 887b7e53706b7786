//! Puts masks in the place of secrets, and secrets back in the place of masks.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use memchr::memmem;

use super::find::searcher;
use super::place::{replaced, run};
use super::project::ProjectSecrets;
use super::{MASK_PREFIX, TextKind, key};

/// Any text with the secrets masked that show by their shape or name. Lines keep their numbers.
pub fn mask(text: &str) -> Cow<'_, str> {
    ProjectSecrets::default().mask_output(text)
}

/// The same for the whole text of the file at `path`. [`ProjectSecrets::mask_file`] masks more.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    ProjectSecrets::default().mask_file(path, text)
}

/// The secrets of some files, by every mask that a model may have been shown for them.
pub struct Secrets<'a> {
    by_mask: HashMap<String, &'a str>,
    pub(super) finder: OnceCell<AhoCorasick>,
}

impl<'a> Secrets<'a> {
    /// From each file's path and text, in no project.
    pub fn of(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::in_project(&ProjectSecrets::default(), files)
    }

    /// With the copies of the project's values that these files hold.
    pub fn in_project(project: &ProjectSecrets, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let secrets = files.into_iter().flat_map(|(path, text)| {
            let places = project.places(text, &[TextKind::of(path)]).into_iter().chain(project.places_in_output(text));
            places.map(|secret| &text[secret])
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

/// Where masks stand in a text, also those that a model garbled, cut short or made up.
pub fn masks_in(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let stem = MASK_PREFIX.trim_end_matches('_');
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
