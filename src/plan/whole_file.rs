//! Whether a code block under a file's path is that whole file, only quotes it, or may be a part of it.

use bstr::ByteSlice;
use bytes::Bytes;
use foldhash::HashSet;

use super::refusal::WholeFileDoubt;
use super::{Cause, EditStatus, Plan, Refusal};
use crate::patch::{Action, FaultKind, Patch, Value};
use crate::syntax::{self, Language, is_word_byte, last_word};
use crate::text::{Difference, Lines, differences, indent, is_blank, trim, trim_end};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WholeFileRole {
    WholeFile,
    Quote,
}

/// `original` is the file's text before the answer, and `current` after the answer's other edits.
pub fn role(block: &Value<'_>, language: Language, original: &Bytes, current: &Bytes) -> Result<WholeFileRole, Cause> {
    let texts = [original, current].map(|text| Lines::new(text.clone()));
    let [before, now] = [&texts[0], &texts[1]].map(|text| text.iter().collect::<Vec<_>>());
    let block: Vec<&[u8]> = block.lines.iter().map(|line| line.as_bytes()).collect();
    if block == now || original == current && without_blank_ends(&now).is_empty() {
        return Ok(WholeFileRole::WholeFile);
    }
    if quotes(&block, &now) || quotes(&block, &before) {
        return Ok(WholeFileRole::Quote);
    }
    let doubt =
        if original == current { doubt(language, &now, &block) } else { Some(WholeFileDoubt::ChangedElsewhere) };
    doubt.map_or(Ok(WholeFileRole::WholeFile), |doubt| Err(Cause::NotWholeFile(doubt)))
}

/// An answer whose blocks only quote files has no edit, and must not pass for one that is applied already.
pub fn refuse_mere_quotes(patch: &Patch<'_>, skips_edits: bool, plan: &mut Plan) {
    let is_quote = |(number, _, edit): (usize, _, &crate::patch::Edit<'_>)| {
        matches!(edit.action, Action::CodeBlock { .. }) && plan.edits[number - 1].status == EditStatus::Skipped
    };
    if !skips_edits && patch.faults.is_empty() && !patch.files.is_empty() && patch.edits().all(is_quote) {
        let cause = Cause::Unreadable(FaultKind::NoEdit);
        plan.refusals.push(Refusal { edit: None, path: None, span: 0..0, cause, excerpts: Vec::new() });
    }
}

fn without_blank_ends<'l, 't>(lines: &'l [&'t [u8]]) -> &'l [&'t [u8]] {
    let start = lines.iter().take_while(|line| is_blank(line)).count();
    &lines[start..lines.iter().rposition(|line| !is_blank(line)).map_or(start, |last| last + 1)]
}

/// Whether the block stands in the file, at most with less indentation on all its lines alike.
fn quotes(block: &[&[u8]], file: &[&[u8]]) -> bool {
    let block = without_blank_ends(block);
    let is_quoted = |lines: &[&[u8]]| {
        let margin = &lines[0][..indent(lines[0]).len().saturating_sub(indent(block[0]).len())];
        let is_same = |(own, quoted): (&&[u8], &&[u8])| {
            trim_end(own).strip_prefix(margin).or(is_blank(own).then_some(b"")) == Some(trim_end(quoted))
        };
        lines.iter().zip(block).all(is_same)
    };
    !block.is_empty() && file.windows(block.len()).any(is_quoted)
}

fn doubt(language: Language, file: &[&[u8]], block: &[&[u8]]) -> Option<WholeFileDoubt> {
    let [old, new] = [file, block].map(without_blank_ends);
    let [old_keys, new_keys] = [old, new].map(|lines| lines.iter().map(|line| trim(line)).collect::<Vec<_>>());
    let changes = differences(&old_keys, &new_keys);
    // Lines may be added above the first line and below the last, since that loses nothing.
    let is_dropped = |row: usize| changes.iter().any(|change| change.old.contains(&row));
    let count_filled = |lines: &[&[u8]]| lines.iter().filter(|line| !is_blank(line)).count();
    let dropped: usize = changes.iter().map(|change| count_filled(&old[change.old.clone()])).sum();
    if old_keys.first() != new_keys.first() && is_dropped(0) {
        Some(WholeFileDoubt::OtherStart)
    } else if old_keys.last() != new_keys.last() && is_dropped(old.len() - 1) {
        Some(WholeFileDoubt::OtherEnd)
    } else if dropped * 2 >= count_filled(old) {
        Some(WholeFileDoubt::MostlyOther)
    } else {
        let lost = lost_declaration(&Declarations::new(language, old), &Declarations::new(language, new), &changes);
        lost.map(|name| WholeFileDoubt::Lacks(name.to_str_lossy().into()))
    }
}

