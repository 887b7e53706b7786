//! The unit that a prompt is made of.

use std::ops::Range;

use super::count_tokens;
use crate::report::followup::fence_for;

const NO_FINAL_NEWLINE: &str = "(no final newline)\n";

/// A heading, notes, and a body. It starts with `#` and ends a line, so the tokens of blocks add up.
#[derive(Debug, Clone, Default)]
pub struct PromptBlock {
    text: String,
    /// Where the heading and its notes end.
    head: usize,
    body: Range<usize>,
    /// What follows the opening fence. Prose has no fence.
    label: Option<String>,
    /// Zero until it is counted.
    pub tokens: usize,
}

impl PromptBlock {
    /// `head` is whole lines.
    pub fn prose(head: &str, body: &str) -> Self {
        let end = if body.is_empty() || body.ends_with('\n') { "\n" } else { "\n\n" };
        let text = [head, body, end].concat();
        Self { text, head: head.len(), body: head.len()..head.len() + body.len(), label: None, tokens: 0 }
    }

    /// The fence is longer than any run of backticks in the body, so nothing there can close it.
    pub fn fenced(head: &str, label: &str, body: &str) -> Self {
        let fence = fence_for(body);
        let (note, newline) = if body.is_empty() || body.ends_with('\n') { ("", "") } else { (NO_FINAL_NEWLINE, "\n") };
        let start = head.len() + note.len() + fence.len() + label.len() + 1;
        let text = [head, note, &fence, label, "\n", body, newline, &fence, "\n\n"].concat();
        Self { text, head: head.len(), body: start..start + body.len(), label: Some(label.into()), tokens: 0 }
    }

    /// A block like this one, with one more note and another body.
    pub fn variant(&self, note: &str, body: &str) -> Self {
        let head = [&self.text[..self.head], note].concat();
        match &self.label {
            Some(label) => Self::fenced(&head, label, body),
            None => Self::prose(&head, body),
        }
    }

    pub fn counted(self, counts: bool) -> Self {
        Self { tokens: if counts { count_tokens(&self.text) } else { 0 }, ..self }
    }

    /// Counts it, unless that is done.
    pub fn count(&mut self) {
        if self.tokens == 0 {
            self.tokens = count_tokens(&self.text);
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn body(&self) -> &str {
        &self.text[self.body.clone()]
    }
}
