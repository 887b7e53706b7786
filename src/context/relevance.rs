//! Which files are nearest a task.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::File;
use super::choose::folders_of;

const MAX_TERMS: usize = 64;
const FILLERS: &[&str] = &[
    "add", "all", "and", "are", "but", "can", "does", "fix", "for", "from", "has", "have", "into", "its", "make",
    "not", "please", "should", "that", "the", "this", "use", "was", "when", "which", "with",
];

/// The files' indices, the nearest first: by the task's words in their path and text (BM25), and by how close
/// they are to the files that the user named.
pub fn ranked(files: &[File], task: &str) -> Vec<usize> {
    let terms = terms(task);
    let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(&terms).expect("the terms are few");
    let tally = |text: &str| {
        let mut counts = vec![0.0_f64; terms.len()];
        let text = if terms.is_empty() { "" } else { text };
        finder.find_overlapping_iter(text).for_each(|found| counts[found.pattern()] += 1.0);
        counts
    };
    let tallies: Vec<_> = files.par_iter().map(|file| (tally(&file.path), tally(file.text()))).collect();
    let shown = files.iter().filter(|file| file.is_shown()).count().max(1) as f64;
    let mean_length = files.iter().map(|file| file.text().len()).sum::<usize>().max(1) as f64 / shown;
    let rarities: Vec<f64> = (0..terms.len())
        .map(|term| tallies.iter().filter(|(_, text)| text[term] > 0.0).count() as f64)
        .map(|holders| (1.0 + (shown - holders + 0.5) / (holders + 0.5)).ln())
        .collect();
    let named = Named::among(files);

    let score = |(file, (path, text)): (&File, &(Vec<f64>, Vec<f64>))| {
        let damping = 1.2 * (0.5 + 0.5 * file.text().len() as f64 / mean_length);
        let weigh =
            |term: usize| rarities[term] * (2.2 * text[term] / (text[term] + damping) + 2.0 * path[term].min(1.0));
        let words: f64 = (0..terms.len()).map(weigh).sum();
        let is_code = super::secrets::Source::of(&file.path) == super::secrets::Source::Code;
        let depth = folders_of(&file.path).count() as f64;
        mention(&file.path, task)
            + named.closeness(&file.path)
            + (words + 0.1 / depth) * if is_code { 1.0 } else { 0.6 }
    };
    let scores: Vec<f64> = files.iter().zip(&tallies).map(score).collect();
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The task's words without their endings, and the parts of those that are names.
pub(super) fn terms(task: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in words(task).flat_map(|word| [word].into_iter().chain(word.split('_'))).map(str::to_ascii_lowercase) {
        let stem =
            ["ing", "ed", "es", "s"].iter().find_map(|ending| word.strip_suffix(ending)).filter(|stem| stem.len() > 3);
        let term = stem.unwrap_or(&word).to_owned();
        if (3..100).contains(&term.len())
            && !FILLERS.contains(&word.as_str())
            && !terms.contains(&term)
            && terms.len() < MAX_TERMS
        {
            terms.push(term);
        }
    }
    terms
}

/// A file that the task spells out beats all others.
fn mention(path: &str, task: &str) -> f64 {
    let is_spelled = |tail: &str| {
        let is_apart = |at: usize| !task[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        tail.contains(['.', '/']) && task.match_indices(tail).any(|(at, _)| is_apart(at))
    };
    let tails = folders_of(path).rev().map(|folder| path[folder.len()..].trim_start_matches('/'));
    1000.0 * tails.take_while(|tail| is_spelled(tail)).count() as f64
}

/// Where the named files lie, and the words in them.
struct Named<'a> {
    folders: foldhash::HashSet<&'a str>,
    words: foldhash::HashSet<&'a str>,
}

impl<'a> Named<'a> {
    fn among(files: &'a [File]) -> Self {
        let named = || files.iter().filter(|file| file.is_named);
        Self {
            folders: named().filter_map(|file| folders_of(&file.path).next_back()).collect(),
            words: named().flat_map(|file| words(file.text())).collect(),
        }
    }

    fn closeness(&self, path: &str) -> f64 {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_used = self.words.contains(name.split('.').next().unwrap_or(name));
        f64::from(u8::from(self.folders.contains(folder)) + 2 * u8::from(is_used))
    }
}
