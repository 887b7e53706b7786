//! The anchors of a hunk: its `@@ text` lines, and the hunks above it that only quote the file.

use std::mem::take;

use super::hunk::Hunk;
use crate::patch::read::cursor::value_of;
use crate::patch::{Position, Value, is_ellipsis, is_placeholder};
use crate::text::{indent, is_blank};

#[derive(Default)]
pub struct Anchors<'a> {
    list: Vec<Value<'a>>,
    /// The lines of the hunk above, which changed nothing.
    context: Option<Value<'a>>,
}

impl<'a> Anchors<'a> {
    /// Takes in the next hunk's header.
    pub fn enter(&mut self, hunk: &Hunk<'a>) {
        if let Some(context) = self.context.take() {
            let own = hunk.anchor.map(|line| line.text);
            // After ` def a():`, the header `@@ def b():` starts afresh. So does a hunk with a number.
            let is_sibling =
                own.zip(context.trimmed_lines().last()).is_some_and(|(own, last)| opening(own) == opening(last));
            let starts_afresh = is_sibling || matches!(hunk.position, Some(Position::Rows { .. }));
            match own.or(hunk.old.trimmed_lines().first().map(|line| &**line)).filter(|_| !starts_afresh) {
                Some(first) => self.lead_to(depth(first), context),
                None => self.list.clear(),
            }
        }
        self.list.extend(hunk.anchor.map(|line| value_of(&[line], false, 0)));
    }

    /// Keeps the lines of a hunk that changes nothing, for the next one.
    pub fn pass(&mut self, context: Value<'a>) {
        if !context.is_blank() {
            self.context = Some(Value { verbatim: false, ..context });
        }
    }

    pub fn take(&mut self) -> Vec<Value<'a>> {
        take(&mut self.list)
    }

    /// An anchor confines the search to the block that it opens. Headers that cannot hold a line at
    /// `next_depth` are left out, and the lines below them still say where to start.
    fn lead_to(&mut self, next_depth: usize, mut context: Value<'a>) {
        self.list.retain(|anchor| anchor.trimmed_lines().first().is_some_and(|line| depth(line) < next_depth));
        context.lines.retain(|line| !is_blank(line.as_bytes()));
        let lines = &mut context.lines;
        let header = lines.windows(2).rposition(|two| (next_depth..depth(&two[1])).contains(&depth(&two[0])));
        let gap = lines
            .iter()
            .map(|line| line.trim().as_bytes())
            .rposition(|line| is_ellipsis(line) || is_placeholder(line, false));
        lines.drain(..header.max(gap).map_or(0, |at| at + 1));
        self.list.extend((!context.is_blank()).then_some(context));
    }
}

fn depth(line: &str) -> usize {
    indent(line.as_bytes()).len()
}

fn opening(line: &str) -> (usize, Option<&str>) {
    (depth(line), line.split_whitespace().next())
}
