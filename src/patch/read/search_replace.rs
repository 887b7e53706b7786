//! SEARCH/REPLACE blocks.

use super::Termination;
use super::blocks::FileBlocks;
use super::cursor::{Cursor, InputLine, value_of};
use super::prose::Prose;
use crate::patch::{Action, Edit, FaultKind, FileBlock, LineEdit, Locator, Patch, Position, Value};

/// The length of the run of one of `marks` that the line starts with, if only `word` follows it.
#[inline]
fn marker(text: &str, marks: &[u8], word: &str) -> Option<usize> {
    let mark = text.bytes().next().filter(|mark| marks.contains(mark))?;
    let length = text.bytes().take_while(|&byte| byte == mark).count();
    let rest = text[length..].trim();
    // `--- Search` may be a heading.
    let rest = if matches!(mark, b'<' | b'>') && rest.eq_ignore_ascii_case(word) { word } else { rest };
    (length >= 3 && (rest == word || (!word.is_empty() && rest.strip_suffix('>') == Some(word)))).then_some(length)
}

/// The length of the marker, if the line opens a block.
pub fn opens(text: &str) -> Option<usize> {
    marker(text, b"<-", "SEARCH")
}

pub fn closes(text: &str) -> bool {
    marker(text, b">+", "REPLACE").is_some()
}

/// Whether the words after the markers name the sides of an edit, and not the branches in a merge conflict.
fn labels_an_edit(opener: &str, closer: &str) -> bool {
    const SIDES: &str = "after before find new old original replace replacement search updated";
    const BRANCHES: &str = "BASE CURRENT HEAD INCOMING LOCAL MINE OURS REMOTE THEIRS YOURS";
    let [first, last] = [opener, closer].map(|marker| marker.trim_start_matches(['<', '>']).trim());
    let is_shouted = first.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b' ');
    SIDES.split(' ').any(|side| side.eq_ignore_ascii_case(first) || side.eq_ignore_ascii_case(last))
        || first.starts_with("SEARCH")
        || (is_shouted && !BRANCHES.split(' ').any(|branch| branch == first))
}

/// Roo opens a block with `:start_line:N`, perhaps `:end_line:N`, and a rule.
fn split_start_line<'l, 'a>(lines: &'l [InputLine<'a>]) -> (Option<Position>, &'l [InputLine<'a>]) {
    let number = |line: &InputLine<'_>, name| line.text.strip_prefix(name)?.trim().parse::<u32>().ok();
    let Some(start) = lines.first().and_then(|first| number(first, ":start_line:")) else { return (None, lines) };
    let mut rest = &lines[1..];
    rest = &rest[usize::from(rest.first().is_some_and(|line| number(line, ":end_line:").is_some()))..];
    rest = &rest[usize::from(rest.first().is_some_and(|line| line.text.trim_end() == "-------"))..];
    let row = start.saturating_sub(1) as usize;
    (Some(Position::Rows { old: row, new: row }), rest)
}

/// One side of a block. Roo puts a backslash before a line of text that looks like a marker.
fn side<'a>(lines: &[InputLine<'a>], fallback: usize) -> Value<'a> {
    const MARKERS: [&str; 6] = ["<<<<<<<", "=======", ">>>>>>>", "-------", ":start_line:", ":end_line:"];
    let mut value = value_of(lines, true, fallback);
    for (text, line) in value.lines.iter_mut().zip(lines) {
        if let Some(bare) = line.text.strip_prefix('\\').filter(|bare| MARKERS.iter().any(|it| bare.starts_with(it))) {
            *text = bare.into();
        }
    }
    value
}

/// Where the old lines end. The markers of a merge conflict, and underlines of other lengths, are text.
fn divider(lines: &[InputLine<'_>], opener_length: usize) -> Result<usize, &'static str> {
    let (mut candidates, mut conflict) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate() {
        if line.text.starts_with("<<<<<<< ") {
            conflict = Some(candidates.len());
        } else if line.text.starts_with(">>>>>>> ") {
            if conflict.take().is_some_and(|before| candidates.len() == before + 1) {
                candidates.pop();
            }
        } else if let Some(length) = marker(line.text, b"=", "") {
            candidates.push((at, length));
        }
    }
    let is_usual = |length: usize| length == opener_length || length == 7;
    if candidates.iter().any(|(_, length)| is_usual(*length)) {
        candidates.retain(|(_, length)| is_usual(*length));
    } else {
        candidates.retain(|(_, length)| (5..=9).contains(length));
    }
    match candidates[..] {
        [(at, _)] if lines.get(at + 1).is_some_and(|line| line.text.starts_with(":start_line:")) => {
            Err("`:start_line:` stands among its new lines")
        }
        [(at, _)] => Ok(at),
        [] => Err("it has no `=======` line"),
        _ => Err("more than one line could be its `=======`"),
    }
}

/// With nothing to search for, a block creates its file.
fn action<'a>(old: Value<'a>, content: Value<'a>, position: Option<Position>) -> Action<'a> {
    if old.is_blank() {
        Action::Create { content, final_newline: true }
    } else {
        Action::Lines(LineEdit { snippet: Locator::Text(old), content, position, ..LineEdit::default() })
    }
}

/// A block with other words on its markers is an edit all the same, and must not pass for prose.
pub fn refuse_other_markers<'a>(closer: InputLine<'a>, prose: &Prose<'a>, patch: &mut Patch<'a>) {
    let mut above = prose.upward().take_while(|line| !line.text.starts_with(">>>>>"));
    let opener = above.find(|line| line.text.starts_with("<<<<<"));
    if let Some(opener) = opener.filter(|opener| labels_an_edit(opener.text, closer.text)) {
        patch.fault(FaultKind::MalformedBlock("its markers are not SEARCH and REPLACE"), opener.span());
    }
}

/// Reads the block that opens at `first`.
pub fn read<'a>(
    first: InputLine<'a>,
    cursor: &mut Cursor<'a>,
    prose: &Prose<'a>,
    blocks: &mut FileBlocks<'a>,
    patch: &mut Patch<'a>,
) -> Termination {
    cursor.next();
    let Some(opener_length) = opens(first.text) else {
        patch.fault(FaultKind::MalformedBlock("it has no `<<<<<<< SEARCH` line"), first.span());
        return Termination::Closed;
    };
    let named = blocks.path_for(first.span(), prose, patch);
    let mut lines = Vec::new();
    let closer = loop {
        match cursor.next() {
            Some(line) if closes(line.text) => break line,
            Some(line) if opens(line.text).is_some() => {
                cursor.rewind_to(line);
                patch.fault(FaultKind::MalformedBlock("it has no `>>>>>>> REPLACE` line"), first.span());
                return Termination::Closed;
            }
            Some(line) => lines.push(line),
            None => {
                patch.fault(FaultKind::CutOff("its last block has no `>>>>>>> REPLACE` line"), first.span());
                return Termination::Open;
            }
        }
    };
    let span = first.start..closer.end();
    let (position, lines) = split_start_line(&lines);
    match (divider(lines, opener_length), named) {
        (Err(flaw), _) => patch.fault(FaultKind::MalformedBlock(flaw), span),
        (Ok(at), Some((path, path_span))) => {
            let old = side(&lines[..at], first.end());
            let new = side(&lines[at + 1..], closer.start);
            let edits = vec![Edit { span, action: action(old, new, position) }];
            blocks.add(FileBlock { path, path_span, edits, ..FileBlock::default() }, patch);
        }
        (Ok(_), None) => {}
    }
    // Its fence must still be closed: another block may have been on its way.
    Termination::Closed
}
