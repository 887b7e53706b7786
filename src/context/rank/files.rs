//! Scores whole files. This pass reads every file once, and parses none.

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashSet;
use rayon::prelude::*;

use super::bm25::{self, normalized};
use super::role::{FileRole, stem, tested_name};
use super::terms::{Counts, Query, is_name_byte};
use super::{RankingSignals, weighted};
use crate::context::File;
use crate::context::checkout::Commit;
use crate::syntax::{is_among, last_word};

const DECLARING: &str = "class const def define enum fn fun func function interface struct trait type";
/// A commit counts half as much as the latest when this many have followed it.
const HALF_LIFE: f64 = 30.0;
const SMALL_FILE_BYTES: usize = 3000;
/// The best files draw in those that change with them, and their tests.
const LEADERS: usize = 3;

pub struct Scores {
    /// For each file. It is minus infinity for one that has no text.
    pub files: Vec<f64>,
    /// The score that each file passes on to its pieces. It is lower for a large file, which matches more words by its
    /// size alone.
    pub per_token: Vec<f64>,
    /// Whether any file has a term of the task.
    pub has_match: bool,
}

/// What one pass over a file finds.
#[derive(Default)]
struct FileHits {
    terms: Counts,
    /// The task's names in it, each with whether it looks declared there.
    names: Vec<(usize, bool)>,
}

pub fn score(files: &[File], signals: &RankingSignals) -> Scores {
    let query = &signals.query;
    let environments = Vec::from_iter(files.iter().filter_map(|file| file.path.strip_suffix("pyvenv.cfg")));
    let environments = Vec::from_iter(environments.into_iter().filter(|folder| folder.ends_with('/')));
    let roles: Vec<FileRole> = files.par_iter().map(|file| FileRole::of(&file.path, &environments)).collect();
    // Translations and other projects' code are large, and would make every word common.
    let is_worth_it =
        FileRole::ALL.map(|role| !matches!(role, FileRole::Locale | FileRole::Vendored) || role.is_topic_of(query));
    let is_searched = |index: &usize| !files[*index].source().is_empty() && is_worth_it[roles[*index] as usize];
    let found = search(files, is_searched, query);
    let searched = Vec::from_iter((0..files.len()).filter(is_searched));
    let rarities = bm25::rarities(query, searched.iter().map(|&index| &found[index].terms));
    let texts = Vec::from_iter(files.iter().zip(&found).map(|(file, found)| (&found.terms, file.source().len())));
    let matches = bm25::matches(query, &rarities, &texts);
    let (uses, declares) = (name_scores(&found, query, false), name_scores(&found, query, true));
    let paths = path_scores(files, query);
    let history = RecentCommits::new(files, &signals.activity.commits);
    let churn = history.sum(|age, _| HALF_LIFE / (HALF_LIFE + age as f64));
    let alike = history.like_the_task(query);
    let named = NamedFiles::among(files);
    let penalties = FileRole::ALL.map(|role| role.penalty(query));

    let has_match = found.iter().any(|found| !found.terms.is_empty());

    let own_score = |index: usize| {
        let (file, text) = (&files[index], matches[index]);
        if file.source().is_empty() {
            return f64::NEG_INFINITY;
        }
        let is_mentioned = signals.places.contains_key(&index);
        let is_uncommitted = file.is_untracked || signals.activity.uncommitted.contains_key(&file.path);
        weighted([
            (0.9, text.words),
            (0.8, text.title),
            (0.35, text.phrases),
            (0.55, uses[index]),
            (0.85, declares[index]),
            (1.25, paths[index]),
            (0.4, churn[index].ln_1p()),
            (0.65, alike[index]),
            (-0.1, if has_match { 0.0 } else { file.path.matches('/').count() as f64 }),
            (3.0, is_mentioned.into()),
            (2.0, is_uncommitted.into()),
            (1.5, named.closeness(&file.path)),
            (-penalties[roles[index] as usize], (!is_mentioned && !file.is_named).into()),
        ])
    };
    let mut scores: Vec<f64> = (0..files.len()).map(own_score).collect();

    let leaders = leaders(files, &scores);
    let companions = history.changing_with(&leaders);
    let sources = leaders.iter().filter(|&&leader| roles[leader] == FileRole::Source);
    let tested: Vec<&str> = sources.map(|&leader| stem(&files[leader].path)).collect();
    for (index, score) in scores.iter_mut().enumerate() {
        let name = || tested_name(&files[index].path).unwrap_or(stem(&files[index].path));
        let is_their_test = roles[index] == FileRole::Test && tested.contains(&name());
        *score += weighted([(0.6, companions[index]), (3.0, is_their_test.into())]);
    }
    let dilution = if has_match { 0.55 } else { 0.3 };
    let size = |file: &File| (file.source().len().max(SMALL_FILE_BYTES) as f64).ln();
    let per_token = files.iter().zip(&scores).map(|(file, score)| score - dilution * size(file));
    Scores { per_token: per_token.collect(), files: scores, has_match }
}

