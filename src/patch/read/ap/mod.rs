//! AP with an ID: which lines are directives, and which are their values.

mod assemble;
mod compact;
mod delimiter;
mod destination;
mod directive;
mod edit_builder;
mod entry;
mod last_value;
pub mod quoted;
mod second_edit;
mod wrapper;

pub use compact::is_compact;
use delimiter::{COMMENT_MARKS, Delimiter, is_for_chat, mark};
pub use delimiter::{is_a_stray_directive, is_in_bold, is_taken_for_a_directive, starts};
use foldhash::HashMap;
pub use second_edit::second_edit;
pub use wrapper::Wrapper;

use super::Termination;
use super::cursor::{Cursor, InputLine, split_margin};
use super::fence::{self, AfterValue};
use super::open_fences::OpenFences;
use crate::patch::{Comment, FaultKind, Patch, SlipKind, Span};
use assemble::Assembler;
use directive::{Directive, Field, FileOperation, Keyword, is_guide_id, is_standard_id, with_any_id, with_coined_id};
use entry::DirectiveEntry;
use last_value::ValueEnd;

/// What is remembered from one piece of a patch to the next, across prose.
#[derive(Default)]
pub struct ApState<'a> {
    pub id: &'a str,
    /// A second ID that the model switched to. It was seen where no value can be, so it marks directives from then on.
    second_id: Option<&'a str>,
    /// The last directive of a patch with our guide's ID, until its END comes.
    awaits_end: Option<Span>,
    /// The fence, by its offset, in which END stood.
    ended_in: Option<Option<usize>>,
    /// Directives may be indented, since one was that could be nothing else.
    indented: bool,
    /// Where each ID marks a directive for the last time. Built only if a value holds a header.
    last_uses: Option<HashMap<&'a str, usize>>,
    /// A patch in the quoted dialect has begun.
    pub has_quoted: bool,
    pub assembler: Assembler<'a>,
}

/// Reads one piece of a patch in plain AP.
pub struct ApReader<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    pub patch: &'r mut Patch<'a>,
    pub state: &'r mut ApState<'a>,
    pub fences: &'r OpenFences<'a>,
    pub wrapper: Option<Wrapper<'a>>,
}

impl<'a> ApState<'a> {
    /// The edits from here on see the result of those above.
    pub fn start_round(&mut self, patch: &mut Patch<'a>) {
        self.assembler.start_round(patch);
    }

    pub fn finish(&mut self, patch: &mut Patch<'a>) {
        self.assembler.finish_block(patch);
        self.expect_end(patch);
    }

    /// Our guide teaches END, so a patch with its ID and no END was cut off, whatever fence follows.
    fn expect_end(&mut self, patch: &mut Patch<'_>) {
        let is_told = patch.faults.iter().any(|fault| matches!(fault.kind, FaultKind::CutOff(_)));
        if let Some(last) = self.awaits_end.take().filter(|_| !is_told) {
            patch.fault(FaultKind::CutOff("the patch has no END"), last);
        }
    }
}

