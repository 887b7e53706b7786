//! Secrets that show by the heading that they stand under: a Kubernetes Secret, a map of passwords, a table's column.

use std::ops::Range;

use bstr::ByteSlice;

use super::calls::string_arguments;
use super::looks::looks_generated;
use super::names::{NameStrength, heads_secrets, is_name_byte, is_public};
use super::passwords::looks_like_password;
use super::place::{REACH, blanks, depth, last_name, line_around, line_before, lines_above, lines_below, quoted, run};
use super::stand_ins::is_placeholder;

/// Bounds the search of a block that many names head.
const MAX_LINES: usize = 1000;
const MAX_STATEMENT_BYTES: usize = 8192;

/// The secrets under the name at `name`.
pub fn secrets(text: &[u8], name: Range<usize>, strength: NameStrength) -> Vec<Range<usize>> {
    let word = &text[name.clone()];
    if word == b"Secret" && last_name(line_before(text, name.start).trim_end_with(|it| ": \"'".contains(it))) == b"kind"
    {
        manifest_data(text, name.start)
    } else if heads_secrets(word) && matches!(text[line_around(text, name.end)].trim_end().last(), Some(b':' | b'{')) {
        let mut values = values_below(text, name.end);
        values.retain(|(key, value)| !is_public(key) && looks_like_password(&text[value.clone()]));
        values.into_iter().map(|(_, value)| value).collect()
    } else if let Some(values) = (strength == NameStrength::Sure).then(|| inserted(text, name.clone())).flatten() {
        values
    } else if strength >= NameStrength::Likely {
        column(text, name, strength).unwrap_or_default()
    } else {
        Vec::new()
    }
}

fn is_distinctive(value: &[u8]) -> bool {
    looks_like_password(value) || (looks_generated(value) && !value.contains_str("://") && !is_placeholder(value))
}

/// Every value of `data` and `stringData` in the object whose `kind` stands at `at`.
fn manifest_data(text: &[u8], at: usize) -> Vec<Range<usize>> {
    let own_depth = depth(&text[line_around(text, at)]);
    let is_inside = |line: &Range<usize>| {
        let line = &text[line.clone()];
        let is_next = line.starts_with(b"---") || line[depth(line)..].starts_with(b"kind:");
        !is_next && (line.is_empty() || line.starts_with(b"#") || depth(line) >= own_depth)
    };
    let starts_item = |line: &Range<usize>| {
        let line = &text[line.clone()];
        depth(line) == own_depth && line[..own_depth].trim_start().starts_with(b"- ")
    };
    let is_first = starts_item(&line_around(text, at));
    let above = lines_above(text, at).take_while(|line| !is_first && is_inside(line) && !starts_item(line));
    let below = lines_below(text, at).take_while(|line| is_inside(line) && !starts_item(line));
    let is_data = |line: &Range<usize>| {
        let line = &text[line.clone()];
        let key = last_name(line.split_str(":").next().unwrap_or_default());
        depth(line) == own_depth && matches!(key, b"data" | b"stringData")
    };
    let headings = above.take(MAX_LINES).chain(below.take(MAX_LINES)).filter(is_data);
    let values = headings.flat_map(|heading| {
        let below = values_below(text, heading.end).into_iter().map(|(_, value)| value);
        below.chain(values_in_braces(text, heading))
    });
    values.filter(|value| value.len() >= 4 && !is_placeholder(&text[value.clone()])).collect()
}

/// The values of a map that is written on one line: `data: {a: …, b: …}`.
fn values_in_braces(text: &[u8], line: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let open = text[line.clone()].find_byte(b'{').map_or(line.end, |at| line.start + at);
    (open..line.end).filter(|&at| text[at] == b':').map(move |colon| {
        let from = blanks(text, colon + 1);
        quoted(text, from).unwrap_or_else(|| run(text, from, |byte| byte > b' ' && !b",}".contains(&byte)))
    })
}

