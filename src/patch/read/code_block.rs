//! A plain code block under a file's path, which may be that whole file.

use super::Recogniser;
use super::cursor::{Cursor, InputLine, split_margin, value_of};
use super::fence::{self, AfterValue, ClosingFence};
use super::prose::Prose;
use super::prose::caption::{self, Caption};
use crate::patch::{Action, Edit, FaultKind, FileBlock, IfMissing, Patch, SlipKind, Span};
use crate::text::Fence;

/// Above a patch, its fence may hold a path, a shell command or a tag.
const LINES_ABOVE_A_PATCH: usize = 3;

/// An opening fence, and the input below it.
pub struct Opening<'a> {
    pub fence: Fence<'a>,
    pub span: Span,
    pub label: InputLine<'a>,
    pub below: Cursor<'a>,
}

pub struct CodeBlock<'a> {
    /// None if it has a fault.
    pub file: Option<FileBlock<'a>>,
    pub if_missing: IfMissing,
    /// The closing fence, if the answer gets that far.
    pub closer: Option<InputLine<'a>>,
}

/// Reads the block, unless it holds a patch or is meant for no file.
pub(super) fn read<'a>(
    opening: &Opening<'a>,
    prose: &Prose<'a>,
    recogniser: Recogniser<'a>,
    patch: &mut Patch<'a>,
) -> Option<CodeBlock<'a>> {
    let holds_a_patch = |most_lines: usize, end: usize| {
        let (mut below, mut count) = (opening.below.clone(), 0);
        while let Some(line) = below.next().filter(|line| count < most_lines && line.start < end) {
            if recogniser.start_of(split_margin(line.text).1, &below).is_some() {
                return true;
            }
            count += usize::from(line.is_significant());
        }
        false
    };
    let mut head = opening.below.clone().filter(InputLine::is_significant).take(LINES_ABOVE_A_PATCH);
    let early_end = head.find(|line| line.fence().is_some_and(|fence| fence.closes(opening.fence)));
    if holds_a_patch(LINES_ABOVE_A_PATCH, early_end.map_or(usize::MAX, |line| line.start)) {
        return None;
    }
    let first = opening.below.clone().find(|line| !line.is_blank());
    let (path, if_missing, is_title) = match caption::find(prose, opening.label, first)? {
        Caption::File { path, if_missing, is_title } => (path, if_missing, is_title),
        Caption::Unclear(line) => {
            patch.fault(FaultKind::UnclearPath, line.span());
            return None;
        }
    };
    let (lines, found) = extent(opening, path.text);
    let (ClosingFence::At(end) | ClosingFence::UnclearAt(end)) = found else {
        patch.fault(FaultKind::CutOff("this code fence is never closed"), opening.span.clone());
        return Some(CodeBlock { file: None, if_missing, closer: None });
    };
    let (closer, mut lines) = (lines[end], &lines[..end]);
    // A document may show a patch as an example.
    let may_show_a_patch = fence::is_document(path.text) && !path.text.ends_with(".ap");
    if !may_show_a_patch && holds_a_patch(usize::MAX, closer.start) {
        return None;
    }
    let reach = if may_show_a_patch { LINES_ABOVE_A_PATCH } else { usize::MAX };
    let mut significant = lines.iter().filter(|line| line.is_significant()).take(reach);
    if let Some(marker) = significant.find(|line| split_margin(line.text).1.starts_with("<<<<<")) {
        patch.fault(FaultKind::MalformedBlock("its markers are not SEARCH and REPLACE"), marker.span());
        return Some(CodeBlock { file: None, if_missing, closer: Some(closer) });
    }
    let span = opening.span.start..closer.end();
    let fault = match opening.below.line_outside_margin(span.clone()) {
        _ if found == ClosingFence::UnclearAt(end) => Some((FaultKind::UnclearEnd, closer.span())),
        Some(line) => Some((FaultKind::UnevenMargin, line.span())),
        None if opening.fence.label == "diff" && if_missing != IfMissing::Ignore => {
            Some((FaultKind::MalformedHunk("it has no `---`, `+++` and `@@` lines above it"), span.clone()))
        }
        None => None,
    };
    if let Some((kind, span)) = fault {
        patch.fault(kind, span);
        return Some(CodeBlock { file: None, if_missing, closer: Some(closer) });
    }
    if !is_title {
        patch.slip(SlipKind::PathFromProse, path.span());
    }
    // A first line that gave the path is no part of the file.
    if let Some(at) = lines.iter().position(|line| line.span().contains(&path.start)) {
        lines = &lines[at + 1..];
        lines = &lines[lines.iter().take_while(|line| line.is_blank()).count()..];
    }
    let action = Action::CodeBlock { content: value_of(lines, true, closer.start), if_missing };
    let edits = vec![Edit { span, action }];
    let file = FileBlock { path: path.text.into(), path_span: path.span(), edits, ..FileBlock::default() };
    Some(CodeBlock { file: Some(file), if_missing, closer: Some(closer) })
}

/// The lines below the opening fence, at least as far as its closer, and which of them that is.
fn extent<'a>(opening: &Opening<'a>, path: &str) -> (Vec<InputLine<'a>>, ClosingFence) {
    // Far more than a document has. It keeps an answer of many documents from being read once for each.
    const MOST_FENCES: usize = 400;
    let (mut lines, mut fences) = (Vec::new(), 0);
    for line in opening.below.clone() {
        lines.push(line);
        let Some(fence) = line.fence().filter(|fence| fence.rivals(opening.fence)) else { continue };
        if fences == 0 && fence.label.is_empty() && !fence::is_document(path) {
            let end = lines.len() - 1;
            return (lines, ClosingFence::At(end));
        }
        fences += 1;
        if fences == MOST_FENCES {
            break;
        }
    }
    let closer = fence::find_closer(&lines, opening.fence, AfterValue::Nothing, path);
    (lines, closer)
}

/// Puts the blocks among the patch's files, in the order of the answer. Each joins the round above it.
pub fn merge<'a>(patch: &mut Patch<'a>, blocks: Vec<FileBlock<'a>>) {
    if blocks.is_empty() {
        return;
    }
    patch.files.extend(blocks);
    patch.files.sort_by_key(|file| file.edits[0].span.start);
    let mut round = 0;
    for file in &mut patch.files {
        round = round.max(file.round);
        file.round = round;
    }
}
