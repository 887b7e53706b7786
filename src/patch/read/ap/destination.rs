//! The directives of a MOVE that say where its lines go, while they come in.

use super::directive::Field;

use crate::patch::{Destination, FaultKind, LineEdit, Locator, Value, Verb};

#[derive(Default)]
pub struct DestinationBuilder<'a> {
    /// The outer option says whether `to` was written.
    path: Option<Option<&'a str>>,
    side: Option<Verb>,
    anchors: Vec<Value<'a>>,
    snippet: Option<Value<'a>>,
    tail: Option<Value<'a>>,
    pub scope_end: bool,
}

impl<'a> DestinationBuilder<'a> {
    /// The first of its directives that was written, if any was.
    pub fn keyword(&self) -> Option<&'static str> {
        let side = self.side.map(|side| if side == Verb::InsertBefore { "before" } else { "after" });
        self.path.map(|_| "to").or(side)
    }

    /// Whether a field that follows the target's snippet narrows the new place, and not the target.
    pub fn takes(&self, field: Field) -> bool {
        match field {
            Field::Anchor => self.keyword().is_some(),
            Field::Snippet => self.side.is_some() && self.snippet.is_none(),
            Field::Tail | Field::ScopeEnd => self.side.is_some(),
            _ => false,
        }
    }

    pub fn set_path(&mut self, path: Option<&'a str>) -> Result<(), FaultKind> {
        self.path.replace(path).map_or(Ok(()), |_| Err(FaultKind::RepeatedValue("to")))
    }

    pub fn set_text(&mut self, field: Field, value: Value<'a>) -> Result<(), FaultKind> {
        let value = Some(value).filter(|value| !value.is_blank());
        match field {
            Field::Anchor => self.anchors.extend(value),
            Field::Tail if self.tail.is_some() => return Err(FaultKind::RepeatedValue("snippet_tail")),
            Field::Tail => self.tail = Some(value.ok_or(FaultKind::MissingValue("snippet_tail"))?),
            Field::Snippet => self.snippet = value,
            _ if self.side.is_some() => return Err(FaultKind::RepeatedValue("after` or `before")),
            _ => {
                self.side = Some(if field == Field::Before { Verb::InsertBefore } else { Verb::InsertAfter });
                self.snippet = value;
            }
        }
        Ok(())
    }

    pub fn is_located(&self) -> bool {
        self.snippet.is_some()
    }

    pub fn build(self) -> Result<Destination<'a>, FaultKind> {
        let path = self.path.map(|path| path.ok_or(FaultKind::MissingValue("new path"))).transpose()?;
        let is_located = self.is_located();
        if !is_located && (path.is_none() || self.side.is_some() || !self.anchors.is_empty()) {
            return Err(FaultKind::MissingValue("after"));
        }
        let insert = LineEdit {
            verb: self.side.unwrap_or(Verb::InsertAfter),
            anchors: self.anchors,
            snippet: self.snippet.map_or(Locator::End, locator),
            tail: self.tail.map(locator),
            scope_end: self.scope_end,
            ..LineEdit::default()
        };
        Ok(Destination { path: path.map(Into::into), insert, is_located })
    }
}

pub fn locator(value: Value<'_>) -> Locator<'_> {
    let [line] = value.trimmed_lines() else { return Locator::Text(value) };
    match line.trim() {
        "^" => Locator::Start,
        "$" => Locator::End,
        _ => Locator::Text(value),
    }
}
