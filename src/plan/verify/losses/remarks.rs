//! Lines that an edit does not quote may give way to code, but not to a remark.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::variables;
use crate::patch::{is_ellipsis, is_placeholder, names_old_code};
use crate::plan::verify::site::{REACH, Site};
use crate::plan::verify::source::SourceLine;
use crate::plan::verify::{Flaw, Objection};
use crate::syntax::{Language, LineStart, may_be_comment, words};
use crate::text::{Difference, differences};

/// How many lines from the edge of a change a line's old version is looked for.
const NEAR: usize = 12;
/// A remark that stands for code has no more words than this.
const TERSE: usize = 7;

pub fn check(site: &Site<'_>) -> Option<Objection> {
    let unquoted = site.unquoted();
    if unquoted.is_empty() || !site.added().any(|line| is_remark(site, line)) {
        return None;
    }
    // Closing brackets match anywhere, and would cut one change into many.
    let old: Vec<_> = site.before.lines(site.old.clone()).filter(|line| line.has_words()).collect();
    let is_kept =
        |line: &SourceLine<'_>| line.has_words() || is_ellipsis(line.trimmed) || line.trimmed.contains_str("...");
    let new: Vec<_> = site.after.lines(site.new.clone()).filter(is_kept).collect();
    let [old_texts, new_texts] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.trimmed)));
    let had = HashSet::from_iter(&old_texts);
    // A line that only moves is not lost.
    let mut surplus: HashMap<&[u8], isize> = HashMap::default();
    old_texts.iter().for_each(|&text| *surplus.entry(text).or_default() += 1);
    new_texts.iter().for_each(|&text| *surplus.entry(text).or_default() -= 1);

    let is_lost = |line: &&SourceLine<'_>| {
        unquoted.contains(&line.row)
            && surplus[line.trimmed] > 0
            && line.trimmed != b"pass"
            && !site.language.is_comment(line.trimmed)
            && site.before.start_of(**line) != LineStart::Comment
    };
    let is_new_remark = |line: &SourceLine<'_>| {
        is_remark(site, *line) && !had.contains(&line.trimmed) && site.after.start_of(*line) != LineStart::Comment
    };
    let give_way = |remark: SourceLine<'_>, lost: &SourceLine<'_>| {
        site.object(Flaw::GivesWay { comment: remark.shown(), lost: lost.shown() }, remark.rows())
    };
    if let Some((remark, lost)) = above_kept_line(site, &old, &new, is_new_remark, |line| is_lost(&line)) {
        return Some(give_way(remark, &lost));
    }
    let terse = Vec::from_iter(new.iter().copied().filter(|line| is_new_remark(line) && is_terse(*line)));
    if let Some((remark, lost)) = variables::left_unset(site, &terse, old.iter().filter(is_lost).copied()) {
        return Some(give_way(remark, &lost));
    }

    let mut changes = differences(&old_texts, &new_texts);
    let places = terse.iter().take(NEAR).map(|remark| new.partition_point(|line| line.row < remark.row));
    changes.extend(places.filter_map(|at| between_neighbours(&old_texts, &new_texts, at)));
    // A long run of new lines is a rewrite, whatever comments it has.
    let mut changes = changes.into_iter().filter(|change| change.new.len() <= REACH);
    changes.find_map(|change| {
        let (old, new) = (&old[change.old], &new[change.new]);
        new.iter().enumerate().filter(|(_, line)| is_new_remark(line)).take(NEAR).find_map(|(at, &remark)| {
            let gap = Gap::around(site, old, new, at);
            let lost: Vec<_> = gap.old.iter().filter(is_lost).collect();
            lost.first().filter(|_| gap.is_left_to(site, remark, lost.len())).map(|first| give_way(remark, first))
        })
    })
}

