//! Finds the line at which a patch starts, and its format.

use super::ap::quoted;
use super::cursor::Cursor;
use super::diff::{envelope, file_header};
use super::{ap, diff, search_replace};
use crate::patch::Format;

pub enum Start<'a> {
    Ap(&'a str),
    Quoted,
    Diff,
    Hunk,
    SearchReplace,
    Envelope,
}

/// Tells where a patch starts, by what the answer has shown so far.
#[derive(Clone, Copy)]
pub struct Recogniser<'a> {
    pub only: Option<Format>,
    pub ap_id: &'a str,
    pub has_quoted: bool,
}

impl<'a> Recogniser<'a> {
    pub fn start_of(self, text: &'a str, below: &Cursor<'a>) -> Option<(Format, Start<'a>)> {
        let wanted = |format| self.only.is_none_or(|only| only == format);
        if wanted(Format::Ap) {
            if let Some(id) = ap::starts(self.ap_id, text, below) {
                return Some((Format::Ap, Start::Ap(id)));
            }
            if quoted::starts(text, below, self.has_quoted) {
                return Some((Format::Ap, Start::Quoted));
            }
        }
        let start = match text.as_bytes().first()? {
            b'*' if envelope::starts(text) => (Format::Envelope, Start::Envelope),
            _ if search_replace::opens(text).is_some() || search_replace::closes(text) => {
                (Format::SearchReplace, Start::SearchReplace)
            }
            b'@' if diff::starts_hunk(text, below) => (Format::Diff, Start::Hunk),
            _ if file_header::starts(text, below) => (Format::Diff, Start::Diff),
            _ => return None,
        };
        wanted(start.0).then_some(start)
    }
}
