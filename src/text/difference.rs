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
    let [old, new] = numbered(old, new);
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

/// Equal items get equal numbers, since the search compares each of them many times.
fn numbered<T: Eq + Hash>(old: &[T], new: &[T]) -> [Vec<u32>; 2] {
    let mut first_places = HashMap::with_capacity_and_hasher(old.len(), Default::default());
    let old_numbers: Vec<u32> =
        old.iter().zip(0..).map(|(item, place)| *first_places.entry(item).or_insert(place)).collect();
    // Most new items follow the old ones, and need no look-up.
    let mut expected = 0;
    let new_numbers = new.iter().zip(old.len() as u32..).map(|(item, place)| {
        let is_expected = old.get(expected) == Some(item);
        let number = if is_expected { old_numbers[expected] } else { *first_places.entry(item).or_insert(place) };
        expected = 1 + if is_expected || number as usize >= old.len() { expected } else { number as usize };
        number
    });
    let new_numbers = new_numbers.collect();
    [old_numbers, new_numbers]
}
