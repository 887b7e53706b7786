//! Code samples in Markdown and reST, whose blocks end as their own language says.

use bstr::ByteSlice;

use super::sections::{LOOK_BACK, fence};
use crate::syntax::Language;
use crate::syntax::code::depth;
use crate::text::{Rows, is_blank, trim};

/// The rows of a document down to the end of a sample.
pub struct Sample<'a> {
    rows: &'a dyn Rows,
    end: usize,
    /// What the fence or the directive calls its language.
    label: &'a [u8],
}

impl Rows for Sample<'_> {
    fn count(&self) -> usize {
        self.end
    }

    fn line(&self, row: usize) -> &[u8] {
        self.rows.line(row)
    }
}

impl<'a> Sample<'a> {
    /// The sample that holds the row.
    pub fn around(document: Language, rows: &'a dyn Rows, row: usize) -> Option<Self> {
        let in_fence = (document == Language::Markdown).then(|| fenced(rows, row)).flatten();
        in_fence.or_else(|| indented(rows, row))
    }

    /// The programming language that its label names.
    pub fn language(&self) -> Option<Language> {
        Language::of_label(&self.label.to_str_lossy()).filter(|it| !it.is_prose())
    }
}

fn fenced(rows: &dyn Rows, row: usize) -> Option<Sample<'_>> {
    let fence_at = |row| fence(rows.line(row));
    // A fence with a label is an opening one, so reading can start there.
    let reach = row.saturating_sub(LOOK_BACK);
    let start = (reach..row).rev().find(|&row| fence_at(row).is_some_and(|it| !it.label.is_empty())).unwrap_or(reach);
    let opener = (start..=row).filter_map(fence_at).fold(None, |open, fence| match open {
        Some(opener) if fence.closes(opener) => None,
        _ => open.or(Some(fence)),
    });
    let opener = opener.filter(|_| fence_at(row).is_none())?;
    let end = (row..rows.count()).find(|&row| fence_at(row).is_some_and(|fence| fence.closes(opener)));
    Some(Sample { rows, end: end.unwrap_or(rows.count()), label: opener.label.as_bytes() })
}

/// A sample that is indented below `.. code-block:: python`, below `::`, or below any paragraph.
fn indented(rows: &dyn Rows, row: usize) -> Option<Sample<'_>> {
    let mut margin = Some(depth(rows.line(row))).filter(|&margin| margin > 0)?;
    let mut above = (0..row).rev().take(LOOK_BACK).map(|row| rows.line(row)).filter(|line| !is_blank(line));
    let introduction = above.find(|line| {
        let is_outer = depth(line) < margin;
        margin = margin.min(depth(line));
        is_outer && (margin == 0 || trim(line).starts_with(b".. ") || trim(line).ends_with(b"::"))
    })?;
    let label = introduction.rsplit_once_str("::").map_or(&[][..], |(_, label)| trim(label));
    let end = (row..rows.count()).find(|&row| !is_blank(rows.line(row)) && depth(rows.line(row)) <= margin);
    Some(Sample { rows, end: end.unwrap_or(rows.count()), label })
}
