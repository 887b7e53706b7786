//! The dialect of AP that has no ID, and `>` before each line of a value.

use super::assemble::Assembler;
use super::directive::{Directive, Field, FileOperation, Keyword};
use super::entry::DirectiveEntry;
use crate::patch::read::Termination;
use crate::patch::read::cursor::{Cursor, InputLine, split_margin};
use crate::patch::read::prose::file_names::is_bare_path;
use crate::patch::{FaultKind, Patch, SlipKind};

/// With no ID, only a keyword that stands alone is told from a sentence such as "Replace the file."
fn directive(text: &str) -> Option<Directive<'_>> {
    Directive::parse(text).filter(|directive| match directive.keyword {
        // "After:" and "to do" are common in prose.
        Keyword::Field(Field::To | Field::After | Field::Before) => {
            directive.well_spelled && directive.argument.is_empty()
        }
        _ => directive.well_spelled || directive.argument.is_empty(),
    })
}

/// Whether a patch starts at `text`, or one that has `begun` goes on.
pub fn starts(text: &str, below: &Cursor<'_>, begun: bool) -> bool {
    let ahead =
        || below.significant().take(2).map(|line| directive(split_margin(line.text).1).map(|next| next.keyword));
    match directive(text).filter(|directive| directive.well_spelled) {
        Some(Directive { keyword: Keyword::Header, .. }) => ahead().next().flatten() == Some(Keyword::File),
        Some(Directive { keyword: Keyword::File, .. }) => ahead().any(|next| matches!(next, Some(Keyword::Action(_)))),
        Some(Directive { keyword: Keyword::Action(_) | Keyword::Field(_), argument: "", .. }) => begun,
        _ => false,
    }
}

/// Reads one piece of a patch in this dialect.
pub struct QuotedReader<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    pub patch: &'r mut Patch<'a>,
    pub assembler: &'r mut Assembler<'a>,
    /// Whether the answer has had a directive in this dialect.
    pub has_begun: &'r mut bool,
    pub is_fenced: bool,
}

impl<'a> QuotedReader<'_, 'a> {
    pub fn read(&mut self) -> Termination {
        let mut lines = Vec::new();
        while let Some(line) = self.cursor.next() {
            if let Some(directive) = directive(line.text) {
                if !std::mem::replace(self.has_begun, true) && directive.keyword != Keyword::Header {
                    self.assembler.start_round(self.patch);
                    self.patch.slip(SlipKind::MissingHeader, line.span());
                }
                self.gather(directive, &mut lines);
                let entry = DirectiveEntry { directive, span: line.span(), lines: &lines, verbatim: true };
                self.assembler.push(self.patch, &entry);
                if directive.keyword == Keyword::End {
                    return Termination::Marked;
                }
            } else if line.is_comment() {
                self.skip(line, &mut lines);
            } else if !line.is_blank() {
                return self.leave(line);
            }
        }
        self.assembler.finish_piece(self.patch, Termination::Open)
    }

    fn gather(&mut self, owner: Directive<'a>, lines: &mut Vec<InputLine<'a>>) {
        lines.clear();
        let takes_path =
            matches!(owner.keyword, Keyword::File | Keyword::Field(Field::To) | Keyword::Action(FileOperation::Rename));
        let mut ahead = self.cursor.clone();
        while let Some(line) = ahead.next().filter(|_| owner.keyword != Keyword::End) {
            if let Some(text) = line.text.strip_prefix('>') {
                lines.push(InputLine { text, start: line.start + 1 });
            } else if line.is_blank() || line.text.starts_with("#>") {
                continue;
            } else if takes_path && (lines.is_empty() || is_bare_path(line.text)) && is_path(line) {
                lines.push(line);
            } else {
                break;
            }
            *self.cursor = ahead.clone();
        }
    }

    fn skip(&mut self, line: InputLine<'a>, lines: &mut Vec<InputLine<'a>>) {
        let mut span = line.span();
        match directive(line.text.trim_start_matches(['#', ' '])).filter(|directive| directive.well_spelled) {
            Some(directive) => {
                self.gather(directive, lines);
                self.assembler.skip(directive.keyword);
                span.end = lines.last().map_or(span.end, InputLine::end);
            }
            None => self.patch.slip(SlipKind::Comment, line.span()),
        }
        self.patch.remark(span);
    }

    /// Prose ends the patch, but a line that only lost its `>` must not.
    fn leave(&mut self, line: InputLine<'a>) -> Termination {
        let is_fence = line.fence().is_some();
        let touches_a_value =
            line.text.starts_with('>') || self.cursor.peek().is_some_and(|next| next.text.starts_with('>'));
        if !is_fence && (self.is_fenced || touches_a_value || !self.cursor.follows_a_blank(line)) {
            self.patch.fault(FaultKind::StrayText, line.span());
        }
        self.cursor.rewind_to(line);
        self.assembler.finish_piece(self.patch, if is_fence { Termination::Closed } else { Termination::Open })
    }
}

fn is_path(line: InputLine<'_>) -> bool {
    !line.is_comment() && line.fence().is_none() && directive(line.text).is_none_or(|other| !other.well_spelled)
}
