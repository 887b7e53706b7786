//! The code fences that the reader stands in.

use super::Termination;
use super::cursor::InputLine;
use crate::patch::Span;
use crate::text::Fence;

struct OpenFence<'a> {
    fence: Fence<'a>,
    span: Span,
    /// Whether the input may end inside it without counting as cut off, as after a patch with its own `END`.
    is_excused: bool,
}

#[derive(Default)]
pub struct OpenFences<'a> {
    stack: Vec<OpenFence<'a>>,
    /// A fence inside a fence, which counts only if a patch starts right below it.
    inner: Option<OpenFence<'a>>,
    /// No prose has come since a patch that stood in no fence.
    is_below_bare_patch: bool,
    /// A patch was read since the outermost fence opened.
    held_a_patch: bool,
    /// The first marked line in a fence labelled `diff` that holds no patch.
    pub unread_change: Option<Span>,
}

impl<'a> OpenFences<'a> {
    pub fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    pub fn innermost(&self) -> Option<Fence<'a>> {
        self.stack.last().map(|open| open.fence)
    }

    /// Where the innermost one opens.
    pub fn offset(&self) -> Option<usize> {
        self.stack.last().map(|open| open.span.start)
    }

    /// The fence that would have to be closed for the input to be whole.
    pub fn unclosed(&self) -> Option<Span> {
        self.stack.iter().rfind(|open| !open.is_excused).map(|open| open.span.clone())
    }

    pub fn pass_fence(&mut self, fence: Fence<'a>, span: Span) {
        let is_excused = std::mem::take(&mut self.is_below_bare_patch) && fence.label.is_empty();
        let new = OpenFence { fence, span, is_excused };
        match self.innermost() {
            Some(opener) if fence.closes(opener) => {
                self.stack.pop();
                self.inner = None;
            }
            Some(_) => self.inner = self.inner.is_none().then_some(new),
            None => {
                self.stack.push(new);
                self.held_a_patch = false;
            }
        }
    }

    pub fn pass_prose(&mut self, line: InputLine<'a>) {
        self.is_below_bare_patch = false;
        let is_in_diff = self.innermost().is_some_and(|fence| fence.label == "diff");
        if is_in_diff && !self.held_a_patch && line.text.starts_with(['+', '-']) {
            self.unread_change.get_or_insert(line.span());
        }
        if !line.is_comment() {
            self.inner = None;
        }
    }

    pub fn enter_patch(&mut self) {
        let offset = self.offset();
        self.unread_change.take_if(|change| offset.is_some_and(|offset| offset < change.start));
        self.held_a_patch = true;
        let is_nested = self.stack.len() > 1;
        self.stack.extend(self.inner.take().filter(|_| !is_nested));
    }

    pub fn leave_patch(&mut self, ending: Termination) {
        self.is_below_bare_patch = self.is_empty();
        self.stack.iter_mut().for_each(|open| open.is_excused = ending == Termination::Marked);
    }
}
