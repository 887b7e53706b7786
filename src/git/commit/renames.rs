//! What git cannot see of a rename by looking at the disk: a change of case, and on Windows the file's mode.

use std::path::Path;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::entries::Entries;
use crate::git::case::{StoredPaths, differ_in_case_only};

const PLAIN_FILE: &str = "100644";

/// The moves of a change set in their order, with paths from the top.
#[derive(Debug)]
pub struct Renames(pub Vec<(BString, BString)>);

impl Renames {
    pub fn takes_away(&self, path: &[u8]) -> bool {
        self.0.iter().any(|(from, _)| below(path, from).is_some())
    }

    fn destination(&self, path: &BString) -> BString {
        self.0.iter().fold(path.clone(), |path, (from, to)| match below(&path, from) {
            Some(rest) => [to, rest].concat().into(),
            None => path,
        })
    }

    /// Gives a new entry the mode of the one that was moved there, or that is gone and had the same bytes.
    pub fn keep_modes(&self, before: &Entries, after: &mut Entries) {
        let mut gone = HashMap::default();
        for (path, old) in before.iter().filter(|(_, old)| old.mode != PLAIN_FILE) {
            let destination = self.destination(path);
            if destination == *path {
                gone.extend((!after.contains_key(path)).then_some((&old.id, &old.mode)));
            } else if let Some(new) = after.get_mut(&destination).filter(|new| new.mode == PLAIN_FILE) {
                new.mode.clone_from(&old.mode);
            }
        }
        for (_, new) in after.iter_mut().filter(|(path, new)| new.mode == PLAIN_FILE && !before.contains_key(*path)) {
            if let Some(&mode) = gone.get(&new.id) {
                new.mode.clone_from(mode);
            }
        }
    }
}

/// Renames the entries that git found under an old spelling of one of the change's `paths`.
///
/// Other entries whose case differs from the disk's are left alone, since this change did not rename them.
pub fn respell(entries: &mut Entries, paths: &[Vec<u8>], top: &Path) {
    let mut spellings: HashMap<String, Vec<&[u8]>> = HashMap::default();
    for path in paths {
        spellings.entry(path.to_str_lossy().to_lowercase()).or_default().push(path);
    }
    let mut stored = StoredPaths::below(top);
    for spellings in spellings.values().filter(|spellings| spellings.len() > 1) {
        for old in spellings {
            let on_disk = stored.of(&old.to_path_lossy());
            let is_new = |new: &&&[u8]| {
                differ_in_case_only(&*old.to_path_lossy(), &*new.to_path_lossy()) && on_disk == new.to_path_lossy()
            };
            let Some(new) = spellings.iter().find(is_new) else { continue };
            let found = Vec::from_iter(entries.extract_if(|path, _| below(path, old).is_some()));
            entries.extend(found.into_iter().map(|(path, entry)| ([new, &path[old.len()..]].concat().into(), entry)));
        }
    }
}

/// The rest of a path that is `folder` or lies in it.
fn below<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with(b"/"))
}
