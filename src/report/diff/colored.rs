//! The diff for a terminal: colours, changed words marked, and each edit's number above its lines.

use std::ops::Range;

use anstyle::Effects;

use super::{Comparison, EditMark, FileDiff};
use crate::report::{Paint, visible};
use crate::text::{self, Difference};

/// Marks in a larger change would not help anyone.
const MAX_MARKED_BYTES: usize = 16 << 10;

pub fn colored(files: &[FileDiff]) -> String {
    files.iter().map(one_file).collect::<Vec<_>>().join("\n")
}

fn one_file(file: &FileDiff) -> String {
    let texts = file.texts();
    let comparison = texts.as_ref().map(Comparison::new);
    let differences = comparison.as_ref().map_or(&[][..], |comparison| &comparison.differences);
    let (whole, mut placed) = place(&file.edits, differences);

    let mut out = Paint::Strong.on(file.title());
    if let Some(remark) = file.remark() {
        out += &format!(" ({remark})");
    }
    if !whole.is_empty() {
        out += &format!("  {}", label(&whole));
    }
    out.push('\n');
    let Some(comparison) = &comparison else { return out + &Paint::Faint.on("binary file") + "\n" };
    placed.reverse();
    for hunk in comparison.hunks() {
        out += &format!("{}\n", Paint::Note.on(hunk.heading()));
        for (context, difference) in hunk.runs() {
            lines(' ', None, &joined(&comparison.old[context]), &[], &mut out);
            let Some(difference) = difference else { continue };
            if let Some(numbers) = placed.pop().filter(|numbers| !numbers.is_empty()) {
                out += &format!("{}\n", label(&numbers));
            }
            let (old, new) = (&comparison.old[difference.old.clone()], &comparison.new[difference.new.clone()]);
            let (old, new) = (joined(old), joined(new));
            let (old_marks, new_marks) = changed_words(&old, &new);
            lines('-', Some(Paint::Bad), &old, &old_marks, &mut out);
            lines('+', Some(Paint::Good), &new, &new_marks, &mut out);
        }
    }
    out
}

/// The numbers for the whole file, and those for each difference: an edit goes to the nearest one.
fn place(edits: &[EditMark], differences: &[Difference]) -> (Vec<usize>, Vec<Vec<usize>>) {
    let (mut whole, mut placed) = (Vec::new(), vec![Vec::new(); differences.len()]);
    for edit in edits {
        let nearest = edit.rows.as_ref().and_then(|rows| {
            let next = differences.partition_point(|difference| difference.old.end < rows.start);
            let gap = |old: &Range<usize>| old.start.saturating_sub(rows.end) + rows.start.saturating_sub(old.end);
            (next.saturating_sub(1)..differences.len().min(next + 1)).min_by_key(|&index| gap(&differences[index].old))
        });
        nearest.map_or(&mut whole, |index| &mut placed[index]).push(edit.number);
    }
    (whole, placed)
}

fn label(numbers: &[usize]) -> String {
    let list = numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    Paint::Warning.on(format_args!("[edit{} {list}]", if numbers.len() == 1 { "" } else { "s" }))
}

fn joined(lines: &[&[u8]]) -> String {
    String::from_utf8_lossy(&lines.concat()).into_owned()
}

/// The bytes to mark on each side. Where the two have little in common, there are none.
fn changed_words(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    if old.is_empty() || new.is_empty() || old.len() + new.len() > MAX_MARKED_BYTES {
        return Default::default();
    }
    let ((old_words, old_starts), (new_words, new_starts)) = (words(old), words(new));
    let (old_marks, new_marks): (Vec<_>, Vec<_>) = (text::differences(&old_words, &new_words).into_iter())
        .map(|Difference { old, new }| {
            (old_starts[old.start]..old_starts[old.end], new_starts[new.start]..new_starts[new.end])
        })
        .unzip();
    let ink = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
    let shared = ink(old) - old_marks.iter().map(|mark| ink(&old[mark.clone()])).sum::<usize>();
    if shared * 3 < ink(old).min(ink(new)) { Default::default() } else { (old_marks, new_marks) }
}

/// Names and numbers are one word each, and so is every other character. The starts end with the length.
fn words(text: &str) -> (Vec<&str>, Vec<usize>) {
    let (mut starts, mut in_word) = (Vec::new(), false);
    for (at, character) in text.char_indices() {
        let joins = character.is_alphanumeric() || character == '_';
        if !(joins && in_word) {
            starts.push(at);
        }
        in_word = joins;
    }
    starts.push(text.len());
    (starts.windows(2).map(|ends| &text[ends[0]..ends[1]]).collect(), starts)
}

fn lines(sign: char, paint: Option<Paint>, text: &str, marks: &[Range<usize>], out: &mut String) {
    let painted = |text: &str| paint.map_or_else(|| text.into(), |paint| paint.on(text));
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let mut end = start + line.trim_end_matches('\n').len();
        // The CR of a line ending shows only where it is the change.
        if line.ends_with("\r\n") && !marks.iter().any(|mark| mark.contains(&(end - 1))) {
            end -= 1;
        }
        let (mut at, mut plain) = (start, sign.to_string());
        for mark in marks.iter().map(|mark| mark.start.max(start)..mark.end.min(end)).filter(|mark| !mark.is_empty()) {
            plain += &visible(&text[at..mark.start]);
            *out += &painted(&std::mem::take(&mut plain));
            *out += &painted(&format!("{}{}", Effects::INVERT.render(), visible(&text[mark.clone()])));
            at = mark.end;
        }
        *out += &painted(&(plain + &visible(&text[at..end])));
        out.push('\n');
        if !line.ends_with('\n') {
            *out += &format!("{}\n", Paint::Faint.on("\\ No newline at end of file"));
        }
        start += line.len();
    }
}

#[cfg(test)]
mod tests {
    use super::super::{DiffKind, DiffSide};
    use super::*;

    /// Without colours, and with a `^` before each marked run.
    fn shown(old: &'static str, new: &'static str, edits: &[(usize, Range<usize>)]) -> String {
        let side = |text: &'static str| Some(DiffSide { path: "a".into(), kind: DiffKind::File, bytes: text.into() });
        let edits = edits.iter().map(|(number, rows)| EditMark { number: *number, rows: Some(rows.clone()) }).collect();
        let text = colored(&[FileDiff { old: side(old), new: side(new), edits }]);
        anstream::adapter::strip_str(&text.replace(&Effects::INVERT.render().to_string(), "^")).to_string()
    }

    #[test]
    fn edits_are_numbered_and_changed_words_marked() {
        assert_eq!(
            shown("let a = 1;\nsame\nold\n", "let a = 2;\nsame\nnew\n", &[(1, 0..1), (2, 2..3)]),
            "a\n@@ -1,3 +1,3 @@\n[edit 1]\n-let a = ^1;\n+let a = ^2;\n same\n[edit 2]\n-old\n+new\n"
        );
    }

    #[test]
    fn a_carriage_return_shows_only_where_it_is_the_change() {
        assert_eq!(shown("same\r\nline\r\n", "same\r\nline\n", &[]), "a\n@@ -1,2 +1,2 @@\n same\n-line^␍\n+line\n");
    }

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(shown("", "\x1b[2J\n", &[]), "a\n@@ -0,0 +1 @@\n+␛[2J\n");
    }
}
