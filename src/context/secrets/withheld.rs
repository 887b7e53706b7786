//! The values in secret files, which a program that loads them may print.

use std::fs;
use std::path::Path;

use super::find::is_distinct;
use super::{Secrets, is_secret_file, key};
use crate::text::decode_input;

const LARGEST_FILE: u64 = 1 << 20;

/// The text with the values from the secret files at the project's root masked, wherever they stand.
pub fn mask_withheld(root: &Path, text: &str) -> String {
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| is_secret_file(name))?;
        fs::metadata(entry.path()).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
        let bytes = fs::read(entry.path()).ok()?;
        let text = decode_input(&bytes).ok()?.to_string();
        Some((name, text))
    };
    let files: Vec<(String, String)> = fs::read_dir(root).into_iter().flatten().flatten().filter_map(read).collect();
    let mut secrets = Secrets::of(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    // In such a file, a value needs no telling name.
    let assigned = files.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| line.split_once(['=', ':']));
    let values = assigned.map(|(_, value)| value.trim_matches([' ', '\t', '"', '\'', ',']));
    let distinct = values.filter(|value| is_distinct(value.as_bytes()));
    secrets.by_mask.extend(distinct.map(|value| (key::mask_of(value), value)));
    secrets.mask(text)
}
