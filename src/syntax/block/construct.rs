//! A statement with all its branches.

use std::ops::Range;

use super::role::{Role, opens};
use super::{block_at, statement_at};
use crate::syntax::Language;
use crate::syntax::code::{Code, depth};
use crate::syntax::words::{first_word, is_among};
use crate::text::{Rows, is_blank, trim};

/// Each branch of a long chain may have an edit, and so must not read all those below it.
const MOST_SIBLINGS: usize = 16;

#[derive(Debug, Clone)]
pub struct Arm {
    pub role: Role,
    pub rows: Range<usize>,
    /// Whether it shares a closer with the arm above, as `} else {` and Ruby's `else` do, and Python's does not.
    pub is_joined: bool,
}

#[derive(Debug, Clone)]
pub struct Construct {
    /// The statement's own block, and each branch below it.
    pub arms: Vec<Arm>,
    /// Whether its closer is missing.
    pub is_open: bool,
    /// Whether more branches follow than were read.
    pub is_partial: bool,
}

impl Construct {
    /// What starts at `row`, be it only that line.
    pub fn at(language: Language, rows: &dyn Rows, row: usize) -> Self {
        let has_branches = !matches!(language, Language::Yaml | Language::Markdown | Language::Rst | Language::Ini);
        let role = if has_branches { Role::of(rows.line(row)) } else { Role::Other };
        let (end, is_open) = extent(language, rows, row);
        let mut this = Self { arms: vec![Arm { role, rows: row..end, is_joined: false }], is_open, is_partial: false };
        if role.is_head() || role.is_branch() {
            this.split_last(language, rows);
            while let Some(next) = this.branch_below(language, rows) {
                this.is_partial = role.is_branch() && this.arms.len() > MOST_SIBLINGS;
                if this.is_partial {
                    break;
                }
                let end;
                (end, this.is_open) = extent(language, rows, next);
                this.arms.push(Arm { role: Role::of(rows.line(next)), rows: next..end, is_joined: false });
                this.split_last(language, rows);
            }
        }
        this
    }

    /// Those that start in `within`, one below the other. It stops early if many are open, as each takes long to read.
    pub fn all(language: Language, rows: &dyn Rows, within: Range<usize>) -> impl Iterator<Item = Self> {
        const MOST_OPEN: usize = 8;
        let (mut row, mut open) = (within.start, 0);
        std::iter::from_fn(move || {
            let mut code = Code::new(language, rows, row);
            let start = code.next_filled().filter(|&start| start < within.end && open < MOST_OPEN)?;
            let next = Self::at(language, rows, start);
            (row, open) = (next.end(), open + usize::from(next.is_open));
            Some(next)
        })
    }

    pub fn first(&self) -> &Arm {
        &self.arms[0]
    }

    pub fn last(&self) -> &Arm {
        &self.arms[self.arms.len() - 1]
    }

    pub fn end(&self) -> usize {
        self.last().rows.end
    }

    /// Whether its last line is its closing word.
    pub fn ends_in_word(&self, rows: &dyn Rows) -> bool {
        let (header, last) = (rows.line(self.first().rows.start), rows.line(self.end() - 1));
        Role::of(last) == Role::End && depth(last) <= depth(header) && !trim(last).starts_with(b"</")
    }

    /// Cuts the last arm at each branch that stands inside it, at its own depth.
    fn split_last(&mut self, language: Language, rows: &dyn Rows) {
        let Range { start, end } = self.last().rows;
        let level = depth(rows.line(start));
        // The branches of a preprocessor are not those of the code between them.
        let is_directive = |row: usize| trim(rows.line(row)).starts_with(b"#");
        let (mut code, mut nested) = (Code::new(language, rows, start), 0_usize);
        code.next_row();
        while code.below() < end
            && let Some(row) = code.next_filled().filter(|&row| row < end)
        {
            if depth(code.line()) != level || code.starts_in_text() || is_directive(row) != is_directive(start) {
                continue;
            }
            match Role::of(code.line()) {
                role if role.is_branch() && nested == 0 => {
                    let blanks = (start..row).rev().take_while(|&row| is_blank(rows.line(row))).count();
                    let last = self.arms.len() - 1;
                    self.arms[last].rows.end = row - blanks;
                    self.arms.push(Arm { role, rows: row..end, is_joined: true });
                }
                Role::End => nested = nested.saturating_sub(1),
                role => nested += usize::from(role.is_head() && !is_among(code.text(), "do begin")),
            }
        }
    }

    /// The row of a branch that has a block of its own.
    fn branch_below(&self, language: Language, rows: &dyn Rows) -> Option<usize> {
        let mut code = Code::new(language, rows, self.end());
        let (row, header) = (code.next_filled()?, rows.line(self.first().rows.start));
        let ends_loop = trim(header).starts_with(b"do")
            && first_word(code.text()) == b"while"
            && code.text().ends_with(b";")
            && !trim(rows.line(self.end() - 1)).ends_with(b";");
        // In prose a sentence may start with "Finally".
        let is_code = || language != Language::Plain || !code.text()[0].is_ascii_uppercase();
        let is_branch = Role::of(code.line()).is_branch() && !code.text().starts_with(b"}") && is_code();
        let is_alike = trim(header).starts_with(b"#") == code.text().starts_with(b"#");
        ((is_branch || ends_loop) && is_alike && depth(code.line()) == depth(header)).then_some(row)
    }
}

/// One past the last row of what starts at `row`, and whether its closer is missing.
fn extent(language: Language, rows: &dyn Rows, row: usize) -> (usize, bool) {
    let header = rows.line(row);
    let may_be_directive = language.has_preprocessor()
        || matches!(language, Language::Plain | Language::CLike | Language::Swift) && trim(header).starts_with(b"#if");
    if may_be_directive && is_among(directive(header), "if ifdef ifndef region") {
        return directive_end(rows, row).map_or((row + 1, true), |end| (end, false));
    }
    let (end, is_closed) = match block_at(language, rows, row) {
        Some(block) => (block.end, true),
        None => (row + 1, statement_at(language, rows, row).is_none_or(|statement| statement.is_closed)),
    };
    let last = rows.line(end - 1);
    let has_closer = || depth(last) <= depth(header) && (Role::of(last) == Role::End || trim(last).starts_with(b"}"));
    (end, !is_closed || language.may_close_by_word() && opens(header) && !has_closer())
}

fn directive(line: &[u8]) -> &[u8] {
    trim(line).strip_prefix(b"#").map_or(b"", |rest| first_word(trim(rest)))
}

fn directive_end(rows: &dyn Rows, row: usize) -> Option<usize> {
    let mut open = 0;
    let closer = (row..rows.count()).find(|&row| {
        let word = directive(rows.line(row));
        open += i32::from(is_among(word, "if ifdef ifndef region")) - i32::from(is_among(word, "endif endregion"));
        open == 0
    });
    closer.map(|row| row + 1)
}
