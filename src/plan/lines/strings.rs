//! Keeps content that is moved to another depth from changing the value of a string.

use foldhash::HashSet;

use super::edit::{Fitted, TextEdit};
use super::haystack::Haystack;
use crate::locate::RowRange;
use crate::patch::Verb;
use crate::plan::Cause;
use crate::syntax::{self, Language, Lexer, LineStart, line_starts};
use crate::text::{Rows, indent, is_blank};

/// Undoes the re-indenting of the lines that start inside a multi-line string of the content.
///
/// A string stays re-indented if the target itself lies in it, or if the file has its lines at the new depth.
pub fn restore<'a>(
    file: &Haystack<'_>,
    edit: &TextEdit<'a>,
    target: &RowRange,
    mut moved: Fitted<'a>,
) -> Result<Fitted<'a>, Cause> {
    let written: Vec<&'a [u8]> = edit.content.iter().map(|line| line.as_bytes()).collect();
    if !line_starts(file.language, written.iter().copied()).any(|start| start == LineStart::String) {
        return Ok(moved);
    }
    let above = if edit.verb() == Verb::InsertAfter { target.end } else { target.start };
    let lines = file.text.iter().take(above).chain(written.iter().copied());
    let starts: Vec<LineStart> = line_starts(file.language, lines).skip(above).collect();
    let in_strings = target.clone().filter(|&row| file.starts_in_string(row)).map(|row| file.text.line(row));
    let known: HashSet<&[u8]> = in_strings.filter(|line| !is_blank(line)).collect();

    let mut next = 0;
    for run in starts.chunk_by(PartialEq::eq) {
        let rows = next..next + run.len();
        next = rows.end;
        let differing = || rows.clone().filter(|&row| *moved[row] != *written[row]);
        if run[0] != LineStart::String || rows.start == 0 || differing().next().is_none() {
            continue;
        }
        let (opener, inner) = (written[rows.start - 1], &written[rows.clone()]);
        if differing().any(|row| known.contains(&*moved[row])) {
            continue;
        }
        let is_sure = opens_here_document(file.language, opener)
            || inner.iter().any(|line| known.contains(line))
            || !is_laid_out(inner);
        if !is_sure {
            return Err(Cause::UnclearDepth);
        }
        rows.for_each(|row| moved[row] = written[row].into());
    }
    Ok(moved)
}

/// Whether a string's lines are laid out as code is, so that they may have lost their margin along with the code.
///
/// ```text
/// query = """
///     SELECT 1
/// """
/// ```
fn is_laid_out(lines: &[&[u8]]) -> bool {
    let closer_stands_alone = lines.last().is_some_and(|last| syntax::words(last).next().is_none());
    closer_stands_alone || lines.iter().any(|line| !indent(line).is_empty())
}

/// A here-document is never re-indented, since its delimiter would no longer close it.
fn opens_here_document(language: Language, line: &[u8]) -> bool {
    let mut lexer = Lexer::new(language);
    lexer.scan(line, |_| {});
    lexer.is_in_here_document()
}
