//! Where a hunk of a unified diff ends. Models miscount, so its counts are evidence and no more.

use super::file_header::{self, names_agree, starts_a_commit, starts_plain};
use super::hunk::{HunkHeader, Mark};
use crate::patch::read::cursor::{Cursor, InputLine};
use crate::patch::read::open_fences::OpenFences;
use crate::patch::read::prose::think;
use crate::patch::read::recogniser::Recogniser;
use crate::patch::{FaultKind, Patch};
use crate::text::Fence;

const MOST_CONTEXT: usize = 8;

/// How a hunk's lines compare with its counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CountMatch {
    Exact,
    NoCounts,
    Wrong,
    /// The input ends before the counts are met.
    Short,
}

/// What the counts still ask for on each side, while the lines come in.
struct RemainingCounts {
    left: Option<[isize; 2]>,
    /// How many lines meet the counts exactly.
    met_after: Option<usize>,
}

impl RemainingCounts {
    fn count(&mut self, mark: Mark, lines: usize) {
        let Some(left) = &mut self.left else { return };
        let [old, new] = mark.sides();
        *left = [left[0] - isize::from(old), left[1] - isize::from(new)];
        if *left == [0, 0] {
            self.met_after = Some(lines);
        }
    }
}

/// Takes the lines of one hunk from the input.
pub struct HunkScanner<'r, 'a> {
    pub cursor: &'r mut Cursor<'a>,
    pub patch: &'r mut Patch<'a>,
    pub fences: &'r OpenFences<'a>,
    pub recogniser: Recogniser<'a>,
}

impl<'a> HunkScanner<'_, 'a> {
    /// Moves a hunk's lines from the input into `lines`.
    pub fn take_hunk(&mut self, header: &HunkHeader<'a>, lines: &mut Vec<InputLine<'a>>) -> CountMatch {
        lines.clear();
        let counts = header.ranges.map(|(old, new)| [old.count as isize, new.count as isize]);
        let mut remaining = RemainingCounts { left: counts, met_after: None };
        let boundary = loop {
            let Some(line) = self.cursor.next() else { break None };
            if self.is_boundary(line, remaining.left) {
                break Some(line);
            }
            lines.push(line);
            remaining.count(Mark::of(&line), lines.len());
        };
        if let Some(fence) = boundary.filter(|line| remaining.left != Some([0, 0]) && Fence::parse(line.text).is_some())
            && self.goes_on_past_fence()
        {
            self.patch.fault(FaultKind::UnclearEnd, fence.span());
        }
        let mut end = extent(lines, remaining.met_after, !self.fences.is_empty());
        let fit = match counts {
            None => CountMatch::NoCounts,
            Some(_) if remaining.met_after == Some(end) => CountMatch::Exact,
            Some(counts) => {
                compare(&lines[..end], counts, boundary.is_none() && lines[end..].iter().all(InputLine::is_blank))
            }
        };
        // An empty last line may only set the next file apart.
        let quotes_text = |line: &InputLine<'_>| Mark::of(line).sides()[0] && line.text.len() > 1;
        if !boundary.is_some_and(|line| line.text.starts_with("@@")) && lines[..end].iter().any(quotes_text) {
            end -= lines[..end].iter().rev().take_while(|line| line.text.is_empty()).count();
        }
        if let Some(next) = lines.get(end).copied().or(boundary) {
            self.cursor.back_up(next, self.patch);
        }
        lines.truncate(end);
        fit
    }

    #[inline]
    fn is_boundary(&self, line: InputLine<'a>, left: Option<[isize; 2]>) -> bool {
        match Mark::of(&line) {
            Mark::Removed if matches!(line.text, "-- " | "--") => left == Some([0, 0]),
            Mark::Removed => starts_plain(line.text, self.cursor) && is_next_file(line, self.cursor, left),
            Mark::Unmarked if Fence::parse(line.text).is_some() && self.counts_reach_a_change(left) => false,
            Mark::Unmarked => line.text.starts_with("@@") || self.ends_hunk(line.text, left == Some([0, 0])),
            _ => false,
        }
    }

    /// Whether a line with no mark ends the hunk, and is no context that lost its space.
    fn ends_hunk(&self, text: &'a str, counts_are_met: bool) -> bool {
        const BETWEEN_FILES: [&str; 5] = ["diff -", "Index: ", "Only in ", "Binary files ", "# HG changeset"];
        let may_end = match Fence::parse(text) {
            Some(fence) if self.fences.innermost().is_none_or(|outer| fence.rivals(outer)) => return true,
            Some(_) => true,
            None => BETWEEN_FILES.iter().any(|opener| text.starts_with(opener)),
        };
        starts_a_commit(text)
            || think::closes(text)
            || self.recogniser.start_of(text, self.cursor).is_some()
            || may_end && (counts_are_met || !self.change_follows())
    }

    /// Whether the hunk's counts come out exactly, with a further change included, if the line just read is taken as
    /// context.
    fn counts_reach_a_change(&self, left: Option<[isize; 2]>) -> bool {
        const MOST_LINES: usize = 500;
        let (mut remaining, mut has_change) = (RemainingCounts { left, met_after: None }, false);
        let below = self.cursor.clone().take_while(|line| !line.text.starts_with("@@")).take(MOST_LINES);
        for mark in [Mark::Context].into_iter().chain(below.map(|line| Mark::of(&line))) {
            if !remaining.left.is_some_and(|left| left[0].min(left[1]) >= 0 && left != [0, 0]) {
                break;
            }
            remaining.count(mark, 0);
            has_change |= mark.is_change();
        }
        has_change && remaining.met_after.is_some()
    }

    /// Whether `+` or `-` lines of code come soon below a fence. The fence may then be a context line that lost its
    /// space.
    fn goes_on_past_fence(&self) -> bool {
        let starts_a_patch = |line: &InputLine<'_>| {
            ["@@", "--- ", "*** "].iter().any(|it| line.text.starts_with(it))
                || Fence::parse(line.text).is_some_and(|fence| fence.label == "diff")
        };
        let below: Vec<_> = self.cursor.clone().take(MOST_CONTEXT).take_while(|line| !starts_a_patch(line)).collect();
        let is_code = |line: &InputLine<'_>| {
            Mark::of(line).is_change() && line.text.contains(char::is_alphanumeric) && !is_markdown(line.text)
        };
        let is_pair = |two: &[InputLine<'_>]| {
            Mark::of(&two[0]) == Mark::Removed && Mark::of(&two[1]) == Mark::Added && two.iter().any(is_code)
        };
        below.windows(2).any(is_pair) || below.iter().take_while(|line| !line.is_blank()).any(is_code)
    }

    /// Whether a change comes within the lines of context that one hunk would hold.
    fn change_follows(&self) -> bool {
        let mut ahead = self.cursor.clone();
        for _ in 0..MOST_CONTEXT {
            let Some(line) = ahead.next() else { break };
            let closes =
                Fence::parse(line.text).zip(self.fences.innermost()).is_some_and(|(it, outer)| it.closes(outer));
            if closes || line.text.starts_with("@@") || file_header::starts(line.text, &ahead) {
                break;
            }
            if Mark::of(&line).is_change() {
                return true;
            }
        }
        false
    }
}

