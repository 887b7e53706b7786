//! The least that must change for a target to become its content. Lines that stay keep their bytes.

use std::borrow::Cow;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use super::draft::Splice;
use super::edit::{Fitted, TextEdit};
use crate::locate::RowRange;
use crate::text::{Lines, Rows, is_blank, trim_end};

/// A line of the target.
struct OldLine<'a> {
    /// None for a blank line that a hunk names and the file lacks.
    row: Option<usize>,
    /// The line as the snippet has it.
    quoted: Option<&'a [u8]>,
}

pub fn splices<'a>(
    text: &Lines,
    edit: &TextEdit<'_>,
    snippet: &RowRange,
    target: &RowRange,
    mut content: Fitted<'a>,
) -> Vec<Splice<'a>> {
    let old = old_lines(text, edit, snippet, target);
    let bytes = |line: &OldLine<'_>| line.row.map_or(&b""[..], |row| text.line(row));
    let stays = |old: &OldLine<'_>, new: &[u8]| match old.quoted {
        Some(quoted) if trailing(quoted) == trailing(new) => true,
        // Plain AP cannot spell trailing blanks, so a line inside a range keeps those it has.
        None if !edit.verbatim && edit.snippet.is_some() && edit.old_side != edit.content => true,
        _ => bytes(old) == new || (!edit.verbatim && bytes(old) == trim_end(new)),
    };
    let old_texts: Vec<&[u8]> = old.iter().map(|line| trim_end(bytes(line))).collect();
    let new_texts: Vec<&[u8]> = content.iter().map(|line| trim_end(line)).collect();
    let mut kept = common_lines(&old_texts, &new_texts);
    kept.retain(|&(from, to)| stays(&old[from], &content[to]));
    if old.iter().any(|line| line.row.is_none()) {
        write_lost_blanks(&mut kept, &old, &content);
    }

    let mut splices = Vec::new();
    let (mut from, mut to, mut next_row) = (0, 0, target.start);
    for (old_end, new_end) in kept.into_iter().chain([(old.len(), content.len())]) {
        let mut gone = old[from..old_end].iter().filter_map(|line| line.row);
        let rows = match gone.next() {
            Some(first) => first..gone.next_back().unwrap_or(first) + 1,
            None => next_row..next_row,
        };
        let lines = content[to..new_end].iter_mut().map(|line| finished(edit, std::mem::take(line)));
        next_row = old.get(old_end).and_then(|line| line.row).map_or(rows.end, |row| row + 1);
        let clings_above = rows.start == target.end && !target.is_empty();
        if !rows.is_empty() || to < new_end {
            push(&mut splices, Splice::new(rows, lines.collect(), clings_above));
        }
        (from, to) = (old_end + 1, new_end + 1);
    }
    splices
}

/// Decides about a hunk's blank context line that the file lacks. It is dropped, unless it separates added lines: then
/// it is an added line that lost its `+`.
///
/// ```text
/// +def one(): ...
///                     <- written, though it is marked as context
/// +def two(): ...
/// ```
fn write_lost_blanks(kept: &mut Vec<(usize, usize)>, old: &[OldLine<'_>], content: &Fitted<'_>) {
    let texts: Vec<usize> = kept.iter().map(|&(_, to)| to).filter(|&to| !is_blank(&content[to])).collect();
    let is_parted = |to: usize| {
        let below = texts.partition_point(|&text| text < to);
        let start = below.checked_sub(1).map_or(0, |above| texts[above] + 1);
        let new = &content[start..texts.get(below).map_or(content.len(), |&end| end)];
        let runs = new.chunk_by(|above, below| is_blank(above) == is_blank(below));
        runs.filter(|run| !is_blank(&run[0])).count() >= 2
    };
    kept.retain(|&(from, to)| old[from].row.is_some() || !is_parted(to));
}

/// A line as it is written to the file. In plain AP, trailing blanks are layout.
pub fn finished<'a>(edit: &TextEdit<'_>, line: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
    match line {
        _ if edit.verbatim => line,
        Cow::Borrowed(line) => trim_end(line).into(),
        Cow::Owned(line) => trim_end(&line).to_vec().into(),
    }
}

