//! Where people have been working, as git knows it.

use std::collections::BTreeMap;

use super::RowSet;
use super::checkout::{Checkout, Commit};
use crate::patch::unquote;

/// The time that the log takes must not grow with a project's age.
const COMMITS: usize = 400;
/// A commit of more files is a move or a reformatting, and says nothing about any of them.
const MOST_FILES: usize = 30;

/// Some rows of each of some files, by path.
pub type Places = BTreeMap<String, RowSet>;

#[derive(Default)]
pub struct Activity {
    /// The latest first.
    pub commits: Vec<Commit>,
    pub uncommitted: Places,
}

impl Activity {
    /// It only improves a ranking, so what git cannot tell, as before the first commit, stays empty.
    pub fn of(checkout: &Checkout, with_uncommitted: bool) -> Self {
        let mut commits = checkout.latest_commits(COMMITS).unwrap_or_default();
        commits.retain(|commit| commit.paths.len() <= MOST_FILES);
        let diff = with_uncommitted.then(|| checkout.uncommitted_diff().ok()).flatten();
        Self { commits, uncommitted: changed_places(&diff.unwrap_or_default()) }
    }
}

/// The rows that the hunks of a unified diff have in the new files.
pub fn changed_places(diff: &str) -> Places {
    let (mut places, mut path) = (Places::new(), None);
    for line in diff.lines() {
        if let Some(name) = line.strip_prefix("+++ ") {
            path = unquote(name.trim_end_matches('\t')).strip_prefix("b/").map(String::from);
        } else if let Some((path, rows)) = path.as_ref().zip(new_rows(line)) {
            places.entry(path.clone()).or_default().add(rows);
        }
    }
    places
}

/// Row 11 and the next two for `@@ -10,2 +12,3 @@`. A hunk that only deletes gives the row above it.
fn new_rows(header: &str) -> Option<std::ops::Range<usize>> {
    let side = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (line, count) = side.split_once(',').unwrap_or((side, "1"));
    let start = line.parse::<usize>().ok()?.saturating_sub(1);
    Some(start..start.saturating_add(count.parse::<usize>().ok()?.max(1)))
}
