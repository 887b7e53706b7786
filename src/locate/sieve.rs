//! Turns most lines away by their last bytes, so that their indentation need not even be skipped.

use crate::text::{Lines, last_eight};

pub(super) struct Sieve {
    /// A bit for the last eight bytes of each key that has as many.
    bits: Vec<u64>,
    shift: u32,
    /// The last bytes of the shorter keys.
    short: [bool; 256],
}

impl Sieve {
    pub fn new(keys: &[&[u8]]) -> Self {
        let words = keys.len().next_power_of_two();
        let mut sieve = Self { bits: vec![0; words], shift: u64::BITS - (words * 64).ilog2(), short: [false; 256] };
        for key in keys {
            let tail = last_eight(key);
            if key.len() < 8 {
                sieve.short[last_byte(tail)] = true;
            } else {
                let bit = sieve.bit(tail);
                sieve.bits[bit / 64] |= 1 << (bit % 64);
            }
        }
        sieve
    }

    /// At least all the rows that are one of the keys, but for the blanks at their ends.
    #[inline(never)]
    pub fn rows_of(&self, text: &Lines) -> Vec<u32> {
        let may_be_key = |tail: u64| {
            let bit = self.bit(tail);
            (self.bits[bit / 64] & (1 << (bit % 64)) != 0) | self.short[last_byte(tail)]
        };
        let mut rows = Vec::new();
        for (row, tail) in text.tails().enumerate() {
            if may_be_key(tail) {
                rows.push(row as u32);
            }
        }
        rows
    }

    #[inline]
    fn bit(&self, tail: u64) -> usize {
        (tail.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize
    }
}

#[inline]
fn last_byte(tail: u64) -> usize {
    (tail >> 56) as usize
}
