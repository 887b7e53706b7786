//! Cuts files down to the parts that were named, that match, or that are news to the chat.

use std::ops::Range;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::structure::Structure;
use super::{
    ContextError, File, PackRequest, PartOfFile, Reason, RowSet, Seen, SeenFile, Selection, Shown, Visibility, notebook,
};

use crate::text::{Lines, Rows, differences};
use crate::workspace::State;

/// A file is small enough to stay whole if its parts would save less than this.
const LEAST_SAVING_BYTES: usize = 1500;
const SIMILAR_NAMES: usize = 8;

/// Applies `path#symbol`, `path:10-40` and `grep`, and takes the pictures out of notebooks.
pub fn to_selected_parts(files: &mut [File], request: &PackRequest) -> Result<(), ContextError> {
    let selection = &request.selection;
    let grep = selection.grep_regex()?.filter(|_| request.parts);
    files.par_iter_mut().filter(|file| file.is_shown() && file.is_selected).try_for_each(|file| {
        let named = Vec::from_iter(selection.parts.iter().filter(|(path, _)| *path == file.path).map(|(_, part)| part));
        if !named.is_empty() {
            let structure = file.structure();
            match named_rows(&file.path, &structure, &named) {
                Ok(rows) => file.show_rows(&rows, &structure.lines),
                // It was there when the chat began, so the chat must learn what became of it.
                Err(_) if request.seen.is_some_and(|seen| seen.selection() == Some(selection)) => {}
                Err(error) => return Err(error),
            }
        } else if request.parts && file.path.ends_with(".ipynb") {
            notebook::strip(file);
        } else if let Some(grep) = grep.as_ref().filter(|_| !file.is_rule) {
            let structure = file.structure();
            let rows = declarations_around(&structure, matching_rows(&structure.lines, grep));
            show_unless_small(file, &rows, &structure.lines);
        }
        Ok(())
    })
}

fn named_rows(path: &str, structure: &Structure, parts: &[&PartOfFile]) -> Result<RowSet, ContextError> {
    let mut shown = RowSet::default();
    for part in parts {
        let count = structure.lines.count();
        let ranges: RowSet = match **part {
            PartOfFile::Symbol(ref symbol) => structure.find(symbol).into_iter().collect(),
            PartOfFile::Lines(first, _) | PartOfFile::Line(first) if first > count => {
                return Err(ContextError::NoSuchLine { path: path.into(), line: first, count });
            }
            PartOfFile::Lines(first, last) => (first.saturating_sub(1)..last.min(count)).into(),
            PartOfFile::Line(line) => structure.pieces_around(line.saturating_sub(1)..line).into(),
        };
        if let (PartOfFile::Symbol(symbol), true) = (part, ranges.is_empty()) {
            let similar = similar_names(structure, symbol);
            return Err(ContextError::NoSuchSymbol { path: path.into(), symbol: symbol.clone(), similar });
        }
        ranges.ranges().for_each(|rows| shown.extend(structure.with_context(rows).ranges()));
    }
    Ok(shown)
}

fn similar_names(structure: &Structure, symbol: &str) -> Vec<String> {
    let mut names = structure.symbols();
    names.sort_by_cached_key(|name| (strsim::levenshtein(name, symbol), name.clone()));
    names.dedup();
    names.truncate(SIMILAR_NAMES);
    names
}

/// The rows that hold a part of a match.
pub fn matching_rows(lines: &Lines, grep: &Regex) -> RowSet {
    let matches = grep.find_iter(lines.bytes()).filter(|found| found.start() < lines.bytes().len());
    matches.map(|found| lines.row_at(found.start())..lines.row_at(found.end().max(found.start() + 1) - 1) + 1).collect()
}

fn declarations_around(structure: &Structure, rows: RowSet) -> RowSet {
    let pieces: RowSet = rows.ranges().map(|rows| structure.pieces_around(rows)).collect();
    pieces.ranges().flat_map(|rows| Vec::from_iter(structure.with_context(rows).ranges())).collect()
}

