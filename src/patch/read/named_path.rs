//! The file that prose names for the block below it.

use super::cursor::Line;
use super::prose::without_list_mark;

/// What the prose since the last patch says.
#[derive(Default)]
pub struct Mentions<'a> {
    /// The last lines, the nearest one last.
    lines: [Option<Line<'a>>; 3],
    fence_label: Option<Line<'a>>,
}

pub enum Named<'a> {
    /// On a line of its own.
    Plainly(Line<'a>),
    InASentence(Line<'a>),
    Several,
    Nothing,
}

impl<'a> Mentions<'a> {
    pub fn note(&mut self, line: Line<'a>) {
        self.lines = [self.lines[1], self.lines[2], Some(line)];
    }

    pub fn last(&self) -> Option<Line<'a>> {
        self.lines[2]
    }

    pub fn note_fence_label(&mut self, label: Line<'a>) {
        self.fence_label = Some(label);
    }

    /// `above` is the file of the block before.
    pub fn path(&self, above: Option<&str>) -> Named<'a> {
        let part = |line: Line<'a>, text: &'a str| Line { text, start: line.start + line.text.find(text).unwrap_or(0) };
        let nearest = self.lines[2].and_then(|line| Some(part(line, alone(line.text)?)));
        let labelled = || self.fence_label.and_then(|label| Some(part(label, file_names(label.text).next()?)));
        if let Some(path) = nearest.or_else(labelled) {
            return Named::Plainly(path);
        }
        for line in self.lines.iter().rev().flatten() {
            let mut names = file_names(line.text);
            let Some(first) = names.next() else { continue };
            return match (names.all(|other| other == first), above == Some(first)) {
                (true, true) => Named::Nothing,
                (true, false) => Named::InASentence(part(*line, first)),
                (false, _) => Named::Several,
            };
        }
        Named::Nothing
    }
}

/// The path that a line consists of, apart from Markdown, a label, a comment opener or a tag.
fn alone(line: &str) -> Option<&str> {
    let mut text = line.trim();
    for (opener, closer) in [("<!--", "-->"), ("/*", "*/"), ("<path>", "</path>"), ("<file>", "</file>")] {
        text = text.strip_prefix(opener).and_then(|text| text.strip_suffix(closer)).unwrap_or(text);
    }
    let text = without_list_mark(text.trim_start_matches(['#', ' '])).trim_start_matches("// ");
    let decoration = ['*', '`', '"', '\'', ' ', ':'];
    let is_label = |label: &str| {
        ["file", "filename", "path", "filepath"].contains(&&*label.trim_matches(decoration).to_lowercase())
    };
    let text = text.split_once(':').filter(|(label, _)| is_label(label)).map_or(text, |(_, path)| path);
    let path = text.trim_matches(decoration);
    let path = path
        .strip_prefix('[')
        .and_then(|link| link.split_once("]("))
        .map_or(path, |(name, _)| name.trim_matches(decoration));
    let is_path = match path.split_once(' ') {
        _ if path.contains(['`', '*', '<', '>', '"', '|', '?', ';', '=', ':']) || path.ends_with(['.', '!', ',']) => {
            false
        }
        Some((first_word, _)) => {
            let introduces = line.trim_end().ends_with(':') && !line.contains(['`', '*']);
            has_extension(path) && !introduces && !path.contains(", ") && !starts_a_sentence(first_word)
        }
        // A single word may be a heading.
        None => path.contains(['/', '.']) || path.ends_with("file") || (path == line.trim() && is_plain_name(path)),
    };
    is_path.then_some(path)
}

pub fn is_bare_path(line: &str) -> bool {
    alone(line).is_some_and(|path| path == line.trim() && file_names(path).next() == Some(path))
}

/// `LICENSE` and `configure` are names, but not `Next`, or the label of a fence that was copied as text.
fn is_plain_name(word: &str) -> bool {
    let labels =
        "bash c cpp diff go java javascript js json markdown plaintext python ruby rust sh text ts typescript yaml";
    let is_one_case = !word.contains(char::is_lowercase) || !word.contains(char::is_uppercase);
    word.contains(char::is_alphanumeric) && is_one_case && !labels.split(' ').any(|label| label == word)
}

fn starts_a_sentence(word: &str) -> bool {
    let words = "a add also and change create edit file finally first fix for here here's i i'll in let's make modify new \
                 next now replace the then this to update we";
    let is_verb = !word.contains('/') && (word.ends_with("ing") || word.ends_with("ed"));
    is_verb || !word.contains(char::is_alphanumeric) || words.split(' ').any(|known| word.eq_ignore_ascii_case(known))
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|first: char| first.is_ascii_alphabetic())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// The words of a sentence that name files. `self.name` and `e.g.` do not, so without a folder only
/// well-known extensions count.
fn file_names(sentence: &str) -> impl Iterator<Item = &str> {
    const EXTENSIONS: &str = "bat c cc cfg cjs conf cpp cs css csv dart env ex go gradle h hpp hs html ini java js json jsx kt lua \
                              md mjs php pl proto ps1 py r rb rs rst scala scss sh sql svelte swift tex tf toml ts tsx txt vue \
                              xml yaml yml zig";
    let words = sentence.split(|letter: char| letter.is_whitespace() || "`*\"'(),:;=<>".contains(letter));
    words.map(|word| word.trim_end_matches('.')).filter(|word| {
        let is_known = || {
            word.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.split(' ').any(|known| known == extension))
        };
        !word.starts_with("//") && has_extension(word) && (word.contains('/') || is_known())
    })
}
