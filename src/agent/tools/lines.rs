//! Results that are lists of lines.

use crate::agent::state::TokenBudget;

/// As many whole lines as fit in a result, and how many those are.
pub fn fitting(room: TokenBudget, lines: impl IntoIterator<Item: AsRef<str>>) -> (String, usize) {
    // Room for a closing note, and for masks that are longer than their secrets.
    let room = room.result_bytes() / 10 * 9;
    let (mut text, mut count) = (String::new(), 0);
    for line in lines {
        if count > 0 && text.len() + line.as_ref().len() > room {
            break;
        }
        text.extend([line.as_ref(), "\n"]);
        count += 1;
    }
    (text, count)
}

/// The lines that fit, and a note if there are more.
pub fn listing(room: TokenBudget, lines: &[String]) -> String {
    match fitting(room, lines) {
        (_, 0) => "Nothing matches.".into(),
        (text, count) if count < lines.len() => format!("{text}[{} more lines: narrow it down]", lines.len() - count),
        (text, _) => text,
    }
}
