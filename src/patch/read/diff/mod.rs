//! Unified diffs, with git's extended headers.

mod anchors;
mod edits;
mod endings;
pub mod envelope;
mod extent;
pub mod file_header;
mod hunk;

pub use file_header::starts_a_commit;
pub use hunk::starts_hunk;

use super::blocks::FileBlocks;
use super::cursor::{Cursor, InputLine};
use super::open_fences::OpenFences;
use super::prose::Prose;
use super::{Recogniser, Termination};
use crate::patch::{Action, Edit, FaultKind, FileBlock, Patch, SlipKind, Span};
use edits::line_edits;
use endings::Endings;
use extent::{CountMatch, HunkScanner};
use file_header::FileHeader;
use hunk::{Hunk, HunkHeader, Mark};

/// The hunks of one file.
struct Hunks<'a> {
    list: Vec<Hunk<'a>>,
    line_endings: Endings,
    ending: Termination,
}

pub(super) struct DiffReader<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    pub patch: &'r mut Patch<'a>,
    pub blocks: &'r mut FileBlocks<'a>,
    pub fences: &'r OpenFences<'a>,
    pub recogniser: Recogniser<'a>,
    /// Whether a hunk of this answer had wrong counts, so that the next one's prove nothing.
    pub miscounts: &'r mut bool,
}

impl<'a> DiffReader<'_, 'a> {
    pub fn read(&mut self) -> Termination {
        loop {
            let header = FileHeader::read(self.cursor);
            let ending = self.read_file_diff(&header);
            let mut ahead = self.cursor.clone();
            match ahead.find(|line| !line.is_blank()).filter(|line| file_header::starts(line.text, &ahead)) {
                Some(next) if !header.span.is_empty() => self.cursor.rewind_to(next),
                _ => return ending,
            }
        }
    }

    /// Hunks below prose belong to the file that it names, or else go on with the one above.
    pub fn read_bare_hunks(&mut self, first: InputLine<'a>, prose: &Prose<'a>) -> Termination {
        let named = self.blocks.path_for(first.span(), prose, self.patch);
        let hunks = self.take_hunks(false);
        if let Some((path, span)) = named {
            let edits = line_edits(self.patch, hunks.list, false);
            self.blocks
                .add(FileBlock { path, path_span: span, ordered: true, edits, ..FileBlock::default() }, self.patch);
        }
        hunks.ending
    }

    fn read_file_diff(&mut self, header: &FileHeader<'a>) -> Termination {
        let hunks = self.take_hunks(!header.stands_alone());
        let (span, ending) = (header.span.clone(), hunks.ending);
        let unsupported =
            header.unsupported.or((header.is_binary && !header.is_deleted).then_some("a change to a binary file"));
        match (unsupported, header.path()) {
            (Some(change), _) => self.patch.fault(FaultKind::Unsupported(change), span),
            (None, None) => self.patch.fault(FaultKind::MissingPath, span),
            _ if hunks.list.is_empty() && !header.stands_alone() => self.patch.fault(FaultKind::EmptyBlock, span),
            (None, Some(path)) => {
                let line_ending = hunks.line_endings.of_file(&hunks.list);
                if hunks.line_endings.change_alone && line_ending.is_none() {
                    self.patch.fault(FaultKind::Unsupported("a change to the endings of some lines"), span.clone());
                }
                let edits = self.file_edits(header, hunks.list);
                let new_blob = header.new_blob.clone();
                let block = FileBlock { path, path_span: span, line_ending, new_blob, edits, ..FileBlock::default() };
                self.blocks.add(FileBlock { ordered: true, ..block }, self.patch);
            }
        }
        ending
    }

    fn take_hunks(&mut self, header_is_optional: bool) -> Hunks<'a> {
        let mut hunks = Hunks { list: Vec::new(), line_endings: Endings::default(), ending: Termination::Open };
        let mut lines = Vec::new();
        while let Some((header, span)) = self.take_hunk_header(header_is_optional && hunks.list.is_empty()) {
            let Self { cursor, patch, fences, recogniser, .. } = self;
            let fit = HunkScanner { cursor, patch, fences, recogniser: *recogniser }.take_hunk(&header, &mut lines);
            if fit == CountMatch::Short && !*self.miscounts && self.fences.is_empty() {
                self.patch.fault(FaultKind::CutOff("its last hunk has fewer lines than it says"), span.clone());
            } else if matches!(fit, CountMatch::Wrong | CountMatch::Short) {
                *self.miscounts = true;
                self.patch.slip(SlipKind::WrongCounts, span.clone());
            }
            // Context below the last change shows that the change is whole, as true counts do.
            let ends_in_context = lines.last().is_some_and(|line| Mark::of(line) == Mark::Context);
            hunks.ending =
                if fit == CountMatch::Exact || ends_in_context { Termination::Closed } else { Termination::Open };
            let header = HunkHeader { counted: fit == CountMatch::Exact, ..header };
            let hunk = Hunk::new(self.patch, &header, span.start, &lines);
            if !self.cursor.ends_with_crlf(span.end) {
                hunks.line_endings.note(self.cursor, &hunk, &lines);
            }
            hunks.list.push(hunk);
        }
        if let Some(last) =
            hunks.list.last().filter(|last| !last.has_changes && self.cursor.significant().next().is_none())
        {
            self.patch.fault(FaultKind::CutOff("its last hunk changes nothing"), last.span.clone());
        }
        hunks
    }

    fn take_hunk_header(&mut self, is_optional: bool) -> Option<(HunkHeader<'a>, Span)> {
        let mut ahead = self.cursor.clone();
        let line = ahead.find(|line| !line.is_blank())?;
        if let Some(header) = HunkHeader::parse(line) {
            *self.cursor = ahead;
            return Some((header, line.span()));
        }
        let is_body = !matches!(Mark::of(&line), Mark::Unmarked) && !file_header::starts(line.text, &ahead);
        (is_optional && is_body).then(|| (HunkHeader::default(), line.start..line.start))
    }

    fn file_edits(&mut self, header: &FileHeader<'a>, mut hunks: Vec<Hunk<'a>>) -> Vec<Edit<'a>> {
        let of_header = |action| Edit { span: header.span.clone(), action };
        let mut edits: Vec<_> =
            header.renamed_to.clone().map(|to| of_header(Action::Rename { to })).into_iter().collect();
        // Only git always says that a file is new.
        let starts_from_nothing =
            !header.is_git && matches!(&hunks[..], [hunk] if hunk.old.lines.is_empty() && hunk.starts_at_the_top());
        if header.is_new || header.is_deleted || starts_from_nothing {
            let mut hunk = Hunk::new(self.patch, &HunkHeader::default(), header.span.end, &[]);
            for part in &mut hunks {
                hunk.append(part);
            }
            hunk.span.start = header.span.start;
            let span = hunk.span.clone();
            let edit = if header.is_deleted { hunk.into_removal() } else { hunk.into_creation() };
            match edit {
                Ok(edit) => edits.push(edit),
                Err(kind) => self.patch.fault(kind, span),
            }
        } else {
            edits.extend(line_edits(self.patch, hunks, !edits.is_empty()));
        }
        edits.extend(header.executable.map(|executable| of_header(Action::SetExecutable(executable))));
        edits
    }
}
