//! The part of a document or a table that is nearest a task.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::count_tokens;
use super::rank::stems;

/// A section ends here at the latest, so that a small budget can take one.
const SECTION_BYTES: usize = 1200;
const MAX_COLUMNS: usize = 12;
/// Counting stops once this many pieces have not fitted.
const MAX_MISSES: usize = 20;

#[derive(Debug)]
pub struct SourceExcerpt {
    pub text: String,
    /// What it holds, such as `3 of 40 sections`. There is none for a whole text.
    pub part: Option<String>,
}

/// The text whole if it has at most `tokens`, else its nearest sections, or rows and columns.
pub fn excerpt(path: &str, text: &str, task: &str, tokens: usize) -> SourceExcerpt {
    if count_tokens(text) <= tokens {
        return SourceExcerpt { text: text.into(), part: None };
    }
    let delimiter = match path.to_ascii_lowercase().rsplit('.').next() {
        Some("csv") => Some(b','),
        Some("tsv") => Some(b'\t'),
        _ => None,
    };
    delimiter.and_then(|delimiter| table(text, delimiter, task, tokens)).unwrap_or_else(|| prose(text, task, tokens))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The share of the task's words that a text holds.
pub fn nearness(text: &str, task: &str) -> f64 {
    let (terms, text) = (stems(task), text.to_ascii_lowercase());
    terms.iter().filter(|term| text.contains(*term)).count() as f64 / terms.len().max(1) as f64
}

/// The indices of the pieces that fit, in order. Rare words of the task count most, and then coming first.
fn choose(pieces: &[String], task: &str, mut room: usize) -> Vec<usize> {
    let lower: Vec<String> = pieces.iter().map(|piece| piece.to_ascii_lowercase()).collect();
    let mut scores = vec![0.0; pieces.len()];
    let mut weigh = |holds: &dyn Fn(&str) -> bool| {
        let holders: Vec<usize> = (0..lower.len()).filter(|&index| holds(&lower[index])).collect();
        holders.iter().for_each(|&index| scores[index] += (lower.len() as f64 / holders.len() as f64).ln());
    };
    stems(task).iter().for_each(|term| weigh(&|piece| piece.contains(term)));
    // A number such as an ID counts only as a whole word.
    for number in words(task).filter(|word| word.parse::<u64>().is_ok()).take(16) {
        weigh(&|piece| words(piece).any(|word| word == number));
    }
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by(|&a, &b| f64::total_cmp(&scores[b], &scores[a]));
    let mut misses = 0;
    order.retain(|&index| {
        let left = (misses < MAX_MISSES).then(|| room.checked_sub(count_tokens(&pieces[index]))).flatten();
        (room, misses) = (left.unwrap_or(room), misses + usize::from(left.is_none()));
        left.is_some()
    });
    order.sort_unstable();
    order
}

fn prose(text: &str, task: &str, tokens: usize) -> SourceExcerpt {
    let (mut sections, mut heading) = (Vec::<String>::new(), "");
    for (line, number) in text.lines().zip(1..) {
        let is_heading = line.starts_with('#') && line.len() < 200;
        for (index, piece) in pieces(line).enumerate() {
            if is_heading || sections.last().is_none_or(|last| last.len() + piece.len() > SECTION_BYTES) {
                let under = if is_heading || heading.is_empty() { String::new() } else { format!(", under {heading}") };
                let within = if index == 0 { "from" } else { "within" };
                sections.push(format!("[{within} line {number}{under}]\n"));
            }
            sections.last_mut().into_iter().for_each(|last| _ = writeln!(last, "{piece}"));
        }
        heading = if is_heading { line } else { heading };
    }
    let chosen = choose(&sections, task, tokens);
    let part = format!("{} of {} sections", chosen.len(), sections.len());
    SourceExcerpt { text: chosen.into_iter().map(|index| sections[index].as_str()).collect(), part: Some(part) }
}

/// A line in pieces that a section can hold.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let line = rest.take()?;
        let end = (SECTION_BYTES..line.len()).find(|&at| line.is_char_boundary(at));
        rest = end.map(|end| &line[end..]);
        Some(&line[..end.unwrap_or(line.len())])
    })
}

fn table(text: &str, delimiter: u8, task: &str, tokens: usize) -> Option<SourceExcerpt> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(delimiter).quoting(delimiter == b',').has_headers(false).flexible(true);
    let records: Vec<_> = reader.from_reader(text.as_bytes()).into_records().collect::<Result<_, _>>().ok()?;
    let (header, rows) = records.split_first()?;
    let columns = columns(header, rows, task);
    let mut writer = csv::WriterBuilder::new();
    let quoting = if delimiter == b',' { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never };
    writer.delimiter(delimiter).quote_style(quoting).buffer_capacity(256);
    let line = |record: &csv::StringRecord| {
        let mut line = writer.from_writer(Vec::new());
        line.write_record(columns.iter().map(|&column| record.get(column).unwrap_or_default())).ok()?;
        String::from_utf8(line.into_inner().ok()?).ok()
    };
    let (head, lines) = (line(header)?, rows.iter().map(line).collect::<Option<Vec<_>>>()?);
    let chosen = choose(&lines, task, tokens.checked_sub(count_tokens(&head))?);
    let part = format!("{} of {} rows, {} of {} columns", chosen.len(), rows.len(), columns.len(), header.len());
    let text = chosen.iter().fold(head, |text, &index| text + &lines[index]);
    (!chosen.is_empty()).then_some(SourceExcerpt { text, part: Some(part) })
}

/// The columns to show: the first, those whose header the task names, and those with a word of the task in a cell.
/// If the task names no header, the leftmost columns fill the rest.
fn columns(header: &csv::StringRecord, rows: &[csv::StringRecord], task: &str) -> BTreeSet<usize> {
    let (terms, task) = (stems(task), task.to_lowercase());
    let spoken: BTreeSet<&str> = words(&task).collect();
    let is_named = |name: &str| spoken.contains(name) || terms.iter().any(|term| name.contains(term));
    let named = Vec::from_iter((0..header.len()).filter(|&column| is_named(&header[column].to_lowercase())));
    let is_spoken = |cell: &str| words(&cell.to_lowercase()).any(|word| word.len() > 3 && spoken.contains(word));
    let holding = (0..header.len()).filter(|&column| rows.iter().filter_map(|row| row.get(column)).any(is_spoken));
    let leftmost = 0..if named.is_empty() { header.len() } else { 0 };
    let mut columns = BTreeSet::from([0]);
    for column in named.into_iter().chain(holding).chain(leftmost) {
        if columns.insert(column) && columns.len() == MAX_COLUMNS {
            break;
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_keeps_to_its_budget_and_to_the_tasks_words() {
        let long_line = format!("{} zebra {}", "wörd ".repeat(9000), "more ".repeat(9000));
        let ragged = format!("a,b\n{}\"x\ny\",zebra,3\n", "1\n".repeat(9000));
        for (path, text) in [("a.txt", &long_line), ("a.csv", &long_line), ("a.csv", &ragged), ("a.tsv", &ragged)] {
            let SourceExcerpt { text, part } = excerpt(path, text, "the zebra", 900);
            assert!(text.contains("zebra") && count_tokens(&text) <= 900 && part.is_some(), "{path}: {text}");
        }
    }
}
