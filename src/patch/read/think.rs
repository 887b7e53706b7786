//! Reasoning blocks, whose drafts are no part of the answer.

use super::Reader;
use super::cursor::Line;
use crate::patch::FaultKind;

const TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
];

/// The tag that will close the block that this line opens.
pub fn opens(text: &str) -> Option<&'static str> {
    TAGS.iter().find(|(opener, _)| text.starts_with(opener)).map(|(_, closer)| *closer)
}

/// Some chat templates write the opening tag themselves, so the answer has only the closing one.
pub fn closes(text: &str) -> bool {
    TAGS.iter().any(|(_, closer)| text.trim_end() == *closer)
}

/// Whether the line has the tag, other than in quotes.
fn holds(text: &str, tag: &str) -> bool {
    text.rfind(tag).is_some_and(|at| !text[..at].ends_with(['`', '"', '\'']))
}

/// A tag in the middle of a sentence is only spoken of.
fn may_close(text: &str) -> bool {
    let is_a_word = |tag: &str| {
        let after = text.split_once(&format!(" {tag} ")).unwrap_or_default().1;
        after.starts_with(char::is_lowercase) && !after.contains(tag)
    };
    text.contains("</")
        && TAGS.iter().any(|(opener, closer)| holds(text, closer) && !text.contains(opener) && !is_a_word(closer))
}

pub fn unopened_end(lines: &[Line<'_>]) -> Option<usize> {
    lines.iter().take_while(|line| opens(line.text).is_none()).position(|line| closes(line.text))
}

impl<'a> Reader<'a> {
    pub(super) fn skip_reasoning(&mut self, opener: Line<'a>, closer: &str) {
        let is_last = |line: &Line<'_>| holds(line.text, closer);
        let last = if opener.text.contains(closer) { Some(opener) } else { self.cursor.find(is_last) };
        match last.and_then(|line| Some(line.start + line.text.rfind(closer)? + closer.len())) {
            Some(after) => self.cursor.move_to(after),
            None => self.patch.fault(FaultKind::CutOff("its reasoning block is never closed"), opener.span()),
        }
    }

    /// Starts afresh if `line` closes a block that was never opened.
    pub(super) fn drop_drafts(&mut self, line: Line<'a>) {
        if closes(line.text) {
            *self = Self::new(self.cursor.clone(), self.only);
        } else if self.format.is_some() && may_close(line.text) {
            // The patches above may have been drafts.
            self.patch.fault(FaultKind::UnclearEnd, line.span());
        }
    }
}
