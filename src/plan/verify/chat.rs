//! No chat is left in the code.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::site::Site;
use super::source::SourceLine;
use super::{EditKind, Flaw, Objection};
use crate::syntax::{Language, first_word, is_among};
use crate::text::{Fence, is_blank, trim};

pub fn check(site: &Site<'_>) -> Option<Objection> {
    // Chat starts in column 0 of the patch, also where the content was moved afterwards.
    let is_suspect = |text: &&[u8]| {
        text.first().is_some_and(|first| !matches!(first, b' ' | b'\t' | b'a'..=b'z' | b'}' | b'/' | b'#'))
    };
    let suspects: HashSet<&[u8]> = content(site).filter(is_suspect).map(trim).collect();
    if suspects.is_empty() {
        return None;
    }
    let is_foreign = |line: &SourceLine<'_>| {
        !site.language.is_comment(line.trimmed) && site.after.is_code(*line) && !site.before.has(*line)
    };
    let lines = site.added().filter(|line| suspects.contains(line.trimmed));
    if let Some(line) = diff_lines(site, lines.clone()).find(is_foreign).filter(|_| !holds_diffs(site)) {
        return Some(site.object(Flaw::DiffMark(line.shown()), line.rows()));
    }
    let is_chat = |line: &SourceLine<'_>| match is_text(site.language) {
        true => fences_file(site, *line) || introduces_nothing(site, *line) || trails_markup(site, *line),
        false => fence(*line).is_some() || is_rule(site, *line) || is_sentence(line.trimmed, trails(site, *line)),
    };
    let line = lines.filter(is_chat).find(is_foreign)?;
    Some(site.object(Flaw::Chat(line.shown()), line.rows()))
}

/// The content as the patch has it, without blank lines.
fn content<'a>(site: &Site<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    site.edit.source.content.lines.iter().map(|line| line.as_bytes()).filter(|line| !is_blank(line))
}

fn is_text(language: Language) -> bool {
    language.is_prose() || matches!(language, Language::Html | Language::Xml)
}

fn fence(line: SourceLine<'_>) -> Option<Fence<'_>> {
    Fence::parse(line.trimmed.to_str().ok()?)
}

/// Those of the lines that carry the mark of a diff or of a conflict.
fn diff_lines<'a>(
    site: &Site<'a>,
    lines: impl Iterator<Item = SourceLine<'a>>,
) -> impl Iterator<Item = SourceLine<'a>> {
    let is_text = is_text(site.language);
    let (has_plus, is_all_plus) = (content(site).any(has_plus_mark), content(site).all(has_plus_mark));
    // In these a dash also starts a list item, an optional command or a vendor's property.
    let has_own_dashes = is_text || matches!(site.language, Language::Yaml | Language::Makefile | Language::Css);
    let old = site.before.lines(site.old.clone()).filter(|line| line.has_words());
    let replaced: HashSet<&[u8]> = old.map(|line| line.trimmed).collect();
    lines.filter(move |line| match line.trimmed {
        [b'-', rest @ ..] => (has_plus || !has_own_dashes) && replaced.contains(trim(rest)),
        // A bullet.
        [b'+', b' ', next, ..] if is_text && *next != b' ' => false,
        [b'+', ..] => has_plus_mark(line.trimmed) && (is_all_plus || !is_text),
        text => !is_text && ["<<<<<<< ", ">>>>>>> ", "@@ -"].iter().any(|mark| text.starts_with(mark.as_bytes())),
    })
}

/// `+ (id)init` is Objective-C, and `+---+` a table.
fn has_plus_mark(line: &[u8]) -> bool {
    line.starts_with(b"+") && !matches!(line[1..], [b'+' | b'-' | b'=' | b'(', ..] | [b' ', b'(', ..])
}

/// Whether the file has lines like those of a diff already, or the content shows one as a sample.
fn holds_diffs(site: &Site<'_>) -> bool {
    is_text(site.language) && content(site).any(|line| line.starts_with(b"```"))
        || site.before.all().any(|old| old.text.starts_with(b"+") || old.text.starts_with(b"@@ "))
}

