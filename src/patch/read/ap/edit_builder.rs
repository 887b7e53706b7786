//! One edit of an AP patch, while its directives come in.

use super::destination::{DestinationBuilder, locator};
use super::directive::{Directive, Field, FileOperation, Keyword};
use crate::patch::read::prose::file_names::names_a_file;
use crate::patch::{Action, Edit, FaultKind, FileBlock, LineEdit, Locator, Patch, SlipKind, Span, Value, Verb};

pub struct EditBuilder<'a> {
    pub operation: FileOperation,
    pub span: Span,
    /// Text right below the action, with no keyword.
    pub bare: Option<Value<'a>>,
    /// RENAME's new path. For other actions, a single line that may turn out to be a path.
    pub path: Option<(&'a str, Span)>,
    /// A field may have been commented out. A DELETE without its snippet must then not delete the whole file.
    pub lost_a_field: bool,
    anchors: Vec<Value<'a>>,
    snippet: Option<Value<'a>>,
    tail: Option<Value<'a>>,
    content: Option<Value<'a>>,
    scope_end: bool,
    leading_blank_lines: usize,
    trailing_blank_lines: usize,
    destination: DestinationBuilder<'a>,
    /// The directive of a snippet that took an earlier one's place.
    second_snippet: Option<Span>,
    /// How many anchors came before the edit was complete, and where it ended then.
    completed: Option<(usize, usize)>,
    has_fields: bool,
}

impl<'a> EditBuilder<'a> {
    pub fn new(operation: FileOperation, span: Span) -> Self {
        Self {
            operation,
            span,
            bare: None,
            path: None,
            lost_a_field: false,
            anchors: Vec::new(),
            snippet: None,
            tail: None,
            content: None,
            scope_end: false,
            leading_blank_lines: 0,
            trailing_blank_lines: 0,
            destination: DestinationBuilder::default(),
            second_snippet: None,
            completed: None,
            has_fields: false,
        }
    }

    pub fn has_fields(&self) -> bool {
        self.has_fields || self.bare.is_some() || self.path.is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.completed.is_some()
    }

    /// Whether the content's last line may be the next action, without its ID.
    pub fn ends_with_a_keyword(&self) -> bool {
        let last = self.content.as_ref().and_then(|content| content.trimmed_lines().last());
        let word = last.and_then(|line| line.split_whitespace().next_back());
        word.and_then(Directive::parse)
            .is_some_and(|word| word.well_spelled && matches!(word.keyword, Keyword::Action(_)))
    }

    pub fn extend_to(&mut self, end: usize) {
        self.span.end = self.span.end.max(end);
    }

    /// The next edit, which starts with the anchors that came after this one was complete.
    pub fn split_off(&mut self, span: Span) -> Self {
        let mut next = Self::new(self.operation, span);
        if let Some((anchors, end)) = self.completed {
            next.anchors = self.anchors.split_off(anchors);
            next.span.start = next.anchors.first().map_or(next.span.start, |anchor| anchor.span.start);
            self.span.end = end;
        }
        next
    }

    pub fn set_text(&mut self, patch: &mut Patch<'a>, field: Field, value: Value<'a>, directive: Span) {
        self.has_fields = true;
        self.extend_to(value.span.end);
        if matches!(field, Field::After | Field::Before) || self.is_of_destination(field) {
            return self.destination.set_text(field, value).unwrap_or_else(|kind| patch.fault(kind, directive));
        }
        let repeated = match field {
            Field::Snippet => {
                self.second_snippet = self.snippet.replace(value).map(|_| directive.clone());
                None
            }
            Field::Tail => self.tail.replace(value).map(|_| "snippet_tail"),
            Field::Content => self.content.replace(value).map(|_| "content"),
            _ => {
                self.anchors.extend((!value.is_blank()).then_some(value));
                None
            }
        };
        if let Some(name) = repeated {
            patch.fault(FaultKind::RepeatedValue(name), directive);
        }
        if self.completed.is_none() && self.snippet.is_some() && self.content.is_some() {
            self.completed = Some((self.anchors.len(), self.span.end));
        }
    }

    fn is_of_destination(&self, field: Field) -> bool {
        (self.snippet.is_some() || self.bare.is_some()) && self.destination.takes(field)
    }

