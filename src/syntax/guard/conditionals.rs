//! The conditionals of a preprocessor, and the brackets in their branches.

use super::SyntaxError;
use crate::syntax::code::{Code, net_brackets};
use crate::syntax::lexer::lines;
use crate::syntax::{Language, first_word, is_among};
use crate::text::trim;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    If,
    Else,
    End,
    /// With the brackets that it leaves open.
    Code(isize),
}

/// Each row of code, and each that starts or ends a branch. Other directives are left out, with all their lines.
fn read(language: Language, text: &[u8]) -> Vec<(usize, Line)> {
    let rows: Vec<_> = lines(text).collect();
    let (mut code, mut found, mut is_continued) = (Code::new(language, &rows, 0), Vec::new(), false);
    while let Some(row) = code.next_row() {
        let name = code.text().strip_prefix(b"#").map(|rest| first_word(trim(rest)));
        let line = match name {
            _ if is_continued => None,
            None => Some(Line::Code(net_brackets(code.text()))),
            Some(name) if is_among(name, "if ifdef ifndef") => Some(Line::If),
            Some(name) if is_among(name, "else elif elifdef elifndef") => Some(Line::Else),
            Some(name) => (name == b"endif").then_some(Line::End),
        };
        found.extend(line.map(|line| (row, line)));
        is_continued = (is_continued || name.is_some()) && code.line().ends_with(b"\\");
    }
    found
}

/// A directive that lacks its other end, or a bracket in an `#else` that does. The grammars take a stray directive for any
/// other.
pub fn new_error(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let after = (language.has_preprocessor() && new.contains(&b'#')).then(|| read(language, new))?;
    if let Some(error) = unpaired(&after) {
        return unpaired(&read(language, old)).is_none().then_some(error);
    }
    let ends = uneven_ends(&after);
    let row = *ends.first()?;
    let is_new = ends.len() > uneven_ends(&read(language, old)).len() && !splits_brackets_anew(language, old, new);
    is_new.then(|| SyntaxError::new(row, "the branches that end here leave different brackets open"))
}

fn unpaired(lines: &[(usize, Line)]) -> Option<SyntaxError> {
    let mut open = Vec::new();
    for &(row, line) in lines {
        match line {
            Line::If => open.push(row),
            Line::End if open.pop().is_none() => return Some(SyntaxError::new(row, "the `#endif` closes nothing")),
            Line::Else if open.is_empty() => return Some(SyntaxError::new(row, "the branch has no `#if`")),
            _ => {}
        }
    }
    open.pop().map(|row| SyntaxError::new(row, "an `#endif` is missing"))
}

/// The ends of the branches that leave other brackets open than the first of their conditional, which alone is counted
/// with the rest of the file.
fn uneven_ends(lines: &[(usize, Line)]) -> Vec<usize> {
    #[derive(Default)]
    struct Conditional {
        open_in_first: Option<isize>,
        open: isize,
    }
    let (mut stack, mut ends) = (Vec::<Conditional>::new(), Vec::new());
    for &(row, line) in lines {
        match (line, stack.last_mut()) {
            (Line::If, _) => stack.push(Conditional::default()),
            (_, None) => {}
            (Line::Code(open), Some(inner)) => inner.open += open,
            (Line::Else | Line::End, Some(inner)) => {
                let first = *inner.open_in_first.get_or_insert(inner.open);
                if std::mem::take(&mut inner.open) != first {
                    ends.push(row);
                }
                if line == Line::End {
                    stack.pop();
                    if let Some(outer) = stack.last_mut() {
                        outer.open += first;
                    }
                }
            }
        }
    }
    ends
}

/// Whether the edit changed conditionals that each hold one end of a pair. Which of them go together, only their
/// conditions tell: `#ifdef A` may open a brace, and the `#else` of `#ifndef A` close it.
pub fn splits_brackets_anew(language: Language, old: &[u8], new: &[u8]) -> bool {
    /// A longer branch holds whole statements.
    const LONGEST_BRANCH: usize = 30;
    let unpaired_branches = |text| {
        let (mut branch, mut found) = (None, Vec::new());
        for (row, line) in read(language, text) {
            match (line, &mut branch) {
                (Line::Code(more), Some((_, open))) => *open += more,
                (Line::Code(_), None) => {}
                _ => {
                    let ended = std::mem::replace(&mut branch, (line != Line::End).then_some((row, 0)));
                    let short =
                        ended.filter(|&(start, open)| line != Line::If && open != 0 && row - start <= LONGEST_BRANCH);
                    found.extend(short.map(|(_, open)| open));
                }
            }
        }
        found
    };
    let after = unpaired_branches(new);
    after.len() > 1 && after != unpaired_branches(old)
}
