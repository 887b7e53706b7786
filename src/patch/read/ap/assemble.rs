//! Directives to file blocks, for both dialects of AP.

use super::directive::{ChatDirective, Field, FileOperation, Keyword};
use super::edit_builder::EditBuilder;
use super::entry::{DirectiveEntry, expect_only_comments};
use super::second_edit;
use crate::patch::read::Termination;
use crate::patch::read::cursor::InputLine;
use crate::patch::{Action, Ask, FaultKind, FileBlock, Patch, SlipKind, Span, Verb};
use crate::text::LineEnding;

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
    /// The other paths under the block's FILE.
    further_paths: Vec<(&'a str, Span)>,
    edit: Option<EditBuilder<'a>>,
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

    pub fn push(&mut self, patch: &mut Patch<'a>, entry: &DirectiveEntry<'_, 'a>) {
        patch.directives.push(entry.span.clone());
        if !entry.directive.well_spelled {
            patch.slip(SlipKind::DirectiveSpelling, entry.span.clone());
        }
        match entry.directive.keyword {
            Keyword::Header => self.header(patch, entry),
            Keyword::File => self.file(patch, entry),
            Keyword::Action(operation) => self.action(patch, operation, entry),
            Keyword::Field(field) => self.field(patch, field, entry),
            Keyword::Chat(chat_directive) => self.chat_directive(patch, chat_directive, entry),
            Keyword::End => {
                entry.expect_no_argument(patch);
                self.finish_edit(patch);
            }
        }
    }

    pub fn has_edits(&self, patch: &Patch<'a>) -> bool {
        self.block.is_some() || !patch.files.is_empty()
    }

    fn chat_directive(&mut self, patch: &mut Patch<'a>, chat_directive: ChatDirective, entry: &DirectiveEntry<'_, 'a>) {
        self.finish_edit(patch);
        let ask = match chat_directive {
            ChatDirective::Read => Ask::Read,
            ChatDirective::Grep => Ask::Grep,
            ChatDirective::Amend => {
                patch.amends = true;
                entry.expect_no_argument(patch);
                return expect_only_comments(patch, entry.lines);
            }
        };
        // A blank line ends the list, since prose may follow a request that has no fence.
        let lines = std::iter::once(entry.directive.argument).chain(entry.lines.iter().map(|line| line.text.trim()));
        patch.asks.extend(lines.skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty()).map(ask));
    }

    /// Takes note of a directive that is commented out.
    pub fn skip(&mut self, keyword: Keyword) {
        let has_edits = self.edit.is_some() || self.block.as_ref().is_some_and(|block| !block.edits.is_empty());
        self.may_be_empty = true;
        match (keyword, &mut self.edit) {
            (Keyword::File, _) if has_edits => self.disabled = Disabled::File,
            _ if self.disabled != Disabled::Nothing => {}
            (Keyword::Action(_), edit) if edit.as_ref().is_none_or(EditBuilder::has_fields) => {
                self.disabled = Disabled::Edit;
            }
            (Keyword::Field(_), Some(edit)) => edit.lost_a_field = true,
            _ => {}
        }
    }

    pub fn start_round(&mut self, patch: &mut Patch<'a>) {
        self.finish_block(patch);
        self.round = patch.next_round();
    }

    fn header(&mut self, patch: &mut Patch<'a>, entry: &DirectiveEntry<'_, 'a>) {
        self.start_round(patch);
        if !matches!(entry.directive.argument, "3.0" | "3.1" | "3.2") {
            patch.slip(SlipKind::UnknownVersion, entry.span.clone());
        }
        self.unordered = entry.directive.argument == "3.0";
        expect_only_comments(patch, entry.lines);
    }

    fn file(&mut self, patch: &mut Patch<'a>, entry: &DirectiveEntry<'_, 'a>) {
        self.finish_block(patch);
        let (line_ending, inline) = split_line_ending(entry.directive.argument);
        let mut paths = entry.paths(patch, inline).into_iter();
        let path = paths.next();
        self.further_paths = paths.collect();
        if path.is_none() {
            patch.fault(FaultKind::MissingPath, entry.span.clone());
            self.may_be_empty = true;
        }
        let (path, path_span) = path.unwrap_or(("", entry.span.clone()));
        self.block = Some(FileBlock { line_ending, ..self.new_block(path.into(), path_span) });
    }

    fn new_block(&self, path: std::borrow::Cow<'a, str>, path_span: Span) -> FileBlock<'a> {
        let (ordered, round) = (!self.unordered, self.round);
        FileBlock { path, path_span, takes_folders: true, ordered, round, ..FileBlock::default() }
    }

    fn action(&mut self, patch: &mut Patch<'a>, operation: FileOperation, entry: &DirectiveEntry<'_, 'a>) {
        self.finish_edit(patch);
        if self.disabled == Disabled::File {
            patch.fault(FaultKind::HalfCommented, entry.span.clone());
        }
        self.disabled = Disabled::Nothing;
        let mut edit = EditBuilder::new(operation, entry.span.clone());
        let argument = entry.directive.argument;
        match operation {
            FileOperation::Rename => edit.path = entry.path(patch, argument),
            FileOperation::Create | FileOperation::Recreate if !argument.is_empty() => {
                edit.path = entry.path(patch, argument);
            }
            _ => {
                entry.expect_no_argument(patch);
                if entry.lines.iter().any(InputLine::is_significant) {
                    edit.bare = Some(entry.value(patch, self.path()));
                    let mut lines = entry.lines.iter().filter(|line| line.is_significant());
                    edit.path =
                        lines.next().filter(|_| lines.next().is_none()).map(|line| (line.text.trim(), line.span()));
                } else {
                    // A comment right below DELETE may be the lines to delete.
                    edit.lost_a_field = entry.lines.first().is_some_and(InputLine::is_comment);
                    expect_only_comments(patch, entry.lines);
                }
            }
        }
        edit.extend_to(edit.path.as_ref().map_or(0, |(_, span)| span.end));
        self.edit = Some(edit);
    }

    fn field(&mut self, patch: &mut Patch<'a>, field: Field, entry: &DirectiveEntry<'_, 'a>) {
        if self.disabled != Disabled::Nothing {
            return patch.fault(FaultKind::HalfCommented, entry.span.clone());
        }
        self.imply_action(patch, field, entry);
        let value = field.takes_text().then(|| entry.value(patch, self.path()));
        let Some(edit) = &mut self.edit else { return };
        edit.extend_to(entry.span.end);
        match value {
            Some(value) => edit.set_text(patch, field, value, entry.span.clone()),
            None if field == Field::To => {
                let path = entry.path(patch, entry.directive.argument);
                edit.set_other_file(patch, path, entry.span.clone());
            }
            None => edit.set_number(field, entry.number(patch, field)),
        }
    }

    /// Starts the edit that a field belongs to, where its action was left out.
    fn imply_action(&mut self, patch: &mut Patch<'a>, field: Field, entry: &DirectiveEntry<'_, 'a>) {
        let replace = FileOperation::Lines(Verb::Replace);
        let next = match &mut self.edit {
            Some(edit) if field == Field::Snippet && edit.is_complete() => {
                let next = edit.split_off(entry.span.clone());
                if next.operation == replace && !edit.ends_with_a_keyword() {
                    patch.slip(SlipKind::MissingAction("REPLACE"), entry.span.clone());
                } else {
                    patch.fault(FaultKind::MissingAction, entry.span.clone());
                }
                next
            }
            Some(_) => return,
            None if field == Field::Content && self.block.as_ref().is_some_and(|block| block.edits.is_empty()) => {
                patch.slip(SlipKind::MissingAction("CREATE"), entry.span.clone());
                EditBuilder::new(FileOperation::Create, entry.span.clone())
            }
            None => {
                patch.fault(FaultKind::MissingAction, entry.span.clone());
                EditBuilder::new(replace, entry.span.clone())
            }
        };
        self.finish_edit(patch);
        self.edit = Some(next);
    }

    /// Refuses a last edit that nothing shows to be whole, if it lacks a value.
    /// Ends the edit under way, where prose or the end of the input interrupts the patch.
    pub fn finish_piece(&mut self, patch: &mut Patch<'a>, ending: Termination) -> Termination {
        match ending {
            Termination::Open => self.finish_unclosed(patch),
            _ => self.finish_edit(patch),
        }
        ending
    }

    fn finish_unclosed(&mut self, patch: &mut Patch<'a>) {
        if let Some(edit) = self.edit.take_if(|edit| edit.looks_cut_off(self.block.as_ref())) {
            patch.fault(FaultKind::CutOff("its last value is missing"), edit.span);
            self.may_be_empty = true;
        }
        self.finish_edit(patch);
    }

    pub fn finish_edit(&mut self, patch: &mut Patch<'a>) {
        let Some(mut edit) = self.edit.take() else { return };
        if let Some((path, span)) = edit.take_own_path(self.block.as_ref()) {
            patch.slip(SlipKind::PathAfterCreate, span.clone());
            if path != self.path() {
                self.finish_block(patch);
                self.block = Some(self.new_block(path.into(), span));
            }
        }
        self.may_be_empty = true;
        match &mut self.block {
            Some(block) => {
                let Some(edit) = edit.build(patch, block) else { return };
                if let Some((content, line)) = second_edit(&block.path, &edit.action).filter(|(it, _)| !it.verbatim) {
                    patch.fault(FaultKind::SecondEdit(line.trim().into()), content.span.clone());
                }
                block.edits.push(edit);
            }
            None => patch.fault(FaultKind::MissingPath, edit.span),
        }
    }

    pub fn finish_block(&mut self, patch: &mut Patch<'a>) {
        self.finish_edit(patch);
        self.disabled = Disabled::Nothing;
        let may_be_empty = std::mem::take(&mut self.may_be_empty);
        let further_paths = std::mem::take(&mut self.further_paths);
        let Some(block) = self.block.take() else { return };
        if block.edits.len() > 1 {
            for edit in block.edits.iter().filter(|edit| matches!(edit.action, Action::Remove { .. })) {
                patch.fault(FaultKind::MissingValue("snippet"), edit.span.clone());
            }
        }
        if !block.edits.is_empty() {
            let copy = |(path, path_span): (&'a str, Span)| FileBlock { path: path.into(), path_span, ..block.clone() };
            let copies: Vec<FileBlock<'a>> = further_paths.into_iter().map(copy).collect();
            patch.files.push(block);
            patch.files.extend(copies);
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
