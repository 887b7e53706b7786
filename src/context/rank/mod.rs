//! Which files, and which pieces of them, a task most likely needs.
//!
//! A score is a weighted sum of signals. The weights are fitted to real commits; see docs/ranking.md.

mod bm25;
mod files;
mod mentions;
mod pieces;
mod role;
mod terms;

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::activity::{Activity, Places};
use super::structure::Structure;
use super::{File, RowSet};
use terms::Query;
pub use terms::stems;

/// Parsing is slower than searching, so only the best files are cut into pieces: this many, and more while they are small.
const PARSED_FILES: Range<usize> = 24..200;
const PARSED_BYTES: usize = 2_000_000;
/// Relevance has dropped where a score is this far below the best.
const RELEVANT_SCORE_SPAN: f64 = 4.5;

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

/// It does not depend on a budget, so a larger one only takes more of it.
pub struct Ranking {
    /// The best first.
    pub pieces: Vec<Ranked>,
    /// How many of them come before relevance drops.
    pub relevant: usize,
    /// Those of the files that the pieces are in.
    pub structures: Vec<(usize, Structure)>,
    /// The other files, the best first.
    pub rest: Vec<usize>,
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

pub fn rank(files: &[File], clues: &RankingSignals) -> Ranking {
    let scores = files::score(files, clues);
    let mut order = best_first(&scores.files);
    order.sort_by_key(|index| !clues.places.contains_key(index));
    let mut bytes = 0;
    let small = order.iter().take_while(|&&index| {
        bytes += files[index].source().len();
        bytes <= PARSED_BYTES
    });
    let parsed = small.count().max(clues.places.len() + PARSED_FILES.start).min(PARSED_FILES.end);
    let rest = order.split_off(parsed.min(order.len()));
    let structures: Vec<_> = order.into_par_iter().map(|index| (index, files[index].structure())).collect();
    let mut pieces = pieces::score(files, &structures, &scores.per_token, clues);
    let tier = |piece: &Ranked| piece.mention.min(Mention::Near);
    pieces.sort_by(|a, b| tier(a).cmp(&tier(b)).then(b.score.total_cmp(&a.score)));
    let relevant = if scores.has_match { relevant(&pieces) } else { 0 };
    Ranking { pieces, relevant, structures, rest }
}

/// The indices of the files that have text, the nearest to the task first.
pub fn ranked(files: &[File], task: &str) -> Vec<usize> {
    best_first(&files::score(files, &RankingSignals::new(files, task, &Places::new(), &Activity::default())).files)
}

fn best_first(scores: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..scores.len()).filter(|&index| scores[index].is_finite()));
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

fn relevant(pieces: &[Ranked]) -> usize {
    let lowest = pieces.iter().map(|piece| piece.score).fold(f64::MIN, f64::max) - RELEVANT_SCORE_SPAN;
    pieces.iter().take_while(|piece| piece.mention < Mention::Near || piece.score >= lowest).count()
}

/// Each signal comes after its weight. Most signals run from 0 to 1.
fn weighted<const N: usize>(signals: [(f64, f64); N]) -> f64 {
    signals.iter().map(|(weight, signal)| weight * signal).sum()
}
