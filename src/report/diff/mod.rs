//! Changes to files as a unified diff for git, as a diff for people, and as counts.

mod binary;
mod colored;
mod stat;
mod unified;

use std::ops::Range;

use bytes::Bytes;

pub use colored::colored;
pub use stat::{json, stat};
pub use unified::unified;

use crate::text::{self, Difference};

const CONTEXT_LINES: usize = 3;

/// One file before and after. A new file has no old side, and a deleted one no new side.
#[derive(Debug, Clone, Default)]
pub struct FileDiff {
    pub old: Option<DiffSide>,
    pub new: Option<DiffSide>,
    /// The edits that made the change, for [`colored`] and [`json`] to name.
    pub edits: Vec<EditMark>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiffSide {
    /// From the root, with `/` between its names.
    pub path: String,
    pub kind: DiffKind,
    /// A link's are its target. Both sides of a plain rename may leave them out.
    pub bytes: Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffKind {
    File,
    Executable,
    Link,
    /// An empty folder, which git's format cannot express.
    Folder,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EditMark {
    pub number: usize,
    /// Rows of the old file, from 0. An edit of the whole file has none.
    pub rows: Option<Range<usize>>,
}

impl DiffKind {
    /// Of a file with these permission bits.
    pub fn of_mode(mode: u32) -> Self {
        if mode & 0o100 == 0 { Self::File } else { Self::Executable }
    }
}

impl FileDiff {
    /// The new path, or for a deleted file the old one.
    pub fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.path)
    }

    fn renamed_from(&self) -> Option<&str> {
        self.old.as_ref().map(|old| old.path.as_str()).filter(|&old| old != self.path())
    }

    fn bytes(&self) -> [Bytes; 2] {
        [&self.old, &self.new].map(|side| side.as_ref().map(|side| side.bytes.clone()).unwrap_or_default())
    }

    /// Both sides as a person reads them, unless one is binary.
    fn texts(&self) -> Option<[Bytes; 2]> {
        let [old, new] = self.bytes().map(|bytes| text::decode(bytes, None).ok());
        Some([old?.0, new?.0])
    }

    fn is_folder(&self) -> bool {
        self.old.iter().chain(&self.new).any(|side| side.kind == DiffKind::Folder)
    }

    /// The path for a person, with the old one if it moved.
    fn title(&self) -> String {
        let slash = if self.is_folder() { "/" } else { "" };
        let title = match self.renamed_from() {
            Some(old) => format!("{old}{slash} → {}{slash}", self.path()),
            None => format!("{}{slash}", self.path()),
        };
        super::one_line(&title)
    }

    /// What happens to it, beside changes of its lines.
    fn remark(&self) -> Option<&'static str> {
        match (self.old.as_ref().map(|old| old.kind), self.new.as_ref().map(|new| new.kind)) {
            (None, _) => Some("new"),
            (_, None) => Some("deleted"),
            (Some(DiffKind::File), Some(DiffKind::Executable)) => Some("now executable"),
            (Some(DiffKind::Executable), Some(DiffKind::File)) => Some("no longer executable"),
            _ => None,
        }
    }
}

/// The lines of two texts, and where they differ.
struct Comparison<'a> {
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    differences: Vec<Difference>,
}

/// Differences that lie close together, with the rows that hold them and their context.
struct DiffHunk<'a> {
    old: Range<usize>,
    new: Range<usize>,
    differences: &'a [Difference],
}

impl<'a> Comparison<'a> {
    fn new([old, new]: &'a [Bytes; 2]) -> Self {
        let (old, new) = (text::whole_lines(old), text::whole_lines(new));
        Self { differences: text::differences(&old, &new), old, new }
    }

    fn hunks(&self) -> impl Iterator<Item = DiffHunk<'_>> {
        let groups = self.differences.chunk_by(|above, below| below.old.start - above.old.end <= 2 * CONTEXT_LINES);
        groups.map(|differences| {
            let (first, last) = (&differences[0], &differences[differences.len() - 1]);
            let (above, below) = (CONTEXT_LINES.min(first.old.start), CONTEXT_LINES.min(self.old.len() - last.old.end));
            DiffHunk {
                old: first.old.start - above..last.old.end + below,
                new: first.new.start - above..last.new.end + below,
                differences,
            }
        })
    }
}

impl DiffHunk<'_> {
    fn heading(&self) -> String {
        let range = |rows: &Range<usize>| match rows.len() {
            0 => format!("{},0", rows.start),
            1 => format!("{}", rows.start + 1),
            length => format!("{},{length}", rows.start + 1),
        };
        format!("@@ -{} +{} @@", range(&self.old), range(&self.new))
    }

    /// Runs of unchanged old rows, each with the difference that follows it.
    fn runs(&self) -> impl Iterator<Item = (Range<usize>, Option<&Difference>)> {
        let mut row = self.old.start;
        self.differences.iter().map(Some).chain([None]).map(move |difference| {
            let changed = difference.map_or(self.old.end..self.old.end, |difference| difference.old.clone());
            (std::mem::replace(&mut row, changed.end)..changed.start, difference)
        })
    }
}
