//! The file that prose names for a plain code block, and what it says the block is.

use super::file_names::{alone, file_names, is_bare_path};
use super::label::label_fits;
use super::words::{has_word, words};
use super::{NEAR, Prose, is_compared, part};
use crate::patch::IfMissing;
use crate::patch::read::cursor::InputLine;
use crate::syntax::Language;

/// How many lines above a block its heading may stand.
const SECTION_LINES: usize = 40;

const CREATES: &str = "create save write put paste";
const CHANGES: &str = "add append insert replace change update modify edit rewrite become becomes";
const RUNS: &str = "run running rerun execute try";
const SAMPLES: &str = "before currently example examples original output outputs prints result traceback usage";
const WHOLE: &str = "new full complete entire whole here";
const CHANGED: &str = "updated final fixed corrected revised modified after should";
const HEDGES: &str = "can could might may optional optionally not t";
const FILLERS: &str =
    "a also and code content contents details file finally for is lastly next now of s summary the then version your";

pub enum Caption<'a> {
    File {
        path: InputLine<'a>,
        if_missing: IfMissing,
        is_title: bool,
    },
    /// It asks for a change, and names several files.
    Unclear(InputLine<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockPurpose {
    /// "Create `a.py`:", "Here is the full `a.py`:"
    File,
    /// "Add this to `a.py`:"
    Change,
    /// "Run `a.py` like so:"
    Sample,
}

/// The caption of the block whose fence has `label` and whose text starts with `first`.
pub fn find<'a>(prose: &Prose<'a>, label: InputLine<'a>, first: Option<InputLine<'a>>) -> Option<Caption<'a>> {
    // Our own prompt puts notes such as `(no final newline)` between a heading and its block.
    let is_note = |line: &InputLine<'_>| line.text.starts_with('(') && line.text.trim_end().ends_with(')');
    let intro = prose.paragraphs_above().find(|line| !is_note(line));
    let caption = match intro.and_then(|line| of_line(line, label.text)) {
        Some(caption) => caption?,
        None => of_label(label, intro)
            .or_else(|| of_section(prose, intro?, label.text))
            .or_else(|| of_comment(first?, intro))?,
    };
    match caption {
        Caption::File { path, .. } if is_command(label.text, first.map_or("", |line| line.text), path.text) => None,
        caption => Some(caption),
    }
}

/// Whether the line is a heading or a bold line that holds only a file's path.
pub fn is_title(line: InputLine<'_>) -> bool {
    line.text.starts_with(['#', '*']) && !line.text.starts_with("* ") && alone(line.text).is_some_and(is_bare_path)
}

/// A fence such as ` ```js title="app.js" `.
fn of_label<'a>(label: InputLine<'a>, intro: Option<InputLine<'a>>) -> Option<Caption<'a>> {
    // `dockerfile` and `makefile` name a language.
    let name = file_names(label.text).find(|name| name.contains(['.', '/']))?;
    captioned(part(label, name), intro.and_then(|line| purpose(line.text, "")).unwrap_or(BlockPurpose::File), true)
}

/// A first line such as `// src/app.js`. Samples start so too, mostly with a bare name, so that alone makes no file.
fn of_comment<'a>(first: InputLine<'a>, intro: Option<InputLine<'a>>) -> Option<Caption<'a>> {
    let path =
        alone(first.text).filter(|path| first.text.starts_with(['#', '/', '<']) && *path != first.text.trim())?;
    let usual = if path.contains('/') { BlockPurpose::File } else { BlockPurpose::Change };
    let stated = intro.and_then(|line| purpose(line.text, "")).unwrap_or(usual);
    captioned(part(first, path), stated, true).filter(|_| is_bare_path(path))
}

