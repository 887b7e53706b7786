//! Remarks that stand for code which the model did not write out.

use std::borrow::Cow;

const COMMENTS: [(&str, &str); 11] = [
    ("{/*", "*/}"),
    ("<!--", "-->"),
    ("/*", "*/"),
    ("{#", "#}"),
    ("(*", "*)"),
    ("//", ""),
    ("#", ""),
    ("--", ""),
    (";", ""),
    ("%", ""),
    ("REM ", ""),
];

/// Words that point at code which exists already.
const OLD: &[&str] =
    &["existing", "rest", "remaining", "remainder", "other", "previous", "original", "unchanged", "everything"];
const CODE: &[&str] = &[
    "code",
    "file",
    "function",
    "functions",
    "method",
    "methods",
    "class",
    "classes",
    "implementation",
    "logic",
    "imports",
    "content",
    "contents",
    "body",
    "lines",
    "fields",
    "properties",
    "tests",
    "routes",
    "handlers",
    "cases",
    "config",
    "configuration",
    "settings",
    "styles",
    "component",
    "module",
    "script",
    "definitions",
    "helpers",
    "props",
    "members",
    "entries",
    "sections",
    "steps",
];
const FILLER: &[&str] = &["the", "of", "your", "my", "this", "all", "else", "and", "keep"];
/// What is said of such code.
const KEPT: [&str; 14] = [
    "unchanged",
    "unmodified",
    "untouched",
    "the same",
    "same as before",
    "as before",
    "as is",
    "as it was",
    "omitted",
    "for brevity",
    "goes here",
    "go here",
    "not shown",
    "no changes",
];
/// All the words, besides [`CODE`] and [`FILLER`], of a remark such as "same as before".
const SAME: &[&str] =
    &["same", "as", "before", "original", "previously", "remains", "remain", "stays", "stay", "unchanged"];
const ELLIPSES: [&str; 2] = ["...", "…"];

/// Whether a line of content is, or holds, a remark that stands for code it leaves out.
pub fn is_placeholder(line: &str) -> bool {
    match remark(line) {
        Some((remark, is_comment)) => leaves_out_code(remark, is_comment, true),
        None => remark_for_a_body(line).is_some_and(|remark| leaves_out_code(&remark, true, true)),
    }
}

/// The same for a document, whose samples may well have `{ /* ... */ }` or `// ... do some work ...`.
pub fn is_placeholder_in_a_document(line: &str) -> bool {
    remark(line).is_some_and(|(remark, is_comment)| leaves_out_code(remark, is_comment, false))
}

fn leaves_out_code(remark: &str, is_comment: bool, is_in_code: bool) -> bool {
    let text = remark.trim_matches(['.', '…', ' ', '(', ')', '[', ']', '<', '>']);
    let has_ellipsis = ELLIPSES.iter().any(|dots| remark.trim_start_matches(['(', '[', '<']).starts_with(dots));
    if text.is_empty() {
        return is_comment && has_ellipsis;
    }
    let trails_off = ELLIPSES.iter().any(|dots| remark.trim_end_matches([')', ']', '>']).ends_with(dots));
    // The lists of words say nothing about another script, so there one ellipsis has to do.
    let is_foreign = || !text.contains(|letter: char| letter.is_ascii_alphabetic());
    if is_in_code && is_comment && has_ellipsis && (trails_off || is_foreign()) && is_a_phrase(text) {
        return true;
    }
    if text.len() > 90 || !(has_ellipsis || may_point_back(text)) {
        return false;
    }
    let text = text.to_lowercase().replace('-', " ");
    let words: Vec<_> = text.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &[&str], word: &str| list.contains(&word);
    let subject: Vec<_> = words.iter().copied().filter(|word| !is_in(FILLER, word)).collect();
    let Some(first) = subject.first() else { return false };
    let is_about_old = is_in(OLD, first);
    let is_about_code = subject.iter().any(|word| is_in(CODE, word));
    let is_kept = KEPT.iter().any(|phrase| text.ends_with(phrase));
    let is_only_named =
        is_about_code && subject.iter().all(|word| is_in(OLD, word) || is_in(CODE, word) || *word == "here");
    let says_only_same = subject.iter().all(|word| is_in(SAME, word) || is_in(CODE, word))
        && subject.iter().filter(|word| is_in(SAME, word)).count() > 1
        && words.last() != Some(&"as");
    match (is_comment, has_ellipsis) {
        (true, _) if says_only_same => true,
        // `...existing` and `...rest` are code.
        (false, _) => {
            words.len() > 1 && ((is_about_old && is_about_code) || (is_kept && (is_about_old || is_about_code)))
        }
        (true, true) => {
            is_kept || is_only_named || (is_about_old && (words.len() <= 4 || is_about_code && words.len() <= 7))
        }
        (true, false) => {
            let is_terse = words.len() <= 3 || is_about_code && words.len() <= 9;
            let names_what_exists = ["existing", "rest", "remainder", "unchanged"].contains(first) || trails_off;
            text.ends_with("for brevity")
                || (is_kept && is_terse && (is_about_old || is_in(CODE, first)))
                || (is_about_old && is_only_named && names_what_exists)
                || (is_about_old && is_about_code && trails_off && words.len() <= 5)
        }
    }
}

/// Words that stand alone: no drawing, and no middle of a sentence as in "... and then free it ...".
fn is_a_phrase(text: &str) -> bool {
    let first = text.split([' ', ',']).next().unwrap_or_default();
    let is_link = ["and", "but", "or", "then", "so", "unless", "if", "which", "because", "except"].contains(&first);
    text.chars().filter(|letter| letter.is_alphabetic()).count() > 2 && (!is_link || text.ends_with("so on"))
}

