//! Unified diffs, with git's extended headers.

use super::cursor::{Cursor, Line, split_margin, value_of};
use super::diff_header::{self, FileHeader};
use super::hunk::{Header, Hunk, Mark};
use super::hunk_extent::Fit;
use super::{Ending, Reader};
use crate::patch::{Action, Edit, FaultKind, FileBlock, Position, SlipKind, Span};
use crate::text::LineEnding;

/// Whether a hunk starts at `text`, with no header of a file above it.
pub fn starts_hunk(text: &str, below: &Cursor<'_>) -> bool {
    let has_change = || below.clone().take(8).any(|line| split_margin(line.text).1.starts_with(['+', '-']));
    (text.trim_end() == "@@" || text.starts_with("@@ ")) && has_change()
}

/// The hunks of one file.
struct Hunks<'a> {
    list: Vec<(Header<'a>, Hunk<'a>)>,
    /// The line endings that the removed and the added lines had in the diff, where all agree.
    endings: [Option<LineEnding>; 2],
    changes_only_endings: bool,
    ending: Ending,
}

impl<'a> Reader<'a> {
    pub(super) fn read_diff(&mut self) -> Ending {
        loop {
            let header = FileHeader::read(&mut self.cursor);
            let ending = self.read_file_diff(&header);
            let mut ahead = self.cursor.clone();
            match ahead.find(|line| !line.is_blank()).filter(|line| diff_header::starts(line.text, &ahead)) {
                Some(next) if !header.span.is_empty() => self.cursor.rewind_to(next),
                _ => return ending,
            }
        }
    }

    /// Hunks below prose belong to the file that it names, or else go on with the one above.
    pub(super) fn read_bare_hunks(&mut self, first: Line<'a>) -> Ending {
        let named = self.take_named_path(first.span());
        let hunks = self.take_hunks(false);
        if let Some((path, span)) = named {
            let edits = self.line_edits(hunks.list, false);
            self.add_block(FileBlock { path, path_span: span, ordered: true, edits, ..FileBlock::default() });
        }
        hunks.ending
    }

    fn read_file_diff(&mut self, header: &FileHeader<'a>) -> Ending {
        let hunks = self.take_hunks(!header.stands_alone());
        let (span, ending) = (header.span.clone(), hunks.ending);
        let unsupported =
            header.unsupported.or((header.is_binary && !header.is_deleted).then_some("a change to a binary file"));
        match (unsupported, header.path()) {
            (Some(change), _) => self.patch.fault(FaultKind::Unsupported(change), span),
            (None, None) => self.patch.fault(FaultKind::MissingPath, span),
            _ if hunks.list.is_empty() && !header.stands_alone() => self.patch.fault(FaultKind::EmptyBlock, span),
            (None, Some(path)) => {
                let line_ending = stated_ending(&hunks);
                if hunks.changes_only_endings && line_ending.is_none() {
                    self.patch.fault(FaultKind::Unsupported("a change to the endings of some lines"), span.clone());
                }
                let edits = self.file_edits(header, hunks.list);
                self.add_block(FileBlock { path, path_span: span, line_ending, ordered: true, round: 0, edits });
            }
        }
        ending
    }

