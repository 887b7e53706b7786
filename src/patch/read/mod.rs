//! Walks the prose of an answer, and hands each patch in it to the reader of its format.

mod ap;
mod blocks;
mod code_block;
mod cursor;
mod diff;
mod fence;
mod open_fences;
mod prose;
mod recogniser;
mod search_replace;
mod termination;
#[cfg(test)]
pub(super) mod tests;

use ap::quoted::QuotedReader;
use ap::{ApReader, Wrapper};
pub(super) use ap::{is_a_stray_directive, is_taken_for_a_directive, second_edit};
use blocks::FileBlocks;
use code_block::Opening;
use cursor::{Cursor, InputLine, split_margin};
pub use diff::file_header::unquote;
use diff::{DiffReader, envelope};
pub(super) use fence::is_fenced_block;
use open_fences::OpenFences;
use prose::competing::Competition;
pub(super) use prose::file_names::names_a_file;
use prose::words::{summary_of, without_list_mark};
use prose::{Prose, caption, file_names, think};
use recogniser::{Recogniser, Start};
use termination::Termination;

use super::{Fault, FaultKind, FileBlock, Format, IfMissing, Patch};
use crate::text::Fence;

/// Reads a patch file or a whole chat answer. With a `format`, text in any other is prose.
///
/// As much as can be read is returned even when there are faults, so that an editor can work on a
/// half-typed patch. A patch with faults must not be applied.
pub fn read(text: &str, format: Option<Format>) -> Patch<'_> {
    read_from(text, 0, format)
}

/// The same for the text from `start` on, which begins a line.
pub(super) fn read_from(text: &str, start: usize, format: Option<Format>) -> Patch<'_> {
    let mut reader = Reader::new(Cursor::starting_at(text, start), format);
    while let Some(line) = reader.cursor.next() {
        reader.read_prose(line);
    }
    let mut patch = reader.finish();
    patch.is_compact = ap::is_compact(&patch, text);
    // An amendment with no edit gives up the failed ones, so it must be whole.
    if patch.amends
        && let [Fault { kind: kind @ FaultKind::NoEdit, span }] = &mut patch.faults[..]
        && let Some(last) = patch.directives.last().filter(|&last| !text[last.clone()].trim_end().ends_with(" END"))
    {
        (*kind, *span) = (FaultKind::CutOff("the patch has no END"), last.clone());
    }
    patch
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// The one format that was asked for.
    only: Option<Format>,
    patch: Patch<'a>,
    fences: OpenFences<'a>,
    prose: Prose<'a>,
    wrapper: Option<Wrapper<'a>>,
    /// The format of the last patch.
    format: Option<Format>,
    competition: Competition,
    ap: ap::ApState<'a>,
    blocks: FileBlocks<'a>,
    miscounts: bool,
    code_blocks: Vec<FileBlock<'a>>,
}

impl<'a> Reader<'a> {
    fn new(cursor: Cursor<'a>, only: Option<Format>) -> Self {
        let patch = Patch { format: only.unwrap_or_default(), ..Patch::default() };
        let (fences, prose, wrapper, format, competition, ap, blocks, miscounts, code_blocks) = Default::default();
        Self { cursor, only, patch, fences, prose, wrapper, format, competition, ap, blocks, miscounts, code_blocks }
    }

