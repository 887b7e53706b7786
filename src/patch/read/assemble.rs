//! Directives to file blocks, for both dialects of AP.

use super::cursor::{Line, value_of};
use super::directive::{Directive, Field, Keyword, Operation};
use super::draft::Draft;
use super::fence;
use crate::patch::{Action, FaultKind, FileBlock, Patch, SlipKind, Span, Value, Verb};
use crate::text::LineEnding;

/// A directive with the lines below it.
pub struct Entry<'l, 'a> {
    pub directive: Directive<'a>,
    pub span: Span,
    pub lines: &'l [Line<'a>],
    pub verbatim: bool,
}

/// Which directive was commented out, so that its live parts are not given to the one above.
#[derive(Default, PartialEq, Eq, Clone, Copy)]
enum Disabled {
    #[default]
    Nothing,
    Edit,
    File,
}

#[derive(Default)]
pub struct Assembler<'a> {
    block: Option<FileBlock<'a>>,
    draft: Option<Draft<'a>>,
    disabled: Disabled,
    /// A block is empty with good reason if its edits are commented out or have faults of their own.
    may_be_empty: bool,
    unordered: bool,
    round: usize,
}

impl<'a> Assembler<'a> {
    pub fn path(&self) -> &str {
        self.block.as_ref().map_or("", |block| &block.path)
    }

    pub fn push(&mut self, patch: &mut Patch<'a>, entry: &Entry<'_, 'a>) {
        patch.directives.push(entry.span.clone());
        if !entry.directive.well_spelled {
            patch.slip(SlipKind::DirectiveSpelling, entry.span.clone());
        }
        match entry.directive.keyword {
            Keyword::Header => self.header(patch, entry),
            Keyword::File => self.file(patch, entry),
            Keyword::Action(operation) => self.action(patch, operation, entry),
            Keyword::Field(field) => self.field(patch, field, entry),
            Keyword::End => {
                expect_no_argument(patch, entry);
                self.finish_edit(patch);
            }
        }
    }

    /// Takes note of a directive that is commented out.
    pub fn skip(&mut self, keyword: Keyword) {
        let has_edits = self.draft.is_some() || self.block.as_ref().is_some_and(|block| !block.edits.is_empty());
        self.may_be_empty = true;
        match (keyword, &mut self.draft) {
            (Keyword::File, _) if has_edits => self.disabled = Disabled::File,
            _ if self.disabled != Disabled::Nothing => {}
            (Keyword::Action(_), draft) if draft.as_ref().is_none_or(Draft::has_fields) => {
                self.disabled = Disabled::Edit;
            }
            (Keyword::Field(_), Some(draft)) => draft.lost_a_field = true,
            _ => {}
        }
    }

    pub fn start_round(&mut self, patch: &mut Patch<'a>) {
        self.finish_block(patch);
        self.round = patch.next_round();
    }

    fn header(&mut self, patch: &mut Patch<'a>, entry: &Entry<'_, 'a>) {
        self.start_round(patch);
        if !matches!(entry.directive.argument, "3.0" | "3.1" | "3.2") {
            patch.slip(SlipKind::UnknownVersion, entry.span.clone());
        }
        self.unordered = entry.directive.argument == "3.0";
        expect_only_comments(patch, entry.lines);
    }

    fn file(&mut self, patch: &mut Patch<'a>, entry: &Entry<'_, 'a>) {
        self.finish_block(patch);
        let (line_ending, inline) = split_line_ending(entry.directive.argument);
        let path = path_of(patch, entry, inline);
        if path.is_none() {
            patch.fault(FaultKind::MissingPath, entry.span.clone());
            self.may_be_empty = true;
        }
        let (path, path_span) = path.unwrap_or(("", entry.span.clone()));
        self.block = Some(FileBlock { line_ending, ..self.new_block(path.into(), path_span) });
    }

