//! Walks the prose of an answer, and hands each patch in it to the reader of its format.

mod ap;
mod assemble;
mod cursor;
mod directive;
mod draft;
mod fence;
mod quoted;
#[cfg(test)]
pub(super) mod tests;
mod think;

use assemble::Assembler;
use cursor::{Cursor, Line, split_margin};
use fence::Fence;

use super::{FaultKind, Format, Patch, Span};

/// Reads a patch file or a whole chat answer. With a `format`, text in any other is prose.
///
/// As much as can be read is returned even when there are faults, so that an editor can work on a
/// half-typed patch. A patch with faults must not be applied.
pub fn read(text: &str, format: Option<Format>) -> Patch<'_> {
    let mut reader = Reader::new(Cursor::new(text), format);
    while let Some(line) = reader.cursor.next() {
        reader.read_prose(line);
    }
    reader.finish()
}

/// How a piece of a patch came to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// With the input, or with nothing to show that it is whole.
    Open,
    /// At a fence or at the next patch.
    Closed,
    /// With a marker of its own, so that it is whole even if its fence is never closed.
    Marked,
}

enum Start<'a> {
    Ap(&'a str),
    Quoted,
}

struct OpenFence<'a> {
    fence: Fence<'a>,
    span: Span,
    /// Whether the input may end inside it.
    excused: bool,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    only: Option<Format>,
    patch: Patch<'a>,
    fences: Vec<OpenFence<'a>>,
    /// A fence inside a fence, which counts only if a patch starts right below it.
    inner_fence: Option<OpenFence<'a>>,
    /// No prose has come since a patch that stood in no fence.
    below_bare_patch: bool,
    has_started: bool,
    has_quoted: bool,
    assembler: Assembler<'a>,
    ap: ap::Memory<'a>,
}

impl<'a> Reader<'a> {
    fn new(cursor: Cursor<'a>, only: Option<Format>) -> Self {
        Self {
            cursor,
            only,
            patch: Patch { format: only.unwrap_or_default(), ..Patch::default() },
            fences: Vec::new(),
            inner_fence: None,
            below_bare_patch: false,
            has_started: false,
            has_quoted: false,
            assembler: Assembler::default(),
            ap: ap::Memory::default(),
        }
    }

