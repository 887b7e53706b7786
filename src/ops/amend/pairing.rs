//! Which edit of a new answer stands for which edit of the kept patch.

use std::collections::BTreeSet;

use super::KeptPatch;
use crate::patch::{Action, Locator, Patch, Span, Value, Verb};
use crate::syntax;

/// From this share of common letter pairs, two texts are tries at the same thing.
const ALIKE: f64 = 0.6;
/// From this share, they differ only in a word or a sign.
const REWORDED: f64 = 0.8;

/// An edit, without its layout.
pub struct EditSummary {
    pub number: usize,
    pub path: String,
    /// The edits of several paths under one FILE share it.
    span: Span,
    kind: EditClass,
    /// Its lines, with the tail or `scope_end`.
    snippet: String,
    content: String,
    /// The file that a MOVE names.
    destination: Option<String>,
    /// All of it, less the IDs.
    written: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EditClass {
    Insert,
    Replace,
    WholeFile,
    Other,
}

pub fn summaries(text: &str, patch: &Patch<'_>) -> Vec<EditSummary> {
    let value = |value: &Value<'_>| tidy(value.lines.iter().map(|line| &**line));
    let locator = |locator: &Locator<'_>| match locator {
        Locator::Text(lines) => value(lines),
        Locator::Start => "\n^\n".into(),
        Locator::End => "\n$\n".into(),
    };
    let mut summaries = Vec::new();
    for (number, block, edit) in patch.edits() {
        let (kind, snippet, content) = match &edit.action {
            Action::Lines(edit) => {
                let is_insert = matches!(edit.verb, Verb::InsertAfter | Verb::InsertBefore);
                let end = edit.tail.as_ref().map_or(String::new(), locator) + if edit.scope_end { "…\n" } else { "" };
                (
                    if is_insert { EditClass::Insert } else { EditClass::Replace },
                    locator(&edit.snippet) + &end,
                    value(&edit.content),
                )
            }
            Action::Create { content, .. } | Action::Recreate { content } | Action::CodeBlock { content, .. } => {
                (EditClass::WholeFile, String::new(), value(content))
            }
            _ => (EditClass::Other, String::new(), String::new()),
        };
        let written = tidy(text.get(edit.span.clone()).unwrap_or_default().lines().map(without_id));
        let path = block.path.replace('\\', "/").trim_start_matches("./").to_owned();
        let destination = edit.action.destination().and_then(|it| it.path.as_deref()).map(str::to_owned);
        summaries.push(EditSummary {
            number,
            path,
            span: edit.span.clone(),
            kind,
            snippet,
            content,
            destination,
            written,
        });
    }
    summaries
}

/// The trimmed lines that have text, each between line breaks, so that `contains` finds whole lines. No line gives "".
fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty()));
    if lines.is_empty() { String::new() } else { format!("\n{}\n", lines.join("\n")) }
}

fn without_id(line: &str) -> &str {
    let is_id = |word: &str| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    line.split_once(' ').filter(|(word, _)| is_id(word)).map_or(line, |(_, rest)| rest)
}

fn holds(text: &str, part: &str) -> bool {
    !part.is_empty() && text.contains(part)
}

fn likeness(new: &str, old: &str) -> f64 {
    // What was cut off may stop within a line.
    if holds(new, old.trim_end()) || holds(old, new) {
        1.0
    } else if new.is_empty() || old.is_empty() {
        0.0
    } else {
        strsim::sorensen_dice(new, old)
    }
}

impl EditSummary {
    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn repeats(&self, old: &Self) -> bool {
        self.path == old.path && self.written == old.written && self.content == old.content
    }

    /// Whether it makes the same change with more context: `f(a)` to `f(b)` widens `a` to `b`.
    fn widens(&self, part: &Self) -> bool {
        let around = |whole: &str, part: &str| {
            let (before, after) = whole.split_once(part.trim()).filter(|_| !part.is_empty())?;
            Some((before.to_owned(), after.to_owned()))
        };
        around(&self.snippet, &part.snippet).is_some_and(|it| Some(it) == around(&self.content, &part.content))
    }

    /// Whether it is about the same thing as a failed edit: it has half of its words, moves lines to the same
    /// file, or quotes a line that the follow-up `told` showed.
    pub fn bears_on(&self, failed: &Self, told: &str) -> bool {
        let (own, other) = (self.words(), failed.words());
        let shares_words = own.intersection(&other).count() * 2 >= other.len().max(1);
        let shares_destination = self.destination.is_some() && self.destination == failed.destination;
        let has_words = |line: &&str| line.contains(char::is_alphanumeric);
        let was_shown = |line: &str| told.lines().any(|shown| shown.trim() == line);
        let quotes_followup = self.snippet.lines().filter(has_words).any(was_shown);
        self.path == failed.path && (shares_words || shares_destination || quotes_followup)
    }

