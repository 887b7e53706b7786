//! What is known while one edit is placed: the text, the other edits, and where the last one went.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashMap;

use super::choose::Holders;
use super::request::Request;
use super::scope::Scopes;
use crate::locate::{Finder, Matches, Pattern, RowRange};
use crate::patch::{Position, Verb};
use crate::plan::Repair;
use crate::syntax::Language;
use crate::text::{Lines, indent};

#[derive(Clone, Copy)]
pub struct Search<'s, 't> {
    pub finder: &'s Finder<'t>,
    pub language: Language,
    pub peers: &'s Peers<'t>,
    pub cursor: Cursor,
    pub claims: &'s Claims,
    /// Whether an earlier edit of this run took text out of the rows.
    pub is_swallowed: &'s dyn Fn(&RowRange) -> bool,
    /// Whether locators may be repaired.
    pub loose: bool,
    /// Whether the text holds lines that this run wrote, which prove nothing about an earlier run.
    pub is_draft: bool,
}

impl<'t> Search<'_, 't> {
    pub fn text(&self) -> &'t Lines {
        self.finder.text()
    }
}

/// The previous edit of the block.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub start: usize,
    pub end: usize,
    pub was_done: bool,
    /// Once a block has gone back up, its order says nothing about twins.
    pub went_back: bool,
}

/// The rows that an earlier run of these edits wrote, in order, each with its edit.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Claims(Vec<(RowRange, usize)>);

impl Claims {
    pub fn new(mut claims: Vec<(RowRange, usize)>) -> Self {
        claims.retain(|(rows, _)| !rows.is_empty());
        claims.sort_by_key(|(rows, _)| rows.start);
        Self(claims)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The matches that no edit other than `own` has a claim on.
    pub fn unclaimed<'m>(&self, matches: &'m [RowRange], own: usize) -> Cow<'m, [RowRange]> {
        let touches = |(claimed, _): &(RowRange, usize)| {
            let next = matches.get(matches.partition_point(|rows| rows.end <= claimed.start));
            next.is_some_and(|rows| rows.start < claimed.end)
        };
        // Thousands of edits may share thousands of matches, so the shorter list is walked first.
        if self.0.len() <= matches.len() && !self.0.iter().any(touches) {
            return matches.into();
        }
        matches.iter().filter(|rows| self.on(rows, own).is_none()).cloned().collect()
    }

    /// A claim on some of the rows by an edit other than `own`.
    pub fn on(&self, rows: &RowRange, own: usize) -> Option<&(RowRange, usize)> {
        let above = &self.0[..self.0.partition_point(|(claimed, _)| claimed.start < rows.end)];
        above.iter().rev().take_while(|(claimed, _)| claimed.end > rows.start).find(|(_, edit)| *edit != own)
    }
}

/// An edit's place among those of its block that have the same locator.
#[derive(Debug, Clone, Copy)]
pub struct Turn {
    pub index: usize,
    pub count: usize,
    /// An insert shares the locator with another kind of edit, so both may mean one line.
    pub mixed: Option<Verb>,
}

/// Facts about all the edits of a text. Only twins and second runs need them.
pub struct Peers<'t> {
    pub requests: &'t [Request<'t>],
    turns: OnceCell<HashMap<usize, Turn>>,
    contents: OnceCell<HashMap<Pattern<'t>, usize>>,
    /// The edits that name a line, in order.
    namers: OnceCell<HashMap<&'t [u8], Vec<usize>>>,
    numbers_hold: OnceCell<Option<bool>>,
    standing: Memo<(Anchors<'t>, Writing), Matches>,
    /// By the anchors, and whether they may be repaired.
    pub scopes: Memo<(Anchors<'t>, bool), (Scopes, Option<Repair>)>,
    /// By the anchors and the snippet.
    pub holders: Memo<(Anchors<'t>, Option<Pattern<'t>>), Rc<Holders>>,
}

type Anchors<'t> = Vec<Pattern<'t>>;

/// Results that many edits may need, and that would take each of them a walk through the file.
pub struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Most patches keep nothing, and then not even the key is made.
    pub fn get(&self, key: impl FnOnce() -> K) -> Option<V> {
        let known = self.0.borrow();
        if known.is_empty() { None } else { known.get(&key()).cloned() }
    }

    pub fn keep(&self, key: K, value: V) -> V {
        self.0.borrow_mut().insert(key, value.clone());
        value
    }

    pub fn get_or(&self, key: K, find: impl FnOnce() -> V) -> V {
        self.0.borrow_mut().entry(key).or_insert_with(find).clone()
    }
}

