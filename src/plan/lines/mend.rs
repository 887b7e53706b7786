//! After a fuzzy match, corrects the content in the same way as the snippet.
//!
//! If the file has `“hi”` and both sides of the edit have `"hi"`, the result keeps the file's quotes.

use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

use super::edit::TextEdit;
use super::haystack::Haystack;
use crate::locate::{
    Deviation, Fuzzy, Line, LinePrefix, Marks, Pattern, Unmarked, likeness, line_number, plain_mark, reads_as_prose,
};
use crate::patch::Verb;
use crate::syntax::{Language, Role, depth, first_word, is_among, is_word_byte, last_word, net_brackets};
use crate::text::{Rows, indent, is_blank, non_blank_range, trim};

/// The two sides of an edit, as if its snippet had been copied from the file.
pub struct Mended<'a> {
    pub old_side: Vec<Line<'a>>,
    pub content: Vec<Line<'a>>,
}

/// None if the content shows that this match is not what the edit was written for.
pub fn mend<'a>(file: &Haystack<'_>, edit: &TextEdit<'a>, found: &Fuzzy) -> Option<Mended<'a>> {
    let snippet = edit.snippet?;
    let mut mended = Mended { old_side: edit.old_side.to_vec(), content: edit.content.to_vec() };
    let line = file.text.line(found.rows.start);
    match found.deviation {
        Deviation::Retyped => {
            let actual = snippet.beside(file.text, found.rows.clone()).map(|(_, row)| file.text.line(row));
            mended.retype(&actual.map(|line| line.to_str_lossy()).collect::<Vec<_>>());
        }
        Deviation::Unmarked(marks) => {
            let Unmarked::Stripped(old_side) = marks.strip(edit.old_side) else { return None };
            mended.old_side = old_side;
            let removes = marks == Marks::Diff && edit.content.iter().any(|line| line.starts_with('-'));
            // Content with other numbers than the snippet's may start its lines with numbers of its own.
            let first = |lines: &[Line<'_>]| line_number(lines.get(non_blank_range(lines).start)?);
            let listed = first(edit.old_side).map(|first| first..=first.saturating_add(edit.old_side.len()));
            let is_foreign = listed.zip(first(edit.content)).is_some_and(|(listed, own)| !listed.contains(&own));
            match marks.strip(edit.content) {
                Unmarked::Absent => {}
                Unmarked::Stripped(content) if !removes && !is_foreign => mended.content = content,
                Unmarked::Stripped(_) | Unmarked::Unclear => return None,
            }
        }
        Deviation::Unremarked(end) => {
            let start = non_blank_range(edit.old_side).start;
            if edit.verbatim || snippet.lines()[end..].iter().any(|it| !it.is_empty() && edit.content.contains(it)) {
                return None;
            }
            mended.old_side.truncate(start + non_blank_range(&snippet.lines()[..end]).end);
        }
        Deviation::OtherLead if upsets_item(file, edit, found) => return None,
        Deviation::OtherLead if edit.is_insert() => return Some(mended).filter(|_| is_live(file, snippet, found)),
        Deviation::OtherLead => keep_lead(file, &mut mended.content, snippet, line)?,
        // With `scope_end` or a tail, the start of a header names all of it.
        Deviation::PartOfLine(ref place) if !edit.is_insert() => {
            let is_range = edit.is_range();
            return Some(mended).filter(|_| !is_range || (edit.source.scope_end && place.start == indent(line).len()));
        }
        Deviation::PartOfLine(ref place) => {
            let is_clear = stands_for_line(file, edit, line, place) && !upsets_item(file, edit, found);
            return is_clear.then_some(mended);
        }
    }
    Some(mended)
}

/// False where the locator names code, and the file has that code commented out: `launch()` is not `# launch()`.
pub fn is_live(file: &Haystack<'_>, locator: Pattern<'_>, found: &Fuzzy) -> bool {
    let own = LinePrefix::of(locator.first(), file.language);
    let is_commented = || LinePrefix::of(file.text.line(found.rows.start), file.language).is_comment;
    found.deviation != Deviation::OtherLead || own.is_comment || reads_as_prose(own.text) || !is_commented()
}

/// Whether the snippet lacks the dash of a YAML item, and the edit would move lines into the item or out of it.
///
/// ```text
/// - name: build      <- deleting the snippet `name: build`
///   run: make        <- would give this line to the item above
/// ```
fn upsets_item(file: &Haystack<'_>, edit: &TextEdit<'_>, found: &Fuzzy) -> bool {
    let text = file.text;
    let line = text.line(found.rows.start);
    let is_item = |line: &[u8]| trim(line).starts_with(b"- ");
    if file.language != Language::Yaml || !is_item(line) || edit.snippet.is_some_and(|it| is_item(it.first())) {
        return false;
    }
    let next = (found.rows.end..text.count()).map(|row| text.line(row)).find(|line| !is_blank(line));
    let goes_on = next.is_some_and(|next| depth(next) > depth(line));
    let is_range = edit.is_range();
    match edit.new_side() {
        None => goes_on,
        Some(content) if is_item(content.first()) => goes_on && edit.verb() == Verb::InsertAfter && !is_range,
        Some(content) if edit.verb() == Verb::InsertAfter && !is_range => depth(content.first()) != depth(line) + 2,
        Some(content) => edit.is_insert() || is_range || content.lines().len() > 1,
    }
}

/// Whether inserting beside the whole line is the same as inserting beside the matched part. It is not for `stop();` in
/// `if (done) stop();`.
fn stands_for_line(file: &Haystack<'_>, edit: &TextEdit<'_>, line: &[u8], place: &Range<usize>) -> bool {
    if matches!(file.language, Language::Markdown | Language::Rst) {
        return true;
    }
    let (head, part, foot) = (trim(&line[..place.start]), &line[place.clone()], trim(&line[place.end..]));
    let is_after = edit.verb() == Verb::InsertAfter;
    if is_after && matches!(part, [.., b'{' | b':']) && foot.is_empty() {
        return true;
    }
    let is_controlled = Role::of(head) != Role::Other && !head.first().is_some_and(u8::is_ascii_uppercase)
        || matches!(first_word(head), b"case" | b"default")
        || head.ends_with(b"=>")
        || head.ends_with(b" Then");
    let is_followed = (part.ends_with(b";") || foot.starts_with(b";"))
        && foot
            .iter()
            .position(|&byte| is_word_byte(byte))
            .is_some_and(|at| !file.language.may_end_in_comment(&foot[..at]));
    let is_nested = net_brackets(head) != 0 || head.contains(&b';');
    !(is_nested || is_controlled || (is_after && is_followed))
}

/// Gives the content's first line the bullet or comment opener that the file has and the snippet lacks. None if the
/// edit would turn a comment into code.
fn keep_lead(file: &Haystack<'_>, content: &mut [Line<'_>], snippet: Pattern<'_>, line: &[u8]) -> Option<()> {
    let (quoted, actual) = (LinePrefix::of(snippet.first(), file.language), LinePrefix::of(line, file.language));
    if actual.is_comment && !quoted.is_comment {
        // The comment must stay one, wherever in the content it went.
        let live =
            content.iter().map(|line| LinePrefix::of(line.as_bytes(), file.language)).filter(|it| !it.is_comment);
        let is_alone = snippet.lines().len() == 1 && !reads_as_prose(quoted.text);
        let mut code = live.filter(|it| !it.text.is_empty());
        if !code.all(|it| !is_alone && likeness(it.text, quoted.text) < 0.5) {
            return None;
        }
    }
    let Some(first) = content.get_mut(non_blank_range(content)).and_then(<[_]>::first_mut) else {
        return (quoted.is_comment == actual.is_comment).then_some(());
    };
    let own = LinePrefix::of(first.as_bytes(), file.language);
    if actual.is_comment && !quoted.is_comment && !own.is_comment {
        return None;
    }
    if own.marks == quoted.marks {
        *first = [indent(first.as_bytes()), actual.marks, own.text].concat().to_str_lossy().into_owned().into();
    }
    Some(())
}

