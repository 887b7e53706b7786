//! The signs that make a result worth parsing.

use super::lines::{Draft, Side};
use crate::syntax::{Brackets, Language};
use crate::text::trim;

/// Whether the changed lines alone hint that the file's bracket balance has changed.
///
/// They are counted twice: as bytes, which strings and comments can fool, and as code, which a
/// start in the middle of a comment can.
pub fn brackets_shift(draft: &Draft<'_>, language: Language, keep: &dyn Fn(usize) -> bool) -> bool {
    let mut counts = [0i32; 256];
    let (mut old, mut new) = (Brackets::new(language), Brackets::new(language));
    draft.visit_changes(keep, |line, side| {
        let (sign, brackets) = if side == Side::Old { (-1, &mut old) } else { (1, &mut new) };
        brackets.feed(line);
        trim(line).iter().for_each(|&byte| counts[usize::from(byte)] += sign);
    });
    [b"()", b"[]", b"{}"].iter().any(|&&[open, close]| counts[usize::from(open)] != counts[usize::from(close)])
        || old.open() != new.open()
}
