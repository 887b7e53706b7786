//! AP with an ID: which lines are directives, and which are their values.

mod assemble;
mod compact;
mod destination;
mod directive;
mod edit_builder;
mod entry;
mod last_value;
pub mod quoted;
mod second_edit;
mod wrapper;

pub use compact::is_compact;
use foldhash::HashMap;
pub use second_edit::second_edit;
pub use wrapper::Wrapper;

use super::Termination;
use super::cursor::{Cursor, InputLine, split_margin};
use super::fence::{self, AfterValue};
use super::open_fences::OpenFences;
use crate::patch::{Comment, FaultKind, Patch, SlipKind, Span};
use assemble::Assembler;
use directive::{
    Directive, Field, FileOperation, Keyword, has_drifted, is_guide_id, is_standard_id, split_id, with_any_id,
    with_coined_id,
};
use entry::DirectiveEntry;

/// What is remembered from one piece of a patch to the next, across prose.
#[derive(Default)]
pub struct ApState<'a> {
    pub id: &'a str,
    /// An unrelated ID that stood where no text can, and so marks directives too.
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
    assembler: Assembler<'a>,
}

/// Reads one piece of a patch, in either dialect.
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

/// A line that ends a value.
#[derive(Clone, Copy)]
enum Delimiter<'a> {
    Live { directive: Directive<'a>, drifted: bool },
    Commented(Option<Keyword>),
    Unknown,
}

fn is_talk(mark: Delimiter<'_>) -> bool {
    matches!(mark, Delimiter::Live { directive: Directive { keyword: Keyword::Talk(_), .. }, .. })
}

const COMMENT_MARKS: [char; 5] = ['#', '/', '*', ' ', '\t'];

#[inline]
fn mark<'a>(id: &str, text: &'a str) -> Option<Delimiter<'a>> {
    match text.strip_prefix(id).and_then(|rest| Directive::bare(rest.strip_prefix(' ')?)) {
        Some(directive) if !id.is_empty() => Some(Delimiter::Live { directive, drifted: false }),
        _ if text.is_empty() => None,
        _ => unusual_mark(id, text),
    }
}

fn unusual_mark<'a>(id: &str, text: &'a str) -> Option<Delimiter<'a>> {
    if text.starts_with(['#', '/']) {
        let rest = text.trim_start_matches(['#', '/']);
        return match mark(id, rest.trim_start_matches(COMMENT_MARKS))? {
            Delimiter::Live { directive, .. } => Some(Delimiter::Commented(Some(directive.keyword))),
            _ => rest.starts_with(id).then_some(Delimiter::Commented(None)),
        };
    }
    // Behind any other mark it may be meant to be live or not, but hardly to be text.
    let unmarked = ["--", ";", "<!--", "**"].into_iter().find_map(|opener| text.strip_prefix(opener));
    if let Some(rest) = unmarked.filter(|_| is_standard_id(id)).and_then(|it| it.trim_start().strip_prefix(id)) {
        return Directive::parse(rest.trim_matches([' ', '*'])).map(|_| Delimiter::Unknown);
    }
    if let Some(directive) = text.strip_prefix(id).filter(|_| is_standard_id(id)).and_then(Directive::parse) {
        return Some(Delimiter::Live { directive: Directive { well_spelled: false, ..directive }, drifted: false });
    }
    let Some((word, rest)) = split_id(text) else {
        return (is_standard_id(id) && text.trim_end() == id).then_some(Delimiter::Unknown);
    };
    if word == id {
        return Some(
            Directive::parse(rest)
                .map_or(Delimiter::Unknown, |directive| Delimiter::Live { directive, drifted: false }),
        );
    }
    let directive = Directive::parse(rest).filter(|_| has_drifted(id, word))?;
    Some(Delimiter::Live { directive, drifted: true })
}

pub fn is_taken_for_a_directive(id: &str, line: &str) -> bool {
    mark(id, line.trim_ascii_start()).is_some()
}

/// Whether a line of prose is a directive of the patch above, set in bold.
pub fn is_in_bold(id: &str, text: &str) -> bool {
    let inner = text.strip_prefix("**").and_then(|text| text.trim_end().strip_suffix("**"));
    inner.and_then(with_any_id).is_some_and(|(own, directive)| own == id && directive.keyword != Keyword::End)
}

/// The ID of the patch that starts or goes on at `text`, a line of prose with `below` after it.
/// `known` is the ID of the patch above.
pub fn starts<'a>(known: &'a str, text: &'a str, below: &Cursor<'a>) -> Option<&'a str> {
    let Some((id, directive)) = with_any_id(text) else {
        let is_shouted = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        return split_id(text).filter(|(id, rest)| *id == known && is_shouted(rest.trim_end())).map(|_| known);
    };
    let ahead = || below.significant().take(3).map(|line| with_any_id(split_margin(line.text).1));
    let is_own = |(other, _): (&str, _)| other == id || has_drifted(id, other);
    let plain = directive.argument.is_empty()
        || directive.keyword == Keyword::File
        || (matches!(directive.keyword, Keyword::Talk(_)) && directive.well_spelled);
    match directive.keyword {
        Keyword::Header => match ahead().next().flatten() {
            Some(next) => is_own(next).then_some(id),
            None => (is_standard_id(id) || ahead().flatten().any(is_own)).then_some(id),
        },
        Keyword::End => None,
        _ if plain && (id == known || has_drifted(known, id)) => Some(known),
        _ if plain && is_standard_id(id) => Some(id),
        Keyword::File if ahead().flatten().any(|next| is_own(next) && next.1.well_spelled) => Some(id),
        _ => None,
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
                    self.refuse_bare_end(&lines);
                    // A request alone has nothing to lose, and an AMEND above the header begins no patch.
                    let only_talks = is_talk(mark) && !self.state.assembler.has_edits(self.patch);
                    self.state.awaits_end = (is_guide_id(id) && !only_talks).then(|| line.span());
                    return self.leave(ending);
                }
            }
        }
    }

    fn leave(&mut self, ending: Termination) -> Termination {
        match ending {
            Termination::Open => self.state.assembler.finish_unclosed(self.patch),
            _ => self.state.assembler.finish_edit(self.patch),
        }
        ending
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
            if !is_talk(mark) {
                self.patch.slip(SlipKind::MissingHeader, line.span());
            }
        } else if !is_header && !is_talk(mark) && ended_in == Some(self.fences.offset()) {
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
                keyword.into_iter().for_each(|keyword| self.state.assembler.skip(keyword));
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
                if let Some(ending) = self.cut(lines, next) {
                    return Err(ending);
                }
                if next == AfterValue::Header {
                    self.cut_above_header(lines, line);
                    return Err(Termination::Closed);
                }
                *kept_a_fence |=
                    self.fences.innermost().is_some_and(|outer| fence::rivals(lines, outer).len() % 2 == 1);
                return Ok((line, mark));
            }
            if !holds_a_patch && self.may_start_another_patch(line) {
                if let Some(ending) =
                    self.cut(lines, AfterValue::Header).or_else(|| self.cut_at_foreign_header(lines, line))
                {
                    return Err(ending);
                }
                holds_a_patch = true;
            }
            lines.push(line);
        }
        Err(self.cut(lines, AfterValue::Nothing).unwrap_or_else(|| self.cut_at_half_an_id(lines)))
    }

    /// A directive under an unrelated ID is text, except where `owner` takes none.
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
        (self.state.second_id == Some(id) || lines_taken.is_some_and(is_no_text)).then(|| {
            self.state.second_id = Some(id);
            Delimiter::Live { directive, drifted: true }
        })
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
