//! Stock remarks that stand for code which the model did not write out.
//!
//! A remark in any other wording shows by the lines that give way to it, which the planner verifies.

use bstr::ByteSlice;

const COMMENT_OPENERS: [&str; 8] = ["{/*", "<!--", "/*", "//", "#", "--", ";", "%"];
const OLD: [&str; 7] = ["existing", "rest of", "remaining", "previous", "other", "original", "unchanged"];
const KEPT: [&str; 6] = ["unchanged", "the same", "as before", "omitted", "for brevity", "goes here"];
/// A longer remark explains something.
const MOST_WORDS: usize = 8;

/// Whether a trimmed line is only dots, perhaps in a comment: `...`, `// ...`, `/* … */`.
pub fn is_ellipsis(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'.' | b'/' | b'#' | b'<' | b'{' | b'-' | 0x80..))
        && remark(line).is_some_and(|remark| matches!(remark, "..." | "…"))
}

/// Whether a trimmed line is, or holds, a remark such as `// ... existing code ...` or `# rest unchanged`.
///
/// A document's samples may well have `// ... do some work ...`, so there only a remark about old code counts.
pub fn is_placeholder(line: &[u8], is_in_document: bool) -> bool {
    let remark = match line {
        [b'/' | b'#' | b'<' | b'{' | b'-' | b';' | b'%' | b'.' | b'[' | b'(' | 0x80.., ..] => remark(line),
        [.., b'}' | b']' | b')' | b';'] if !is_in_document => comment_for_a_body(line),
        _ => None,
    };
    let Some(remark) = remark.filter(|remark| remark.split(' ').count() <= MOST_WORDS + 2) else { return false };
    let (leads_in, trails_off) = (has_dots(|dots| remark.starts_with(dots)), has_dots(|dots| remark.ends_with(dots)));
    let text = remark.trim_matches(['.', '…', ' ', '(', ')', '[', ']']).to_lowercase();
    let text = text.trim_start_matches("keep ").trim_start_matches("the ");
    let is_about_old = OLD.iter().any(|word| text.starts_with(word)) || text.starts_with("rest ");
    let is_kept = KEPT.iter().any(|phrase| text.ends_with(phrase));
    // `...rest` and `...other.items` are code.
    let is_phrase = text.contains(' ') && text.chars().all(|letter| letter.is_alphabetic() || " ,-".contains(letter));
    let goes_on = ["and ", "but ", "or ", "then ", "so "].iter().any(|link| text.starts_with(link));
    match (leads_in, trails_off) {
        (true, true) if !is_in_document && is_phrase && !goes_on => true,
        (false, false) => {
            is_phrase
                && (is_about_old && is_kept || matches!(text, "existing code" | "same as before" | "rest of the code"))
        }
        _ => (is_phrase || remark.contains(' ')) && (is_about_old || is_kept),
    }
}

/// Whether a trimmed line is a comment that only names old code: `// existing options`, `# your other routes here`.
///
/// It may as well be a heading, so it is a placeholder only where lines give way to it.
pub fn names_old_code(line: &[u8]) -> bool {
    let text = remark(line).unwrap_or_default().to_lowercase();
    let text = ["keep ", "all ", "the ", "your "].iter().fold(&*text, |text, word| text.trim_start_matches(word));
    OLD.iter().any(|word| text.starts_with(word)) && text.split(' ').count() <= MOST_WORDS / 2
}

fn has_dots(is_there: impl Fn(&str) -> bool) -> bool {
    ["...", "…"].into_iter().any(is_there)
}

/// The text of a comment, or a line that starts with dots or a bracket.
fn remark(line: &[u8]) -> Option<&str> {
    let line = line.to_str().ok()?;
    match COMMENT_OPENERS.iter().find_map(|opener| line.strip_prefix(opener)) {
        Some(text) => Some(text.trim_end_matches("*/}").trim_end_matches("*/").trim_end_matches("-->").trim()),
        None if line.starts_with(['[', '(']) => {
            Some(line.trim_matches(['[', ']', '(', ')'])).filter(|text| text.contains(' ') && !text.contains(','))
        }
        None => Some(line).filter(|line| has_dots(|dots| line.starts_with(dots)) && !line.ends_with(',')),
    }
}

/// The comment in `f() { /* ... existing code ... */ }`.
fn comment_for_a_body(line: &[u8]) -> Option<&str> {
    let end = line.iter().rposition(|byte| !b"}]); ".contains(byte))?;
    let (code, comment) = line[..=end].strip_suffix(b"*/")?.rsplit_once_str("/*")?;
    matches!(code.trim_ascii_end(), [.., b'{' | b'[' | b'(' | b',']).then(|| comment.to_str().ok().map(str::trim))?
}

#[cfg(test)]
mod tests {
    use super::is_placeholder;

    #[test]
    fn stock_remarks_are_found() {
        for line in [
            "// ... existing code ...",
            "# rest unchanged",
            "# Rest of the file remains the same",
            "/* … other methods … */",
            "{/* ...existing JSX... */}",
            "# ... (same as before)",
            "// Previous imports...",
            "... existing code ...",
            "[rest of the file unchanged]",
            "// ... остальной код без изменений ...",
            "function b() { /* ... existing code ... */ }",
        ] {
            assert!(is_placeholder(line.as_bytes(), false), "{line}");
        }
    }

    #[test]
    fn code_and_real_comments_are_not() {
        for line in [
            "...existing,",
            "...rest",
            "[...rest]",
            "print('... existing code ...')",
            "// Existing code relies on this order.",
            "# Leave the value unchanged",
            "# Other settings",
            "// The rest of the line is a comment.",
            "/* ... and then free the buffer ... */",
            "try { run(); } catch { /* ignored */ }",
            "let text = \"{ /* ... */ }\";",
        ] {
            assert!(!is_placeholder(line.as_bytes(), false), "{line}");
        }
    }
}