/// The old lines between those that stand above and below the new line `at`, as a change to that line alone.
///
/// Where lines repeat, a comparison of the two sides may pair them otherwise, and part a remark from what it stands for.
fn between_neighbours(old: &[&[u8]], new: &[&[u8]], at: usize) -> Option<Difference> {
    let best_seam = |run_at: &dyn Fn(usize) -> usize| {
        let runs = Vec::from_iter((0..=old.len()).map(run_at));
        let longest = runs.iter().max().filter(|&&longest| longest > 0)?;
        let first = runs.iter().position(|run| run == longest)?;
        (!runs[first + 1..].contains(longest)).then_some(first)
    };
    let is_pair = |(old, new): &(&&[u8], &&[u8])| old == new;
    let above =
        |seam: usize| old[..seam].iter().rev().zip(new[..at].iter().rev()).take(NEAR).take_while(is_pair).count();
    let below = |seam: usize| old[seam..].iter().zip(&new[at + 1..]).take(NEAR).take_while(is_pair).count();
    let old = best_seam(&above)?..best_seam(&below)?;
    (!old.is_empty()).then_some(Difference { old, new: at..at + 1 })
}

fn is_terse(remark: SourceLine<'_>) -> bool {
    words(remark.trimmed).count() <= TERSE
}

