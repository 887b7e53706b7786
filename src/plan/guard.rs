//! The signs that make a result worth parsing.

use super::lines::{Draft, Side};
use crate::syntax::{Brackets, Language};

/// The three kinds of bracket weigh so differently that one sum counts them all.
static WEIGHTS: [i64; 256] = {
    let mut weights = [0; 256];
    (weights[b'(' as usize], weights[b')' as usize]) = (1, -1);
    (weights[b'[' as usize], weights[b']' as usize]) = (1 << 15, -1 << 15);
    (weights[b'{' as usize], weights[b'}' as usize]) = (1 << 30, -1 << 30);
    weights
};

/// Whether the changed lines alone hint that the file's bracket balance has changed.
///
/// They are counted twice: as bytes, which strings and comments can fool, and as code, which a
/// start in the middle of a comment can.
pub fn brackets_shift(draft: &Draft<'_>, language: Language, keep: &dyn Fn(usize) -> bool) -> bool {
    let mut surplus = 0;
    let (mut old, mut new) = (Brackets::new(language), Brackets::new(language));
    draft.visit_changes(keep, |line, side| {
        let (sign, brackets) = if side == Side::Old { (-1, &mut old) } else { (1, &mut new) };
        brackets.feed(line);
        let weight: i64 = line.iter().map(|&byte| WEIGHTS[usize::from(byte)]).sum();
        surplus += sign * weight;
    });
    surplus != 0 || old.open() != new.open()
}
