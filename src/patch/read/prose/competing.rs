//! Patches of one answer that are not meant to be applied together.

use super::file_names::file_names;
use super::words::{has_phrase, phrases_of};
use super::{NEAR, Prose};
use crate::patch::read::cursor::InputLine;
use crate::patch::read::diff::starts_a_commit;
use crate::patch::{FaultKind, Format, Patch, Span};

/// Above a patch, these offer it in place of an earlier one.
const CHOICES: &str = "alternatively|an alternative|alternative .|if you prefer|if you d rather|if you would rather|\
                       another option|another approach|another way|second option|second approach|option 2|option b|\
                       option two|approach 2|approach b|variant 2|variant b|solution 2|solution b|alternative 2|\
                       alternative b";
/// These take an earlier one back, unless the line also has one of [`ADDITIONS`].
const CORRECTIONS: &str = ". wait .|. actually .|oops|whoops|my mistake|made a mistake|scratch that|second thought|\
                           . correction .|ignore the previous|ignore the above|ignore the first|ignore that|disregard|\
                           this instead|these instead|this one instead|instead of the above|instead of the previous|\
                           instead of the first|replaces the previous|replaces the first|supersedes";
const NEW_VERSIONS: &str =
    "corrected version|corrected patch|corrected diff|revised version|revised patch|better version";
const ADDITIONS: &str = "also|too .|as well|forgot|missed|in addition";
/// These say so wherever they stand.
const EXCLUSIONS: &str = "pick one|choose one|apply only one|apply just one|apply one of|apply either|not both|\
                          not apply both|t apply both|do not do this|don t do this|not apply this|t apply this";

#[derive(Default)]
pub struct Competition {
    /// How many patches and code blocks have been read, and where the last one starts.
    count: usize,
    last_start: usize,
    first_format: Option<Format>,
    exclusion: Option<Span>,
    is_refused: bool,
}

impl Competition {
    /// Takes in the patch that starts at `first`. A code block has no format.
    pub fn note(&mut self, format: Option<Format>, first: Span, prose: &Prose<'_>, patch: &mut Patch<'_>) {
        let follows_a_patch = self.first_format.is_some();
        let is_mixed = self.first_format.zip(format).is_some_and(|(a, b)| (a == Format::Ap) != (b == Format::Ap));
        if is_mixed {
            self.refuse("one is AP and another is not", first.clone(), patch);
        }
        for (line, text) in self.new_prose(prose) {
            let is_corrected = has_phrase(&text, CORRECTIONS)
                || has_phrase(&text, NEW_VERSIONS) && file_names(line.text).next().is_none();
            if self.count > 0 && (has_phrase(&text, CHOICES) || starts_with_or(line.text)) {
                self.refuse("the text offers them as a choice", line.span(), patch);
            } else if follows_a_patch && is_corrected && !has_phrase(&text, ADDITIONS) {
                self.refuse("the text takes an earlier one back", line.span(), patch);
            } else if has_phrase(&text, EXCLUSIONS) {
                self.exclusion = Some(line.span());
            }
        }
        (self.count, self.last_start) = (self.count + 1, first.start);
        self.first_format = self.first_format.or(format);
    }

    pub fn finish(&mut self, prose: &Prose<'_>, patch: &mut Patch<'_>) {
        let below = self.new_prose(prose).into_iter().find(|(_, text)| has_phrase(text, EXCLUSIONS));
        if let Some(span) = below.map(|(line, _)| line.span()).or(self.exclusion.take()).filter(|_| self.count > 1) {
            self.refuse("the text says that not all of them are meant", span, patch);
        }
    }

    /// The titles and the last few lines since the patch above. A commit's message speaks of that commit alone.
    fn new_prose<'a>(&self, prose: &Prose<'a>) -> Vec<(InputLine<'a>, String)> {
        let lines = || prose.upward_with_fences().take_while(|(line, _)| line.start >= self.last_start);
        if lines().any(|(line, _)| starts_a_commit(line.text)) {
            return Vec::new();
        }
        // A sentence above an earlier code block speaks of that block.
        let paragraphs = lines().skip_while(|(_, is_fenced)| *is_fenced).take_while(|(_, is_fenced)| !is_fenced);
        let titles = lines().filter(|(line, is_fenced)| !is_fenced && line.text.starts_with(['#', '*']));
        let telling = paragraphs.take(NEAR).chain(titles).map(|(line, _)| line);
        // A line that is only a path, as above each of thousands of blocks, says nothing.
        let sentences = telling.filter(|line| line.text.contains([' ', ':']) || !line.text.contains(['.', '/']));
        sentences.map(|line| (line, phrases_of(line.text))).collect()
    }

    fn refuse(&mut self, why: &'static str, span: Span, patch: &mut Patch<'_>) {
        if !std::mem::replace(&mut self.is_refused, true) {
            patch.fault(FaultKind::Competing(why), span);
        }
    }
}

/// A small "or" may go on with the sentence of the line above, unless it stands alone.
fn starts_with_or(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    matches!((words.next(), words.next()), (Some("Or" | "OR"), _) | (Some("or"), None))
}