/// The name of a declaration that the new text lacks. One that moved, has another signature, or kept its body under
/// a new name is not lost.
fn lost_declaration<'t>(old: &Declarations<'t>, new: &Declarations<'_>, changes: &[Difference]) -> Option<&'t [u8]> {
    let mut added: Vec<_> = changes.iter().flat_map(|change| change.new.clone()).filter_map(|it| new.at(it)).collect();
    let removed = changes.iter().flat_map(|change| change.old.clone().map(move |row| (change, row)));
    let mut removed = removed.filter_map(|(change, row)| Some((change, row, old.at(row)?)));
    let lost = removed.find(|&(change, row, name)| {
        let is_renamed = || {
            let end = syntax::block_at(old.language, &old.rows, row).map_or(row, |block| block.end);
            let keeps_body = end.saturating_sub(change.old.end) > (change.old.end - row).max(1);
            keeps_body && change.new.clone().any(|row| new.at(row).is_some())
        };
        let namesake = added.iter().position(|&other| other == name);
        if let Some(at) = namesake {
            added.swap_remove(at);
        }
        namesake.is_none() && !is_renamed()
    });
    lost.map(|(.., name)| name)
}

struct Declarations<'t> {
    language: Language,
    rows: Vec<&'t [u8]>,
    /// The lines of the text's outline.
    headers: HashSet<Vec<u8>>,
}

impl<'t> Declarations<'t> {
    fn new(language: Language, rows: &[&'t [u8]]) -> Self {
        let outline = syntax::outline(language, &bstr::join("\n", rows).to_str_lossy());
        Self { language, rows: rows.to_vec(), headers: outline.lines().map(|line| line.into()).collect() }
    }

    /// The name that the row declares. In JSON, whose first and last lines prove nothing, each key counts.
    fn at(&self, row: usize) -> Option<&'t [u8]> {
        const MOST_HEADER_LINES: usize = 40;
        let line = trim(self.rows[row]);
        if matches!(self.language, Language::Json | Language::Jsonc) {
            return line.strip_prefix(b"\"")?.split_once_str("\":").map(|(key, _)| key);
        }
        if !self.headers.contains(self.rows[row]) || line.starts_with(b"@") || line.starts_with(b"#[") {
            return None;
        }
        let from_here = self.rows[row..self.rows.len().min(row + MOST_HEADER_LINES)].to_vec();
        let declares = syntax::declaration(self.language, &from_here).is_some()
            || syntax::block_at(self.language, &self.rows, row).is_some();
        (declares && line.iter().any(|&byte| is_word_byte(byte))).then(|| declared_name(line))
    }
}

/// `run` in `pub(crate) fn run<T>(…)` and `func (c *Command) run(…)`, and `Job` in `class Job extends Task {`. Of any
/// other header, such as a heading, all up to its value or body.
fn declared_name(header: &[u8]) -> &[u8] {
    const TYPES: &str = "class const enum interface mod module namespace struct trait type";
    let head = trim(&header[..header.find_byteset(b"={;").unwrap_or(header.len())]);
    let before_brackets =
        (0..head.len()).filter(|&at| matches!(head[at], b'(' | b'<')).map(|at| last_word(&head[..at]));
    let mut names = before_brackets.filter(|word| !matches!(*word, b"" | b"pub" | b"func"));
    let untyped = trim(&head[..head.find_byte(b':').unwrap_or(head.len())]);
    let mut words = syntax::words(untyped).skip_while(|word| !syntax::is_among(word, TYPES));
    names.next().or_else(|| words.nth(1)).unwrap_or(untyped)
}