fn captioned(path: InputLine<'_>, purpose: BlockPurpose, is_title: bool) -> Option<Caption<'_>> {
    let if_missing = match purpose {
        BlockPurpose::File => IfMissing::Create,
        BlockPurpose::Change => IfMissing::Refuse,
        BlockPurpose::Sample => return None,
    };
    Some(Caption::File { path, if_missing, is_title })
}

/// None if the line says nothing of a file, and `Some(None)` if it announces a sample.
fn of_line<'a>(line: InputLine<'a>, label: &str) -> Option<Option<Caption<'a>>> {
    if let Some(path) = alone(line.text).filter(|path| is_path(path, line.text)) {
        // `### os.path.join` and `### async/await` are no files, unless the project has them.
        let is_sure = file_names(path).next().is_some()
            || path.starts_with('.') && path.len() > 2 && is_settings_label(label)
            || path.rsplit_once('.').is_some_and(|(_, extension)| extension == label)
            || path.contains('/') && Language::of_label(label) == Some(Language::Bash);
        let if_missing = if is_sure { IfMissing::Create } else { IfMissing::Ignore };
        return Some(Some(Caption::File { path: part(line, path), if_missing, is_title: true }));
    }
    let names_in = |text: &'a str| file_names(text).filter(move |name| !is_compared(text, name));
    let sentences: Vec<&str> = line.text.split_inclusive(". ").collect();
    let sentence = *sentences.iter().rfind(|sentence| names_in(sentence).next().is_some())?;
    let name = names_in(sentence).next()?;
    let is_title = line.is_comment() || bold_start(line.text).is_some_and(|bold| bold.contains(name));
    let is_filler = |word: String| [FILLERS, WHOLE, CHANGED].iter().any(|it| has_word(it, &word));
    let is_bare = words(&sentence.replace(name, "")).filter(|word| word.parse::<u8>().is_err()).all(is_filler);
    let stated = purpose(sentence, name).or((is_title || is_bare).then_some(BlockPurpose::File))?;
    let last = sentences.last().filter(|last| **last != sentence);
    if stated == BlockPurpose::Sample || last.is_some_and(|last| purpose(last, "") == Some(BlockPurpose::Sample)) {
        return Some(None);
    }
    // In "Create `a.py`, which `b.py` imports", the verb says which one is meant.
    let (before, after) = sentence.split_once(name)?;
    let is_object = words(before).last().is_some_and(|word| has_word(CREATES, &word) || word == "file")
        && words(after).next().is_none_or(|word| !has_word("and or", &word));
    if !is_object && names_in(sentence).any(|other| other != name) {
        return Some(Some(Caption::Unclear(line)));
    }
    Some(captioned(part(line, name), stated, is_title))
}

/// The bold words that a line starts with, as in "**app.js** - the server".
fn bold_start(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|mark: char| mark.is_ascii_digit() || matches!(mark, '.' | ' '));
    unnumbered.strip_prefix("**")?.split("**").next()
}

/// Whether a block with this label could be a dotfile. Under `### .length`, one labelled `js` is not.
fn is_settings_label(label: &str) -> bool {
    use Language::{Bash, Ini, Json, Jsonc, Toml, Yaml};
    matches!(Language::of_label(label), None | Some(Bash | Ini | Json | Jsonc | Toml | Yaml))
}

/// Whether all that stands `alone` on the line is a path, and not a folder, a web address or a phrase such as "Running a.py".
fn is_path(path: &str, line: &str) -> bool {
    let is_phrase = path.contains(' ') && (purpose(path, "").is_some() || !line.starts_with(['#', '*', '`']));
    !path.ends_with('/') && !is_phrase && !line.contains("://")
}

/// The caption further up that the block still stands under, as the second does in
/// "In `a.py`, replace: (block) with: (block)".
fn of_section<'a>(prose: &Prose<'a>, intro: InputLine<'a>, label: &str) -> Option<Caption<'a>> {
    let (mut is_first, mut level) = (true, usize::MAX);
    let further_up = prose.upward_with_fences().take(SECTION_LINES).chain([(intro, true)]);
    for (distance, (line, is_fenced)) in further_up.chain(prose.heading().map(|line| (line, false))).enumerate() {
        let own_level = Some(line.text.bytes().take_while(|&byte| byte == b'#').count()).filter(|&count| count > 0);
        if is_fenced || own_level.map_or(level < usize::MAX, |own| own >= level) {
            is_first = false;
            continue;
        }
        let Some(caption) = of_line(line, label) else {
            (level, is_first) = (own_level.unwrap_or(level), is_first && own_level.is_none());
            continue;
        };
        let Caption::File { path, if_missing, is_title } = caption? else { return None };
        let goes_on = words(intro.text).next().is_some_and(|word| has_word("with to into", &word))
            && words(intro.text).all(|word| has_word("with to into this the following", &word));
        let if_missing = match purpose(intro.text, "").or(goes_on.then_some(BlockPurpose::Change)) {
            _ if !label_fits(label, path.text) || !is_title && distance > NEAR => return None,
            Some(BlockPurpose::Sample) => return None,
            _ if is_first && (is_title || distance < 2) => if_missing,
            None => return None,
            Some(_) if if_missing == IfMissing::Ignore => if_missing,
            Some(_) => IfMissing::Refuse,
        };
        return Some(Caption::File { path, if_missing, is_title });
    }
    None
}

