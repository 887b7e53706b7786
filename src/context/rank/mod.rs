//! Which files, and which pieces of them, a task most likely needs.
//!
//! A score is a weighted sum of signals. The weights are fitted to real commits; see docs/ranking.md.

mod bm25;
mod files;
mod mentions;
mod pieces;
mod ranking;
mod role;
mod terms;

use std::ops::Range;

use foldhash::HashMap;

use super::activity::{Activity, Places};
use super::{File, RowSet};
pub use ranking::{Ranking, rank, ranked};
use terms::Query;
pub use terms::stems;

/// All that tells what a task needs.
pub struct RankingSignals<'a> {
    query: Query,
    /// The files that are spelled out, by index, with any rows that are.
    places: HashMap<usize, RowSet>,
    activity: &'a Activity,
}

/// A piece of a file.
#[derive(Debug, Clone)]
pub struct Ranked {
    pub file: usize,
    pub rows: Range<usize>,
    score: f64,
    pub mention: Mention,
}

/// How the task spells a piece out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// By its lines, as a traceback does. It comes first, whatever its score.
    Lines,
    /// By the path of its small file. It comes next.
    File,
    /// By its name, or by other lines of its small file.
    Near,
    None,
}

impl<'a> RankingSignals<'a> {
    /// `files` are sorted by path.
    pub fn new(files: &[File], text: &str, focus: &Places, activity: &'a Activity) -> Self {
        let mut places = mentions::mentions(files, text);
        for (path, rows) in focus {
            if let Ok(index) = files.binary_search_by(|file| file.path.cmp(path)) {
                places.entry(index).or_default().extend(rows.ranges());
            }
        }
        Self { query: Query::new(text), places, activity }
    }
}

/// Each signal comes after its weight. Most signals run from 0 to 1.
fn weighted<const N: usize>(signals: [(f64, f64); N]) -> f64 {
    signals.iter().map(|(weight, signal)| weight * signal).sum()
}