    fn fence(&self) -> Option<Fence<'a>> {
        self.fences.last().map(|open| open.fence)
    }

    fn fence_offset(&self) -> Option<usize> {
        self.fences.last().map(|open| open.span.start)
    }

    fn read_prose(&mut self, whole: Line<'a>) {
        let (margin, text) = split_margin(whole.text);
        let line = Line { text, start: whole.start + margin.len() };
        if line.is_blank() {
            return;
        }
        let below_bare_patch = std::mem::take(&mut self.below_bare_patch);
        if let Some(fence) = Fence::parse(without_list_mark(text)) {
            let excused = below_bare_patch && fence.label.is_empty();
            return self.pass_fence(OpenFence { fence, span: line.span(), excused });
        }
        if let Some((format, start)) = self.recognise(text) {
            return self.read_patch(format, start, margin, line);
        }
        if let Some(closer) = think::opens(text).filter(|_| self.fences.is_empty()) {
            return self.skip_reasoning(line, closer);
        }
        if think::closes(text) && self.fences.is_empty() {
            *self = Self::new(self.cursor.clone(), self.only);
        }
        if self.patch.summary.is_none() {
            self.patch.summary = summary_of(text).map(str::to_owned);
        }
        if line.is_comment() {
            self.patch.comments.push(line.span());
        } else {
            self.inner_fence = None;
        }
    }

    fn pass_fence(&mut self, new: OpenFence<'a>) {
        match self.fence() {
            Some(opener) if new.fence.closes(opener) => {
                self.fences.pop();
                self.inner_fence = None;
            }
            Some(_) => self.inner_fence = self.inner_fence.is_none().then_some(new),
            None => self.fences.push(new),
        }
    }

    fn recognise(&self, text: &'a str) -> Option<(Format, Start<'a>)> {
        let wanted = |format| self.only.is_none_or(|only| only == format);
        if wanted(Format::Ap) {
            if let Some(id) = ap::starts(&self.ap, text, &self.cursor) {
                return Some((Format::Ap, Start::Ap(id)));
            }
            if quoted::starts(text, &self.cursor, self.has_quoted) {
                return Some((Format::Ap, Start::Quoted));
            }
        }
        None
    }

    fn read_patch(&mut self, format: Format, start: Start<'a>, margin: &'a str, first: Line<'a>) {
        if !std::mem::replace(&mut self.has_started, true) {
            self.patch.format = format;
        }
        self.fences.extend(self.inner_fence.take());
        // A selection often starts with a stray blank, which is no margin.
        let next = self.cursor.clone().find(|line| !split_margin(line.text).1.is_empty());
        let is_margin = next.is_none_or(|next| next.text.starts_with(margin));
        self.cursor.margin = if is_margin { margin } else { "" };
        self.cursor.move_to(first.start);
        let ending = match start {
            Start::Ap(id) => self.read_ap(id, first),
            Start::Quoted => self.read_quoted(),
        };
        if !self.cursor.margin.is_empty() {
            if let Some(line) = self.cursor.line_outside_margin(first.end()..self.cursor.offset()) {
                self.patch.fault(FaultKind::UnevenMargin, line.span());
            }
            self.cursor.margin = "";
        }
        self.patch.closed = ending != Ending::Open;
        self.below_bare_patch = self.fences.is_empty();
        self.fences.iter_mut().for_each(|open| open.excused = ending == Ending::Marked);
    }

    fn skip_reasoning(&mut self, opener: Line<'a>, closer: &str) {
        let is_last =
            |line: &Line<'_>| line.text.trim_start().starts_with(closer) || line.text.trim_end().ends_with(closer);
        let last = if opener.text.contains(closer) { Some(opener) } else { self.cursor.find(is_last) };
        match last.and_then(|line| Some(line.start + line.text.rfind(closer)? + closer.len())) {
            Some(after) => self.cursor.move_to(after),
            None => self.patch.fault(FaultKind::CutOff("its reasoning block is never closed"), opener.span()),
        }
    }

    fn finish(mut self) -> Patch<'a> {
        self.assembler.finish_block(&mut self.patch);
        let mut patch = self.patch;
        let is_cut_off =
            patch.faults.iter().any(|fault| matches!(fault.kind, FaultKind::CutOff(_) | FaultKind::UnclearEnd));
        if let Some(open) = self.fences.iter().rfind(|open| !open.excused).filter(|_| self.has_started && !is_cut_off) {
            patch.fault(FaultKind::CutOff("this code fence is never closed"), open.span.clone());
        }
        if patch.files.is_empty() && patch.faults.is_empty() {
            patch.fault(FaultKind::NoEdit, 0..0);
        }
        patch.faults.sort_by_key(|fault| fault.span.start);
        patch
    }
}

/// A fence may share its line with the mark of the list item that holds it.
fn without_list_mark(text: &str) -> &str {
    let after_number = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let marks: &[char] = if after_number.len() < text.len() { &['.', ')'] } else { &['-', '*'] };
    after_number.strip_prefix(marks).filter(|rest| rest.starts_with(' ')).map_or(text, str::trim_start)
}

/// `# Summary: …` above a header, or the subject of a mailed commit.
fn summary_of(text: &str) -> Option<&str> {
    let summary = match text.strip_prefix("Subject: [PATCH") {
        Some(subject) => subject.split_once(']')?.1,
        None => {
            let (label, summary) = text.strip_prefix('#')?.split_once(':')?;
            label.trim().eq_ignore_ascii_case("summary").then_some(summary)?
        }
    };
    Some(summary.trim()).filter(|summary| !summary.is_empty())
}
