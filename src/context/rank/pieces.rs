//! Scores the pieces of the best files.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::bm25::{self, Match, normalized};
use super::terms::{Counts, Query, is_name_byte};
use super::{Mention, Ranked, RankingSignals, weighted};
use crate::context::structure::{Piece, Structure};
use crate::context::{File, Shown};

/// The best pieces draw in what they use, and what uses them.
const LEADERS: usize = 4;
/// A name with more declarations, such as `new`, points at none of them. One with more users counts less.
const MOST_NAMESAKES: usize = 4;
/// A file that the task spells out is wanted whole up to this size.
const MENTIONED_FILE_BYTES: usize = 24_000;
/// A good piece lifts those around it, and less with each stretch of this size.
const REACH_BYTES: f64 = 6000.0;

/// Names in code, each with how much it counts.
type Names<'a> = HashMap<&'a [u8], f64>;

/// A piece, and what one pass over it finds.
struct PieceHits<'a> {
    file: usize,
    piece: &'a Piece,
    text: &'a [u8],
    terms: Counts,
    /// What it declares.
    declared: Vec<String>,
    /// What it starts with or lies in, the innermost first.
    enclosing: Vec<String>,
}

impl PieceHits<'_> {
    /// A piece from the middle of a long function goes by that function's name.
    fn own_names(&self) -> impl Iterator<Item = &String> {
        self.declared.iter().chain(self.enclosing.first())
    }
}

/// The pieces of the parsed files, in the order of the files and their rows.
struct Pieces<'a> {
    files: &'a [File],
    signals: &'a RankingSignals<'a>,
    all: &'a [PieceHits<'a>],
    /// How often each name is declared.
    declarations: HashMap<&'a str, usize>,
}

/// How the words of the task match a piece.
struct WordMatches {
    text: Match,
    /// By the words of its name.
    name: f64,
    /// Whether the task spells its name, less if it shares that with others.
    spelled: f64,
}

pub fn score(
    files: &[File],
    structures: &[(usize, Structure)],
    file_scores: &[f64],
    signals: &RankingSignals,
) -> Vec<Ranked> {
    let query = &signals.query;
    let all: Vec<PieceHits> = structures.par_iter().flat_map_iter(|(file, it)| search(*file, it, query)).collect();
    let mut declarations = HashMap::<&str, usize>::default();
    all.iter().flat_map(|it| &it.declared).for_each(|name| *declarations.entry(name).or_default() += 1);
    let pieces = Pieces { files, signals, all: &all, declarations };

    let words = pieces.words();
    let uses_spelled = pieces.users(&query.names.iter().map(|name| (name.as_bytes(), 1.0)).collect());
    let own_score = |(index, it): (usize, &PieceHits)| {
        let WordMatches { text, name, spelled } = words[index];
        let uncommitted = signals.activity.uncommitted.get(&files[it.file].path);
        let is_test = it.enclosing.iter().any(|name| name == "tests" || name == "test");
        weighted([
            (1.0, file_scores[it.file]),
            (1.1, text.words),
            (0.8, text.title),
            (0.4, text.phrases),
            (0.9, name),
            (0.3, spelled),
            (0.4, uses_spelled[index]),
            (0.6, it.enclosing.iter().skip(1).any(|owner| query.names.contains(owner)).into()),
            (2.0, uncommitted.is_some_and(|rows| rows.overlaps(&it.piece.rows)).into()),
            (-3.0, is_test.into()),
        ])
    };
    let own_scores = Vec::from_iter(all.iter().enumerate().map(own_score));

    let total = |it: &WordMatches| (it.text.words + it.text.title + it.text.phrases + it.name + it.spelled) / 3.0;
    let evidence = Vec::from_iter(words.iter().map(total));
    let (used, declared) = pieces.names_of_leaders(&own_scores, &evidence);
    let (callers, nearby, best_in_file) = (pieces.users(&declared), pieces.spread(&evidence), pieces.best(&evidence));
    let ranked = all.iter().enumerate().map(|(index, it)| {
        let neighbours = [index.wrapping_sub(1), index + 1].into_iter();
        let neighbours = neighbours.filter(|&other| all.get(other).is_some_and(|other| other.file == it.file));
        let use_of = |name: &String| Some(used.get(name.as_bytes())? / pieces.declarations[name.as_str()] as f64);
        let score = weighted([
            (1.0, own_scores[index]),
            (0.9, highest(neighbours.map(|other| evidence[other]))),
            (1.5, nearby[index]),
            (0.8, best_in_file[&it.file]),
            (0.55, callers[index]),
            (0.9, highest(it.declared.iter().filter_map(use_of))),
        ]);
        Ranked { file: it.file, rows: it.piece.rows.clone(), score, mention: pieces.mention(it) }
    });
    ranked.collect()
}

fn search<'a>(file: usize, structure: &'a Structure, query: &'a Query) -> impl Iterator<Item = PieceHits<'a>> {
    structure.pieces.iter().map(move |piece| {
        let (text, declared) = (structure.text(piece.rows.clone()), structure.declared(piece).collect());
        PieceHits { file, piece, text, terms: query.count(text), declared, enclosing: structure.names(piece) }
    })
}

