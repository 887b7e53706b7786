//! The text around the patches of an answer, and the file that it names for the block below it.

pub mod caption;
pub mod competing;
pub mod file_names;
mod label;
pub mod think;
pub mod words;

use super::cursor::InputLine;
use file_names::{alone, file_names};
use label::label_fits;
use words::{has_word, phrases_of, words};

/// How many lines above a block may be the sentence that introduces it.
pub const NEAR: usize = 3;

/// What the prose since the last patch says.
#[derive(Default)]
pub struct Prose<'a> {
    /// Each line, and whether it stands in a fence.
    lines: Vec<(InputLine<'a>, bool)>,
    fence_label: Option<InputLine<'a>>,
    /// The last heading, which may stand above earlier blocks too.
    heading: Option<InputLine<'a>>,
}

pub enum NamedFile<'a> {
    /// On a line of its own.
    Plainly(InputLine<'a>),
    InASentence(InputLine<'a>),
    Unclear,
    Nothing,
}

impl<'a> Prose<'a> {
    pub fn note(&mut self, line: InputLine<'a>, is_fenced: bool) {
        self.lines.push((line, is_fenced));
        if !is_fenced && line.is_comment() {
            self.heading = Some(line);
        }
    }

    pub fn note_fence_label(&mut self, label: InputLine<'a>) {
        self.fence_label = Some(label);
    }

    pub fn pass_patch(&mut self) {
        self.lines.clear();
        self.fence_label = None;
    }

    pub fn upward(&self) -> impl Iterator<Item = InputLine<'a>> {
        self.lines.iter().rev().map(|&(line, _)| line)
    }

    /// Each line from the nearest up, and whether it stands in a fence.
    pub fn upward_with_fences(&self) -> impl Iterator<Item = (InputLine<'a>, bool)> {
        self.lines.iter().rev().copied()
    }

    /// The lines from the nearest up to the last code block.
    pub fn paragraphs_above(&self) -> impl Iterator<Item = InputLine<'a>> {
        self.upward_with_fences().map_while(|(line, is_fenced)| (!is_fenced).then_some(line))
    }

    pub fn heading(&self) -> Option<InputLine<'a>> {
        self.heading
    }

    /// `above` is the file of the block before.
    pub fn path(&self, above: Option<&str>) -> NamedFile<'a> {
        let nearest = self.upward().next().and_then(|line| Some(part(line, alone(line.text)?)));
        let labelled = || self.fence_label.and_then(|label| Some(part(label, file_names(label.text).next()?)));
        match nearest.or_else(labelled) {
            Some(path) => NamedFile::Plainly(path),
            None if above.is_some() && self.says_same_file() => NamedFile::Nothing,
            None => match self.path_in_a_title().unwrap_or_else(|| self.path_in_a_sentence(above)) {
                NamedFile::Nothing if above.is_some_and(|above| self.moves_on_from(above)) => NamedFile::Unclear,
                named => named,
            },
        }
    }

    /// Whether the text or the fence's language speaks of another file, without giving its path.
    fn moves_on_from(&self, above: &str) -> bool {
        let mut near = self.upward_with_fences().filter(|(_, is_fenced)| !is_fenced).take(NEAR);
        let is_other_language = |label: InputLine<'_>| {
            !label_fits(label.text, above) && !super::fence::is_document(above) && !has_word("sh bash", label.text)
        };
        near.any(|(line, _)| describes_another_file(line.text, above))
            || self.fence_label.is_some_and(is_other_language)
    }

    /// The lines that name files, with their distance from the block. A fence further up holds a sample,
    /// and the heading of an earlier section speaks of something else.
    fn naming(&self) -> impl Iterator<Item = (usize, InputLine<'a>)> {
        let mut section = usize::MAX;
        let lines = self.lines.iter().rev().enumerate().filter(move |&(_, &(line, is_fenced))| {
            let level = line.text.bytes().take_while(|&byte| byte == b'#').count();
            let is_heading = level > 0 && !is_fenced;
            let is_over = is_heading && level >= section;
            section = if is_heading { section.min(level) } else { section };
            !is_over
        });
        lines.filter_map(|(distance, &(line, is_fenced))| {
            let counts = (distance < NEAR || !is_fenced) && file_names(line.text).next().is_some();
            counts.then_some((distance, line))
        })
    }

    fn says_same_file(&self) -> bool {
        let is_only_a_path = |line: InputLine<'_>| title(line).is_some_and(|name| alone(line.text) == Some(name.text));
        let says_it =
            |line: InputLine<'_>| line.text.contains("n the same file") && file_names(line.text).next().is_none();
        self.upward().next().is_some_and(says_it) && !self.upward().any(is_only_a_path)
    }

    fn path_in_a_title(&self) -> Option<NamedFile<'a>> {
        let mut unlisted = self.naming().filter(|&(distance, _)| !self.is_listed(distance));
        let (distance, path) = unlisted.find_map(|(distance, line)| Some((distance, title(line)?)))?;
        let agrees = |line: InputLine<'_>| {
            file_names(line.text).all(|name| is_same(path.text, name) || is_compared(line.text, name))
        };
        Some(if self.upward().take(distance).all(agrees) { NamedFile::InASentence(path) } else { NamedFile::Unclear })
    }

    fn path_in_a_sentence(&self, above: Option<&str>) -> NamedFile<'a> {
        let Some((distance, sentence)) = self.naming().next() else { return NamedFile::Nothing };
        let Some(name) = only_name(sentence) else { return NamedFile::Unclear };
        let is_above = |name: &str| above.is_some_and(|above| is_same(above, name));
        let is_under_its_heading = self.heading.and_then(title).is_some_and(|path| is_above(path.text));
        let is_aside = is_compared(sentence.text, name.text);
        let is_alone = || self.naming().all(|(_, line)| file_names(line.text).all(is_above));
        match (is_under_its_heading, is_aside) {
            (true, _) if is_aside || is_above(name.text) => NamedFile::Nothing,
            (false, false) if above == Some(name.text) && is_alone() => NamedFile::Nothing,
            (false, false) if above != Some(name.text) && distance < NEAR => NamedFile::InASentence(name),
            _ => NamedFile::Unclear,
        }
    }

    /// Whether the line is one of several paths in a row, as in a list of the files that will change.
    fn is_listed(&self, distance: usize) -> bool {
        let is_item = |distance: usize| {
            let line = self.lines.iter().rev().nth(distance).map(|&(line, _)| line);
            line.is_some_and(|line| !line.is_comment() && title(line).is_some())
        };
        is_item(distance) && (is_item(distance + 1) || distance.checked_sub(1).is_some_and(is_item))
    }
}