    /// Whether the old edit was cut off, and this one seems to be only its continuation: it lacks most of the old
    /// lines.
    fn lacks_start_of(&self, old: &Self, kept: &KeptPatch) -> bool {
        if !kept.cut.contains(&old.number) {
            return false;
        }
        let mut lines = Vec::from_iter(old.content.lines().filter(|line| line.contains(char::is_alphanumeric)));
        // The last one may stop short.
        lines.pop();
        let own = BTreeSet::from_iter(self.content.lines());
        let repeated = lines.iter().filter(|line| own.contains(*line)).count();
        lines.len() >= 2 && !own.contains(lines[0]) && repeated * 2 < lines.len()
    }

    fn words(&self) -> BTreeSet<&[u8]> {
        [&self.snippet, &self.content].into_iter().flat_map(|text| syntax::words(text.as_bytes())).collect()
    }

    /// How much it looks like another try at a failed edit: 0 for not at all, and above 1 where all of it does.
    fn corrects(&self, failed: &Self) -> f64 {
        let (snippet, content) = (likeness(&self.snippet, &failed.snippet), likeness(&self.content, &failed.content));
        let has_same_content = !self.content.is_empty() && self.content == failed.content;
        let is_file_operation = |summary: &Self| matches!(summary.kind, EditClass::WholeFile | EditClass::Other);
        if self.file_name() != failed.file_name() {
            return if has_same_content { 0.5 } else { 0.0 };
        }
        // Two files of one name are two edits, unless they agree in all else.
        let bonus = if self.path == failed.path { 0.5 } else { 0.0 };
        let is_alike = snippet >= ALIKE && (content >= ALIKE || failed.content.is_empty());
        if has_same_content || is_alike || self.widens(failed) {
            1.0 + snippet + content + bonus
        } else if self.path == failed.path && (is_file_operation(self) || is_file_operation(failed)) {
            0.9
        } else {
            Some(snippet.max(content)).filter(|&best| best >= ALIKE && self.path == failed.path).unwrap_or(0.0)
        }
    }

    /// Whether it makes the same change as an edit that did not fail, perhaps written differently.
    fn covers(&self, sound: &Self) -> bool {
        let shares_target = holds(&self.snippet, &sound.snippet) || holds(&sound.snippet, &self.snippet);
        let is_alike = || likeness(&self.content, &sound.content) >= ALIKE;
        let has_same_work = match (self.kind, sound.kind) {
            (EditClass::Other, EditClass::Other) => true,
            (EditClass::Replace, EditClass::Replace) if shares_target => true,
            _ => holds(&self.content, &sound.content) || (shares_target && is_alike()),
        };
        self.path == sound.path && has_same_work
    }

    /// Whether it inserts nearly the same lines at the same place, which may be meant in their stead or beside them.
    pub fn rewords(&self, other: &Self) -> bool {
        let are_inserts = self.kind == EditClass::Insert && other.kind == EditClass::Insert;
        let is_same_place = self.path == other.path && self.snippet == other.snippet;
        let threshold = || if self.words().is_superset(&other.words()) { ALIKE } else { REWORDED };
        are_inserts && is_same_place && (threshold()..1.0).contains(&likeness(&self.content, &other.content))
    }

    /// Whether it has the very content of another edit.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content == other.content
    }

    /// Whether it replaces all that a sound edit replaces.
    pub fn redoes(&self, sound: &Self) -> bool {
        let takes_its_lines = sound.kind == EditClass::Replace && holds(&self.snippet, &sound.snippet);
        self.path == sound.path
            && (self.kind == EditClass::WholeFile || (self.kind == EditClass::Replace && takes_its_lines))
    }
}

/// The kept edits, by number, for which the new answer has one. Each new edit stands for one kept edit, since
/// edits of one patch are often alike. Only a whole file stands for all edits to it.
#[derive(Default)]
pub struct Pairing {
    /// Sound edits that it has again, word for word.
    pub repeated: BTreeSet<usize>,
    /// Sound edits that it has again in any form.
    pub covered: BTreeSet<usize>,
    /// Failed edits for which it has another try.
    pub corrected: BTreeSet<usize>,
    /// How many of its edits leave no doubt that they are such a try.
    pub plain_corrections: usize,
    /// Failed edits that nothing resembles, but for which it has some other edit in their file that may stand for them.
    pub replaced: BTreeSet<usize>,
}