    fn read_prose(&mut self, whole: InputLine<'a>) {
        let (margin, text) = split_margin(whole.text);
        let line = InputLine { text, start: whole.start + margin.len() };
        if line.is_blank() {
            return;
        }
        if let Some(fence) = Fence::parse(without_list_mark(text)) {
            let label = InputLine { text: fence.label, start: line.start + text.trim_end().len() - fence.label.len() };
            let mut below = self.cursor.clone();
            // The lines of a list item stand as far in as its text does.
            let item_depth = Some(whole.text.len() - without_list_mark(text).len()).filter(|&it| it > margin.len());
            below.margin = item_depth.and_then(|depth| "                ".get(..depth)).unwrap_or(margin);
            if self.read_code_block(&Opening { fence, span: line.span(), label, below }) {
                return;
            }
            if !fence.label.is_empty() {
                self.prose.note_fence_label(label);
            }
            return self.fences.pass_fence(fence, line.span());
        }
        if let Some((format, start)) = self.recogniser().start_of(text, &self.cursor) {
            return self.read_patch(format, start, margin, line);
        }
        self.fences.pass_prose(line);
        if self.fences.is_empty() {
            if let Some(closer) = think::opens(text) {
                return think::skip(line, closer, &mut self.cursor, &mut self.patch);
            }
            self.drop_drafts(line);
        }
        if text.starts_with(">>>>>") && self.only.is_none_or(|only| only == Format::SearchReplace) {
            search_replace::refuse_other_markers(line, &self.prose, &mut self.patch);
        } else if ap::is_in_bold(self.ap.id, text) {
            self.patch.fault(FaultKind::UnevenMargin, line.span());
        }
        self.prose.note(line, !self.fences.is_empty());
        if self.patch.summary.is_none() {
            self.patch.summary = summary_of(text).map(str::to_owned);
        }
        if line.is_comment() {
            self.patch.remark(line.span());
        } else {
            self.wrapper = Wrapper::opened_by(text);
        }
    }

    /// Starts afresh if `line` closes a reasoning block that was never opened.
    fn drop_drafts(&mut self, line: InputLine<'a>) {
        if think::closes(line.text) {
            *self = Self::new(self.cursor.clone(), self.only);
        } else if (self.format.is_some() || !self.code_blocks.is_empty()) && think::may_close(line.text) {
            // The patches above may have been drafts.
            self.patch.fault(FaultKind::UnclearEnd, line.span());
        }
    }

    /// False if the fence opens no block for a file.
    fn read_code_block(&mut self, opening: &Opening<'a>) -> bool {
        if self.only.is_some() || !self.fences.is_empty() {
            return false;
        }
        let Some(block) = code_block::read(opening, &self.prose, self.recogniser(), &mut self.patch) else {
            return false;
        };
        if block.if_missing != IfMissing::Ignore {
            self.competition.note(None, opening.span.clone(), &self.prose, &mut self.patch);
        }
        self.patch.closed |= self.format.is_none();
        self.code_blocks.extend(block.file);
        self.cursor.move_to(block.closer.map_or(self.cursor.input_length(), |closer| closer.end()));
        if let Some(closer) = block.closer {
            self.prose.note(closer, true);
        }
        true
    }

