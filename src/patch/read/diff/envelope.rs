//! `*** Begin Patch`.

use super::hunk::{Hunk, HunkHeader, Mark};
use super::line_edits;
use crate::patch::read::Termination;
use crate::patch::read::blocks::FileBlocks;
use crate::patch::read::cursor::{Cursor, InputLine};
use crate::patch::{Action, Edit, FaultKind, FileBlock, Patch, Position, SlipKind};
use crate::text::Fence;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Marker<'a> {
    Begin,
    End,
    Add(&'a str),
    Update(&'a str),
    Delete(&'a str),
    MoveTo(&'a str),
    EndOfFile,
    Unknown,
}

fn marker(text: &str) -> Option<Marker<'_>> {
    let text = text.strip_prefix("*** ")?.trim_end_matches(['*', ' ', '\t']);
    let (name, path) = text.split_once(':').map_or((text, ""), |(name, path)| (name, path.trim()));
    // A quote may close a shell argument on the last line.
    Some(match name.trim_end_matches(['"', '\'']).to_ascii_lowercase().as_str() {
        "begin patch" => Marker::Begin,
        "end patch" => Marker::End,
        "add file" => Marker::Add(path),
        "update file" => Marker::Update(path),
        "delete file" => Marker::Delete(path),
        "move to" => Marker::MoveTo(path),
        "end of file" => Marker::EndOfFile,
        _ => Marker::Unknown,
    })
}

pub fn starts(text: &str) -> bool {
    matches!(marker(text), Some(Marker::Begin | Marker::Add(_) | Marker::Update(_) | Marker::Delete(_)))
}

/// Reads from the marker at `first` to the end of its patch.
pub fn read<'a>(
    first: InputLine<'a>,
    cursor: &mut Cursor<'a>,
    blocks: &mut FileBlocks<'a>,
    patch: &mut Patch<'a>,
) -> Termination {
    EnvelopeReader { cursor, patch, blocks, marker_indent: "" }.read(first)
}

struct EnvelopeReader<'r, 'a> {
    cursor: &'r mut Cursor<'a>,
    patch: &'r mut Patch<'a>,
    blocks: &'r mut FileBlocks<'a>,
    /// What stands before the markers.
    marker_indent: &'a str,
}

impl<'a> EnvelopeReader<'_, 'a> {
    fn read(&mut self, first: InputLine<'a>) -> Termination {
        let has_begun = marker(first.text) == Some(Marker::Begin);
        if has_begun {
            self.cursor.next();
        } else {
            self.patch.slip(SlipKind::MissingHeader, first.span());
        }
        while let Some(line) = self.cursor.find(|line| !line.is_blank()) {
            let text = line.text.trim_start();
            if text.len() < line.text.len() && marker(text).is_some() {
                self.marker_indent = &line.text[..line.text.len() - text.len()];
            }
            match marker(text) {
                Some(Marker::End) => return Termination::Marked,
                Some(kind @ (Marker::Add(path) | Marker::Update(path) | Marker::Delete(path))) => {
                    self.read_file(kind, path, line);
                }
                kind if kind == Some(Marker::Begin) || Fence::parse(line.text).is_some() => {
                    self.cursor.rewind_to(line);
                    if !has_begun && kind.is_none() {
                        return Termination::Closed;
                    }
                    break;
                }
                _ => {
                    self.patch.fault(FaultKind::MalformedHunk("this line has no place here"), line.span());
                    self.take_lines(true);
                }
            }
        }
        self.patch.fault(FaultKind::CutOff("`*** End Patch` is missing"), first.span());
        Termination::Marked
    }

    fn read_file(&mut self, kind: Marker<'a>, path: &'a str, line: InputLine<'a>) {
        let faults = self.patch.faults.len();
        let edits = match kind {
            Marker::Update(_) => self.take_update(path),
            _ => Vec::from_iter(self.take_whole_file(kind, line)),
        };
        if path.is_empty() || edits.iter().any(|edit| matches!(&edit.action, Action::Rename { to } if to.is_empty())) {
            self.patch.fault(FaultKind::MissingPath, line.span());
        } else if edits.is_empty() && self.patch.faults.len() == faults {
            self.patch.fault(FaultKind::EmptyBlock, line.span());
        }
        self.blocks.add(
            FileBlock { path: path.into(), path_span: line.span(), ordered: true, edits, ..FileBlock::default() },
            self.patch,
        );
    }

    fn take_update(&mut self, path: &str) -> Vec<Edit<'a>> {
        let mut edits = Vec::new();
        if let Some(line) = self.cursor.peek()
            && let Some(Marker::MoveTo(to)) = marker(line.text.trim_start())
        {
            self.cursor.next();
            edits.push(Edit { span: line.span(), action: Action::Rename { to: to.into() } });
        }
        self.skip_diff_names(path);
        let hunks = self.take_hunks();
        edits.extend(line_edits(self.patch, hunks, !edits.is_empty()));
        edits
    }

    /// The file that `line` adds or deletes.
    fn take_whole_file(&mut self, kind: Marker<'a>, line: InputLine<'a>) -> Option<Edit<'a>> {
        let mut lines = self.take_lines(true);
        lines.retain(|line| !line.text.starts_with("@@"));
        self.take_end_of_file();
        let mut hunk = Hunk::new(self.patch, &HunkHeader::default(), line.end(), &lines);
        hunk.span.start = line.start;
        let edit = if let Marker::Add(_) = kind { hunk.into_creation() } else { hunk.into_removal() };
        edit.map_err(|kind| self.patch.fault(kind, line.span())).ok()
    }

    /// Out of habit, models name the file again as a diff does.
    fn skip_diff_names(&mut self, path: &str) {
        let mut ahead = self.cursor.clone();
        let mut names =
            |mark| ahead.next().is_some_and(|line| line.text.starts_with(mark) && line.text.ends_with(path));
        if names("--- ") && names("+++ ") {
            *self.cursor = ahead;
        }
    }

    fn take_hunks(&mut self) -> Vec<Hunk<'a>> {
        let mut hunks: Vec<Hunk<'a>> = Vec::new();
        loop {
            let start = self.cursor.offset();
            let header = self.cursor.peek().and_then(HunkHeader::parse);
            if header.is_some() {
                self.cursor.next();
            }
            let lines = self.take_lines(false);
            if self.cursor.offset() == start {
                return hunks;
            }
            let mut header = header.unwrap_or_default();
            // Added lines with no context and no anchor go to the end of the file.
            let is_anchored = header.anchor.is_some() || hunks.last().is_some_and(|above| !above.has_changes);
            let appends = !is_anchored && lines.iter().all(|line| Mark::of(line) == Mark::Added);
            header.position = self.take_end_of_file().or(header.position).or(appends.then_some(Position::EndOfFile));
            if !lines.is_empty() || header.anchor.is_some() {
                hunks.push(Hunk::new(self.patch, &header, start, &lines));
            }
        }
    }

    /// The lines up to the next marker, without the empty ones that only set it apart.
    fn take_lines(&mut self, across_hunks: bool) -> Vec<InputLine<'a>> {
        let mut lines = Vec::new();
        while let Some(line) = self.cursor.next() {
            let ends = |text: &str| {
                marker(text).is_some() || Fence::parse(text).is_some() || (!across_hunks && text.starts_with("@@"))
            };
            if Mark::of(&line) == Mark::Unmarked && ends(line.text) || self.is_indented_marker(line, across_hunks) {
                self.cursor.rewind_to(line);
                break;
            }
            lines.push(line);
        }
        lines.truncate(lines.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1));
        lines
    }

    /// In a hunk, a marker behind a blank may be context. It is not if the markers above are indented alike, or if it
    /// is the last `*** End Patch`.
    fn is_indented_marker(&self, line: InputLine<'a>, is_outside_a_hunk: bool) -> bool {
        let text = line.text.trim_start();
        let Some(kind) = marker(text).filter(|&kind| kind != Marker::Unknown) else { return false };
        let is_last = || {
            let mut below = self.cursor.clone().filter_map(|line| marker(line.text.trim_start()));
            below.next().is_none_or(|next| next == Marker::Begin)
        };
        is_outside_a_hunk
            || line.text.strip_suffix(text) == Some(self.marker_indent)
            || kind == Marker::End && is_last()
    }

    fn take_end_of_file(&mut self) -> Option<Position> {
        self.cursor.peek().filter(|line| marker(line.text.trim_start()) == Some(Marker::EndOfFile))?;
        self.cursor.next();
        Some(Position::EndOfFile)
    }
}
