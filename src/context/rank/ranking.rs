//! Puts the scores of files and of their pieces together into one order.

use std::ops::Range;

use rayon::prelude::*;

use super::{Mention, Ranked, RankingSignals, files, pieces};
use crate::context::File;
use crate::context::activity::{Activity, Places};
use crate::context::structure::Structure;

/// Parsing is slower than searching, so only the best files are cut into pieces: this many, and more while they are small.
const PARSED_FILES: Range<usize> = 24..200;
const PARSED_BYTES: usize = 2_000_000;
/// Relevance has dropped where a score is this far below the best.
const RELEVANT_SCORE_SPAN: f64 = 4.5;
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

pub fn rank(files: &[File], signals: &RankingSignals) -> Ranking {
    let scores = files::score(files, signals);
    let mut order = best_first(&scores.files);
    order.sort_by_key(|index| !signals.places.contains_key(index));
    let mut bytes = 0;
    let small = order.iter().take_while(|&&index| {
        bytes += files[index].source().len();
        bytes <= PARSED_BYTES
    });
    let parsed = small.count().max(signals.places.len() + PARSED_FILES.start).min(PARSED_FILES.end);
    let rest = order.split_off(parsed.min(order.len()));
    let structures: Vec<_> = order.into_par_iter().map(|index| (index, files[index].structure())).collect();
    let mut pieces = pieces::score(files, &structures, &scores.per_token, signals);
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