/// The line with the content in place of the matched part. None if the content repeats the rest of the line, takes its
/// place, or would comment it out.
pub fn replace_part(file: &Haystack<'_>, edit: &TextEdit<'_>, row: usize, place: Range<usize>) -> Option<Vec<u8>> {
    let line = file.text.line(row);
    let (before, old, after) = (&line[..place.start], &line[place.clone()], &line[place.end..]);
    let new = match edit.new_side() {
        Some(content) if content.lines().len() == 1 => trim(content.first()),
        None if old.starts_with(b",") || old.ends_with(b",") => b"",
        _ => return None,
    };
    let stands_around = |at: usize| place.start.checked_sub(at).is_some_and(|start| line[start..].starts_with(new));
    if new.find_iter(old).any(stands_around) {
        return Some(line.to_vec());
    }
    let (head, foot) = (trim(before), trim(after));
    // An indented snippet stands for the start of a line: `    x = 1` is not in `log("x = 1")`.
    if !head.is_empty() && edit.snippet.is_some_and(|snippet| matches!(snippet.first(), [b' ', b' ', ..] | [b'\t', ..]))
    {
        return None;
    }
    let new = match foot {
        // The snippet stops short of the `;`, and the content does not.
        b";" | b"," if head.is_empty() && !old.ends_with(foot) => new.strip_suffix(foot).unwrap_or(new),
        _ => new,
    };
    // A deleted item takes its gap along.
    let after = if new.is_empty() && before.ends_with(b" ") { after.trim_ascii_start() } else { after };
    let gains = |has: &dyn Fn(&[u8]) -> bool| has(new) && !has(old);
    let is_worded = |rest: &[u8]| rest.iter().any(|&byte| is_word_byte(byte));
    let repeats = (!head.is_empty() && gains(&|it| it.starts_with(head)))
        || (!foot.is_empty() && gains(&|it| it.ends_with(foot)))
        || (!first_word(head).is_empty() && gains(&|it| first_word(it) == first_word(head)))
        || [head, foot].into_iter().any(|rest| is_worded(rest) && gains(&|it| it.contains_str(rest)));
    let swallows = !foot.is_empty() && gains(&|it| file.language.may_end_in_comment(&[before, it].concat()));
    let awaits_rest = matches!(old, [.., b'=' | b':']) || after.starts_with(b"(");
    let is_cut_off = awaits_rest && gains(&|it| leaves_no_place_for(it, after));
    (!repeats && !swallows && !is_cut_off).then(|| [before, new, after].concat())
}

