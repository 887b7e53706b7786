//! Where two texts differ.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Items of the old text, and those that stand in their place in the new. One side may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The lines as git counts them: cut after every LF, which they keep.
pub fn whole_lines(text: &[u8]) -> Vec<&[u8]> {
    bstr::ByteSlice::lines_with_terminator(text).collect()
}

/// In order, with at least one equal item between any two.
pub fn differences<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Difference> {
    // The search compares each item many times, which is cheaper on numbers.
    let mut numbers = HashMap::default();
    let [old, new] = [old, new].map(|items| {
        let number = |item| {
            let next = numbers.len() as u32;
            *numbers.entry(item).or_insert(next)
        };
        items.iter().map(number).collect::<Vec<u32>>()
    });
    let mut found = Vec::<Difference>::new();
    let (mut old_at, mut new_at) = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (old_at..old_at + old.len(), new_at..new_at + new.len());
        (old_at, new_at) = (old.end, new.end);
        match found.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start => (last.old.end, last.new.end) = (old.end, new.end),
            _ => found.push(Difference { old, new }),
        }
    }
    found
}
