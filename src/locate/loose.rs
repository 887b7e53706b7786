//! The ways to match a locator that matches nothing exactly, from the safest on.

use std::ops::Range;

use super::{Finder, Marks, Pattern, RowRange, Unmarked, closing_remark};
use crate::syntax::Language;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Way {
    Retyped,
    Unmarked(Marks),
    /// Without the remark that starts at this line.
    Unremarked(usize),
    OtherLead,
    /// As these bytes of the line.
    PartOfLine(Range<usize>),
}

#[derive(Debug, Clone)]
pub struct Loose {
    pub way: Way,
    pub rows: RowRange,
}

impl Finder<'_> {
    /// All the matches of the first way that has any that `admit` accepts.
    pub fn loosely(&self, pattern: Pattern<'_>, language: Language, admit: impl Fn(&Loose) -> bool) -> Vec<Loose> {
        let each = |way: Way, found: &[RowRange]| -> Vec<Loose> {
            found.iter().map(|rows| Loose { way: way.clone(), rows: rows.clone() }).collect()
        };
        let unmarked = |marks: Marks| match marks.strip(pattern.lines()) {
            Unmarked::Stripped(lines) => Some(each(Way::Unmarked(marks), &self.exact(Pattern::new(&lines)?))),
            Unmarked::Absent | Unmarked::Unclear => None,
        };
        let unremarked = || {
            let end = closing_remark(pattern.lines())?;
            Some(each(Way::Unremarked(end), &self.exact(Pattern::new(&pattern.lines()[..end])?)))
        };
        let part_of_line = |(row, place)| Loose { way: Way::PartOfLine(place), rows: row..row + 1 };
        let ways: [&dyn Fn() -> Vec<Loose>; 6] = [
            &|| each(Way::Retyped, &self.folded(pattern)),
            &|| unmarked(Marks::LineNumbers).unwrap_or_default(),
            &|| unmarked(Marks::Diff).unwrap_or_default(),
            &|| unremarked().unwrap_or_default(),
            &|| each(Way::OtherLead, &self.with_other_lead(pattern, language)),
            &|| self.within_lines(pattern, language).into_iter().map(part_of_line).collect(),
        ];
        let admitted = ways.into_iter().map(|way| way().into_iter().filter(&admit).collect::<Vec<_>>());
        admitted.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }
}
