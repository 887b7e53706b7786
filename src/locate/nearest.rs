//! The lines that most resemble a locator that matches nothing. They are shown or weighed, never edited.

use foldhash::HashSet;

use super::{Finder, Pattern, RowRange};
use crate::text::{Rows, trim};

/// Past this many bytes read for one file, a search looks only at the rows around its hint.
const BUDGET: usize = 64 << 20;
const AROUND_HINT: usize = 200;
const ROWS_FOR_EACH_PROBE: usize = 12;

/// After this many scans of the text, sketches of its lines pay off.
const SCANS_FOR_SKETCHES: usize = 4;

#[derive(Debug, Clone)]
pub struct Near {
    pub rows: RowRange,
    /// From 0 to 1.
    pub likeness: f32,
}

/// The pairs of adjacent bytes in a line.
struct Probe<'a> {
    key: &'a [u8],
    pairs: [u64; 64],
}

impl<'a> Probe<'a> {
    fn new(key: &'a [u8]) -> Self {
        let mut pairs = [0; 64];
        bits(key).for_each(|(word, mask)| pairs[word] |= mask);
        Self { key, pairs }
    }

    /// Dice's coefficient of the pairs.
    fn likeness(&self, key: &[u8]) -> f32 {
        if key == self.key {
            return 1.0;
        }
        let (own, other) = (self.key.len().saturating_sub(1), key.len().saturating_sub(1));
        let shared = bits(key).filter(|&(word, mask)| self.pairs[word] & mask != 0).count();
        (2.0 * shared.min(own) as f32 / (own + other).max(1) as f32).min(0.99)
    }
}

/// A line's length and its pairs in brief: enough to rule most lines out without reading them.
pub(super) struct Sketch {
    length: u32,
    pairs: [u64; 2],
}

impl Sketch {
    fn new(key: &[u8]) -> Self {
        let mut pairs = [0; 2];
        bits(key).for_each(|(word, mask)| pairs[word & 1] |= mask.rotate_left(word as u32 * 11));
        Self { length: key.len() as u32, pairs }
    }

    /// False only if the probe with this sketch finds the other line less alike than `bar`.
    fn may_reach(&self, other: &Self, bar: f32) -> bool {
        let (own, theirs) = (self.length.saturating_sub(1), other.length.saturating_sub(1));
        let foreign = |half: usize| (other.pairs[half] & !self.pairs[half]).count_ones();
        let shared = own.min(theirs - foreign(0) - foreign(1));
        2.0 * shared as f32 >= (bar - ROUNDING) * (own + theirs) as f32
    }
}

/// More than sums of likenesses can be off by.
const ROUNDING: f32 = 0.001;

/// Six bits for each byte.
static CODES: [u8; 256] = {
    let (mut codes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        codes[byte] = (byte ^ (byte >> 1 & 0x20) ^ (byte >> 6)) as u8 & 63;
        byte += 1;
    }
    codes
};

/// The word and the bit for each pair of adjacent bytes.
#[inline]
fn bits(key: &[u8]) -> impl Iterator<Item = (usize, u64)> {
    let mut codes = key.iter().map(|&byte| CODES[usize::from(byte)] & 63);
    let mut last = codes.next().unwrap_or_default();
    codes.map(move |code| (usize::from(std::mem::replace(&mut last, code)), 1 << code))
}

/// How alike two lines are, from 0 to 1.
pub fn likeness(left: &[u8], right: &[u8]) -> f32 {
    Probe::new(trim(left)).likeness(trim(right))
}

/// How much of `pattern` is to be seen in `other`, in any order: on the scale of [`Near::likeness`].
pub fn resemblance(pattern: Pattern<'_>, other: Pattern<'_>) -> f32 {
    let others: Vec<&[u8]> = other.keys().collect();
    let known: HashSet<&[u8]> = others.iter().copied().collect();
    let count = pattern.keys().count();
    weighed(pattern.keys().enumerate().map(|(number, key)| {
        if known.contains(key) {
            return (key, 1.0);
        }
        let (probe, level) = (Probe::new(key), number * others.len() / count);
        let nearby = others.iter().skip(level.saturating_sub(50)).take(100);
        (key, nearby.map(|other| probe.likeness(other)).fold(0.0, f32::max))
    }))
}

/// The mean over lines, where a lone brace counts for little.
fn weighed<'a>(scores: impl Iterator<Item = (&'a [u8], f32)>) -> f32 {
    let (sum, total) =
        scores.fold((0.0, 0.0), |(sum, total), (key, score)| (sum + weight(key) * score, total + weight(key)));
    sum / total
}

fn weight(key: &[u8]) -> f32 {
    key.len().min(40) as f32
}