/// A terse remark right above a line that stays, where most of the lines that led to that one are lost. New code further
/// up may hide this from a comparison of the two sides.
fn above_kept_line<'a>(
    site: &Site<'_>,
    old: &[SourceLine<'a>],
    new: &[SourceLine<'a>],
    is_new_remark: impl Fn(&SourceLine<'_>) -> bool,
    is_lost: impl Fn(&SourceLine<'_>) -> bool,
) -> Option<(SourceLine<'a>, SourceLine<'a>)> {
    let is_alone = |three: &&[SourceLine<'_>]| {
        !is_remark(site, three[0]) && is_new_remark(&three[1]) && !is_remark(site, three[2])
    };
    new.windows(3).filter(is_alone).take(NEAR).find_map(|three| {
        let (remark, next) = (three[1], three[2]);
        let at = old
            .iter()
            .position(|line| line.equals(next))
            .filter(|&at| !old[at + 1..].iter().any(|it| it.equals(next)))?;
        let led_to_it = &old[at.saturating_sub(5)..at];
        let has_heir = |line: &SourceLine<'_>| site.added().any(|other| other.is_version_of(*line));
        let lost = led_to_it.iter().filter(|line| is_lost(line) && !has_heir(line)).count();
        let describes_code = stems(remark).any(|stem| stems(next).any(|other| other == stem));
        let is_left = lost >= 2 && is_terse(remark) && !describes_code;
        led_to_it.last().filter(|last| is_left && is_lost(last) && !has_heir(last)).map(|last| (remark, *last))
    })
}

/// Whether the line does nothing, and so could stand for others: a comment, dots, or a header with such a body.
fn is_remark(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let text = line.trimmed;
    let has_dots = text.contains_str("...") || text.contains_str("…");
    let is_aside = matches!(text, [b'(', .., b')'] | [b'[', .., b']'] | [b'*' | b'_', b'(' | b'[', ..])
        && text.contains(&b' ')
        && text.find_byteset(b"=\"{;").is_none()
        && !text.contains_str("](")
        && !text.contains_str("][");
    match site.language {
        _ if text.starts_with(b"... ") || text.starts_with("…".as_bytes()) || has_dots && !line.has_words() => true,
        Language::Plain => may_be_comment(text) || is_aside && has_dots,
        Language::Markdown | Language::Rst => {
            is_aside || text.starts_with(b"<!--") || text.starts_with(b"//") || has_dots && may_be_comment(text)
        }
        _ if site.language.is_comment(text) || text.starts_with(b"// ") => true,
        Language::Python if text.starts_with(b"\"\"\"") && text.len() > 6 && ends_body(site, line) => true,
        _ => {
            let mut code = site.after.masked(line);
            if is_placeholder(text[code.len()..].trim_ascii(), false) {
                return true;
            }
            let is_stub = code.len() < text.len() && code.ends_with(b"pass");
            code.retain(|byte| !b" ;,".contains(byte));
            let is_hollow = ["{}", "[]", "{})"].iter().any(|end| code.ends_with(end.as_bytes()));
            let has_dots_for_body = code.ends_with(b"{...}") || code.ends_with(b":...") || code == b"...";
            is_stub || has_dots_for_body || is_hollow && text.contains_str("*/") && !text.ends_with(b"*/")
        }
    }
}

/// Whether nothing of the content follows a docstring in its body.
fn ends_body(site: &Site<'_>, docstring: SourceLine<'_>) -> bool {
    let next = site.after.lines(docstring.row + 1..site.new.end).next();
    next.is_none_or(|next| docstring.trimmed.ends_with(b"\"\"\"") && next.depth() < docstring.depth())
}

/// The part of a change in which a remark stands, past the lines on both sides that were only altered.
struct Gap<'g, 'a> {
    old: &'g [SourceLine<'a>],
    /// The new lines that are no version of an old one.
    new: Vec<SourceLine<'a>>,
}

impl<'g, 'a> Gap<'g, 'a> {
    fn around(site: &Site<'_>, mut old: &'g [SourceLine<'a>], new: &[SourceLine<'a>], remark: usize) -> Self {
        let is_alike = |left: &SourceLine<'_>, right: &SourceLine<'_>| {
            left.is_version_of(*right) && is_remark(site, *left) == is_remark(site, *right)
        };
        let (mut above, mut below) = (Vec::new(), Vec::new());
        for line in &new[..remark] {
            match old.iter().take(NEAR).position(|old| is_alike(old, line)) {
                Some(at) => (old, above) = (&old[at + 1..], Vec::new()),
                None => above.push(*line),
            }
        }
        for line in new[remark + 1..].iter().rev() {
            match old.iter().rev().take(NEAR).position(|old| is_alike(old, line)) {
                Some(at) => (old, below) = (&old[..old.len() - at - 1], Vec::new()),
                None => below.push(*line),
            }
        }
        above.extend(below.into_iter().rev());
        Self { old, new: above }
    }

    /// Whether the remark is all that accounts for the lost lines.
    fn is_left_to(&self, site: &Site<'_>, remark: SourceLine<'_>, lost: usize) -> bool {
        // It is an old comment reworded, or old code commented out.
        let is_version = |old: &SourceLine<'_>| old.is_version_of(remark);
        if site.language.is_comment(remark.trimmed) && self.old.iter().take(REACH).any(is_version) {
            return false;
        }
        let (remarks, code): (Vec<SourceLine<'_>>, Vec<_>) = self.new.iter().partition(|line| is_remark(site, **line));
        if remark.trimmed.contains_str("...") && lost > code.len() {
            return true;
        }
        // New code with its comment may replace old code. Such a comment speaks of the code, and that of the old names.
        let next = site.after.code(remark.row + 1..site.new.end).next().filter(|next| !is_remark(site, *next));
        let changed = next.filter(|next| site.added().any(|line| line.row == next.row));
        let written: HashSet<_> = code.iter().chain(&changed).flat_map(|line| stems(*line)).collect();
        let describes_code =
            site.language.is_comment(remark.trimmed) && stems(remark).any(|stem| written.contains(&stem));
        if names_old_code(remark.trimmed) && (lost > code.len() || !describes_code) {
            return true;
        }
        let neighbours = remarks.iter().filter(|line| line.row.abs_diff(remark.row) <= 2).count();
        let is_terse = is_terse(remark);
        if describes_code || code.is_empty() {
            // Three full lines of comment have something to say.
            let ends_sentence = remarks.iter().any(|line| line.row + 1 == remark.row && !line.trimmed.ends_with(b"."));
            return !describes_code && (is_terse && !ends_sentence || neighbours < 2);
        }
        let is_amid_rewrite = code.len() >= lost && (code[0].row..code[code.len() - 1].row).contains(&remark.row);
        let names: HashSet<_> = self.old.iter().flat_map(|line| stems(*line)).collect();
        let takes_over_names = changed.is_some() && 2 * names.intersection(&written).count() >= names.len();
        is_terse && neighbours == 0 && lost >= 3 && !is_amid_rewrite && !takes_over_names
    }
}

/// The first letters of each longer word, in lower case: `parseHeaders(text)` has `parse`, `heade` and `text`.
fn stems(line: SourceLine<'_>) -> impl Iterator<Item = Vec<u8>> {
    let parts = words(line.trimmed)
        .flat_map(|word| word.chunk_by(|left, right| left.is_ascii_alphabetic() && right.is_ascii_lowercase()));
    parts.filter(|part| part.len() > 3).map(|part| part[..part.len().min(5)].to_ascii_lowercase())
}