/// Whether code ends so that the `rest` of a line cannot go on from it: `port = 443` before ` 80`, or `Error("a")` before
/// `(key)`.
fn leaves_no_place_for(code: &[u8], rest: &[u8]) -> bool {
    let Some(&last) = code.last().filter(|_| !is_blank(rest)) else { return false };
    let has_value = code.contains(&b'=') || code.contains_str(": ");
    let ends_value = has_value && (is_word_byte(last) || b")]}\"'`".contains(&last));
    let is_operator = is_among(last_word(code), "await not new mut");
    if rest.starts_with(b"(") { last == b')' } else { ends_value && !is_operator }
}

impl Mended<'_> {
    /// Gives both sides the file's typography: its quotes, dashes and spacing.
    fn retype(&mut self, actual: &[Line<'_>]) {
        let mut own: Vec<char> =
            self.old_side.iter().flat_map(|line| line.chars()).filter(|it| !it.is_ascii()).collect();
        own.sort_unstable();
        own.dedup();
        for mark in own.into_iter().filter(|&mark| !actual.iter().any(|line| line.contains(mark))) {
            let Some(plain) = plain_mark(mark) else { continue };
            for line in self.old_side.iter_mut().chain(&mut self.content).filter(|line| line.contains(mark)) {
                *line = line.replace(mark, plain).into();
            }
        }
        let with_text = self.old_side.iter_mut().filter(|line| !trim(line.as_bytes()).is_empty());
        for (quoted, actual) in with_text.zip(actual).filter(|(quoted, actual)| key(quoted) != key(actual)) {
            let is_carried = self.content.iter().any(|line| key(line) == key(quoted));
            let score = |line: &Line<'_>| (likeness(quoted.as_bytes(), line.as_bytes()) * 100.0) as u32;
            let replacement = self.content.iter().map(score).max().filter(|&best| best >= 50 && !actual.is_ascii());
            for line in &mut self.content {
                if key(line) == key(quoted) {
                    *line = with_key(line, key(actual));
                } else if !is_carried && replacement == Some(score(line)) {
                    *line = with_key(line, &with_marks_of(key(actual), key(quoted), key(line)));
                }
            }
            *quoted = with_key(quoted, key(actual));
        }
    }
}

fn key(line: &str) -> &str {
    line.trim_matches([' ', '\t'])
}

fn with_key(line: &str, key: &str) -> Line<'static> {
    format!("{}{key}", &line[..indent(line.as_bytes()).len()]).into()
}

/// `new`, with the typographic characters of `actual` in the parts that it shares with `quoted`.
fn with_marks_of(actual: &str, quoted: &str, new: &str) -> String {
    let [actual, quoted, mut new] = [actual, quoted, new].map(|line| line.chars().collect::<Vec<char>>());
    let compared = |other: &[char]| -> Vec<_> {
        similar::capture_diff_slices(Algorithm::Myers, &quoted, other).iter().map(|it| it.as_tag_tuple()).collect()
    };
    let unchanged: Vec<_> = compared(&new).into_iter().filter(|(tag, ..)| *tag == DiffTag::Equal).collect();
    for (tag, from, to) in compared(&actual).into_iter().rev() {
        let is_mark =
            tag != DiffTag::Equal && !actual[to.clone()].iter().chain(&quoted[from.clone()]).all(char::is_ascii);
        if let Some((_, kept, at)) =
            unchanged.iter().find(|(_, kept, _)| kept.start <= from.start && from.end <= kept.end)
            && is_mark
        {
            let start = at.start + from.start - kept.start;
            new.splice(start..start + from.len(), actual[to].iter().copied());
        }
    }
    new.into_iter().collect()
}
