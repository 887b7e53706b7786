//! How lines that were written at one depth map to the file's indentation.

use std::borrow::Cow;

use crate::syntax::shallower_above;
use crate::text::{Lines, Rows, indent, is_blank};

/// A line's indentation as it was written, and as the file has it.
pub type Pair<'a> = (&'a [u8], &'a [u8]);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Depth {
    Same,
    /// The prefix `from` is replaced by `to`, as when a method was written at column 0.
    Shift {
        from: Vec<u8>,
        to: Vec<u8>,
    },
    /// Each level is converted, as from four spaces to a tab, and `more` levels are added.
    Levels {
        from: Unit,
        to: Unit,
        more: isize,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unit {
    byte: u8,
    width: usize,
}

const TAB: Unit = Unit { byte: b'\t', width: 1 };

impl Depth {
    /// The one rule that takes every pair's first half to its second, if there is one.
    ///
    /// `content` and `file_step` tell how wide a level is where the pairs leave that open.
    pub fn between(pairs: &[Pair<'_>], content: &[&[u8]], file_step: impl Fn() -> Option<usize>) -> Option<Self> {
        let Some(&(written, actual)) = pairs.iter().find(|(written, actual)| written != actual) else {
            return Some(Self::Same);
        };
        let fits = |depth: &Self| pairs.iter().all(|&(written, actual)| *depth.indent_for(written) == *actual);
        let shared = written.iter().rev().zip(actual.iter().rev()).take_while(|(left, right)| left == right).count();
        let (from, to) = (&written[..written.len() - shared], &actual[..actual.len() - shared]);
        let shift = Some(Self::Shift { from: from.into(), to: to.into() }).filter(fits);

        // Only a line below an opener is sure to be nested. Others may be aligned, with spaces in any file.
        let nested = content.windows(2).filter(|two| matches!(two[0].trim_ascii_end(), [.., b'{' | b':']));
        let steps = nested.filter_map(|two| indent(two[1]).strip_prefix(indent(two[0])).filter(|it| !it.is_empty()));
        let step = steps.min_by_key(|step| step.len());
        let own_byte = pairs.iter().find_map(|pair| pair.0.first()).or(step.and_then(<[u8]>::first));
        let file_byte = pairs.iter().find_map(|pair| pair.1.first());
        let (Some(&own_byte), Some(&file_byte)) = (own_byte, file_byte) else { return shift };
        // Indentation that the snippet has in common with the file shows that only its margin was cut.
        let keeps_inner = from.is_empty() && pairs.iter().any(|pair| !pair.0.is_empty());
        if shift.is_some() && (own_byte == file_byte || keeps_inner) {
            return shift;
        }
        let units = |byte: u8, known: Option<usize>| {
            let widths = known.into_iter().chain([4, 2, 8, 3]);
            widths.map(move |width| if byte == b'\t' { TAB } else { Unit { byte, width } })
        };
        let file_step = file_step();
        let candidates = units(own_byte, step.map(<[u8]>::len)).flat_map(|from| {
            units(file_byte, file_step).map(move |to| Self::Levels {
                from,
                to,
                more: to.levels(actual) as isize - from.levels(written) as isize,
            })
        });
        let mut fitting = candidates.filter(fits);
        let first = fitting.next();
        let is_level = |depth: &Self| matches!(depth, Self::Levels { more: 0, .. });
        // If the content does not show how wide a level is, prefer the width at which no levels have to be added.
        let level = if step.is_none() && !first.as_ref().is_some_and(is_level) { fitting.find(is_level) } else { None };
        level.or(first).or(shift)
    }

    fn indent_for<'a>(&self, written: &'a [u8]) -> Cow<'a, [u8]> {
        match self {
            Self::Same => written.into(),
            Self::Shift { from, to } => match written.strip_prefix(&from[..]) {
                Some(rest) => [to, rest].concat().into(),
                // It is left of the margin, and stays as far to the left of the new one.
                None => to[..to.len().saturating_sub(from.len().saturating_sub(written.len()))].to_vec().into(),
            },
            Self::Levels { from, to, more } => {
                let levels = from.levels(written);
                let mut indent = vec![to.byte; levels.saturating_add_signed(*more) * to.width];
                indent.extend_from_slice(&written[levels * from.width..]);
                indent.into()
            }
        }
    }

    pub fn apply<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        if *self == Self::Same || is_blank(line) {
            return line.into();
        }
        let written = indent(line);
        [&self.indent_for(written), &line[written.len()..]].concat().into()
    }
}

impl Unit {
    fn levels(self, indent: &[u8]) -> usize {
        indent.iter().take_while(|&&byte| byte == self.byte).count() / self.width
    }
}

/// How far the row is indented past the line that it is nested in.
pub fn step_at(text: &Lines, row: usize) -> Option<usize> {
    indent(text.line(row)).len().checked_sub(indent(text.line(shallower_above(text, row)?)).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(pairs: &[(&str, &str)], content: &str) -> Option<String> {
        let pairs: Vec<Pair<'_>> = pairs.iter().map(|(left, right)| (left.as_bytes(), right.as_bytes())).collect();
        let lines: Vec<&[u8]> = content.lines().map(str::as_bytes).collect();
        let depth = Depth::between(&pairs, &lines, || Some(4))?;
        Some(String::from_utf8(lines.iter().map(|line| depth.apply(line)).collect::<Vec<_>>().join(&b'\n')).unwrap())
    }

    #[test]
    fn content_moves_as_its_snippet_had_to() {
        assert_eq!(moved(&[("", "    ")], "if a:\n  b").unwrap(), "    if a:\n      b");
        assert_eq!(moved(&[("    ", "  ")], "    a\n\n  }").unwrap(), "  a\n\n}");
        assert_eq!(moved(&[("  ", "    "), ("    ", "        ")], "      c").unwrap(), "            c");
    }

    #[test]
    fn tabs_and_spaces_follow_the_file() {
        assert_eq!(moved(&[("", "\t")], "if a {\n  b\n}").unwrap(), "\tif a {\n\t\tb\n\t}");
        assert_eq!(moved(&[("    ", "\t\t")], "    if a {\n        b").unwrap(), "\t\tif a {\n\t\t\tb");
        assert_eq!(moved(&[("\t", "    ")], "\tif a:\n\t\tb").unwrap(), "    if a:\n        b");
    }

    #[test]
    fn alignment_stays_spaces() {
        assert_eq!(moved(&[("", "\t")], "call(a,\n     b);").unwrap(), "\tcall(a,\n\t     b);");
    }

    #[test]
    fn a_flattened_snippet_gives_no_rule() {
        assert_eq!(moved(&[("", "  "), ("", "    ")], "a"), None);
    }
}
