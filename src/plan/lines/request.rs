//! A line edit with its layout taken off, ready to be placed.

use crate::locate::{Line, Pattern, RowRange, closing_remark};
use crate::patch::{LineEdit, Locator, Position, Span, Value, Verb};
use crate::plan::{Part, Repair};
use crate::syntax::{self, Language};
use crate::text::{Lines, is_blank, solid};

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub number: usize,
    /// Tells the blocks of a file apart. Each starts at the top again.
    pub block: usize,
    pub ordered: bool,
    pub edit: &'a LineEdit<'a>,
    /// None for `^`, `$` and a hunk with no text on its old side.
    pub snippet: Option<Pattern<'a>>,
    /// The snippet with the blank lines at its ends, where those count.
    pub old_side: &'a [Line<'a>],
    pub content: &'a [Line<'a>],
    /// Whether blank lines and trailing blanks are meant.
    pub verbatim: bool,
    pub repair: Option<Repair>,
}

impl<'a> Request<'a> {
    pub fn new(number: usize, block: usize, ordered: bool, edit: &'a LineEdit<'a>, language: Language) -> Self {
        let old_side = match &edit.snippet {
            Locator::Text(value) if value.verbatim => &value.lines[..],
            Locator::Text(value) => &value.lines[solid(&value.lines)],
            Locator::Start | Locator::End => &[],
        };
        let (content, repair) = match edit.verb {
            Verb::Delete => (&[][..], None),
            verb => meant_lines(&edit.content, verb, language),
        };
        let verbatim = edit.content.verbatim || matches!(&edit.snippet, Locator::Text(value) if value.verbatim);
        Self { number, block, ordered, edit, snippet: Pattern::new(old_side), old_side, content, verbatim, repair }
    }

    pub fn is_insert(&self) -> bool {
        matches!(self.edit.verb, Verb::InsertAfter | Verb::InsertBefore)
    }

    /// Whether it leaves no text that could show it to be done.
    pub fn only_deletes(&self) -> bool {
        !self.is_insert() && self.new_side().is_none()
    }

    /// Whether it is a hunk that adds or removes blank lines, and no text.
    pub fn only_moves_blank_lines(&self) -> bool {
        let is_empty = |line: &Line<'_>| is_blank(line.as_bytes());
        self.verbatim
            && !self.is_insert()
            && self.snippet == self.new_side()
            && !self.old_side.iter().map(is_empty).eq(self.content.iter().map(is_empty))
    }

    pub fn new_side(&self) -> Option<Pattern<'a>> {
        Pattern::new(self.content)
    }

    pub fn anchors(&self) -> impl Iterator<Item = Pattern<'a>> + Clone + use<'a> {
        self.edit.anchors.iter().filter_map(|anchor| Pattern::new(&anchor.lines))
    }

    pub fn tail(&self) -> Option<Pattern<'a>> {
        match &self.edit.tail {
            Some(Locator::Text(value)) => Pattern::new(&value.lines),
            _ => None,
        }
    }

    pub fn locators(&self) -> impl Iterator<Item = Pattern<'a>> + use<'a> {
        self.anchors().chain(self.snippet).chain(self.tail())
    }

    /// The snippet's match at the row that a diff's line number names.
    pub fn at_its_number(&self, text: &Lines) -> Option<RowRange> {
        let Position::Rows { old, .. } = self.edit.position? else { return None };
        self.snippet?.through(text, old.saturating_add(solid(self.old_side).start), 0)
    }

    pub fn span_of(&self, part: Part) -> Option<Span> {
        match (part, &self.edit.snippet, &self.edit.tail) {
            (Part::Anchor, ..) => Some(self.edit.anchors.first()?.span.start..self.edit.anchors.last()?.span.end),
            (Part::Snippet, Locator::Text(value), _) | (Part::Tail, _, Some(Locator::Text(value))) => {
                Some(value.span.clone())
            }
            _ => None,
        }
    }
}

/// The lines of content that are not just the patch's layout.
pub fn meant_lines<'a>(content: &'a Value<'a>, verb: Verb, language: Language) -> (&'a [Line<'a>], Option<Repair>) {
    if content.verbatim {
        return (&content.lines, None);
    }
    let remark = closing_remark(&content.lines).filter(|_| !language.has_hash_lines());
    let lines = &content.lines[..remark.unwrap_or(content.lines.len())];
    let text = solid(lines);
    let set_apart = match verb {
        Verb::InsertAfter => 0..text.end,
        Verb::InsertBefore if !text.is_empty() => text.start..lines.len(),
        _ => text.clone(),
    };
    let kept = if set_apart != text && is_declaration(&lines[text.clone()], language) { set_apart } else { text };
    (&lines[kept], remark.map(|_| Repair::Remark))
}

pub fn is_declaration(lines: &[Line<'_>], language: Language) -> bool {
    let lines: Vec<&[u8]> = lines[solid(lines)].iter().map(|line| line.as_bytes()).collect();
    syntax::declaration(language, &lines).is_some()
}