impl Finder<'_> {
    /// Places that start in `within`, the most alike first. `hint` is where one would be expected.
    pub fn nearest(&self, pattern: Pattern<'_>, within: RowRange, hint: usize) -> Vec<Near> {
        self.at_least_as_near(pattern, within, hint, 0.0)
    }

    /// The same, but quicker for leaving out places that are less alike than `least`.
    pub fn at_least_as_near(&self, pattern: Pattern<'_>, within: RowRange, hint: usize, least: f32) -> Vec<Near> {
        let text = self.text();
        let keys: Vec<&[u8]> = pattern.keys().collect();
        let mut probes: Vec<usize> = (0..keys.len()).collect();
        probes.sort_by_key(|&number| std::cmp::Reverse(keys[number].len()));
        probes.truncate(3);

        let mut rows = within.clone();
        if self.compared.get() > BUDGET {
            rows = rows.start.max(hint.saturating_sub(AROUND_HINT)).min(rows.end)..rows.end.min(hint + AROUND_HINT);
            rows.end = rows.end.max(rows.start);
        }
        self.compared.set(self.compared.get() + text.span(rows.clone()).len() * probes.len());

        let mut places: Vec<RowRange> = Vec::new();
        let total: f32 = keys.iter().map(|key| weight(key)).sum();
        for offset in probes {
            // This line has to be so alike even if all the others are equal.
            let floor = 1.0 - (1.0 - least + ROUNDING) * total / weight(keys[offset]);
            for row in self.best_rows(&Probe::new(keys[offset]), rows.clone(), floor.max(0.0)) {
                // At the file's ends the pattern may stick out, and then the one line has to do.
                places.push(pattern.through_by(text, row, offset, |_, _, _| true).unwrap_or(row..row + 1));
            }
        }
        places.sort_by_key(|rows| rows.start);
        places.dedup();
        let mut found: Vec<Near> = places.into_iter().map(|rows| self.weigh(pattern, rows)).collect();
        found.sort_by(|left, right| right.likeness.total_cmp(&left.likeness));
        found
    }

    fn best_rows(&self, probe: &Probe<'_>, rows: RowRange, mut bar: f32) -> impl Iterator<Item = usize> + use<> {
        let sketches = || self.text().iter().map(|line| Sketch::new(trim(line))).collect();
        let is_busy = self.compared.get() > SCANS_FOR_SKETCHES * self.text().bytes().len();
        let (own, sketches) = (Sketch::new(probe.key), is_busy.then(|| &self.sketches.get_or_init(sketches)[..]));
        let mut best: Vec<(f32, usize)> = Vec::new();
        for row in rows {
            if sketches.is_some_and(|sketches| !own.may_reach(&sketches[row], bar)) {
                continue;
            }
            let key = trim(self.text().line(row));
            let (short, long) = (key.len().min(probe.key.len()), key.len().max(probe.key.len()));
            if (2 * short) as f32 <= bar * (short + long) as f32 {
                continue;
            }
            let likeness = probe.likeness(key);
            if likeness > bar {
                best.insert(best.partition_point(|other| other.0 >= likeness), (likeness, row));
                if best.len() > ROWS_FOR_EACH_PROBE {
                    bar = best.pop().map_or(bar, |dropped| dropped.0);
                }
            }
        }
        best.into_iter().map(|(_, row)| row)
    }

    fn weigh(&self, pattern: Pattern<'_>, rows: RowRange) -> Near {
        let mut lines = rows.clone().map(|row| trim(self.text().line(row))).filter(|line| !line.is_empty());
        let score = |key| (key, lines.next().map_or(0.0, |line| Probe::new(key).likeness(line)));
        let likeness = weighed(pattern.keys().map(score));
        Near { rows, likeness }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locate::Line;
    use crate::text::Lines;

    #[test]
    fn sketches_and_a_floor_leave_out_no_place_that_is_alike_enough() {
        let mut random = fastrand::Rng::with_seed(1);
        let words = ["", "}", "a", "let ", "total", "_size", " = ", "(value)", "10", ";"];
        let mut lines = |count: usize| -> Vec<String> {
            (0..count).map(|_| (0..random.usize(..6)).map(|_| words[random.usize(..words.len())]).collect()).collect()
        };
        let mut kept = 0;
        for round in 0..600 {
            let text = Lines::new(lines(50).join("\n").into());
            let wanted: Vec<Line<'_>> = lines(1 + round % 4).into_iter().map(Line::from).collect();
            let Some(pattern) = Pattern::new(&wanted) else { continue };
            let least = [0.0, 0.3, 0.5, 0.7, 1.0][round % 5];
            let places = |finder: &Finder<'_>, floor: f32| -> Vec<RowRange> {
                let found = finder.at_least_as_near(pattern, 0..text.count(), 0, floor);
                found.into_iter().filter(|near| near.likeness >= least).map(|near| near.rows).collect()
            };
            let busy = Finder::new(&text);
            busy.compared.set(BUDGET / 2);
            let expected = places(&Finder::new(&text), 0.0);
            assert_eq!(places(&busy, least), expected);
            kept += expected.len();
        }
        assert!(kept > 1000, "{kept}");
    }
}
