//! What a line of prose may carry.

/// A fence may share its line with the mark of the list item that holds it.
pub fn without_list_mark(text: &str) -> &str {
    let after_number = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let marks: &[char] = if after_number.len() < text.len() { &['.', ')'] } else { &['-', '*'] };
    after_number.strip_prefix(marks).filter(|rest| rest.starts_with(' ')).map_or(text, str::trim_start)
}

/// `# Summary: …` above a header, or the subject of a mailed commit.
pub fn summary_of(text: &str) -> Option<&str> {
    let summary = match text.strip_prefix("Subject: [PATCH") {
        Some(subject) => subject.split_once(']')?.1,
        None => {
            let (label, summary) = text.strip_prefix('#')?.split_once(':')?;
            label.trim().eq_ignore_ascii_case("summary").then_some(summary)?
        }
    };
    Some(summary.trim()).filter(|summary| !summary.is_empty())
}
