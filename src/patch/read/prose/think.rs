//! Reasoning blocks, whose drafts are no part of the answer.

use crate::patch::read::cursor::{Cursor, InputLine};
use crate::patch::{FaultKind, Patch};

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
pub fn may_close(text: &str) -> bool {
    let is_a_word = |tag: &str| {
        let after = text.split_once(&format!(" {tag} ")).unwrap_or_default().1;
        after.starts_with(char::is_lowercase) && !after.contains(tag)
    };
    text.contains("</")
        && TAGS.iter().any(|(opener, closer)| holds(text, closer) && !text.contains(opener) && !is_a_word(closer))
}

pub fn unopened_end(lines: &[InputLine<'_>]) -> Option<usize> {
    lines.iter().take_while(|line| opens(line.text).is_none()).position(|line| closes(line.text))
}

/// Moves past the block that opens on the line `opener` and ends with the tag `closer`.
pub fn skip<'a>(opener: InputLine<'a>, closer: &str, cursor: &mut Cursor<'a>, patch: &mut Patch<'a>) {
    let last = if opener.text.contains(closer) { Some(opener) } else { cursor.find(|line| holds(line.text, closer)) };
    match last.and_then(|line| Some(line.start + line.text.rfind(closer)? + closer.len())) {
        Some(after) => cursor.move_to(after),
        None => patch.fault(FaultKind::CutOff("its reasoning block is never closed"), opener.span()),
    }
}
