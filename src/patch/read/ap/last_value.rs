//! Where a value of plain AP ends when no directive of its own patch follows it.

use super::directive::{Directive, Keyword, with_any_id, with_coined_id};
use super::wrapper::Wrapper;
use crate::patch::read::Termination;
use crate::patch::read::cursor::{Cursor, InputLine};
use crate::patch::read::fence::{self, AfterValue, ClosingFence};
use crate::patch::read::prose::think;
use crate::patch::read::prose::words::summary_of;
use crate::patch::{FaultKind, Patch, SlipKind};
use crate::text::Fence;

/// Takes a last line that says END under a misremembered ID off the value. If the value has that ID further up, or
/// the file is a patch, the line closes a patch that is text.
pub fn take_stray_end<'a>(
    lines: &mut Vec<InputLine<'a>>,
    path: &str,
    ending: Termination,
    patch: &mut Patch<'a>,
) -> Option<(InputLine<'a>, Directive<'a>)> {
    let ends = lines.iter().enumerate().rev().filter(|(_, line)| line.text.trim_end().ends_with(" END"));
    let (at, (id, end)) = ends.into_iter().find_map(|(at, line)| Some((at, with_coined_id(line.text)?)))?;
    if end.keyword != Keyword::End || path.ends_with(".ap") || lines[..at].iter().any(|line| line.text.contains(id)) {
        return None;
    }
    let (line, below) = (lines[at], &lines[at + 1..]);
    if below.iter().all(InputLine::is_blank) {
        lines.truncate(at);
        return Some((line, end));
    }
    // With no fence to end the patch, what follows may be the rest of the answer.
    if ending == Termination::Open && below[0].is_blank() {
        patch.fault(FaultKind::UnclearEnd, line.span());
    }
    None
}

/// Cuts a value's lines off where its patch ends, and moves the cursor back to there.
pub struct ValueEnd<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    pub patch: &'r mut Patch<'a>,
    pub wrapper: &'r mut Option<Wrapper<'a>>,
    /// The innermost code fence around the patch.
    pub fence: Option<Fence<'a>>,
    pub id: &'a str,
    /// Of the file that the value is for.
    pub path: &'r str,
}