/// What a sentence says of the block below it, and of the file `name`. With no name, all of it counts as standing
/// before one.
fn purpose(sentence: &str, name: &str) -> Option<BlockPurpose> {
    // Words in backticks are code.
    let plain_words = |text: &str| -> Vec<String> {
        let plain = text.split(' ').filter(|word| !word.contains('`') && file_names(word).next().is_none());
        plain.flat_map(words).filter(|word| word.parse::<u8>().is_err()).collect()
    };
    let parts = sentence.split_once(name).filter(|_| !name.is_empty()).unwrap_or((sentence, ""));
    let (before, after) = (plain_words(parts.0), plain_words(parts.1));
    let all = [&before[..], &after[..]].concat();
    let has = |words: &[String], list: &str| words.iter().any(|word| has_word(list, word));
    let nearest = before.iter().rfind(|word| !has_word(FILLERS, word)).map_or("", String::as_str);

    // The last verb before the name decides: "To test it, create `a.py`:".
    let is_noun = |at: usize| at > 0 && has_word("a an the", &before[at - 1]);
    let is_verb = |at: usize| [CREATES, CHANGES, RUNS].iter().any(|list| has_word(list, &before[at])) && !is_noun(at);
    let verb = (0..before.len()).rfind(|&at| is_verb(at)).map(|at| &before[at]);
    let mut after_add = before.iter().rev().take_while(|word| *word != "add");
    let adds_the_file = !name.is_empty() && !after_add.any(|word| has_word("to in into inside", word));
    let is_new = all.windows(2).any(|two| two == ["new", "file"]);
    match verb.map(String::as_str) {
        Some(verb) if has_word(RUNS, verb) => return Some(BlockPurpose::Sample),
        Some(_) if has(&before, HEDGES) => return Some(BlockPurpose::Change),
        Some(verb) if has_word(CREATES, verb) || is_new || verb == "add" && adds_the_file => {
            return Some(BlockPurpose::File);
        }
        Some(_) => return Some(BlockPurpose::Change),
        None => {}
    }

    // "Example output:" announces a sample, and "It now prints the total:" describes a change.
    let stands_out = [all.first(), all.last()].into_iter().flatten().any(|word| has_word(SAMPLES, word));
    let shows_use = has(&all, "use call import") && has(&all, "can like");
    let introduces = sentence.trim_end_matches(['*', ' ']).ends_with(':') || sentence.starts_with(['#', '*']);
    // "The helper goes in `a.py`:" needs no verb that is known, and may be in any language.
    let ends_with_name = parts.1.trim_matches(['`', '*', '"', ' ']) == ":";
    if introduces && !name.is_empty() && (has_word(WHOLE, nearest) || has_word(CHANGED, nearest)) {
        Some(if has(&before, CHANGED) && !has(&before, "new full complete") {
            BlockPurpose::Change
        } else {
            BlockPurpose::File
        })
    } else if stands_out || shows_use || has_word(SAMPLES, nearest) {
        Some(BlockPurpose::Sample)
    } else if is_new || ends_with_name && has(&before, "new need needs") {
        Some(BlockPurpose::File)
    } else {
        let asks = ends_with_name || has(&after, CREATES) || has(&after, CHANGES) || has(&all, CHANGED);
        (introduces && asks).then_some(BlockPurpose::Change)
    }
}

/// Whether the block is a shell command, its output or a tree of folders, and so not the file at `path`.
fn is_command(label: &str, first: &str, path: &str) -> bool {
    const OUTPUTS: &str = "console terminal output log shell-session mermaid";
    const COMMANDS: &str = "$ bash bundle cargo cat cd chmod cp curl docker dotnet git go make mkdir mv node npm npx pip \
                            pip3 pnpm poetry pytest python python3 rm sh sudo touch uv yarn";
    let is_shell = has_word("sh bash shell zsh cmd powershell", label);
    let (program, arguments) = first.trim().split_once(' ').unwrap_or((first.trim(), ""));
    let name = path.rsplit('/').next().unwrap_or(path);
    let runs_the_file = !first.starts_with(['#', '/']) && first.split([' ', '/']).any(|word| word == name);
    let runs_a_program = has_word(COMMANDS, program) && !arguments.starts_with(['=', '>', '<', ':', '+']);
    match Language::of(path) {
        _ if has_word(OUTPUTS, label) => true,
        _ if !is_shell && !has_word("text plaintext", label) && !label.is_empty() => false,
        Language::Bash => runs_the_file || program == "$",
        // Lists such as `.gitignore` and `requirements.txt` are often labelled `bash`.
        Language::Plain | Language::Dockerfile | Language::Makefile | Language::Ini | Language::HashLike => {
            !arguments.is_empty() && (runs_a_program || runs_the_file)
        }
        _ => is_shell || runs_a_program || program.ends_with('/') && program.starts_with(char::is_alphabetic),
    }
}
