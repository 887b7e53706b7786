//! Which code fence closes a patch.

use super::cursor::InputLine;
use super::prose::file_names::last_name;
use crate::patch::Value;
use crate::text::Fence;

/// Whether code fences are ordinary text in this file.
pub fn is_document(path: &str) -> bool {
    const KINDS: [&str; 14] =
        ["md", "markdown", "mdx", "mdc", "qmd", "rmd", "rst", "adoc", "txt", "ap", "prompt", "j2", "jinja", "tmpl"];
    let name = last_name(path);
    name.split('.').skip(1).any(|extension| KINDS.iter().any(|kind| extension.eq_ignore_ascii_case(kind)))
        || name.eq_ignore_ascii_case("readme")
}

/// What comes after a value's lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AfterValue {
    /// END, or more of the same edit: no new fence starts with these.
    SameFence,
    /// A file or an edit, perhaps in a new fence.
    Edit,
    Header,
    Nothing,
}

/// Which of a value's lines closes the fence around the patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClosingFence {
    None,
    At(usize),
    UnclearAt(usize),
}

/// The fences among the lines that could be taken for the end of `outer`, each with its index.
pub fn rivals<'a>(lines: &[InputLine<'a>], outer: Fence<'a>) -> Vec<(usize, Fence<'a>)> {
    let fences = lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.fence()?)));
    fences.filter(|(_, fence)| fence.rivals(outer)).collect()
}

/// The fence that ends `lines`, and so may open what comes next.
fn reopener(lines: &[InputLine<'_>]) -> Option<usize> {
    lines.iter().rposition(InputLine::is_significant).filter(|&at| lines[at].fence().is_some())
}

/// Finds the fence that closes `outer`. Models nest fences of equal length, so Markdown's rule, the
/// first bare one, would cut content short.
pub fn find_closer(lines: &[InputLine<'_>], outer: Fence<'_>, next: AfterValue, path: &str) -> ClosingFence {
    let reopener = reopener(lines);
    let fences = match (next, reopener) {
        (AfterValue::SameFence, _) | (AfterValue::Edit, None) => return ClosingFence::None,
        (AfterValue::Header, Some(reopener)) => rivals(&lines[..reopener], outer),
        _ => rivals(lines, outer),
    };
    let mut rest = &fences[..];
    while let [(at, fence), later @ ..] = rest {
        if !fence.label.is_empty() {
            let partner = later.iter().position(|(_, other)| other.closes(*fence));
            rest = partner.map_or(&[], |partner| &later[partner + 1..]);
            continue;
        }
        if next == AfterValue::Edit && reopener == Some(*at) {
            break;
        }
        let opens = match later {
            _ if lines.get(at + 1).is_none_or(InputLine::is_blank) => Some(false),
            [(partner, other), beyond @ ..]
                if other.closes(*fence) && (next == AfterValue::Edit || !beyond.is_empty()) =>
            {
                opens_a_block(lines, *at, *partner)
            }
            // The answer may have been cut off inside a block of the document.
            [] if *at > 0 && introduces(&lines[at - 1]) && is_document(path) => None,
            _ => Some(false),
        };
        match opens {
            Some(true) => rest = &later[1..],
            Some(false) => return ClosingFence::At(*at),
            None => return ClosingFence::UnclearAt(*at),
        }
    }
    ClosingFence::None
}

/// Finds a closing fence that the model put at the end of the last line of code, with no line break before it. It
/// counts only if no later fence could close `outer`.
pub fn find_glued_closer(lines: &[InputLine<'_>], outer: Fence<'_>, next: AfterValue, path: &str) -> ClosingFence {
    let lines = match (next, reopener(lines)) {
        (AfterValue::SameFence, _) | (AfterValue::Edit, None) => return ClosingFence::None,
        (AfterValue::Header | AfterValue::Edit, Some(reopener)) => &lines[..reopener],
        _ => lines,
    };
    let mark = "`".repeat(outer.length);
    let Some(at) = lines.iter().position(|line| line.text.contains(&mark)) else { return ClosingFence::None };
    let (text, later) = (without_glued(lines[at].text), &lines[at + 1..]);
    if outer.mark != b'`' || text.contains("```") || !is_whole(text) || rivals(later, outer).len() % 2 == 1 {
        return ClosingFence::None;
    }
    let is_set_off = later.first().is_none_or(InputLine::is_blank);
    match next {
        // In a document the two fences may as well be a block.
        AfterValue::Edit if !is_set_off || is_document(path) => ClosingFence::UnclearAt(at),
        _ if is_set_off => ClosingFence::At(at),
        _ => ClosingFence::None,
    }
}

/// The line without the fence at its end.
pub fn without_glued(line: &str) -> &str {
    line.trim_end().trim_end_matches('`')
}

/// Whether a line can end with `text`. A fence at the start of a comment or a string belongs to the code.
fn is_whole(text: &str) -> bool {
    match text.chars().next_back() {
        Some(quote @ ('"' | '\'')) => text.matches(quote).count().is_multiple_of(2),
        Some('/') => text.ends_with("*/"),
        Some('!' | '?') => text.contains(char::is_alphanumeric),
        last => last.is_some_and(|last| last.is_alphanumeric() || ")]};,.>:".contains(last)),
    }
}

fn introduces(line: &InputLine<'_>) -> bool {
    line.is_blank() || line.text.trim_end().ends_with(':')
}

/// Whether the text between two bare fences is code (true) or prose between two blocks (false). A blank line or a colon
/// tends to come before an opening fence, and a blank line after a closing one.
fn opens_a_block(lines: &[InputLine<'_>], first: usize, second: usize) -> Option<bool> {
    let second_is_introduced = introduces(&lines[second - 1]);
    let second_is_set_off = lines.get(second + 1).is_some_and(|line| line.is_blank() || line.fence().is_some());
    match (second_is_introduced, second_is_set_off) {
        (false, true) => Some(true),
        (true, false) => Some(false),
        (false, false) if first == 0 || introduces(&lines[first - 1]) => Some(true),
        _ => None,
    }
}

/// Whether plain AP would drop the value's first and last line as a fence around it.
pub fn is_fenced_block(path: &str, value: &Value<'_>) -> bool {
    let lines = || value.lines.iter().map(|text| InputLine { text, start: 0 }).collect::<Vec<_>>();
    value.trimmed_lines().first().is_some_and(|first| Fence::parse(first).is_some())
        && !is_document(path)
        && unwrap(&lines()).is_some()
}

/// The lines inside, if all of `lines` are one fenced block.
pub fn unwrap<'l, 'a>(lines: &'l [InputLine<'a>]) -> Option<&'l [InputLine<'a>]> {
    let first = lines.iter().position(|line| !line.is_blank())?;
    let opener = Fence::parse(lines[first].text)?;
    let inner = &lines[first + 1..];
    let closer = inner.iter().position(|line| Fence::parse(line.text).is_some_and(|fence| fence.closes(opener)))?;
    inner[closer + 1..].iter().all(InputLine::is_blank).then(|| &inner[..closer])
}
