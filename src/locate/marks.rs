//! What a model copies into a value along with the file's text.

use super::Line;
use crate::text::{is_blank, non_blank_range};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marks {
    LineNumbers,
    Diff,
}

#[derive(Debug)]
pub enum Unmarked<'a> {
    /// The lines have no such marks.
    Absent,
    Stripped(Vec<Line<'a>>),
    /// Only some lines have them, or they contradict each other.
    Unclear,
}

impl Marks {
    pub fn strip<'a>(self, lines: &'a [Line<'a>]) -> Unmarked<'a> {
        let with_text = || lines.iter().map(|line| &**line).filter(|line| !is_blank(line.as_bytes()));
        let starts = |sign: char| with_text().any(|line| line.starts_with(sign));
        let rest_of = match self {
            Self::LineNumbers if with_text().any(|line| after_number(line).is_some()) => after_number,
            Self::Diff if starts('-') && starts('+') => return Unmarked::Unclear,
            Self::Diff if starts('-') || starts('+') => after_sign,
            _ => return Unmarked::Absent,
        };
        let stripped = lines.iter().map(|line| if is_blank(line.as_bytes()) { Some("") } else { rest_of(line) });
        stripped.map(|line| line.map(Line::from)).collect::<Option<_>>().map_or(Unmarked::Unclear, Unmarked::Stripped)
    }
}

fn after_sign(line: &str) -> Option<&str> {
    line.strip_prefix(['-', '+', ' '])
}

/// The number that a line of a listing starts with.
pub fn line_number(line: &str) -> Option<usize> {
    let number = &line[..line.len() - after_number(line)?.len()];
    number.trim_matches(|character: char| !character.is_ascii_digit()).parse().ok()
}

/// The text after `12: `, `12 | `, `L12:`, `12→` or `12` and a tab.
fn after_number(line: &str) -> Option<&str> {
    let number = line.trim_start_matches(' ');
    let number = number.strip_prefix('L').unwrap_or(number);
    let rest = number.trim_start_matches(|character: char| character.is_ascii_digit());
    if rest.len() == number.len() {
        return None;
    }
    match rest.strip_prefix(':').or_else(|| rest.trim_start_matches(' ').strip_prefix(['|', '│'])) {
        Some(text) => Some(text.strip_prefix(' ').unwrap_or(text)),
        None => rest.strip_prefix(['\t', '→']),
    }
}

/// A preprocessor allows a space after its `#`.
const DIRECTIVES: [&str; 13] = [
    "define",
    "undef",
    "include",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "pragma",
    "error",
    "region",
    "endregion",
];

/// How many lines stay if `# remarks` after a blank line close the value.
pub fn closing_remark(lines: &[Line<'_>]) -> Option<usize> {
    let is_remark = |line: &Line<'_>| match line.strip_prefix("# ") {
        Some(text) => !text.split_whitespace().next().is_some_and(|word| DIRECTIVES.contains(&word)),
        None => line.trim_end() == "#",
    };
    let lines = &lines[..non_blank_range(lines).end];
    lines.last().filter(|line| is_remark(line))?;
    let text_end = lines.iter().rposition(|line| !is_remark(line) && !is_blank(line.as_bytes()))? + 1;
    let gap = text_end + lines[text_end..].iter().position(|line| is_blank(line.as_bytes()))?;
    Some(gap + non_blank_range(&lines[gap..]).start)
}