/// A quick look that rules out nearly every real comment.
fn may_point_back(text: &str) -> bool {
    let is_in = |list: &[&str], word: &str| list.iter().any(|known| known.eq_ignore_ascii_case(word));
    let mut words = text.split([' ', ',', '(', ')', '-']).filter(|word| !word.is_empty());
    let ends_phrase = |word: &str| {
        KEPT.iter().any(|it| it.len().checked_sub(word.len()).is_some_and(|at| it[at..].eq_ignore_ascii_case(word)))
    };
    words.clone().find(|word| !is_in(FILLER, word)).is_some_and(|first| is_in(OLD, first) || is_in(SAME, first))
        || words.next_back().is_some_and(ends_phrase)
}

/// The text of a comment, or a line that opens with dots or a bracket and holds only words.
fn remark(line: &str) -> Option<(&str, bool)> {
    // The first byte rules out nearly every line of code.
    let line = line.trim_ascii_start();
    if !matches!(
        line.bytes().next()?,
        b'{' | b'<' | b'/' | b'(' | b'#' | b'-' | b';' | b'%' | b'R' | b'.' | b'[' | 0x80..
    ) {
        return None;
    }
    let line = line.trim();
    if let Some((opener, closer)) = COMMENTS.iter().find(|(opener, _)| line.starts_with(opener)) {
        let text = &line[opener.len()..];
        return Some((text.strip_suffix(closer).unwrap_or(text).trim(), true));
    }
    let is_aside = line.starts_with("...")
        || line.starts_with('…')
        || (line.starts_with(['[', '(']) && line.ends_with([']', ')']));
    let is_words = || line.chars().all(|letter| letter.is_alphabetic() || " .…[]()".contains(letter));
    (is_aside && is_words()).then_some((line, false))
}

/// A comment on a line of code, where it stands for a body or for further items.
#[inline]
fn remark_for_a_body(line: &str) -> Option<Cow<'_, str>> {
    // The two ends rule out nearly every line.
    let line = line.trim_ascii();
    let bytes = line.as_bytes();
    let end = bytes.iter().rposition(|byte| !matches!(byte, b'}' | b']' | b')' | b';' | b',' | b' '))? + 1;
    let remark = match &bytes[..end] {
        [b'*', b' ', ..] => return None,
        [.., b'*', b'/'] if end < line.len() => after_opener(&line[..end - 2], "/*")?,
        [b'.', b'.', b'.', ..] => return Some(format!("... {}", comment(&line[3..])?).into()),
        [b'p', b'a', b's', b's', b' ', ..] => comment(&line[4..])?,
        [b'd', b'e', b'f', b' ', .., last] if *last != b':' => {
            return remark_for_a_body(&line[line.find(": ... ")? + 2..]);
        }
        [b'<', .., b'>'] => {
            let inner = &line[..line.rfind('<')?];
            let html = inner.strip_suffix("-->").and_then(|inner| after_opener(inner, "<!--"));
            html.or_else(|| after_opener(inner.strip_suffix("*/}")?, "/*"))?
        }
        [.., b'.', b'.', b'.'] => after_opener(line, "//").or_else(|| after_opener(line, "#"))?,
        _ => return None,
    };
    Some(remark.into())
}

fn comment(text: &str) -> Option<&str> {
    let text = text.trim_start();
    text.strip_prefix('#').or(text.strip_prefix("//")).map(str::trim)
}

/// The text of the comment that `mark` starts, if it stands where a body or a further item would.
fn after_opener<'l>(line: &'l str, mark: &str) -> Option<&'l str> {
    let (before, text) = line.rsplit_once(mark)?;
    let before = before.trim_end();
    let is_body =
        before.ends_with(['{', '[', '(', '>']) || before.ends_with("...") || before.ends_with(',') && mark == "/*";
    (is_body && !before.contains("//")).then_some(text.trim())
}

#[cfg(test)]
mod tests {
    use super::is_placeholder;

    #[test]
    fn remarks_for_left_out_code_are_found() {
        for line in [
            "  // ... existing code ...",
            "// ...",
            "# rest unchanged",
            "// ... rest of the steps unchanged ...",
            "# Rest of the file remains the same",
            "/* … other methods … */",
            "{/* ...existing JSX... */}",
            "<!-- existing content -->",
            "-- rest of the code",
            "// (keep existing implementation)",
            "# ... (same as before)",
            "// Previous imports...",
            "// Error handling omitted for brevity",
            "// existing code goes here",
            "... existing code ...",
            "[rest of the file unchanged]",
            "// same as before",
            "# Body stays the same",
            "// ... остальной код без изменений ...",
            "# … 其余代码",
            "function b() { /* ... existing code ... */ }",
            "const routes = [home, /* ... */];",
            "class A { // ... existing methods ...",
            "<head><!-- existing content --></head>",
            "<ul>{/* ... */}</ul>",
            "    ...  # unchanged",
            "def b(x: int): ...  # same as before",
            "pass  # existing code",
        ] {
            assert!(is_placeholder(line), "{line}");
        }
    }

    #[test]
    fn code_and_real_comments_are_not() {
        for line in [
            "...",
            "...existing,",
            "...rest",
            "[...rest]",
            "print('... existing code ...')",
            "// Existing code relies on this order.",
            "# Leave the value unchanged",
            "// ... and then free the buffer.",
            "# Other settings",
            "/// ...",
            "// The rest of the line is a comment.",
            "#[cfg(test)]",
            "/* ... and then free the buffer ... */",
            "// same as above",
            "try { run(); } catch { /* ignored */ }",
            "/// fn main() { /* ... */ }",
            "let text = \"{ /* ... */ }\";",
            "width = 3  # unchanged",
            "...  # pragma: no cover",
            "pass  # leave the value unchanged",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
    }
}
