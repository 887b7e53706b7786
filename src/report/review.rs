//! Refusals as notes inside the patch, for a person who is editing it.

use super::visible;
use crate::plan::Refusal;

/// A start for the notes' lines that no line of the patch has, so that they can be taken out again.
pub fn free_mark(text: &str) -> String {
    let lengths = text.split("#ap").skip(1).map(|rest| rest.bytes().take_while(|&byte| byte == b'>').count());
    format!("#ap{}", ">".repeat(lengths.max().unwrap_or(0) + 1))
}

pub fn without_notes(text: &str, mark: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(mark)).collect()
}

/// The patch with each refusal above the line where it starts. The refusals are in the patch's order.
pub fn annotated(text: &str, refusals: &[Refusal], mark: &str) -> String {
    let noted = |note: &str| visible(note).lines().map(|line| format!("{mark} {line}\n")).collect::<String>();
    let mut out = noted(&format!(
        "Refused: see the lines that start with {mark}. They are no part of the patch.\n\
         Fix or remove those edits and save. To stop, leave without a change."
    ));
    let mut done = 0;
    for refusal in refusals {
        let above = &text.as_bytes()[..refusal.span.start.min(text.len())];
        let start = memchr::memrchr(b'\n', above).map_or(0, |end| end + 1).max(done);
        out.extend([&text[done..start], &noted(&note(refusal))]);
        done = start;
    }
    out + &text[done..]
}

fn note(refusal: &Refusal) -> String {
    let mut note = format!("error[{}]: {}\n", refusal.cause.code(), refusal.cause);
    for excerpt in &refusal.excerpts {
        note += &format!("in {}:\n", refusal.path.as_deref().unwrap_or("the file"));
        for (row, line) in (excerpt.first_row..).zip(&excerpt.lines) {
            note += &format!("{} {:5} | {line}\n", if excerpt.focus.contains(&row) { '>' } else { ' ' }, row + 1);
        }
    }
    note + "help: " + &refusal.cause.help()
}