/// With no rows, as when the match is in a masked secret, the file stays whole too.
fn show_unless_small(file: &mut File, rows: &RowSet, lines: &Lines) {
    let saving: usize = rows.complement(lines.count()).ranges().map(|gap| lines.span(gap).len()).sum();
    let all = RowSet::from(0..lines.count());
    file.show_rows(if rows.is_empty() || saving < LEAST_SAVING_BYTES { &all } else { rows }, lines);
}

/// Leaves out what the current chat has seen, and cuts a changed file down to its changed declarations.
pub fn to_news(files: &mut [File], seen: &dyn Seen, request: &PackRequest, state: State) {
    files.par_iter_mut().for_each(|file| {
        let Some(known) = seen.file(&file.path).filter(|_| file.reason() != Some(&Reason::Deleted)) else {
            return;
        };
        let is_same = known.digest == file.digest;
        match file.shown {
            Shown::Whole | Shown::Parts if !(is_same && known.visibility == Visibility::Whole) => {
                let wants_unseen = is_asked_for(file, &request.selection, seen);
                keep_news(file, known, wants_unseen, request, state);
            }
            Shown::Outline
                if known.visibility == Visibility::Name && is_same && !is_asked_for(file, &request.selection, seen) =>
            {
                file.leave_out(Reason::Seen);
            }
            Shown::Outline if known.visibility == Visibility::Name => {}
            _ if is_same => file.leave_out(Reason::Seen),
            _ => {}
        }
    });
}

/// A file that the last pack had no room for is sent now only if the user asks for it.
fn is_asked_for(file: &File, selection: &Selection, seen: &dyn Seen) -> bool {
    file.is_named || seen.selection() != Some(selection)
}

fn keep_news(file: &mut File, known: SeenFile, wants_unseen: bool, request: &PackRequest, state: State) {
    let is_same = known.digest == file.digest;
    let is_wanted_for_task = request.task.is_some() && request.budget.is_some();
    if is_same && !wants_unseen && !is_wanted_for_task {
        return file.leave_out(Reason::Seen);
    } else if is_same && known.visibility < Visibility::Parts {
        file.is_optional = !wants_unseen;
        return;
    }
    let lines = Lines::new(file.source().as_bytes().to_vec().into());
    let packed = if is_same {
        Some(lines.clone())
    } else {
        request.seen.and_then(|seen| seen.packed_text(&file.path, state)).map(|it| Lines::new(it.into()))
    };
    let Some(packed) = packed.filter(|_| request.parts) else { return };
    let (old, new) = (Vec::from_iter(packed.iter()), Vec::from_iter(lines.iter()));
    let changed: RowSet = differences(&old, &new).into_iter().map(|it| at_least_two(it.new, new.len())).collect();
    let unseen = known.unseen_rows(old.len()).follow(&old, &new);
    file.seen_before = unseen.complement(new.len()).without(&changed);

    let selected = if file.shown == Shown::Parts { file.rows.clone() } else { RowSet::from(0..new.len()) };
    let mut news = changed;
    if wants_unseen || is_same {
        news.extend(selected.common(&unseen).ranges());
    }
    file.is_optional = is_same && !wants_unseen;
    if news.is_empty() && is_same {
        file.leave_out(Reason::Seen);
    } else if file.path.ends_with(".ipynb") || file.is_named && file.shown == Shown::Whole && !unseen.is_empty() {
        // It stays as it was chosen.
    } else {
        let rows = declarations_around(&file.structure(), news);
        show_unless_small(file, &rows, &lines);
    }
}

/// Where lines were only removed, those above and below show it.
fn at_least_two(rows: Range<usize>, count: usize) -> Range<usize> {
    if rows.is_empty() { rows.start.saturating_sub(1)..count.min(rows.end + 1) } else { rows }
}
