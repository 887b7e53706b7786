//! A diff with LF in its headers shows each line's own ending.

use super::hunk::{Hunk, Mark};
use crate::patch::read::cursor::{Cursor, InputLine};
use crate::text::LineEnding;

/// What the hunks of one file show of its line endings.
#[derive(Default)]
pub struct Endings {
    /// Those of the last hunk's removed and added lines, if it has no context and all of a side agree.
    sides: [Option<LineEnding>; 2],
    /// A hunk changes endings and no text.
    pub change_alone: bool,
}

impl Endings {
    /// Takes in a hunk whose header ends with LF.
    pub fn note(&mut self, cursor: &Cursor<'_>, hunk: &Hunk<'_>, lines: &[InputLine<'_>]) {
        let count_crlf =
            |mark| lines.iter().filter(|line| Mark::of(line) == mark && cursor.ends_with_crlf(line.end())).count();
        let counts = [Mark::Removed, Mark::Added].map(count_crlf);
        if counts != [0, 0] {
            self.sides = [Mark::Removed, Mark::Added].map(|mark| common_ending(cursor, lines, mark));
            self.change_alone |= counts[0] != counts[1] && hunk.old.lines == hunk.new.lines;
        }
    }

    /// The whole file's new ending, which only a single hunk that replaces all of it can show.
    pub fn of_file(&self, hunks: &[Hunk<'_>]) -> Option<LineEnding> {
        let [hunk] = hunks else { return None };
        match self.sides {
            _ if !hunk.starts_at_the_top() => None,
            [None, Some(LineEnding::CrLf)] if hunk.old.lines.is_empty() => Some(LineEnding::CrLf),
            [Some(old), Some(new)] if old != new => Some(new),
            _ => None,
        }
    }
}

fn common_ending(cursor: &Cursor<'_>, lines: &[InputLine<'_>], mark: Mark) -> Option<LineEnding> {
    let is_ended = |at: usize| lines.get(at + 1).is_none_or(|next| Mark::of(next) != Mark::NoNewline);
    let marked = lines.iter().enumerate().filter(|(at, line)| Mark::of(line) == mark && is_ended(*at));
    let mut endings =
        marked.map(|(_, line)| if cursor.ends_with_crlf(line.end()) { LineEnding::CrLf } else { LineEnding::Lf });
    let first = endings.next()?;
    let has_context = lines.iter().any(|line| Mark::of(line) == Mark::Context);
    (!has_context && endings.all(|other| other == first)).then_some(first)
}
