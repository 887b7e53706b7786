//! MOVE is placed as two edits with one number: a [`cut`] that takes the lines out, and their [`arrival`].

pub mod arrival;
pub mod cut;
mod margin;

use std::collections::BTreeMap;

use crate::patch::LineEdit;
use crate::syntax::depth;
use crate::text::{Lines, Rows, is_blank};

/// What each MOVE carries, by its number.
pub type Moves = BTreeMap<usize, MovedLines>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MovedLines {
    /// With the bytes and the depth that they had. The first and the last are not blank.
    pub lines: Vec<Vec<u8>>,
    /// How many blank lines set them apart. None if they had no neighbour.
    gap: Option<usize>,
    /// The lines that they were nested in.
    owners: Vec<Vec<u8>>,
    /// The snippets of the REPLACE_ALL edits that reached them where they were.
    substituted: Vec<Vec<u8>>,
}

impl MovedLines {
    /// Whether a REPLACE_ALL with this snippet has changed them already, in the place that they come from.
    pub fn has_been_through(&self, snippet: &[u8]) -> bool {
        self.substituted.iter().any(|old| old == snippet)
    }

    fn rows(&self) -> Vec<&[u8]> {
        self.lines.iter().map(Vec::as_slice).collect()
    }
}

/// What the second half of a MOVE knows of the first.
#[derive(Debug, Clone, Copy)]
pub struct Arrival<'a> {
    pub cut: &'a LineEdit<'a>,
    /// None until the cut has a place.
    pub lines: Option<&'a MovedLines>,
    pub is_from_same_file: bool,
    /// The edit names no place, and the file is not new.
    pub lacks_place: bool,
}

/// The nearest row with text above this one.
fn text_above(text: &Lines, row: usize) -> Option<usize> {
    (0..row).rev().find(|&row| !is_blank(text.line(row)))
}

/// The first row with text from this one on.
fn text_from(text: &Lines, row: usize) -> Option<usize> {
    (row..text.count()).find(|&row| !is_blank(text.line(row)))
}

/// Whether lines that are indented by `own` have no neighbour there: the file or their block ends.
fn is_edge(text: &Lines, neighbour: Option<usize>, own: usize) -> bool {
    neighbour.is_none_or(|row| depth(text.line(row)) < own)
}
