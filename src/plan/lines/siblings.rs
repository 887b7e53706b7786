//! Facts about a file's edits as a whole. They are computed lazily, since only duplicate matches and second runs need
//! them.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::edit::TextEdit;
use crate::locate::Pattern;
use crate::patch::{Position, Verb};
use crate::text::Lines;

pub struct Siblings<'t> {
    edits: &'t [TextEdit<'t>],
    turns: OnceCell<HashMap<usize, Occurrence>>,
    /// How many edits write each content under the same anchors.
    writers: OnceCell<HashMap<(Vec<Pattern<'t>>, Pattern<'t>), usize>>,
    numbers_hold: OnceCell<Option<bool>>,
}

/// An edit's place among those of its block that have the same locator.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub index: usize,
    pub count: usize,
    /// An insert shares the locator with another kind of edit, so both may mean one line.
    pub mixed: Option<Verb>,
}

impl<'t> Siblings<'t> {
    pub fn new(edits: &'t [TextEdit<'t>]) -> Self {
        Self { edits, turns: OnceCell::new(), writers: OnceCell::new(), numbers_hold: OnceCell::new() }
    }

    pub fn get(&self, number: usize) -> Option<&TextEdit<'t>> {
        Some(&self.edits[self.edits.binary_search_by_key(&number, |edit| edit.number).ok()?])
    }

    pub fn turn(&self, edit: &TextEdit<'_>) -> Occurrence {
        if edit.arrival.is_some() {
            return Occurrence { index: 0, count: 1, mixed: None };
        }
        let turns = self.turns.get_or_init(|| {
            let mut groups: HashMap<_, Vec<&TextEdit<'_>>> = HashMap::default();
            for edit in
                self.edits.iter().filter(|edit| !edit.is_recorded && !edit.source.everywhere && edit.arrival.is_none())
            {
                let anchors: Vec<Pattern<'_>> = edit.anchors().collect();
                groups.entry((edit.block, anchors, edit.snippet)).or_default().push(edit);
            }
            groups.values().flat_map(|group| turns_of(group)).collect()
        });
        turns[&edit.number]
    }

    pub fn writers_of(&self, edit: &TextEdit<'t>) -> usize {
        let key = |edit: &TextEdit<'t>| Some((edit.anchors().collect(), edit.new_side()?));
        let writers = self.writers.get_or_init(|| {
            let mut counts = HashMap::default();
            self.edits.iter().filter_map(key).for_each(|key| *counts.entry(key).or_default() += 1);
            counts
        });
        key(edit).and_then(|key| writers.get(&key).copied()).unwrap_or(1)
    }

    /// Whether the hunks that have text stand where their numbers say. None if there are none.
    pub fn numbers_hold(&self, text: &Lines) -> Option<bool> {
        *self.numbers_hold.get_or_init(|| {
            let is_numbered = |edit: &&TextEdit<'_>| matches!(edit.position, Some(Position::Rows { .. }));
            let hunks = self.edits.iter().filter(is_numbered).filter(|hunk| hunk.snippet.is_some());
            hunks.map(|hunk| hunk.match_at_stated_row(text).is_some()).reduce(|all, one| all && one)
        })
    }
}

fn turns_of(group: &[&TextEdit<'_>]) -> Vec<(usize, Occurrence)> {
    let (count, last) = (group.len(), group[group.len() - 1].verb());
    let mixed = group.iter().find(|edit| edit.is_insert() && edit.verb() != last).map(|edit| edit.verb());
    group.iter().enumerate().map(|(index, edit)| (edit.number, Occurrence { index, count, mixed })).collect()
}