/// All that decides where an edit's content stands: its text, its snippet's depth, and whether it is verbatim.
type Writing = (String, Option<Vec<u8>>, bool);

impl<'t> Peers<'t> {
    pub fn new(requests: &'t [Request<'t>]) -> Self {
        let (turns, contents, namers, numbers_hold, standing, scopes, holders) = Default::default();
        Self { requests, turns, contents, namers, numbers_hold, standing, scopes, holders }
    }

    pub fn turn(&self, request: &Request<'_>) -> Turn {
        self.turns.get_or_init(|| {
            let mut groups: HashMap<_, Vec<&Request<'_>>> = HashMap::default();
            for request in self.requests {
                let anchors: Vec<Pattern<'_>> = request.anchors().collect();
                groups.entry((request.block, anchors, request.snippet)).or_default().push(request);
            }
            let turns = groups.into_values().flat_map(|group| {
                let (count, last) = (group.len(), group[group.len() - 1].edit.verb);
                let mixed = group.iter().find(|it| it.is_insert() && it.edit.verb != last).map(|it| it.edit.verb);
                group.into_iter().enumerate().map(move |(index, it)| (it.number, Turn { index, count, mixed }))
            });
            turns.collect()
        })[&request.number]
    }

    /// How many edits write this content. Asking readies the finder to look for all contents.
    pub fn writers_of(&self, content: Pattern<'t>, finder: &Finder<'t>) -> usize {
        let contents = self.contents.get_or_init(|| {
            let all = self.requests.iter().filter_map(Request::new_side);
            finder.prepare(all.clone());
            let mut counts = HashMap::default();
            all.for_each(|content| *counts.entry(content).or_default() += 1);
            counts
        });
        contents.get(&content).copied().unwrap_or(1)
    }

    /// The result of `find`, which edits with the same anchors and content share.
    pub fn standing_anywhere(&self, request: &Request<'t>, find: impl FnOnce() -> Matches) -> Matches {
        let depth = request.snippet.map(|snippet| indent(snippet.first()).to_vec());
        let writing = (request.content.join("\n"), depth, request.verbatim);
        self.standing.get_or((request.anchors().collect(), writing), find)
    }

    /// How many other edits quote or write the line. Each explains why the file has it once.
    pub fn other_namers(&self, key: &[u8], own: usize) -> usize {
        let namers = self.namers.get_or_init(|| {
            let mut namers: HashMap<&[u8], Vec<usize>> = HashMap::default();
            for request in self.requests {
                for key in request.snippet.into_iter().chain(request.new_side()).flat_map(Pattern::keys) {
                    let numbers = namers.entry(key).or_default();
                    numbers.extend(Some(request.number).filter(|number| numbers.last() != Some(number)));
                }
            }
            namers
        });
        namers.get(key).map_or(0, |numbers| numbers.len() - usize::from(numbers.binary_search(&own).is_ok()))
    }

    /// Whether the hunks that have text stand where their numbers say. None if there are none.
    pub fn numbers_hold(&self, text: &Lines) -> Option<bool> {
        *self.numbers_hold.get_or_init(|| {
            let is_numbered = |it: &&Request<'_>| matches!(it.edit.position, Some(Position::Rows { .. }));
            let hunks = self.requests.iter().filter(is_numbered).filter(|it| it.snippet.is_some());
            let checks = hunks.map(|it| it.at_its_number(text).is_some());
            checks.reduce(|all, one| all && one)
        })
    }
}
