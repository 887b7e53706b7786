//! The edits that turn one text into another.

use std::ops::Range;

use foldhash::HashMap;

use super::{LineEdit, Locator, Value, Verb};
use crate::text::{Difference, differences, is_blank, trim};

/// A longer snippet is given by its first and last line, where those are enough.
const MAX_SNIPPET_LINES: usize = 6;

/// Edits whose snippets each match one place in `old`, with at least `context` unchanged lines around
/// each change and otherwise as few as will do. There are none if `old` has no line to quote.
pub fn edits_between<'a>(old: &[&'a str], new: &[&'a str], context: usize) -> Option<Vec<LineEdit<'a>>> {
    let texts = Texts { old, new, index: LocatorIndex::new(old) };
    let mut waiting = differences(old, new);
    waiting.reverse();
    let mut placed: Vec<(Difference, LineEdit<'a>)> = Vec::new();
    while let Some(mut change) = waiting.pop() {
        let (mut growth, mut step) = ((context, context), 1);
        let edit = loop {
            change = widen(change, growth, old.len(), &mut placed, &mut waiting);
            let floor = placed.last().map_or(0, |(above, _)| above.old.end);
            if let Some(edit) = texts.insertion(&change, floor).or_else(|| texts.replacement(&change)) {
                break edit;
            }
            if change.old.len() == old.len() {
                return None;
            }
            let fits_below = change.old.end < old.len() && texts.is_unique(change.old.start..change.old.end + 1);
            growth = match texts.blank_edges(&change) {
                (false, false) if step == 1 && fits_below => (0, 1),
                (false, false) if step == 1 && change.old.start > 0 => (1, 0),
                (above, below) if (above || below) && step < 8 => (above.into(), below.into()),
                _ => (step / 2 + 1, step / 2 + 1),
            };
            step += step / 4 + 1;
        };
        placed.push((change, edit));
    }
    Some(placed.into_iter().map(|(_, edit)| edit).collect())
}

/// Takes in unchanged lines, and every change that they run into.
fn widen(
    mut change: Difference,
    (mut above, mut below): (usize, usize),
    length: usize,
    placed: &mut Vec<(Difference, LineEdit<'_>)>,
    waiting: &mut Vec<Difference>,
) -> Difference {
    let reach = change.old.start.saturating_sub(above)..change.old.end + below;
    while let Some((other, _)) = placed.pop_if(|(other, _)| other.old.end > reach.start) {
        (change.old.start, change.new.start, above) = (other.old.start, other.new.start, 0);
    }
    while let Some(other) = waiting.pop_if(|other| other.old.start < reach.end) {
        (change.old.end, change.new.end, below) = (other.old.end, other.new.end, 0);
    }
    let (above, below) = (above.min(change.old.start), below.min(length - change.old.end));
    let grown = |rows: Range<usize>| rows.start - above..rows.end + below;
    Difference { old: grown(change.old), new: grown(change.new) }
}

struct Texts<'t, 'a> {
    old: &'t [&'a str],
    new: &'t [&'a str],
    index: LocatorIndex<'a>,
}

fn value<'a>(lines: &[&'a str]) -> Value<'a> {
    Value { lines: lines.iter().map(|&line| line.into()).collect(), verbatim: true, span: 0..0 }
}

fn blank(line: Option<&&str>) -> bool {
    line.is_some_and(|line| is_blank(line.as_bytes()))
}

impl<'a> Texts<'_, 'a> {
    fn is_unique(&self, rows: Range<usize>) -> bool {
        self.index.is_unique(rows)
    }

    /// Whether a side starts, or ends, with a blank line that more context could cover.
    fn blank_edges(&self, change: &Difference) -> (bool, bool) {
        let sides = [&self.old[change.old.clone()], &self.new[change.new.clone()]];
        (
            change.old.start > 0 && sides.iter().any(|side| blank(side.first())),
            change.old.end < self.old.len() && sides.iter().any(|side| blank(side.last())),
        )
    }

    fn insertion(&self, change: &Difference, floor: usize) -> Option<LineEdit<'a>> {
        let row = change.old.start;
        if !change.old.is_empty() || row <= floor || self.blank_edges(change) != (false, false) {
            return None;
        }
        self.is_unique(row - 1..row).then(|| LineEdit {
            verb: Verb::InsertAfter,
            snippet: Locator::Text(value(&self.old[row - 1..row])),
            content: value(&self.new[change.new.clone()]),
            ..LineEdit::default()
        })
    }

    fn replacement(&self, change: &Difference) -> Option<LineEdit<'a>> {
        let Range { start, end } = change.old;
        if self.blank_edges(change) != (false, false) || !self.is_unique(start..end) {
            return None;
        }
        let is_range =
            end - start > MAX_SNIPPET_LINES && self.is_unique(start..start + 1) && self.is_unique(end - 1..end);
        Some(LineEdit {
            verb: if change.new.is_empty() { Verb::Delete } else { Verb::Replace },
            snippet: Locator::Text(value(&self.old[start..if is_range { start + 1 } else { end }])),
            tail: is_range.then(|| Locator::Text(value(&self.old[end - 1..end]))),
            content: value(&self.new[change.new.clone()]),
            ..LineEdit::default()
        })
    }
}

/// A text as locators see it: trimmed, and without its blank lines.
struct LocatorIndex<'a> {
    keys: Vec<&'a [u8]>,
    rows: Vec<usize>,
    places: HashMap<&'a [u8], Vec<usize>>,
}

impl<'a> LocatorIndex<'a> {
    fn new(lines: &[&'a str]) -> Self {
        let non_blank = lines.iter().map(|line| trim(line.as_bytes())).zip(0..).filter(|(key, _)| !key.is_empty());
        let (keys, rows): (Vec<_>, _) = non_blank.unzip();
        let mut places = HashMap::<_, Vec<_>>::default();
        keys.iter().enumerate().for_each(|(at, key)| places.entry(*key).or_default().push(at));
        Self { keys, rows, places }
    }

    fn is_unique(&self, rows: Range<usize>) -> bool {
        let [start, end] = [rows.start, rows.end].map(|row| self.rows.partition_point(|&other| other < row));
        let wanted = &self.keys[start..end];
        let rarest = wanted.iter().map(|key| &self.places[key]).enumerate().min_by_key(|(_, places)| places.len());
        let Some((offset, places)) = rarest.filter(|_| !matches!(wanted, [b"^" | b"$"])) else { return false };
        let mut others = places.iter().filter_map(|place| place.checked_sub(offset)).filter(|&first| first != start);
        !others.any(|first| self.keys[first..].starts_with(wanted))
    }
}