    /// Takes the value of `to`.
    pub fn set_other_file(&mut self, patch: &mut Patch<'a>, path: Option<(&'a str, Span)>, directive: Span) {
        self.has_fields = true;
        self.extend_to(path.as_ref().map_or(0, |(_, span)| span.end));
        self.destination.set_path(path.map(|(path, _)| path)).unwrap_or_else(|kind| patch.fault(kind, directive));
    }

    pub fn set_number(&mut self, field: Field, number: usize) {
        self.has_fields = true;
        match field {
            _ if self.is_of_destination(field) => self.destination.scope_end = number > 0,
            Field::LeadingBlankLines => self.leading_blank_lines = number,
            Field::TrailingBlankLines => self.trailing_blank_lines = number,
            _ => self.scope_end = number > 0,
        }
    }

    /// The path that CREATE or RECREATE names itself, in place of a FILE.
    pub fn take_own_path(&mut self, block: Option<&FileBlock<'a>>) -> Option<(&'a str, Span)> {
        let (path, _) =
            self.path.as_ref().filter(|_| matches!(self.operation, FileOperation::Create | FileOperation::Recreate))?;
        let is_named_already = block.is_some_and(|block| block.path == *path);
        let awaits_its_action = block.is_some_and(|block| block.edits.is_empty());
        let is_no_content = self.bare.is_none() || self.content.is_some() || path.ends_with('/');
        if !is_named_already && (awaits_its_action || !is_no_content) {
            return None;
        }
        self.bare = None;
        self.path.take()
    }

    pub fn looks_cut_off(&self, block: Option<&FileBlock<'a>>) -> bool {
        let is_empty = |value: &Value<'_>| value.is_blank() && (!value.verbatim || value.lines.is_empty());
        let has_extension = block.is_some_and(|block| std::path::Path::new(&*block.path).extension().is_some());
        match (self.operation, &self.content) {
            (FileOperation::Rename, _) => self.path.is_none(),
            (FileOperation::Lines(Verb::Delete), _) => [&self.snippet, &self.tail].into_iter().flatten().any(is_empty),
            (FileOperation::Move, _) => !self.destination.is_located(),
            (_, Some(content)) => is_empty(content),
            (FileOperation::Lines(_) | FileOperation::ReplaceAll, None) => true,
            (FileOperation::Recreate, None) => self.bare.is_none(),
            (FileOperation::Create, None) => {
                self.bare.is_none() && has_extension && block.is_some_and(|block| !block.path.ends_with('/'))
            }
        }
    }

    pub fn build(mut self, patch: &mut Patch<'a>, block: &FileBlock<'a>) -> Option<Edit<'a>> {
        self.extend_to(self.bare.as_ref().map_or(0, |bare| bare.span.end));
        let span = self.span.clone();
        let misplaced = self.destination.keyword().filter(|_| self.operation != FileOperation::Move);
        let action = match self.operation {
            _ if misplaced.is_some() => Err(FaultKind::UnexpectedValue(misplaced.unwrap_or_default())),
            FileOperation::ReplaceAll => self.into_replace_all(patch).map(Action::Lines),
            FileOperation::Move => self.into_move(patch).map(Action::Lines),
            FileOperation::Lines(Verb::Delete) if !self.has_fields() && !self.lost_a_field => {
                Ok(Action::Remove { expected: None })
            }
            FileOperation::Lines(verb) => self.into_lines(patch, verb).map(Action::Lines),
            FileOperation::Rename if self.has_fields => Err(FaultKind::MissingAction),
            FileOperation::Rename => {
                self.path.map(|(to, _)| Action::Rename { to: to.into() }).ok_or(FaultKind::MissingValue("new path"))
            }
            FileOperation::Create | FileOperation::Recreate => self.into_whole_file(patch, block),
        };
        action.map_err(|kind| patch.fault(kind, span.clone())).ok().map(|action| Edit { span, action })
    }

    fn into_whole_file(self, patch: &mut Patch<'a>, block: &FileBlock<'a>) -> Result<Action<'a>, FaultKind> {
        let content = match (self.bare, self.content) {
            (Some(_), Some(_)) => return Err(FaultKind::RepeatedValue("content")),
            (None, _) if self.path.is_some() => return Err(FaultKind::BadArgument("no other path than its FILE's")),
            (Some(bare), None) => {
                patch.slip(SlipKind::MissingKeyword("content"), bare.span.clone());
                Some(bare)
            }
            (None, content) => content,
        };
        match (self.operation, content) {
            // Locators show that only a part of the file may have been meant.
            (FileOperation::Recreate, _) if self.snippet.is_some() => Err(FaultKind::UnexpectedValue("snippet")),
            (FileOperation::Recreate, Some(content)) => Ok(Action::Recreate { content }),
            (_, Some(content)) => Ok(Action::Create { content, final_newline: true }),
            (FileOperation::Create, None) if !self.lost_a_field && !self.has_fields => {
                let renamed = block.edits.iter().rev().find_map(|edit| match &edit.action {
                    Action::Rename { to } => Some(to),
                    _ => None,
                });
                let path = renamed.unwrap_or(&block.path);
                let content = Value { span: self.span.end..self.span.end, ..Value::default() };
                Ok(if names_a_file(path) {
                    Action::Create { content, final_newline: true }
                } else {
                    Action::CreateFolder
                })
            }
            (_, None) => Err(FaultKind::MissingValue("content")),
        }
    }

    fn into_replace_all(self, patch: &mut Patch<'a>) -> Result<LineEdit<'a>, FaultKind> {
        match self.into_lines(patch, Verb::Replace)? {
            LineEdit { tail: Some(_), .. } => Err(FaultKind::UnexpectedValue("snippet_tail")),
            LineEdit { scope_end: true, anchors, .. } if anchors.is_empty() => {
                Err(FaultKind::UnexpectedValue("scope_end"))
            }
            LineEdit { snippet: Locator::Start | Locator::End, .. } => Err(FaultKind::MissingValue("snippet")),
            // An anchor stands for its whole block as it is.
            edit => Ok(LineEdit { everywhere: true, scope_end: false, ..edit }),
        }
    }

    fn into_move(mut self, patch: &mut Patch<'a>) -> Result<LineEdit<'a>, FaultKind> {
        let destination = std::mem::take(&mut self.destination);
        let cut = self.into_lines(patch, Verb::Delete)?;
        Ok(LineEdit { destination: Some(Box::new(destination.build()?)), ..cut })
    }

    fn into_lines(mut self, patch: &mut Patch<'a>, verb: Verb) -> Result<LineEdit<'a>, FaultKind> {
        let snippet = self.take_snippet(patch)?;
        let has_text = |value: &Value<'_>| !value.is_blank();
        if !has_text(&snippet) {
            return Err(FaultKind::MissingValue("snippet"));
        }
        if self.tail.as_ref().is_some_and(Value::is_blank) {
            return Err(FaultKind::MissingValue("snippet_tail"));
        }
        let content = match (verb, self.content) {
            (Verb::Delete, Some(content)) if has_text(&content) => return Err(FaultKind::UnexpectedValue("content")),
            (Verb::Delete, _) => Value { span: self.span.end..self.span.end, ..Value::default() },
            (_, content) => content.ok_or(FaultKind::MissingValue("content"))?,
        };
        Ok(LineEdit {
            verb,
            anchors: self.anchors,
            snippet: locator(snippet),
            tail: self.tail.map(locator),
            scope_end: self.scope_end,
            leading_blank_lines: self.leading_blank_lines,
            trailing_blank_lines: self.trailing_blank_lines,
            content,
            ..LineEdit::default()
        })
    }

    fn take_snippet(&mut self, patch: &mut Patch<'a>) -> Result<Value<'a>, FaultKind> {
        if let Some(second) = self.second_snippet.take() {
            // Without a tail, two snippets may as well be two edits.
            self.tail.as_ref().ok_or(FaultKind::RepeatedValue("snippet"))?;
            patch.slip(SlipKind::RepeatedSnippet, second);
        }
        let (value, slip) = match (self.snippet.take(), self.bare.take()) {
            (Some(snippet), None) => return Ok(snippet),
            (Some(_), Some(_)) => return Err(FaultKind::RepeatedValue("snippet")),
            (None, Some(bare)) => (bare, SlipKind::MissingKeyword("snippet")),
            (None, None) => {
                let anchor = self.anchors.pop().filter(|_| !self.lost_a_field);
                (anchor.ok_or(FaultKind::MissingValue("snippet"))?, SlipKind::AnchorAsSnippet)
            }
        };
        patch.slip(slip, value.span.clone());
        Ok(value)
    }
}
