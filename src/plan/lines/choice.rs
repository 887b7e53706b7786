//! The second stage: which of a snippet's matches is meant. If nothing tells them apart, the edit is refused.

use super::candidates::{Candidates, SearchScope};
use super::draft::Draft;
use super::edit::{EditOrder, TextEdit};
use super::haystack::Haystack;
use super::siblings::Siblings;
use crate::locate::{RowRange, blanks_below};
use crate::patch::{Locator, Position, Verb};
use crate::plan::refusal::Rejection;
use crate::plan::{Cause, LocatorPart, Rule};
use crate::text::{Rows, indent, is_blank};

pub struct Choice {
    pub rows: RowRange,
    pub scope: SearchScope,
    pub rule: Rule,
}

/// What the file's other edits contribute to the choice.
#[derive(Clone, Copy)]
pub struct ChoiceContext<'c, 't> {
    pub cursor: PreviousEdit,
    pub siblings: &'c Siblings<'t>,
    /// What the earlier ones have changed in the text.
    pub draft: &'c Draft<'t>,
}

/// The place of the block's previous edit.
#[derive(Debug, Clone, Copy, Default)]
pub struct PreviousEdit {
    pub start: usize,
    pub end: usize,
    pub was_done: bool,
    /// An edit of the block was placed above the one before it. From then on, the order of edits cannot choose between
    /// duplicates.
    pub went_back: bool,
}

impl PreviousEdit {
    /// How many of the matches lie above it.
    pub fn passed(self, matches: &[RowRange]) -> usize {
        matches.partition_point(|rows| rows.start < self.end)
    }

    fn can_choose(self, edit: &TextEdit<'_>) -> bool {
        !self.went_back && edit.order != EditOrder::Free
    }
}

pub fn choose(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    candidates: &Candidates,
    context: ChoiceContext<'_, '_>,
) -> Result<Choice, Rejection> {
    let (scopes, matches) = (&candidates.scopes, &candidates.matches[..]);
    let choice = |scope: &SearchScope, (rows, rule): (RowRange, Rule)| Choice { rows, scope: scope.clone(), rule };
    match &scopes[..] {
        [scope, ..] if edit.snippet.is_none() => Ok(choice(scope, without_text(file, edit, context)?)),
        [whole] if !edit.is_anchored() => {
            let (index, rule) = among_duplicates(file, edit, matches, context)?;
            Ok(choice(whole, (matches[index].clone(), rule)))
        }
        [scope] => Ok(choice(scope, under_anchor(file, edit, scope, matches, context)?)),
        _ => {
            let firsts: Vec<RowRange> = scopes.iter().filter_map(|it| it.first(file, matches).cloned()).collect();
            let (index, rule) = among_duplicates(file, edit, &firsts, context)?;
            Ok(choice(&scopes[index], (firsts[index].clone(), rule)))
        }
    }
}

/// The match that a diff's line number or end-of-file mark names.
pub fn named_by_position(file: &Haystack<'_>, edit: &TextEdit<'_>, matches: &[RowRange]) -> Option<(usize, Rule)> {
    match edit.position? {
        Position::Rows { .. } => {
            Some((matches.binary_search_by_key(&edit.stated_row()?, |rows| rows.start).ok()?, Rule::LineNumber))
        }
        Position::EndOfFile => {
            let end = matches.last()?.end;
            let is_at_end = end + blanks_below(file.text, end, usize::MAX) == file.text.count();
            is_at_end.then_some((matches.len() - 1, Rule::FileEdge))
        }
    }
}

/// The target of `^`, of `$`, or of a hunk with no text to find.
fn without_text(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    context: ChoiceContext<'_, '_>,
) -> Result<(RowRange, Rule), Rejection> {
    let (text, count) = (file.text, file.text.count());
    match (&edit.source.snippet, edit.position) {
        (Locator::Start, _) => Ok((0..0, Rule::FileEdge)),
        (Locator::End, _) | (_, Some(Position::EndOfFile)) => Ok((count..count, Rule::FileEdge)),
        (_, None) if text.iter().all(is_blank) => Ok((0..count.min(edit.old_side.len()), Rule::FileEdge)),
        (_, None) => Err(Cause::NoContext.into()),
        (_, Some(Position::Rows { old, .. })) => {
            let rows = old..old.saturating_add(edit.old_side.len());
            // Nothing here can show the number to be right, so the other hunks or an end of the file must.
            let is_sure = context.siblings.numbers_hold(text).unwrap_or(rows.start == 0 || rows.end == count);
            let fits = rows.end <= count && rows.clone().all(|row| is_blank(text.line(row)));
            if is_sure && fits { Ok((rows, Rule::LineNumber)) } else { Err(Cause::NoContext.into()) }
        }
    }
}

