//! The signs that make a result worth parsing.

use super::lines::{Draft, Side};
use crate::syntax::{Brackets, Language};

/// Whether the changed lines alone hint that the file's bracket balance has changed.
///
/// They are counted twice: as bytes, which strings and comments can fool, and as code, which a
/// start in the middle of a comment can.
pub fn brackets_shift(draft: &Draft<'_>, language: Language, keep: &dyn Fn(usize) -> bool) -> bool {
    let mut bytes = [0i32; 3];
    let (mut old, mut new) = (Brackets::new(language), Brackets::new(language));
    draft.visit_changes(keep, |line, side| {
        let (sign, brackets) = if side == Side::Old { (-1, &mut old) } else { (1, &mut new) };
        brackets.feed(line);
        for byte in line {
            match byte {
                b'(' => bytes[0] += sign,
                b')' => bytes[0] -= sign,
                b'[' => bytes[1] += sign,
                b']' => bytes[1] -= sign,
                b'{' => bytes[2] += sign,
                b'}' => bytes[2] -= sign,
                _ => {}
            }
        }
    });
    bytes != [0; 3] || old.open() != new.open()
}