impl<'a> ApReader<'_, 'a> {
    /// Reads from a directive to the end of its patch, or of its fence.
    pub fn read(&mut self, id: &'a str, first: InputLine<'a>) -> Termination {
        self.cursor.next();
        let Some(mark) = mark(id, first.text) else { return Termination::Open };
        self.enter(id, first, mark);
        let (mut current, mut lines, mut kept_a_fence) = ((first, mark), Vec::new(), false);
        loop {
            let (line, mark) = current;
            lines.clear();
            if let Delimiter::Live { directive: Directive { keyword: Keyword::End, .. }, .. } = mark {
                self.accept(line, mark, &lines);
                (self.state.ended_in, self.state.awaits_end) = (Some(self.fences.offset()), None);
                return if kept_a_fence { Termination::Closed } else { Termination::Marked };
            }
            let next = self.gather(mark, &mut lines, &mut kept_a_fence).or_else(|ending| {
                let end = last_value::take_stray_end(&mut lines, self.state.assembler.path(), ending, self.patch);
                end.map(|(line, directive)| (line, Delimiter::Live { directive, drifted: true })).ok_or(ending)
            });
            self.accept(line, mark, &lines);
            match next {
                Ok(next) => current = next,
                Err(ending) => {
                    self.value_end().refuse_bare_end(&lines);
                    // A lone READ or GREP needs no END, and neither does an AMEND above the header.
                    let is_only_for_chat = is_for_chat(mark) && !self.state.assembler.has_edits(self.patch);
                    self.state.awaits_end = (is_guide_id(id) && !is_only_for_chat).then(|| line.span());
                    return self.state.assembler.finish_piece(self.patch, ending);
                }
            }
        }
    }

    fn enter(&mut self, id: &'a str, line: InputLine<'a>, mark: Delimiter<'a>) {
        let is_header = matches!(mark, Delimiter::Live { directive, .. } if directive.keyword == Keyword::Header);
        let ended_in = self.state.ended_in.take();
        if is_header || id != self.state.id {
            self.state.expect_end(self.patch);
            self.state.second_id = None;
        }
        if !is_header && id != self.state.id {
            self.state.assembler.start_round(self.patch);
            if !is_for_chat(mark) {
                self.patch.slip(SlipKind::MissingHeader, line.span());
            }
        } else if !is_header && !is_for_chat(mark) && ended_in == Some(self.fences.offset()) {
            self.patch.fault(FaultKind::AfterEnd, line.span());
        }
        if id != self.state.id && !is_standard_id(id) {
            self.patch.slip(SlipKind::DescriptiveId, line.span());
        }
        self.patch.id = self.patch.id.or(Some(id).filter(|id| is_standard_id(id)));
        (self.state.id, self.state.indented) = (id, false);
    }

    fn accept(&mut self, line: InputLine<'a>, mark: Delimiter<'a>, lines: &[InputLine<'a>]) {
        match mark {
            Delimiter::Live { directive, drifted } => {
                if drifted {
                    self.patch.slip(SlipKind::DriftingId, line.span());
                }
                self.state
                    .assembler
                    .push(self.patch, &DirectiveEntry { directive, span: line.span(), lines, verbatim: false });
            }
            Delimiter::Commented(keyword) => {
                let last = lines.iter().rfind(|line| !line.is_blank()).unwrap_or(&line);
                let after_id =
                    line.text.trim_start_matches(COMMENT_MARKS).split_once([' ', '\t']).unwrap_or_default().1;
                let keyword_start = Some(line.end() - after_id.len());
                self.patch.comments.push(Comment { span: line.start..last.end(), keyword_start });
                if let Some(keyword) = keyword {
                    self.state.assembler.skip(keyword);
                }
            }
            Delimiter::Unknown if lines.is_empty() && self.cursor.offset() == line.end() => {
                self.patch.fault(FaultKind::CutOff("it stops within a directive"), line.span());
            }
            Delimiter::Unknown => self.patch.fault(FaultKind::UnknownDirective, line.span()),
        }
    }

    /// Collects a directive's value. Gives the next directive, or how this piece of the patch ends.
    fn gather(
        &mut self,
        owner: Delimiter<'a>,
        lines: &mut Vec<InputLine<'a>>,
        kept_a_fence: &mut bool,
    ) -> Result<(InputLine<'a>, Delimiter<'a>), Termination> {
        let takes_text =
            !matches!(owner, Delimiter::Live { directive, .. } if !matches!(directive.keyword, Keyword::Field(_)));
        let mut holds_a_patch = false;
        while let Some(line) = self.cursor.next() {
            if let Some(mark) = self.mark_of(line, takes_text).or_else(|| self.stray_mark(owner, lines, line)) {
                let next = match mark {
                    Delimiter::Live { directive, .. } => match directive.keyword {
                        Keyword::Header => AfterValue::Header,
                        Keyword::Field(_) | Keyword::End => AfterValue::SameFence,
                        _ => AfterValue::Edit,
                    },
                    _ => AfterValue::Edit,
                };
                if let Some(ending) = self.value_end().cut(lines, next) {
                    return Err(ending);
                }
                if next == AfterValue::Header {
                    self.value_end().cut_above_header(lines, line);
                    return Err(Termination::Closed);
                }
                *kept_a_fence |=
                    self.fences.innermost().is_some_and(|outer| fence::rivals(lines, outer).len() % 2 == 1);
                return Ok((line, mark));
            }
            if !holds_a_patch && self.may_start_another_patch(line) {
                if let Some(ending) = self
                    .value_end()
                    .cut(lines, AfterValue::Header)
                    .or_else(|| self.value_end().cut_at_foreign_header(lines, line))
                {
                    return Err(ending);
                }
                holds_a_patch = true;
            }
            lines.push(line);
        }
        Err(self
            .value_end()
            .cut(lines, AfterValue::Nothing)
            .unwrap_or_else(|| self.value_end().cut_at_half_an_id(lines)))
    }

    /// Whether the line starts a patch with another ID. If the current ID occurs again further down, it is only
    /// content.
    #[inline]
    fn may_start_another_patch(&mut self, line: InputLine<'a>) -> bool {
        // Nearly all lines have neither the blank after a standard ID nor the last digit of a version.
        let bytes = line.text.as_bytes();
        let is_start = (bytes.get(8) == Some(&b' ') || bytes.last().is_some_and(u8::is_ascii_digit))
            && with_any_id(line.text).is_some_and(|(id, directive)| {
                matches!(directive.keyword, Keyword::Header | Keyword::File | Keyword::Action(_))
                    && starts(self.state.id, line.text, self.cursor) == Some(id)
            });
        is_start && {
            let uses =
                || self.cursor.clone().filter_map(|line| Some((with_any_id(split_margin(line.text).1)?.0, line.start)));
            let last_uses = self.state.last_uses.get_or_insert_with(|| uses().collect());
            last_uses.get(self.state.id).is_none_or(|&last| last < line.start)
        }
    }

    fn value_end(&mut self) -> ValueEnd<'_, 'a> {
        let Self { cursor, patch, state, fences, wrapper } = self;
        ValueEnd { cursor, patch, wrapper, fence: fences.innermost(), id: state.id, path: state.assembler.path() }
    }

    /// Recognises a directive under another ID. Inside a snippet or content that is text. But right below an action or
    /// a path no text is expected, so there the model must have switched IDs.
    #[inline]
    fn stray_mark(
        &mut self,
        owner: Delimiter<'a>,
        above: &[InputLine<'a>],
        line: InputLine<'a>,
    ) -> Option<Delimiter<'a>> {
        let Delimiter::Live { directive: owner, .. } = owner else { return None };
        let lines_taken = match owner.keyword {
            Keyword::Field(field) if field.takes_text() => None,
            Keyword::File | Keyword::Field(Field::To) | Keyword::Action(FileOperation::Rename) => Some(1),
            _ => Some(0),
        };
        if lines_taken.is_none() && self.state.second_id.is_none() {
            return None;
        }
        let (id, directive) = with_coined_id(line.text)?;
        let is_no_text = |taken| above.iter().filter(|line| line.is_significant()).nth(taken).is_none();
        if self.state.second_id != Some(id) && !lines_taken.is_some_and(is_no_text) {
            return None;
        }
        self.state.second_id = Some(id);
        Some(Delimiter::Live { directive, drifted: true })
    }

    #[inline]
    fn mark_of(&mut self, line: InputLine<'a>, in_text: bool) -> Option<Delimiter<'a>> {
        let (id, text) = (self.state.id, line.text.trim_ascii_start());
        if text.len() == line.text.len() || text.starts_with(['#', '/']) {
            return mark(id, text);
        }
        let Some(Delimiter::Live { directive, .. }) = text.starts_with(id).then(|| mark(id, text)).flatten() else {
            return None;
        };
        if in_text && !self.state.indented {
            if matches!(directive.keyword, Keyword::Field(Field::Snippet | Field::Content)) {
                self.patch.fault(FaultKind::UnevenMargin, line.span());
            }
            return None;
        }
        self.state.indented = true;
        Some(Delimiter::Live { directive: Directive { well_spelled: false, ..directive }, drifted: false })
    }
}
