//! The tables that `build.rs` writes and the counter reads.

pub const SLOTS: usize = 360_000;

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

/// The slots where a token may be, in order. An empty one ends the search.
#[inline]
pub fn probes(hash: u64) -> impl Iterator<Item = usize> {
    let first = (((hash >> 32) * SLOTS as u64) >> 32) as usize;
    (first..SLOTS).chain(0..first)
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