/// A rule at the end of the content. It may also close front matter, or start the YAML document that follows.
fn is_rule(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let is_marks =
        matches!(line.trimmed, [mark @ (b'-' | b'*' | b'_'), _, _, ..] if line.trimmed.iter().all(|byte| byte == mark));
    let is_last = site.last_new.is_some_and(|last| last.row == line.row);
    let starts_document =
        site.language == Language::Yaml && site.is_insert() && site.below.is_some_and(|below| below.depth() == 0);
    is_marks && is_last && !starts_document && content(site).next() != Some(line.trimmed)
}

/// "Next, update the handler:", also in bold, in a numbered list or in another script.
///
/// A line that `trails` the content needs no full stop, or else no third word.
fn is_sentence(text: &[u8], trails: bool) -> bool {
    let Ok(text) = text.to_str() else { return false };
    let is_bold =
        text.starts_with("**") && text.trim_end_matches(':').ends_with("**") && text.contains(char::is_alphabetic);
    let text = text.trim_start_matches(|mark: char| mark.is_ascii_digit()).trim_start_matches(". ");
    let outside_code: String = text.split('`').step_by(2).collect();
    let mut letters = text.chars();
    let starts_well = letters.next().is_some_and(|first| first.is_alphabetic() && !first.is_lowercase())
        && letters.next().is_some_and(|second| !second.is_uppercase());
    let is_wordy = text.split(' ').count() >= 3 || text.ends_with(['：', '。']);
    let has_code = outside_code.contains(['=', ';', '{', '}', '$', '"', '[', '<', '#'])
        || outside_code.contains(": ")
        || outside_code.contains(" :");
    let is_call = text.as_bytes()[first_word(text.as_bytes()).len()..].starts_with(b"(")
        || text.split(' ').next().is_some_and(|word| word.contains('.'));
    let is_ended = text.ends_with([':', '.', '!', '?', '：', '。']);
    let is_plain = trails
        && (is_wordy && outside_code.chars().all(|it| it.is_alphabetic() || it == ' ')
            || text.contains(' ') && text.ends_with(':'));
    is_bold || starts_well && !has_code && !is_call && (is_wordy && is_ended || is_plain)
}

/// Whether the line is the content's last, below a blank one: the place of a remark between two edits.
fn trails(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let is_last = site.after.lines(line.row + 1..site.new.end).next().is_none();
    is_last && line.row > site.new.start + 1 && is_blank(site.after.rows.line(line.row - 1))
}

/// In HTML or XML, a rule, a bold line or an introduction that trails the last tag.
fn trails_markup(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let follows_tag =
        site.after.lines(site.new.start..line.row).next_back().is_some_and(|it| it.trimmed.ends_with(b">"));
    let is_marked = line.trimmed.starts_with(b"**") || line.trimmed.ends_with(b":");
    let is_chat = is_rule(site, line) || is_marked && is_sentence(line.trimmed, true);
    !site.language.is_prose() && trails(site, line) && follows_tag && is_chat
}

/// A document whose first line opens a fence that its last line closes.
fn fences_file(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let Some(opener) = fence(line).filter(|_| site.edit.kind == EditKind::WholeFile) else { return false };
    let mut lines = site.after.all();
    let is_first = lines.next().is_some_and(|first| first.row == line.row);
    let is_closed = lines.next_back().and_then(fence).is_some_and(|last| last.closes(opener));
    let is_sample = site.language == Language::Markdown && !matches!(opener.label, "markdown" | "md");
    is_first && is_closed && !is_sample
}

/// In a document, a last paragraph such as "Next, update the usage:" with no list or sample below it.
fn introduces_nothing(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let leads_on = is_among(first_word(line.trimmed), "Next Now Then Finally Also And") && line.trimmed.ends_with(b":");
    let is_introduced = |below: SourceLine<'_>| {
        below.depth() > 0 || !below.trimmed[0].is_ascii_alphabetic() && below.trimmed[0] != b'#'
    };
    leads_on && !line.trimmed.ends_with(b"::") && trails(site, line) && !site.below.is_some_and(is_introduced)
}