fn push<'a>(splices: &mut Vec<Splice<'a>>, splice: Splice<'a>) {
    match splices.last_mut() {
        Some(last) if last.rows.end == splice.rows.start => {
            last.rows.end = splice.rows.end;
            last.lines.extend(splice.lines);
        }
        _ => splices.push(splice),
    }
}

fn trailing(line: &[u8]) -> &[u8] {
    &line[trim_end(line).len()..]
}

fn old_lines<'a>(text: &Lines, edit: &TextEdit<'a>, snippet: &RowRange, target: &RowRange) -> Vec<OldLine<'a>> {
    let is_hunk = edit.verbatim && edit.source.tail.is_none() && !edit.source.scope_end;
    let takes_blanks = edit.source.leading_blank_lines + edit.source.trailing_blank_lines > 0;
    if is_hunk && !takes_blanks && edit.snippet.is_some() && !edit.only_moves_blank_lines() {
        // Blank lines that a hunk does not mention are not its to remove.
        let mut rows = target.clone().peekable();
        let is_empty = |row: &usize| is_blank(text.line(*row));
        let line = |line: &'a [u8]| {
            let row = if is_blank(line) { rows.next_if(is_empty) } else { rows.find(|row| !is_empty(row)) };
            OldLine { row, quoted: Some(line) }
        };
        return edit.old_side.iter().map(|it| it.as_bytes()).map(line).collect();
    }
    // Content that equals its snippet can only be meant to strip trailing whitespace, so that is not preserved.
    let quoting = edit.snippet.filter(|_| edit.verbatim || edit.old_side != edit.content);
    let mut quotes = quoting.into_iter().flat_map(|it| it.beside(text, snippet.clone())).peekable();
    let line = |row: usize| {
        let blank = || (quoting.is_some() && snippet.contains(&row) && !edit.verbatim).then_some(&b""[..]);
        let quoted = quotes.next_if(|&(_, quoted_row)| quoted_row == row).map(|(line, _)| line);
        OldLine { row: Some(row), quoted: quoted.or_else(blank) }
    };
    target.clone().map(line).collect()
}

/// The indices of the lines that the two sides share, in order.
fn common_lines(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let foot = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (old_middle, new_middle) = (&old[head..old.len() - foot], &new[head..new.len() - foot]);
    let mut common: Vec<(usize, usize)> = (0..head).zip(0..).collect();
    common.extend(common_in_middle(old_middle, new_middle).into_iter().map(|(old, new)| (head + old, head + new)));
    common.extend((old.len() - foot..old.len()).zip(new.len() - foot..));
    common
}

/// Drops the lines that only one side has before it diffs. That is most of them, so the diff is cheap.
fn common_in_middle(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    if old.len().saturating_mul(new.len()) <= 64 && !old.iter().any(|line| new.contains(line)) {
        return Vec::new();
    }
    let names: HashMap<&[u8], usize> = old.iter().copied().zip(0..).collect();
    let (new_indices, new_names): (Vec<usize>, Vec<usize>) =
        new.iter().enumerate().filter_map(|(index, line)| Some((index, *names.get(line)?))).unzip();
    let mut is_shared = vec![false; old.len()];
    new_names.iter().for_each(|&name| is_shared[name] = true);
    let (old_indices, old_names): (Vec<usize>, Vec<usize>) =
        old.iter().map(|line| names[line]).enumerate().filter(|&(_, name)| is_shared[name]).unzip();
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_names, &new_names);
    let equal = operations.iter().map(|it| it.as_tag_tuple()).filter(|(tag, ..)| *tag == DiffTag::Equal);
    equal.flat_map(|(_, old, new)| old.zip(new)).map(|(old, new)| (old_indices[old], new_indices[new])).collect()
}