/// Whether the sentence speaks of another file than `above`, without giving its path.
///
/// Below a block for `settings/dev.py`, "Now in the production settings file:" does. "At the top of the file:" and "In
/// the dev settings:" do not.
fn describes_another_file(sentence: &str, above: &str) -> bool {
    const FILES: &str = "file module script";
    // These name a file only at the end of a clause, and not in "the config loader".
    const KINDS: &str = "changelog config configuration docs documentation manifest migration readme settings \
                         stylesheet template tests workflow";
    const MOST_QUALIFIERS: usize = 3;
    let (text, own_words) = (phrases_of(sentence), words(above).collect::<Vec<_>>());
    let all: Vec<&str> = text.split_whitespace().collect();
    let is_own = |word: &&str| has_word(FILES, word) || own_words.iter().any(|own| word.starts_with(own.as_str()));
    (0..all.len()).any(|at| {
        let ends_clause = all.get(at + 1).is_some_and(|next| has_word(". too as", next));
        if !(has_word(FILES, all[at]) || has_word(KINDS, all[at]) && ends_clause) {
            return false;
        }
        let before = all[..at].iter().rev().take(MOST_QUALIFIERS + 1).take_while(|word| **word != ".");
        let Some(count) = before.into_iter().position(|word| has_word("the your our its another this that", word))
        else {
            return false;
        };
        let (article, description) = (all[at - count - 1], &all[at - count..=at]);
        let is_same = has_word("this that", article) || description.contains(&"same") || description.iter().all(is_own);
        article == "another" || !is_same
    })
}

pub fn part<'a>(line: InputLine<'a>, text: &'a str) -> InputLine<'a> {
    InputLine { text, start: line.start + line.text.find(text).unwrap_or(0) }
}

fn only_name(line: InputLine<'_>) -> Option<InputLine<'_>> {
    let mut names = file_names(line.text);
    let first = names.next()?;
    names.all(|other| other == first).then(|| part(line, first))
}

/// The file of a heading, or of a line that is only a path.
fn title(line: InputLine<'_>) -> Option<InputLine<'_>> {
    let name = only_name(line)?;
    let is_heading = line.is_comment() && !is_compared(line.text, name.text);
    (is_heading || alone(line.text) == Some(name.text)).then_some(name)
}

/// Whether `name` is `path`, perhaps without its first folders.
fn is_same(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|folders| folders.is_empty() || folders.ends_with('/'))
}

/// Whether `name`, a part of the sentence, is there only for comparison, as in "like `a.py`".
pub fn is_compared(sentence: &str, name: &str) -> bool {
    const LEADS: [&str; 10] = [
        " as in",
        " same as",
        " like",
        " like in",
        " unlike",
        " similar to",
        " to match",
        " matches",
        " used by",
        " see",
    ];
    const WORDS_BEFORE: usize = 6;
    let before = &sentence[..name.as_ptr().addr() - sentence.as_ptr().addr()];
    let start = before.rmatch_indices(' ').nth(WORDS_BEFORE).map_or(0, |(at, _)| at);
    let before = format!(" {}", &before[start..]).to_lowercase().replace('(', " ");
    let before = before.trim_end_matches(['`', '*', '"', '\'', ' ']);
    let before = before.strip_suffix(" the").unwrap_or(before);
    before.contains(" mirrors") || LEADS.iter().any(|lead| before.ends_with(lead))
}