    fn recogniser(&self) -> Recogniser<'a> {
        Recogniser { only: self.only, ap_id: self.ap.id, has_quoted: self.ap.has_quoted }
    }

    fn read_patch(&mut self, format: Format, start: Start<'a>, margin: &'a str, first: InputLine<'a>) {
        self.enter_patch(format, margin, first);
        let (recogniser, wrapper) = (self.recogniser(), self.wrapper.take());
        let Self { cursor, patch, fences, prose, ap: state, blocks, miscounts, .. } = self;
        let ending = match start {
            Start::Ap(id) => ApReader { cursor, patch, state, fences, wrapper }.read(id, first),
            Start::Quoted => {
                let (assembler, has_begun) = (&mut state.assembler, &mut state.has_quoted);
                QuotedReader { cursor, patch, assembler, has_begun, is_fenced: !fences.is_empty() }.read()
            }
            Start::Diff => DiffReader { cursor, patch, blocks, fences, recogniser, miscounts }.read(),
            Start::Hunk => {
                DiffReader { cursor, patch, blocks, fences, recogniser, miscounts }.read_bare_hunks(first, prose)
            }
            Start::SearchReplace => search_replace::read(first, cursor, prose, blocks, patch),
            Start::Envelope => envelope::read(first, cursor, blocks, patch),
        };
        self.leave_patch(first, ending);
    }

    fn enter_patch(&mut self, format: Format, margin: &'a str, first: InputLine<'a>) {
        self.competition.note(Some(format), first.span(), &self.prose, &mut self.patch);
        let above = self.format.replace(format);
        self.blocks.format_goes_on = above == Some(format);
        if above.is_none() {
            self.patch.format = format;
        }
        if !self.blocks.format_goes_on {
            self.ap.start_round(&mut self.patch);
        }
        self.fences.enter_patch();
        // A selection often starts with a stray blank, which is no margin.
        let is_marker = |line: &InputLine<'_>| format == Format::Envelope && line.text.trim_start().starts_with("*** ");
        let below = || self.cursor.clone().find(|line| !split_margin(line.text).1.is_empty() && !is_marker(line));
        if !margin.is_empty() && below().is_none_or(|next| next.text.starts_with(margin)) {
            self.cursor.margin = margin;
        }
        self.cursor.move_to(first.start);
        self.cursor.padded = first.text.ends_with(' ') || (format != Format::Diff && first.text.ends_with('\t'));
    }

    fn leave_patch(&mut self, first: InputLine<'a>, ending: Termination) {
        // Without its padding, the first line may be one that the reader does not know.
        if self.cursor.offset() <= first.start {
            self.patch.fault(FaultKind::StrayText, first.span());
            self.cursor.move_to(first.end());
        }
        self.cursor.padded = false;
        self.prose.pass_patch();
        if !self.cursor.margin.is_empty() {
            if let Some(line) = self.cursor.line_outside_margin(first.end()..self.cursor.offset()) {
                self.patch.fault(FaultKind::UnevenMargin, line.span());
            }
            self.cursor.margin = "";
        }
        self.patch.closed = ending != Termination::Open || !self.fences.is_empty();
        self.fences.leave_patch(ending);
    }

    /// The input's last line, if it is the beginning of a further block or file.
    fn half_start(&self) -> Option<InputLine<'a>> {
        let line = self.prose.upward().next().filter(|_| self.fences.is_empty())?;
        let is_half = match self.format {
            _ if !self.code_blocks.is_empty() && caption::is_title(line) => true,
            Some(Format::SearchReplace) => {
                let is_marker = line.text.starts_with("<<") || line.text.starts_with("------- S");
                is_marker || file_names::is_bare_path(line.text)
            }
            Some(Format::Diff) => line.text.starts_with("diff -"),
            _ => false,
        };
        let mut rest = self.cursor.clone();
        rest.move_to(line.end());
        (is_half && rest.all(|line| line.is_blank())).then_some(line)
    }

    fn finish(mut self) -> Patch<'a> {
        self.ap.finish(&mut self.patch);
        let half_start = self.half_start();
        let mut patch = self.patch;
        self.competition.finish(&self.prose, &mut patch);
        code_block::merge(&mut patch, self.code_blocks);
        if let Some(line) = half_start {
            patch.fault(FaultKind::CutOff("it stops where another edit starts"), line.span());
        }
        let is_cut_off =
            patch.faults.iter().any(|fault| matches!(fault.kind, FaultKind::CutOff(_) | FaultKind::UnclearEnd));
        let has_patch = self.format.is_some() || !patch.files.is_empty();
        if has_patch
            && !is_cut_off
            && let Some(fence) = self.fences.unclosed()
        {
            patch.fault(FaultKind::CutOff("this code fence is never closed"), fence);
        }
        // Beside a patch in another format, such lines only show what it does.
        if let Some(change) = self.fences.unread_change.filter(|_| patch.format == Format::Diff) {
            patch.fault(FaultKind::MalformedHunk("it has no `---`, `+++` and `@@` lines above it"), change);
        }
        if patch.files.is_empty() && patch.faults.is_empty() {
            patch.fault(if patch.asks.is_empty() { FaultKind::NoEdit } else { FaultKind::OnlyAsks }, 0..0);
        }
        patch.faults.sort_by_key(|fault| fault.span.start);
        patch
    }
}