/// Each key and value in the block that opens on the line of `at`. A line with no key is all value.
fn values_below(text: &[u8], at: usize) -> Vec<(&[u8], Range<usize>)> {
    let own_depth = depth(&text[line_around(text, at)]);
    let lines = lines_below(text, at).take(MAX_LINES).filter(|line| !line.is_empty());
    let inner = lines.take_while(|line| depth(&text[line.clone()]) > own_depth);
    let field = |line: Range<usize>| {
        let line = run(&text[..line.end], line.start, |byte| byte != b'\r');
        let text = &text[..line.end];
        let start = line.start + depth(&text[line.clone()]);
        let key = run(text, start, |byte| is_name_byte(byte) || b".\"'".contains(&byte));
        let mark = blanks(text, key.end);
        let has_key = matches!(text[mark..], [b':' | b'=', b' ' | b'"' | b'\'', ..] | [b':']);
        let from = if has_key { blanks(text, mark + 1) } else { start };
        let bare = from..text[from..].find(" #").map_or(line.end, |comment| from + comment);
        let is_other = matches!(text[start..], [b'#', ..]) || text.ends_with(b"-----");
        (!is_other).then(|| (if has_key { &text[key] } else { &[][..] }, quoted(text, from).unwrap_or(bare)))
    };
    inner.filter_map(field).collect()
}

/// The column's strings in `INSERT INTO users (name, password) VALUES ('ann', '…'), ('bob', '…')`.
fn inserted(text: &[u8], name: Range<usize>) -> Option<Vec<Range<usize>>> {
    let (command, earlier) = line_before(text, name.start).rsplit_once_str("(")?;
    command.to_ascii_lowercase().find("insert into ")?;
    let text = &text[..text.len().min(name.end + MAX_STATEMENT_BYTES)];
    let opens_row = |&at: &usize| {
        let lead = text[..at].trim_ascii_end();
        lead.ends_with(b"),") || lead.ends_with(b"VALUES") || lead.ends_with(b"values")
    };
    let end = text[name.end..].find(");").map_or(text.len(), |end| name.end + end);
    let rows = (name.end..end).filter(|&at| text[at] == b'(').filter(opens_row);
    let column = earlier.find_iter(",").count();
    let values = rows.filter_map(|row| {
        string_arguments(&text[..text.len().min(row + 2 * REACH)], row + 1).into_iter().nth(column)?
    });
    Some(values.filter(|value| value.len() >= 4 && !is_placeholder(&text[value.clone()])).collect())
}

/// The cells under a heading in CSV or in a Markdown table.
fn column(text: &[u8], name: Range<usize>, strength: NameStrength) -> Option<Vec<Range<usize>>> {
    let line = line_around(text, name.start);
    let heading = &text[line.clone()];
    let is_markdown = heading.starts_with(b"|");
    let is_first = text[..line.start].trim_start_with(|it| it == '\u{feff}').is_empty();
    let separator = *heading.iter().find(|byte| b"|,;\t".contains(byte)).filter(|_| is_markdown || is_first)?;
    let is_heading = heading.iter().all(|&byte| is_name_byte(byte) || byte == separator || b" \"".contains(&byte));
    let cells = |line: Range<usize>| {
        let mut end = line.start;
        let cells = text[line].split(move |&byte| byte == separator).map(move |cell| {
            let inner = cell.trim_start_with(|it| " \"`".contains(it));
            let start = end + cell.len() - inner.len();
            end += cell.len() + 1;
            start..start + inner.trim_end_with(|it| " \"`".contains(it)).len()
        });
        Vec::from_iter(cells)
    };
    let headings = cells(line.clone());
    let index = headings.iter().position(|cell| cell.end == name.end).filter(|_| is_heading)?;
    let mut rows = lines_below(text, name.end).peekable();
    let is_row = lines_above(text, name.start).next().is_some_and(|above| text[above].starts_with(b"|"));
    if is_markdown && (is_row || !rows.peek().is_some_and(|row| text[row.clone()].contains_str("--"))) {
        return None;
    }
    let rows = rows.map(cells).take_while(|row| row.len() == headings.len());
    let is_secret = |cell: &[u8]| match strength {
        NameStrength::Sure if !is_markdown => cell.len() >= 4 && !is_placeholder(cell),
        _ => is_distinctive(cell),
    };
    Some(
        rows.map(|row| row[index].clone())
            .filter(|cell| is_secret(&text[cell.clone()]) && !text[cell.clone()].contains(&b'\r'))
            .collect(),
    )
}
