//! Git's binary patch: the whole new file and the whole old one, deflated, in base 85.

use super::{DiffSide, FileDiff};
use crate::text::blob_id;

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line starts with the letter for its count of bytes.
const LENGTHS: &[u8] = DIGITS.split_at(62).0.split_at(10).1;

pub fn patch(file: &FileDiff) -> String {
    let [old, new] = file.bytes();
    format!("index {}..{}\nGIT binary patch\n{}{}", id(&file.old), id(&file.new), literal(&new), literal(&old))
}

fn id(side: &Option<DiffSide>) -> String {
    side.as_ref().map_or_else(|| "0".repeat(40), |side| blob_id(&side.bytes))
}

fn literal(bytes: &[u8]) -> String {
    let mut text = format!("literal {}\n", bytes.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1).chunks(LENGTHS.len()) {
        text.push(LENGTHS[line.len() - 1].into());
        for group in line.chunks(4) {
            let value = u32::from_be_bytes(std::array::from_fn(|at| group.get(at).copied().unwrap_or(0)));
            text.extend((0..5).rev().map(|power| char::from(DIGITS[(value / 85u32.pow(power) % 85) as usize])));
        }
        text.push('\n');
    }
    text + "\n"
}
