//! The tables that `build/vocabulary.rs` writes and the counter reads.

/// Where a search can start. A few more slots follow, so that none has to wrap around.
pub const SLOTS: usize = 400_000;
pub const NO_TOKEN: u32 = u32::MAX;

// A character's class. Caseless letters and marks are both `UPPER` and `LOWER`.
pub const UPPER: u8 = 1;
pub const LOWER: u8 = 2;
pub const LETTER: u8 = 4;
pub const NUMBER: u8 = 8;
pub const SPACE: u8 = 16;

#[inline]
pub fn hash(spelling: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(spelling)
}

/// A token is in this slot, or in a later one with no empty slot between.
#[inline]
pub fn first_slot(hash: u64) -> usize {
    (((hash >> 32) * SLOTS as u64) >> 32) as usize
}

/// Where the rank of a token of two bytes stands in a table of its own. Every join starts with these.
#[inline]
pub fn couple(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

/// From the top: 17 bits of the token's hash, 8 of its length, 21 of where its spelling starts, and 18 of its rank.
#[derive(Clone, Copy)]
pub struct Slot(pub u64);

impl Slot {
    #[inline]
    pub fn new(hash: u64, length: usize, start: usize, rank: u32) -> Self {
        Self(hash << 47 | (length as u64) << 39 | (start as u64) << 18 | u64::from(rank))
    }

    /// Where its spelling starts, if it has this hash and length.
    #[inline]
    pub fn start(self, hash: u64, length: usize) -> Option<usize> {
        let same = length < 256 && self.0 >> 39 == Self::new(hash, length, 0, 0).0 >> 39;
        same.then_some((self.0 >> 18) as usize & ((1 << 21) - 1))
    }

    #[inline]
    pub fn rank(self) -> u32 {
        self.0 as u32 & ((1 << 18) - 1)
    }
}