fn highest(scores: impl Iterator<Item = f64>) -> f64 {
    scores.fold(0.0, f64::max)
}

fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_name_byte(byte)).filter(|word| word.len() > 2)
}

impl<'a> Pieces<'a> {
    fn words(&self) -> Vec<WordMatches> {
        let query = &self.signals.query;
        let rarities = bm25::rarities(query, self.all.iter().map(|it| &it.terms));
        let texts = Vec::from_iter(self.all.iter().map(|it| (&it.terms, it.text.len())));
        let name_score = |name: &String| {
            let rarity: f64 = query.count(name.as_bytes()).iter().map(|&(term, _)| rarities[term]).sum();
            rarity * query.share_of(name)
        };
        let names = normalized(self.all.iter().map(|it| highest(it.own_names().map(name_score))).collect());
        let spelled =
            |it: &PieceHits| highest(self.spelled_names(it).map(|namesakes| (namesakes as f64).sqrt().recip()));
        let scores = bm25::matches(query, &rarities, &texts).into_iter().zip(names).zip(self.all);
        scores.map(|((text, name), it)| WordMatches { text, name, spelled: spelled(it) }).collect()
    }

    /// For each of its names that the task spells, how often that is declared.
    fn spelled_names(&self, it: &PieceHits) -> impl Iterator<Item = usize> {
        let spelled = it.own_names().filter(|name| self.signals.query.names.contains(name));
        spelled.map(|name| self.declarations.get(name.as_str()).copied().unwrap_or(1))
    }

    fn mention(&self, it: &PieceHits) -> Mention {
        let is_small = self.files[it.file].source().len() <= MENTIONED_FILE_BYTES;
        match self.signals.places.get(&it.file) {
            Some(rows) if rows.overlaps(&it.piece.rows) => Mention::Lines,
            Some(rows) if rows.is_empty() && is_small => Mention::File,
            Some(_) if is_small => Mention::Near,
            _ if self.spelled_names(it).any(|namesakes| namesakes <= MOST_NAMESAKES) => Mention::Near,
            _ => Mention::None,
        }
    }

    /// The names that the best pieces use, and those that they declare. What the user named leads too.
    fn names_of_leaders(&self, scores: &[f64], evidence: &[f64]) -> (Names<'a>, Names<'a>) {
        let is_pointed_at = |index: usize| self.mention(&self.all[index]) == Mention::Lines;
        let mut best = Vec::from_iter((0..self.all.len()).filter(|&at| evidence[at] > 0.0 || is_pointed_at(at)));
        best.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        best.sort_by_cached_key(|&index| !is_pointed_at(index));
        let best = best.iter().take(LEADERS).enumerate().rev();
        let best = best.map(|(rank, &index)| (&self.all[index], ((rank + 1) as f64).sqrt().recip()));
        let named = self.all.iter().filter(|it| {
            let file = &self.files[it.file];
            file.is_named && (file.shown == Shown::Whole || file.rows.contains(&(it.piece.rows.end - 1)))
        });
        let (mut used, mut declared) = (Names::default(), Names::default());
        for (leader, weight) in best.chain(named.map(|it| (it, 1.0))) {
            used.extend(identifiers(leader.text).map(|name| (name, weight)));
            declared.extend(leader.declared.iter().map(|name| (name.as_bytes(), weight)));
        }
        (used, declared)
    }

    /// For each piece, the weight of the best of these names in it.
    fn users(&self, names: &Names) -> Vec<f64> {
        if names.is_empty() {
            return vec![0.0; self.all.len()];
        }
        let names_in = |it: &'a PieceHits| HashSet::from_iter(identifiers(it.text).filter(|it| names.contains_key(it)));
        let held: Vec<HashSet<&[u8]>> = self.all.par_iter().map(names_in).collect();
        let mut holders = Names::default();
        held.iter().flatten().for_each(|name| *holders.entry(name).or_default() += 1.0);
        let weight = |name: &&[u8]| names[name] * (MOST_NAMESAKES as f64 / holders[name]).sqrt().min(1.0);
        held.iter().map(|names| highest(names.iter().map(weight))).collect()
    }

    /// For each piece, the best score in its file, faded by its distance.
    fn spread(&self, scores: &[f64]) -> Vec<f64> {
        let (all, mut spread) = (self.all, scores.to_vec());
        let downward = (1..all.len()).map(|to| (to - 1, to));
        let upward = (1..all.len()).rev().map(|from| (from, from - 1));
        for (from, to) in downward.chain(upward).filter(|&(from, to)| all[from].file == all[to].file) {
            let distance = (all[from].text.len() + all[to].text.len()) as f64 / 2.0;
            spread[to] = spread[to].max(spread[from] * (-distance / REACH_BYTES).exp());
        }
        spread
    }

    /// By file.
    fn best(&self, scores: &[f64]) -> HashMap<usize, f64> {
        let mut best = HashMap::<usize, f64>::default();
        for (it, &score) in self.all.iter().zip(scores) {
            best.entry(it.file).and_modify(|best| *best = best.max(score)).or_insert(score);
        }
        best
    }
}