impl<'a> ValueEnd<'_, 'a> {
    /// Ends the value at the fence that closes the patch, or at the end of a reasoning block.
    pub fn cut(&mut self, lines: &mut Vec<InputLine<'a>>, next: AfterValue) -> Option<Termination> {
        let is_last = matches!(next, AfterValue::Header | AfterValue::Nothing);
        if let Some(at) = self.wrapper.filter(|_| is_last).and_then(|wrapper| wrapper.end(lines)) {
            // A fence inside the wrapper closes first.
            self.cursor.back_up(lines[at], self.patch);
            lines.truncate(at);
            *self.wrapper = None;
            let at_fence = if self.fence.is_some() { self.cut(lines, AfterValue::Nothing) } else { None };
            return Some(at_fence.unwrap_or(Termination::Closed));
        }
        if let Some(ending) = self.cut_at_glued_closer(lines, next) {
            return Some(ending);
        }
        let closer = match self.fence {
            Some(outer) => fence::find_closer(lines, outer, next, self.path),
            None if is_last => self.unfenced_end(lines, next),
            None => ClosingFence::None,
        };
        let at = self.accept_end(closer, lines)?;
        lines.truncate(at);
        Some(Termination::Closed)
    }

    fn cut_at_glued_closer(&mut self, lines: &mut Vec<InputLine<'a>>, next: AfterValue) -> Option<Termination> {
        let closer = fence::find_glued_closer(lines, self.fence?, next, self.path);
        let at = self.accept_end(closer, lines)?;
        self.patch.slip(SlipKind::FenceOnLastLine, lines[at].span());
        lines.truncate(at + 1);
        lines[at].text = fence::without_glued(lines[at].text);
        self.cursor.move_to(self.cursor.offset().max(lines[at].end()));
        Some(Termination::Closed)
    }

    /// Goes back to the line at which the patch ends, if there is one, and gives its index.
    fn accept_end(&mut self, closer: ClosingFence, lines: &[InputLine<'a>]) -> Option<usize> {
        let (ClosingFence::At(at) | ClosingFence::UnclearAt(at)) = closer else { return None };
        if closer == ClosingFence::UnclearAt(at) {
            self.patch.fault(FaultKind::UnclearEnd, lines[at].span());
        }
        self.cursor.back_up(lines[at], self.patch);
        Some(at)
    }

    /// Finds a closing fence or `</think>` with no opener, which is left when the user copies only a part of an answer.
    fn unfenced_end(&mut self, lines: &[InputLine<'a>], next: AfterValue) -> ClosingFence {
        if let Some(at) = think::unopened_end(lines).filter(|_| next == AfterValue::Header) {
            return ClosingFence::At(at);
        }
        let unpaired = next == AfterValue::Nothing && fence::rivals(lines, Fence::PLAIN).len() % 2 == 1;
        if !unpaired || fence::is_document(self.path) {
            return ClosingFence::None;
        }
        let closer = fence::find_closer(lines, Fence::PLAIN, next, self.path);
        if let ClosingFence::At(at) = closer {
            self.patch.slip(SlipKind::UnopenedFence, lines[at].span());
        }
        closer
    }

    /// Ends the value at the header of another patch, where two were concatenated and the first has no END.
    pub fn cut_at_foreign_header(
        &mut self,
        lines: &mut Vec<InputLine<'a>>,
        header: InputLine<'a>,
    ) -> Option<Termination> {
        let in_a_block = lines.iter().filter_map(InputLine::fence).count() % 2 == 1;
        if in_a_block || !lines.iter().any(InputLine::is_significant) || self.path.ends_with(".ap") {
            return None;
        }
        let opens_a_string =
            |line: &InputLine<'_>| ["\"\"\"", "'''", "`", "<<", "#\""].iter().any(|quote| line.text.contains(quote));
        let is_header = with_any_id(header.text).is_some_and(|(_, directive)| directive.keyword == Keyword::Header);
        if !is_header || fence::is_document(self.path) || lines.iter().any(opens_a_string) {
            self.patch.fault(FaultKind::UnclearEnd, header.span());
        }
        self.cut_above_header(lines, header);
        Some(Termination::Closed)
    }

    /// Ends the value above the next patch's summary, plan and opening fence, which come before its header.
    pub fn cut_above_header(&mut self, lines: &mut Vec<InputLine<'a>>, header: InputLine<'a>) {
        let mut last = lines.iter().rposition(InputLine::is_significant).map_or(0, |at| at + 1);
        let is_opened =
            last > 0 && lines[last - 1].fence().is_some() && lines.iter().filter_map(InputLine::fence).count() % 2 == 1;
        if is_opened {
            // Whatever prose introduces that fence cannot be told from content.
            self.patch.fault(FaultKind::UnclearEnd, lines[last - 1].span());
            last -= 1;
        }
        let is_summary = |line: &InputLine<'_>| summary_of(line.text).is_some();
        let summary = lines[last..].iter().position(|line| is_opened || is_summary(line));
        let end = summary.map_or(lines.len(), |at| last + at);
        self.cursor.rewind_to(*lines.get(end).unwrap_or(&header));
        lines.truncate(end);
    }

    /// Refuses a value whose last line is a bare `END`, which has probably lost its ID. SQL and the like are exempt.
    pub fn refuse_bare_end(&mut self, lines: &[InputLine<'a>]) {
        const WITH_END: [&str; 9] = ["sql", "f", "for", "f90", "bas", "asm", "cob", "pas", "mod"];
        let Some(last) = lines.iter().rposition(|line| !line.is_blank()) else { return };
        let has_end = |extension: &str| WITH_END.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let closes_a_string = || lines.iter().any(|line| line.text.contains("<<"));
        if lines[last].text.trim_end() == "END"
            && !self.path.rsplit('.').next().is_some_and(has_end)
            && !closes_a_string()
        {
            self.patch.fault(FaultKind::UnclearEnd, lines[last].span());
        }
    }

    /// Marks the patch as cut off if its last line is the start of its ID, such as `ffff` of `ffffffff`.
    pub fn cut_at_half_an_id(&mut self, lines: &mut Vec<InputLine<'a>>) -> Termination {
        if let [.., above, last] = lines[..] {
            let stub = last.text.trim_end();
            let stops_mid_line = last.end() == self.cursor.input_length();
            let is_telling = stub.len() >= 4 || (!stub.is_empty() && stops_mid_line && above.is_blank());
            if is_telling && self.id.starts_with(stub) {
                self.patch.fault(FaultKind::CutOff("it stops within a directive"), last.span());
                lines.pop();
            }
        }
        Termination::Open
    }
}
