//! Exact o200k token counts, with no start-up: the vocabulary is a table in the executable, paged in as it is used.

mod layout;
mod words;

use std::cell::RefCell;

use layout::Slot;
use words::Words;

static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));
static COUPLES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/couples"));
static SPELLINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/spellings"));

/// The rank of two parts that make no token. It sorts last.
const APART: u64 = u64::MAX;
const RECENT_WORDS: usize = 1 << 16;

/// The number of o200k tokens in the text. Special tokens count as plain text.
///
/// Counts add up over texts that each end a line, if the next starts with neither a blank nor `/`.
pub fn count_tokens(text: &str) -> usize {
    thread_local!(static COUNTER: RefCell<Counter> = RefCell::default());
    COUNTER.with_borrow_mut(|counter| {
        if counter.recent.is_empty() {
            counter.recent = vec![0; RECENT_WORDS];
        }
        Words::new(text).map(|word| counter.count(word)).sum()
    })
}

#[derive(Default)]
struct Counter {
    /// Words seen lately: the hash, with the count in its low byte. The index stands for that byte.
    recent: Vec<u64>,
    /// A tournament tree whose root is the next pair to join: its rank, above where it starts.
    pairs: Vec<u64>,
    /// For the part that starts at each byte, where the parts before and after it start.
    links: Vec<(u32, u32)>,
}

impl Counter {
    #[inline]
    fn count(&mut self, word: &[u8]) -> usize {
        if word.len() == 1 {
            return 1;
        }
        let hash = layout::hash(word);
        let index = hash as usize % RECENT_WORDS;
        if self.recent[index] >> 8 == hash >> 8 {
            return usize::from(self.recent[index] as u8);
        }
        let count = if rank(word, hash).is_some() { 1 } else { self.join(word) };
        if let Ok(small) = u8::try_from(count) {
            self.recent[index] = hash >> 8 << 8 | u64::from(small);
        }
        count
    }

    /// Starts from single bytes, and joins the neighbours that make the lowest token until none make one.
    fn join(&mut self, word: &[u8]) -> usize {
        let length = word.len();
        let pair = |start: usize, end: usize| {
            let rank = word.get(start..end).and_then(|spelling| rank(spelling, layout::hash(spelling)));
            rank.map_or(APART, |rank| u64::from(rank) << 32 | start as u64)
        };
        self.links.clear();
        self.links.extend((0..=length as u32).map(|at| (at.saturating_sub(1), at + 1)));
        self.pairs.clear();
        self.pairs.resize(length, APART);
        self.pairs.extend(word.windows(2).zip(0..).map(|(bytes, start)| {
            let rank = u32::from_le_bytes(COUPLES.as_chunks().0[layout::couple(bytes[0], bytes[1])]);
            if rank == layout::NO_TOKEN { APART } else { u64::from(rank) << 32 | start }
        }));
        self.pairs.push(APART);
        for node in (1..length).rev() {
            self.pairs[node] = self.pairs[2 * node].min(self.pairs[2 * node + 1]);
        }
        let mut parts = length;
        while self.pairs[1] != APART {
            let start = self.pairs[1] as u32 as usize;
            let (before, joined) = (self.links[start].0 as usize, self.links[start].1 as usize);
            let end = self.links[joined].1 as usize;
            (self.links[start].1, self.links[end].0) = (end as u32, start as u32);
            self.set(length + joined, APART);
            self.set(length + start, pair(start, self.links[end].1 as usize));
            if start > 0 {
                self.set(length + before, pair(before, end));
            }
            parts -= 1;
        }
        parts
    }

    #[inline]
    fn set(&mut self, mut node: usize, mut pair: u64) {
        while node > 1 {
            self.pairs[node] = pair;
            pair = pair.min(self.pairs[node ^ 1]);
            node /= 2;
        }
        self.pairs[1] = pair;
    }
}

#[inline]
fn rank(spelling: &[u8], hash: u64) -> Option<u32> {
    for slot in &SLOTS.as_chunks().0[layout::first_slot(hash)..] {
        let slot = Slot(u64::from_le_bytes(*slot));
        if slot.0 == 0 {
            break;
        } else if slot.start(hash, spelling.len()).is_some_and(|at| SPELLINGS[at..].starts_with(spelling)) {
            return Some(slot.rank());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(text: &str) -> usize {
        tiktoken::get_encoding("o200k_base").unwrap().count(text)
    }

    #[test]
    fn real_text_and_long_runs_count_as_in_tiktoken() {
        let runs = ["a", " ", "\n", "=", "ab", "語", "Я", "\u{301}"].map(|unit| unit.repeat(3000));
        let sources = [include_str!("mod.rs"), include_str!("../../../Cargo.lock"), "", "<|endoftext|>"];
        for text in runs.iter().map(String::as_str).chain(sources) {
            assert_eq!(count_tokens(text), reference(text), "{:?}", text.get(..12));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_counts_as_in_tiktoken(
            text in "([ \t\r\n\u{a0}\u{2028}/'.(]|[sStdm]|'re|'LL|[A-Z]|[a-z]{1,5}|[0-9٣½]|[ǅʰ語の\u{301}\u{93e}Яя😀]|\\PC){0,40}"
        ) {
            prop_assert_eq!(count_tokens(&text), reference(&text));
        }
    }
}