/// Chooses by a line number, else by order: two edits with one snippet take its two matches in turn, and a single edit
/// takes the only match below the previous edit.
fn among_duplicates(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    duplicates: &[RowRange],
    ChoiceContext { cursor, siblings, .. }: ChoiceContext<'_, '_>,
) -> Result<(usize, Rule), Rejection> {
    if let Some(named) = named_by_position(file, edit, duplicates) {
        return Ok(named);
    }
    if duplicates.len() == 1 {
        return Ok((0, Rule::OnlyMatch));
    }
    let turn = siblings.turn(edit);
    let in_turn = turn.mixed != Some(Verb::InsertBefore);
    if in_turn && turn.count == duplicates.len() {
        return Ok((turn.index, Rule::InTurn));
    }
    let next = cursor.passed(duplicates);
    match duplicates.len() - next {
        1 if cursor.can_choose(edit) => Ok((next, Rule::BelowPreviousEdit)),
        left if cursor.can_choose(edit) && in_turn && left == turn.count - turn.index => Ok((next, Rule::InTurn)),
        _ => Err(ambiguous(duplicates)),
    }
}

fn under_anchor(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    scope: &SearchScope,
    matches: &[RowRange],
    context: ChoiceContext<'_, '_>,
) -> Result<(RowRange, Rule), Rejection> {
    match (scope.overlapping(matches), scope.below(matches)) {
        (Some(overlapping), []) => Ok((overlapping.clone(), Rule::OnAnchor)),
        (Some(overlapping), [below, ..]) => Err(ambiguous(&[overlapping.clone(), below.clone()])),
        (None, []) => {
            let rows = scope.in_decorators(file, matches).ok_or(Cause::OutsideAnchor(LocatorPart::Snippet))?;
            Ok((rows.clone(), Rule::DecoratorOfAnchor))
        }
        (None, [only]) => Ok((only.clone(), Rule::BelowAnchor)),
        (None, below) => {
            let (index, rule) = among_duplicates_below_anchor(file, edit, scope, below, context)?;
            Ok((below[index].clone(), rule))
        }
    }
}

/// The first match, unless the order of the edits or the snippet's depth speaks for a later one.
fn among_duplicates_below_anchor(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    scope: &SearchScope,
    duplicates: &[RowRange],
    ChoiceContext { cursor, siblings, draft }: ChoiceContext<'_, '_>,
) -> Result<(usize, Rule), Rejection> {
    if let Some(named) = named_by_position(file, edit, duplicates) {
        return Ok(named);
    }
    let turn = siblings.turn(edit);
    if turn.count > 1 {
        let in_turn = turn.mixed.is_none() && turn.count <= duplicates.len();
        return if in_turn { Ok((turn.index, Rule::InTurn)) } else { Err(ambiguous(duplicates)) };
    }
    let next = cursor.passed(duplicates);
    if 0 < next && next < duplicates.len() && !cursor.went_back {
        // AP 3.0 would take the first, and 3.1 the one below the previous edit.
        let are_gone = duplicates[..next].iter().all(|rows| draft.remover_of(rows).is_some());
        return if are_gone { Ok((next, Rule::BelowPreviousEdit)) } else { Err(ambiguous(duplicates)) };
    }
    match at_own_depth(file, edit, duplicates) {
        None => match at_content_depth(file, edit, duplicates) {
            None | Some(0) => Ok((0, Rule::BelowAnchor)),
            Some(later) => Err(ambiguous(&[duplicates[0].clone(), duplicates[later].clone()])),
        },
        Some(0) => Ok((0, Rule::BelowAnchor)),
        Some(later) if scope.is_block && anchor_has_true_depth(file, edit, scope) => Ok((later, Rule::OwnDepth)),
        Some(later) => Err(ambiguous(&[duplicates[0].clone(), duplicates[later].clone()])),
    }
}

/// The first match that is indented as the snippet is. A snippet at column 0 proves nothing, since AP allows any
/// snippet to be written there.
///
/// ```text
/// def f(x):
///     if x:
///         return None
///     return None        <- the snippet `    return None`
/// ```
fn at_own_depth(file: &Haystack<'_>, edit: &TextEdit<'_>, duplicates: &[RowRange]) -> Option<usize> {
    let own = Some(indent(edit.snippet?.first())).filter(|own| !own.is_empty())?;
    duplicates.iter().position(|rows| indent(file.text.line(rows.start)) == own)
}

/// The first match that is as deep as the content that goes in its place or above it, with four spaces for a tab. That
/// is too little to choose by, but enough to doubt the first match.
fn at_content_depth(file: &Haystack<'_>, edit: &TextEdit<'_>, duplicates: &[RowRange]) -> Option<usize> {
    let width = |line: &[u8]| indent(line).iter().map(|&byte| if byte == b'\t' { 4 } else { 1 }).sum::<usize>();
    let own = width(edit.new_side().filter(|_| edit.verb() != Verb::InsertAfter)?.first());
    duplicates.iter().position(|rows| own > 0 && width(file.text.line(rows.start)) == own)
}

/// Whether the anchor is indented as in the file. If not, the model has dedented the code, and the snippet's depth is
/// unreliable too.
fn anchor_has_true_depth(file: &Haystack<'_>, edit: &TextEdit<'_>, scope: &SearchScope) -> bool {
    edit.anchors().last().is_some_and(|anchor| indent(anchor.first()) == indent(file.text.line(scope.anchor.start)))
}

fn ambiguous(duplicates: &[RowRange]) -> Rejection {
    Cause::Ambiguous(LocatorPart::Snippet, duplicates.len()).at(duplicates.iter().cloned())
}
