//! Finds a project's secret files at any depth, also those that git ignores.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::is_secret_file;
use crate::text::decode_input;

const LARGEST_FILE: u64 = 1 << 20;
/// Ten times the folders of the Linux kernel. It bounds a run in a home folder or beside a large data set.
const MAX_FOLDERS: usize = 50_000;
/// What lies in these is other people's, and their test keys are no secret.
const FOREIGN_FOLDERS: &[&str] = &[".git", "__pycache__", "node_modules", "site-packages"];
/// How Cargo, pytest and other tools mark a folder as their cache.
const CACHE_MARK: &str = "CACHEDIR.TAG";

#[derive(Default)]
struct Listing {
    folders: Vec<PathBuf>,
    secret_files: Vec<(String, String)>,
}

/// The name and the text of each. The nearest folders are read first.
pub fn secret_files(root: &Path) -> Vec<(String, String)> {
    let (mut files, mut level, mut room) = (Vec::new(), vec![root.to_path_buf()], MAX_FOLDERS);
    while !level.is_empty() {
        room -= level.len();
        let listings: Vec<Listing> = level.par_iter().map(|folder| list(folder)).collect();
        level.clear();
        for listing in listings {
            level.extend(listing.folders);
            files.extend(listing.secret_files);
        }
        level.truncate(room);
    }
    files
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::default();
    // Some files, such as `.kube/config`, are secret only in their folder.
    let parent = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut is_cache = false;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        is_cache |= name == CACHE_MARK;
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            listing.folders.extend((!FOREIGN_FOLDERS.contains(&&*name)).then(|| entry.path()));
        } else if is_secret_file(&[&*parent, "/", &name].concat()) {
            listing.secret_files.extend(read(&entry).map(|text| (name.into_owned(), text)));
        }
    }
    if is_cache {
        listing.folders.clear();
    }
    listing
}

fn read(entry: &DirEntry) -> Option<String> {
    fs::metadata(entry.path()).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    Some(decode_input(&fs::read(entry.path()).ok()?).ok()?.to_string())
}