    fn take_hunks(&mut self, header_is_optional: bool) -> Hunks<'a> {
        let mut hunks =
            Hunks { list: Vec::new(), endings: [None; 2], changes_only_endings: false, ending: Ending::Open };
        let mut lines = Vec::new();
        while let Some((header, span)) = self.take_hunk_header(header_is_optional && hunks.list.is_empty()) {
            let fit = self.take_hunk(&header, &mut lines);
            if fit == Fit::Short && !self.miscounts && self.fence().is_none() {
                self.patch.fault(FaultKind::CutOff("its last hunk has fewer lines than it says"), span.clone());
            } else if matches!(fit, Fit::Wrong | Fit::Short) {
                self.miscounts = true;
                self.patch.slip(SlipKind::WrongCounts, span.clone());
            }
            if hunks.list.is_empty() && !self.cursor.ends_with_crlf(span.end) {
                hunks.endings = [Mark::Removed, Mark::Added].map(|mark| self.common_ending(&lines, mark));
            }
            hunks.ending = if fit == Fit::Exact { Ending::Closed } else { Ending::Open };
            let hunk = Hunk::new(&mut self.patch, span.start, &lines);
            if !self.cursor.ends_with_crlf(span.end)
                && hunk.old.lines == hunk.new.lines
                && self.count_crlf(&lines, Mark::Removed) != self.count_crlf(&lines, Mark::Added)
            {
                hunks.changes_only_endings = true;
            }
            hunks.list.push((header, hunk));
        }
        if let Some((_, last)) =
            hunks.list.last().filter(|(_, last)| !last.has_changes && self.cursor.significant().next().is_none())
        {
            self.patch.fault(FaultKind::CutOff("its last hunk changes nothing"), last.span.clone());
        }
        hunks
    }

    fn take_hunk_header(&mut self, is_optional: bool) -> Option<(Header<'a>, Span)> {
        let mut ahead = self.cursor.clone();
        let line = ahead.find(|line| !line.is_blank())?;
        if let Some(header) = Header::parse(line) {
            self.cursor = ahead;
            return Some((header, line.span()));
        }
        let is_body = !matches!(Mark::of(&line), Mark::Unmarked) && !diff_header::starts(line.text, &ahead);
        (is_optional && is_body).then(|| (Header::default(), line.start..line.start))
    }

    fn count_crlf(&self, lines: &[Line<'a>], mark: Mark) -> usize {
        lines.iter().filter(|line| Mark::of(line) == mark && self.cursor.ends_with_crlf(line.end())).count()
    }

    fn common_ending(&self, lines: &[Line<'a>], mark: Mark) -> Option<LineEnding> {
        let is_ended = |at: usize| lines.get(at + 1).is_none_or(|next| Mark::of(next) != Mark::NoNewline);
        let marked = lines.iter().enumerate().filter(|(at, line)| Mark::of(line) == mark && is_ended(*at));
        let mut are_crlf = marked.map(|(_, line)| self.cursor.ends_with_crlf(line.end()));
        let first = are_crlf.next()?;
        let has_context = lines.iter().any(|line| Mark::of(line) == Mark::Context);
        (!has_context && are_crlf.all(|other| other == first)).then_some(if first {
            LineEnding::CrLf
        } else {
            LineEnding::Lf
        })
    }

    fn file_edits(&mut self, header: &FileHeader<'a>, mut hunks: Vec<(Header<'a>, Hunk<'a>)>) -> Vec<Edit<'a>> {
        let of_header = |action| Edit { span: header.span.clone(), action };
        let mut edits: Vec<_> =
            header.renamed_to.clone().map(|to| of_header(Action::Rename { to })).into_iter().collect();
        // Only git always says that a file is new.
        let starts_from_nothing = !header.is_git
            && matches!(&hunks[..], [(first, hunk)] if hunk.old.lines.is_empty() && first.position == Some(Position::Rows { old: 0, new: 0 }));
        if header.is_new || header.is_deleted || starts_from_nothing {
            let mut hunk = Hunk::new(&mut self.patch, header.span.end, &[]);
            for (_, part) in &mut hunks {
                hunk.append(part);
            }
            hunk.span.start = header.span.start;
            let span = hunk.span.clone();
            let edit = if header.is_deleted { hunk.into_removal() } else { hunk.into_creation() };
            edits.extend(edit.map_err(|kind| self.patch.fault(kind, span)).ok());
        } else {
            edits.extend(self.line_edits(hunks, !edits.is_empty()));
        }
        edits.extend(header.executable.map(|executable| of_header(Action::SetExecutable(executable))));
        edits
    }

    pub(super) fn line_edits(&mut self, hunks: Vec<(Header<'a>, Hunk<'a>)>, may_be_idle: bool) -> Vec<Edit<'a>> {
        let first = hunks.first().map(|(_, hunk)| hunk.span.clone());
        let (mut edits, mut anchors) = (Vec::with_capacity(hunks.len()), Vec::new());
        for (header, hunk) in hunks {
            anchors.extend(header.anchor.map(|line| value_of(&[line], false, 0)));
            if hunk.has_changes {
                let span = hunk.span.clone();
                let edit = hunk.into_edit(std::mem::take(&mut anchors), header.position);
                edits.extend(edit.map_err(|kind| self.patch.fault(kind, span)).ok());
            } else if !hunk.old.is_blank() {
                anchors.clear();
            }
        }
        if let Some(span) = first.filter(|_| edits.is_empty() && !may_be_idle && self.patch.faults.is_empty()) {
            self.patch.fault(FaultKind::MalformedHunk("it changes nothing"), span);
        }
        edits
    }
}

/// A diff with LF in its headers shows each line's own ending. That is the whole file's if one hunk
/// replaces all of it.
fn stated_ending(hunks: &Hunks<'_>) -> Option<LineEnding> {
    let [(header, hunk)] = &hunks.list[..] else { return None };
    let is_whole = header.position == Some(Position::Rows { old: 0, new: 0 });
    match hunks.endings {
        [None, Some(LineEnding::CrLf)] if is_whole && hunk.old.lines.is_empty() => Some(LineEnding::CrLf),
        [Some(old), Some(new)] if is_whole && old != new => Some(new),
        _ => None,
    }
}