    fn new_block(&self, path: std::borrow::Cow<'a, str>, path_span: Span) -> FileBlock<'a> {
        FileBlock { path, path_span, ordered: !self.unordered, round: self.round, ..FileBlock::default() }
    }

    fn action(&mut self, patch: &mut Patch<'a>, operation: Operation, entry: &Entry<'_, 'a>) {
        self.finish_edit(patch);
        if self.disabled == Disabled::File {
            patch.fault(FaultKind::HalfCommented, entry.span.clone());
        }
        self.disabled = Disabled::Nothing;
        let mut draft = Draft::new(operation, entry.span.clone());
        let argument = entry.directive.argument;
        match operation {
            Operation::Rename => draft.path = path_of(patch, entry, argument),
            Operation::Create | Operation::Recreate if !argument.is_empty() => {
                draft.path = path_of(patch, entry, argument);
            }
            _ => {
                expect_no_argument(patch, entry);
                if entry.lines.iter().any(Line::is_significant) {
                    draft.bare = Some(self.value(patch, entry));
                    let only_line = entry.lines.iter().filter(|line| line.is_significant()).collect::<Vec<_>>();
                    draft.path = if let [line] = only_line[..] { Some((line.text.trim(), line.span())) } else { None };
                } else {
                    // A comment right below DELETE may be the lines to delete.
                    draft.lost_a_field = entry.lines.first().is_some_and(Line::is_comment);
                    expect_only_comments(patch, entry.lines);
                }
            }
        }
        draft.extend_to(draft.path.as_ref().map_or(0, |(_, span)| span.end));
        self.draft = Some(draft);
    }

    fn field(&mut self, patch: &mut Patch<'a>, field: Field, entry: &Entry<'_, 'a>) {
        if self.disabled != Disabled::Nothing {
            return patch.fault(FaultKind::HalfCommented, entry.span.clone());
        }
        self.imply_action(patch, field, entry);
        let is_text = matches!(field, Field::Anchor | Field::Snippet | Field::Tail | Field::Content);
        let value = is_text.then(|| self.value(patch, entry));
        let Some(draft) = &mut self.draft else { return };
        draft.extend_to(entry.span.end);
        match value {
            Some(value) => draft.set_text(patch, field, value, entry.span.clone()),
            None => draft.set_number(field, number_of(patch, field, entry)),
        }
    }

    /// Starts the edit that a field belongs to, where its action was left out.
    fn imply_action(&mut self, patch: &mut Patch<'a>, field: Field, entry: &Entry<'_, 'a>) {
        let replace = Operation::Lines(Verb::Replace);
        let next = match &mut self.draft {
            Some(draft) if field == Field::Snippet && draft.is_complete() => {
                let next = draft.split_off(entry.span.clone());
                if next.operation == replace && !draft.ends_with_a_keyword() {
                    patch.slip(SlipKind::MissingAction("REPLACE"), entry.span.clone());
                } else {
                    patch.fault(FaultKind::MissingAction, entry.span.clone());
                }
                next
            }
            Some(_) => return,
            None if field == Field::Content && self.block.as_ref().is_some_and(|block| block.edits.is_empty()) => {
                patch.slip(SlipKind::MissingAction("CREATE"), entry.span.clone());
                Draft::new(Operation::Create, entry.span.clone())
            }
            None => {
                patch.fault(FaultKind::MissingAction, entry.span.clone());
                Draft::new(replace, entry.span.clone())
            }
        };
        self.finish_edit(patch);
        self.draft = Some(next);
    }

    fn value(&self, patch: &mut Patch<'a>, entry: &Entry<'_, 'a>) -> Value<'a> {
        let Entry { directive, span, lines, verbatim } = entry;
        if matches!(directive.keyword, Keyword::Field(_)) && !directive.argument.is_empty() {
            if lines.iter().all(Line::is_blank) {
                patch.slip(SlipKind::InlineValue, span.clone());
                return Value { lines: vec![directive.argument.into()], verbatim: false, span: span.clone() };
            }
            expect_no_argument(patch, entry);
        }
        match fence::unwrap(lines).filter(|_| !verbatim && !fence::is_document(self.path())) {
            Some(inner) => {
                patch.slip(SlipKind::FencedValue, span.clone());
                value_of(inner, false, span.end)
            }
            None => value_of(lines, *verbatim, span.end),
        }
    }

    /// Refuses a last edit that nothing shows to be whole, if it lacks a value.
    pub fn finish_unclosed(&mut self, patch: &mut Patch<'a>) {
        if let Some(draft) = self.draft.take_if(|draft| draft.looks_cut_off(self.block.as_ref())) {
            patch.fault(FaultKind::CutOff("its last value is missing"), draft.span);
            self.may_be_empty = true;
        }
        self.finish_edit(patch);
    }

    pub fn finish_edit(&mut self, patch: &mut Patch<'a>) {
        let Some(mut draft) = self.draft.take() else { return };
        if let Some((path, span)) = draft.take_own_path(self.block.as_ref()) {
            patch.slip(SlipKind::PathAfterCreate, span.clone());
            if path != self.path() {
                self.finish_block(patch);
                self.block = Some(self.new_block(path.into(), span));
            }
        }
        self.may_be_empty = true;
        match &mut self.block {
            Some(block) => block.edits.extend(draft.into_edit(patch)),
            None => patch.fault(FaultKind::MissingPath, draft.span),
        }
    }

    pub fn finish_block(&mut self, patch: &mut Patch<'a>) {
        self.finish_edit(patch);
        self.disabled = Disabled::Nothing;
        let may_be_empty = std::mem::take(&mut self.may_be_empty);
        let Some(block) = self.block.take() else { return };
        if block.edits.len() > 1 {
            for edit in block.edits.iter().filter(|edit| matches!(edit.action, Action::Remove { .. })) {
                patch.fault(FaultKind::MissingValue("snippet"), edit.span.clone());
            }
        }
        if !block.edits.is_empty() {
            patch.files.push(block);
        } else if !may_be_empty {
            patch.fault(FaultKind::EmptyBlock, block.path_span);
        }
    }
}

fn split_line_ending(argument: &str) -> (Option<LineEnding>, &str) {
    let ending = |word: &str| match word.to_ascii_uppercase().as_str() {
        "LF" => Some(LineEnding::Lf),
        "CRLF" => Some(LineEnding::CrLf),
        "CR" => Some(LineEnding::Cr),
        _ => None,
    };
    let (first, after) = argument.split_once(' ').unwrap_or((argument, ""));
    let (before, last) = argument.rsplit_once(' ').unwrap_or(("", ""));
    match (ending(first), ending(last)) {
        (Some(ending), _) => (Some(ending), after.trim()),
        (None, Some(ending)) => (Some(ending), before.trim()),
        (None, None) => (None, argument),
    }
}

/// The path on the directive's own line, else the one below it.
fn path_of<'a>(patch: &mut Patch<'a>, entry: &Entry<'_, 'a>, inline: &'a str) -> Option<(&'a str, Span)> {
    let lines = entry.lines;
    let below = lines.iter().position(Line::is_significant);
    if !inline.is_empty() && below.is_none_or(|at| lines[at].text.trim() != inline) {
        patch.slip(SlipKind::InlineValue, entry.span.clone());
        expect_only_comments(patch, lines);
        return Some((inline, entry.span.clone()));
    }
    // `#notes#` is a name, and `# notes` a comment.
    let at = below.or_else(|| lines.iter().position(|line| !line.is_blank() && !line.text.contains("# ")))?;
    expect_only_comments(patch, &lines[..at]);
    expect_only_comments(patch, &lines[at + 1..]);
    Some((lines[at].text.trim(), lines[at].span()))
}

fn number_of(patch: &mut Patch<'_>, field: Field, entry: &Entry<'_, '_>) -> usize {
    let (mut word, mut lines) = (entry.directive.argument, entry.lines);
    if let ("", Some(at)) = (word, lines.iter().position(Line::is_significant)) {
        patch.slip(SlipKind::DirectiveSpelling, entry.span.clone());
        (word, lines) = (lines[at].text.trim(), &lines[at + 1..]);
    }
    expect_only_comments(patch, lines);
    let number = match (field, word) {
        (Field::ScopeEnd, "" | "1" | "true") => Ok(1),
        (Field::ScopeEnd, "0" | "false") => Ok(0),
        (Field::ScopeEnd, _) => Err("1 or nothing"),
        _ => word.parse::<u32>().map_err(|_| "a number"),
    };
    number.unwrap_or_else(|wanted| {
        patch.fault(FaultKind::BadArgument(wanted), entry.span.clone());
        0
    }) as usize
}

fn expect_no_argument(patch: &mut Patch<'_>, entry: &Entry<'_, '_>) {
    match (entry.directive.argument, entry.directive.keyword) {
        ("", _) => {}
        (remark, Keyword::Action(_) | Keyword::End) if remark.starts_with('#') => {
            patch.slip(SlipKind::Comment, entry.span.clone());
        }
        _ => patch.fault(FaultKind::BadArgument("nothing on its own line"), entry.span.clone()),
    }
}

fn expect_only_comments(patch: &mut Patch<'_>, lines: &[Line<'_>]) {
    for line in lines.iter().filter(|line| !line.is_blank()) {
        if !line.is_comment() {
            return patch.fault(FaultKind::StrayText, line.span());
        }
        patch.slip(SlipKind::Comment, line.span());
        patch.remark(line.span());
    }
}
