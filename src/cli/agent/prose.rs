//! A reply as it arrives, without its patches: those are shown as a diff once they are applied.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};

use super::markdown::{parser, render};
use crate::patch::{self, Action};
use crate::text::Fence;

#[derive(Default)]
pub struct StreamedReply {
    text: String,
    /// How much of the text is printed.
    printed: usize,
    /// Where patches are not applied, they are part of the answer.
    pub keeps_patches: bool,
}

/// Rendered lines.
#[derive(Default)]
pub struct Rendered {
    pub complete: String,
    /// The last block, which further text may change.
    pub growing: String,
    pub has_patch: bool,
}

impl StreamedReply {
    pub fn push(&mut self, piece: &str) {
        self.text.extend(piece.chars().filter(|&it| it != '\r'));
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn clear(&mut self) {
        (self.text, self.printed) = Default::default();
    }

    /// What is new. All from the first patch on waits for the end of the reply.
    pub fn advance(&mut self, width: usize) -> Rendered {
        let rest = &self.text[self.printed..];
        let patch = self.patches().first().map(|patch| patch.start.saturating_sub(self.printed));
        let (complete, growing) = match patch {
            Some(start) => (&rest[..start], ""),
            None => rest.split_at(last_block(&rest[..line_start(rest, rest.len())])),
        };
        let rows = self.block(complete, width);
        self.printed += complete.len();
        Rendered { complete: rows, growing: self.block(growing, width), has_patch: patch.is_some() }
    }

    /// All that is not printed yet. The next piece starts a new reply.
    pub fn finish(&mut self, width: usize) -> String {
        let (mut rest, mut at) = (String::new(), self.printed);
        for patch in self.patches() {
            rest.extend([&self.text[at..patch.start.max(at)], "\n"]);
            at = patch.end.max(at);
        }
        let rendered = self.block(&(rest + &self.text[at..]), width);
        self.clear();
        rendered
    }

    fn block(&self, text: &str, width: usize) -> String {
        let rows = render(text, width);
        if rows.is_empty() || self.printed == 0 { rows } else { format!("\n{rows}") }
    }

    fn patches(&self) -> Vec<Range<usize>> {
        if self.keeps_patches { Vec::new() } else { patches(&self.text) }
    }
}

/// The lines of each patch with their fences, in order.
fn patches(text: &str) -> Vec<Range<usize>> {
    let patch = patch::read(text, None);
    // A plain code block under a path only shows something.
    let edits = patch.files.iter().flat_map(|file| file.edits.iter().map(move |edit| (file, edit)));
    let edits = edits.filter(|(_, edit)| !matches!(edit.action, Action::CodeBlock { .. }));
    let mut spans = Vec::from_iter(edits.flat_map(|(file, edit)| [file.path_span.clone(), edit.span.clone()]));
    spans.extend(patch.directives.iter().cloned());
    spans.sort_by_key(|span| span.start);

    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut is_fence_open = false;
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        let (start, end) = (line_start(text, span.start), line_end(text, span.end - 1));
        let from = ranges.last().map_or(0, |last| last.end);
        if let Some(last) = ranges.last_mut().filter(|_| start < from) {
            // Markdown ends the block at a fence in the patch's content, so its true end is still to come.
            is_fence_open |= end > from;
            last.end = end.max(from);
        } else if let Some(block) = code_block_at(&text[from..], span.start - from) {
            is_fence_open = end > from + block.end;
            ranges.push(line_start(text, from + block.start)..line_end(text, from + block.end - 1).max(end));
        } else {
            ranges.push(start..end);
        }
        if let Some(last) = ranges.last_mut().filter(|_| is_fence_open) {
            let next = last.end..line_end(text, last.end);
            if Fence::parse(text[next.clone()].trim()).is_some_and(|fence| fence.label.is_empty()) {
                (last.end, is_fence_open) = (next.end, false);
            }
        }
    }
    ranges
}

fn code_block_at(text: &str, at: usize) -> Option<Range<usize>> {
    let mut events = parser(text).into_offset_iter();
    events.find(|(event, range)| matches!(event, Event::Start(Tag::CodeBlock(_))) && range.contains(&at)).map(|it| it.1)
}

/// Where the last block starts that lies in no other.
fn last_block(text: &str) -> usize {
    let (mut start, mut end) = (0, 0);
    for (_, range) in parser(text).into_offset_iter() {
        if range.start >= end {
            (start, end) = (range.start, range.end);
        }
    }
    line_start(text, start)
}

fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |end| at + end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is printed if the reply comes in pieces of this many characters.
    fn printed(reply: &str, size: usize) -> String {
        let (mut prose, mut printed) = (StreamedReply::default(), String::new());
        for piece in Vec::from_iter(reply.chars()).chunks(size) {
            prose.push(&String::from_iter(piece));
            printed += &prose.advance(80).complete;
        }
        anstream::adapter::strip_str(&(printed + &prose.finish(80))).to_string()
    }

    #[test]
    fn prose_is_printed_alike_however_it_is_cut() {
        let reply =
            "Héad\n===\n\n1. a\n\n2. b\n\n```\nx\n\n# y\n```\n\n    z\n\n|a|b|\n|-|-|\n|long|c|\n\n---\n\n*End*";
        let whole = anstream::adapter::strip_str(&render(reply, 80)).to_string();
        (1..20).for_each(|size| assert_eq!(printed(reply, size), whole, "{size}"));
    }

    #[test]
    fn a_patch_in_any_format_is_left_out_and_the_words_around_it_stay() {
        let create = |content: &str| {
            let directives = "@ AP 3.2\n@ FILE\na.md\n@ CREATE\n@ content\nTEXT\n@ END\n";
            directives.replace('@', "ffffffff").replace("TEXT", content)
        };
        for patch in [
            format!("```\n# Summary: Add it\n{}```\n", create("é")),
            format!("```\n{}```\n", create("```sh\nls\n```\n\nmore")),
            create("one\n\ntwo"),
            "```diff\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n```\n".into(),
            "```\na.py\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n```\n".into(),
            "```\n*** Begin Patch\n*** Add File: a.py\n+a\n*** End Patch\n```\n".into(),
        ] {
            for size in [1, 7, 1000] {
                assert_eq!(printed(&format!("Before.\n\n{patch}\n**After**."), size), "Before.\n\nAfter.\n", "{patch}");
            }
        }
    }
}
