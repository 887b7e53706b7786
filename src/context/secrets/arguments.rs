//! Secrets that show by their place: among the arguments of a command or a call, or beside another.

use std::ops::Range;

use bstr::ByteSlice;

use super::named::is_placeholder;
use super::shapes::{is_base64, is_mixed, run};

/// Bounds every scan, which keeps one long line from costing its square.
const REACH: usize = 200;

/// What stands before `at` on its line.
pub fn line_before(text: &[u8], at: usize) -> &[u8] {
    let near = &text[at.saturating_sub(REACH)..at];
    &near[near.rfind_byteset("\r\n").map_or(0, |end| end + 1)..]
}

fn within_reach(text: &[u8], from: usize) -> &[u8] {
    &text[..text.len().min(from + REACH)]
}

/// What is between the quotes that open at `from`.
fn quoted(text: &[u8], from: usize) -> Option<Range<usize>> {
    let quote = *text.get(from).filter(|byte| b"\"'".contains(byte))?;
    let inner = run(text, from + 1, |byte| byte != quote && byte >= b' ');
    (text.get(inner.end) == Some(&quote)).then_some(inner)
}

/// The word at `from`, without its quotes, unless it stands in for a password.
pub fn password_at(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = within_reach(text, from);
    let word = quoted(text, from).unwrap_or_else(|| run(text, from, |byte| byte > b' ' && !b"\"'`\\".contains(&byte)));
    (word.len() >= 4 && !is_placeholder(&text[word.clone()])).then_some(word)
}

/// The value of `-p` in the commands where it is a password, where `from` follows the option.
pub fn option_password(text: &[u8], from: usize) -> Option<Range<usize>> {
    let command = line_before(text, from).rsplit(|byte| b"|;&".contains(byte)).next()?;
    let runs = |programs: &[&str]| programs.iter().any(|program| command.contains_str(program));
    // A second `-p` after sshpass is the port of ssh.
    let takes_next = command.ends_with(b"sshpass -p") || runs(&["docker login", "podman login"]);
    match text.get(from)? {
        b' ' if takes_next => password_at(text, from + 1),
        _ if takes_next || runs(&["mysql ", "mysqldump ", "mysqladmin ", "mariadb "]) => password_at(text, from),
        _ => None,
    }
}

/// The second string in `login("user", "password")`, where `from` follows the bracket.
pub fn call_password(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = within_reach(text, from);
    let comma = quoted(text, from)?.end + 1;
    let next = run(text, comma, |byte| byte == b',' || byte.is_ascii_whitespace()).end;
    quoted(text, next).and_then(|_| password_at(text, next))
}

/// The secret half of an AWS key has no prefix, but tends to follow the ID that ends at `from`.
pub fn aws_secret(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = within_reach(text, from);
    let in_key = |byte: u8| is_base64(byte) && byte != b'=';
    let starts = (from..text.len()).filter(|&at| !in_key(text[at - 1]));
    starts.map(|at| run(text, at, in_key)).find(|word| word.len() == 40 && is_mixed(&text[word.clone()]))
}
