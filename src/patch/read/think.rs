//! Reasoning blocks, whose drafts are no part of the answer.

use super::cursor::Line;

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
pub fn holds(text: &str, tag: &str) -> bool {
    text.rfind(tag).is_some_and(|at| !text[..at].ends_with(['`', '"', '\'']))
}

pub fn may_close(text: &str) -> bool {
    text.contains("</") && TAGS.iter().any(|(opener, closer)| holds(text, closer) && !text.contains(opener))
}

pub fn unopened_end(lines: &[Line<'_>]) -> Option<usize> {
    lines.iter().take_while(|line| opens(line.text).is_none()).position(|line| closes(line.text))
}