fn search(files: &[File], is_searched: impl Fn(&usize) -> bool + Sync, query: &Query) -> Vec<FileHits> {
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&query.names);
    let finder = finder.expect("the names are few");
    let search = |(index, file): (usize, &File)| {
        let text = if is_searched(&index) { file.source().as_bytes() } else { b"" };
        let terms = query.count(text);
        let mut names = Vec::new();
        for name in finder.find_iter(if terms.is_empty() || query.names.is_empty() { b"" } else { text }) {
            let (before, after) = (&text[..name.start()], &text[name.end()..]);
            if !before.last().into_iter().chain(after.first()).any(|&byte| is_name_byte(byte)) {
                let is_declared = before.strip_suffix(b" ").is_some_and(|it| is_among(last_word(it), DECLARING));
                names.push((name.pattern().as_usize(), is_declared));
            }
        }
        names.sort_unstable_by_key(|&(name, is_declared)| (name, !is_declared));
        names.dedup_by_key(|(name, _)| *name);
        FileHits { terms, names }
    };
    files.par_iter().enumerate().map(search).collect()
}

/// Each name of the task gives a point, which the files that have it share.
fn name_scores(found: &[FileHits], query: &Query, only_declared: bool) -> Vec<f64> {
    let counts = |&&(_, is_declared): &&(usize, bool)| is_declared || !only_declared;
    let mut holders = vec![0.0_f64; query.names.len()];
    found.iter().flat_map(|found| &found.names).filter(counts).for_each(|&(name, _)| holders[name] += 1.0);
    let share =
        |found: &FileHits| found.names.iter().filter(counts).map(|&(name, _)| holders[name].sqrt().recip()).sum();
    normalized(found.iter().map(share).collect())
}

fn path_scores(files: &[File], query: &Query) -> Vec<f64> {
    let counts: Vec<Counts> = files.par_iter().map(|file| query.count(file.path.as_bytes())).collect();
    let rarities = bm25::rarities(query, counts.iter());
    let weight = |&(term, _): &(usize, u32)| rarities[term] * if query.is_in_title(term) { 1.0 } else { 0.5 };
    normalized(counts.iter().map(|counts| counts.iter().map(weight).sum()).collect())
}

/// The files that the user named, else the best.
fn leaders(files: &[File], scores: &[f64]) -> Vec<usize> {
    let mut order =
        Vec::from_iter((0..files.len()).filter(|&index| scores[index].is_finite() && !files[index].is_rule));
    order.sort_by(|&a, &b| files[b].is_named.cmp(&files[a].is_named).then(scores[b].total_cmp(&scores[a])));
    order.truncate(LEADERS);
    order
}

/// The latest commits, with their files by index.
struct RecentCommits<'a> {
    commits: Vec<(&'a str, Vec<usize>)>,
    file_count: usize,
}

impl<'a> RecentCommits<'a> {
    fn new(files: &[File], commits: &'a [Commit]) -> Self {
        let index = |path: &String| files.binary_search_by(|file| file.path.cmp(path)).ok();
        let commit = |commit: &'a Commit| (commit.subject.as_str(), commit.paths.iter().filter_map(index).collect());
        Self { commits: commits.iter().map(commit).collect(), file_count: files.len() }
    }

    /// For each file, the sum of the weights of its commits. `weight` takes a commit's age and its files.
    fn sum(&self, weight: impl Fn(usize, &[usize]) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.file_count];
        for (age, (_, files)) in self.commits.iter().enumerate() {
            let weight = weight(age, files) / (files.len() as f64).sqrt();
            files.iter().for_each(|&file| sums[file] += weight);
        }
        sums
    }

    /// How much the subjects of each file's commits read like the task.
    fn like_the_task(&self, query: &Query) -> Vec<f64> {
        let counts = Vec::from_iter(self.commits.iter().map(|(subject, _)| query.count(subject.as_bytes())));
        let texts =
            Vec::from_iter(counts.iter().zip(&self.commits).map(|(counts, (subject, _))| (counts, subject.len())));
        let matches = bm25::matches(query, &bm25::rarities(query, counts.iter()), &texts);
        let sums = self.sum(|age, _| (matches[age].words + matches[age].title).powi(3));
        normalized(sums.into_iter().map(f64::sqrt).collect())
    }

    /// For each file, the largest share of a leader's commits that changed it too.
    fn changing_with(&self, leaders: &[usize]) -> Vec<f64> {
        let mut shares = vec![0.0_f64; self.file_count];
        for (rank, leader) in leaders.iter().enumerate() {
            let together = self.sum(|_, files| f64::from(files.contains(leader)));
            let all = (together[*leader] + 1.0) * (rank + 1) as f64;
            shares.iter_mut().zip(&together).for_each(|(share, together)| *share = share.max(together / all));
        }
        shares
    }
}

/// Where the named files lie, and the words in them.
struct NamedFiles<'a> {
    folders: HashSet<&'a str>,
    words: HashSet<&'a str>,
}

impl<'a> NamedFiles<'a> {
    fn among(files: &'a [File]) -> Self {
        let named = || files.iter().filter(|file| file.is_named);
        let words = |file: &'a File| file.text().split(|it: char| !it.is_alphanumeric() && it != '_');
        Self { folders: named().map(|file| folder(&file.path)).collect(), words: named().flat_map(words).collect() }
    }

    fn closeness(&self, path: &str) -> f64 {
        (f64::from(self.folders.contains(folder(path))) + 2.0 * f64::from(self.words.contains(stem(path)))) / 3.0
    }
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