/// A removed `-- ` line above an added `++ ` line looks like a file's header.
fn is_next_file(old: InputLine<'_>, below: &Cursor<'_>, left: Option<[isize; 2]>) -> bool {
    let mut below = below.clone();
    let new = below.next();
    let agree = || new.is_some_and(|new| names_agree(old.text, new.text));
    let hunk_follows = below.next().is_some_and(|line| line.text.starts_with("@@"));
    match left {
        Some([1, 1]) => hunk_follows && agree(),
        Some([0, 0]) | None => hunk_follows || agree(),
        Some(_) => hunk_follows,
    }
}

/// How many of the lines up to the next boundary are the hunk's. No change may be left behind.
fn extent(lines: &[InputLine<'_>], met_after: Option<usize>, fenced: bool) -> usize {
    if met_after == Some(lines.len()) {
        return lines.len();
    }
    let (mut changes_end, mut in_prose) = (0, false);
    for (at, line) in lines.iter().enumerate() {
        let mark = Mark::of(line);
        if !fenced && at > 0 && lines[at - 1].text.is_empty() {
            in_prose |= mark == Mark::Unmarked || met_after.is_some_and(|met| at > met && !line.text.starts_with('+'));
        }
        if mark.is_change() && !(in_prose && is_markdown(line.text)) {
            changes_end = at + 1;
        }
    }
    let met = met_after.filter(|&met| met >= changes_end);
    let mut end = met.unwrap_or(changes_end);
    for (at, line) in lines.iter().enumerate().skip(end) {
        let closes_heredoc = line.text.bytes().all(|byte| byte.is_ascii_uppercase());
        match Mark::of(line) {
            Mark::Context if line.is_blank() => {}
            Mark::Context | Mark::NoNewline => end = at + 1,
            Mark::Unmarked if fenced && met.is_none() && !closes_heredoc => end = at + 1,
            Mark::Empty if met.is_none() => {}
            _ => break,
        }
    }
    end + lines[end..].iter().take_while(|line| met.is_none() && line.text == " ").count()
}

/// A list item or a rule.
fn is_markdown(text: &str) -> bool {
    let item = text.get(1..).and_then(|rest| rest.strip_prefix(' ')).unwrap_or_default();
    item.starts_with(|first: char| first.is_alphanumeric() || first == '`')
        || item.starts_with("**")
        || text.trim_end() == "---"
}

fn compare(lines: &[InputLine<'_>], counts: [isize; 2], ends_input: bool) -> CountMatch {
    let mut remaining = RemainingCounts { left: Some(counts), met_after: None };
    lines.iter().for_each(|line| remaining.count(Mark::of(line), 0));
    let [old, new] = remaining.left.unwrap_or_default();
    let context = lines.iter().rev().take_while(|line| !Mark::of(line).is_change()).count() as isize;
    let ends_on_removal = lines.last().is_none_or(|line| Mark::of(line) == Mark::Removed);
    // What is missing then can only be some of the usual three lines of context.
    let lacks_only_context = old == new && context + old <= 3 && !ends_on_removal;
    if ends_input && old >= 0 && new >= 0 && old + new > 0 && !lacks_only_context {
        CountMatch::Short
    } else {
        CountMatch::Wrong
    }
}