impl Pairing {
    /// `told` is the follow-up that the new answer replies to.
    pub fn of(new: &[EditSummary], old: &[EditSummary], kept: &KeptPatch, told: &str) -> Self {
        let (failed, sound): (Vec<_>, Vec<_>) = old.iter().partition(|edit| kept.failed.contains(&edit.number));
        let (mut pairing, mut free) = (Self::default(), Vec::from_iter(new));
        pairing.repeated = take_pairs(&mut free, sound.iter().copied(), EditSummary::repeats);
        pairing.pair_corrections(&mut free, &failed, kept);
        let whole = Vec::from_iter(failed.iter().copied().filter(|edit| !kept.cut.contains(&edit.number)));
        pairing.corrected.extend(struck_off(new, &whole, &sound));
        let open = sound.iter().copied().filter(|edit| !pairing.repeated.contains(&edit.number));
        pairing.covered = &take_pairs(&mut free, open, EditSummary::covers) | &pairing.repeated;
        let open = failed.iter().copied().filter(|edit| !pairing.corrected.contains(&edit.number));
        // The model may have forgotten a failed edit, so a new one replaces it only if they are related. If it is the only
        // one, a word in common is enough.
        let is_alone = failed.len() == 1;
        let replaces = |new: &EditSummary, old: &EditSummary| {
            new.bears_on(old, told) || is_alone && new.path == old.path && !new.words().is_disjoint(&old.words())
        };
        pairing.replaced = take_pairs(&mut free, open, replaces);
        let is_new = |edit: &&EditSummary| !sound.iter().any(|sound| edit.repeats(sound));
        for whole in new.iter().filter(|edit| edit.kind == EditClass::WholeFile).filter(is_new) {
            pairing.covered.extend(sound.iter().filter(|edit| edit.path == whole.path).map(|edit| edit.number));
            let rewritten = failed.iter().filter(|edit| edit.path == whole.path && !whole.lacks_start_of(edit, kept));
            pairing.corrected.extend(rewritten.map(|edit| edit.number));
        }
        pairing
    }

    /// The most alike first.
    fn pair_corrections(&mut self, free: &mut Vec<&EditSummary>, failed: &[&EditSummary], kept: &KeptPatch) {
        let pairs = free.iter().flat_map(|new| {
            let open = failed.iter().filter(|old| !new.lacks_start_of(old, kept));
            open.map(|old| (new.corrects(old), new.number, old.number))
        });
        // The edits that follow a cut one are often like it, so it takes more than a likeness to stand for it.
        let threshold = |old: &usize| if kept.cut.contains(old) { 0.89 } else { 0.0 };
        let mut pairs = Vec::from_iter(pairs.filter(|(score, _, old)| *score > threshold(old)));
        pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
        for (score, new, old) in pairs {
            if let Some(at) = free.iter().position(|edit| edit.number == new)
                && self.corrected.insert(old)
            {
                free.remove(at);
                self.plain_corrections += usize::from(score > 1.0);
            }
        }
    }
}

/// The failed edits that the model dropped on purpose. One edit under `FILE a.py b.py` failed for `b.py`, and the new
/// answer repeats it for `a.py` alone.
fn struck_off(new: &[EditSummary], failed: &[&EditSummary], sound: &[&EditSummary]) -> Vec<usize> {
    let is_struck_off = |failed: &EditSummary| {
        let is_sibling = |sound: &EditSummary| sound.span == failed.span && !sound.span.is_empty();
        sound.iter().any(|sound| is_sibling(sound) && new.iter().any(|new| new.repeats(sound)))
    };
    failed.iter().filter(|failed| is_struck_off(failed)).map(|failed| failed.number).collect()
}

/// Pairs each old edit with the first of `free` that fits, and removes that from `free`. Gives the paired old numbers.
fn take_pairs<'a>(
    free: &mut Vec<&EditSummary>,
    old: impl Iterator<Item = &'a EditSummary>,
    fits: impl Fn(&EditSummary, &EditSummary) -> bool,
) -> BTreeSet<usize> {
    let mut paired = BTreeSet::new();
    for old in old {
        if let Some(at) = free.iter().position(|new| fits(new, old)) {
            free.remove(at);
            paired.insert(old.number);
        }
    }
    paired
}
