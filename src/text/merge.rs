//! A three-way merge of lines. Unlike git's and `similar`'s own, it merges changes on adjacent lines.

use std::ops::Range;

use bytes::Bytes;

use super::{Difference, Form, decode, differences, whole_lines};

/// Rows, from 0, that both sides changed in different ways.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    pub base: Range<usize>,
    pub ours: Range<usize>,
    pub theirs: Range<usize>,
}

/// The file with the changes of both sides, or every conflict.
///
/// If both changed a binary file, or one changed the encoding, the whole file is one conflict.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Vec<Conflict>> {
    if ours == base || ours == theirs {
        return Ok(theirs.into());
    }
    if theirs == base {
        return Ok(ours.into());
    }
    let is_wide = |form| matches!(form, Form::Utf16 { .. });
    let texts = [base, ours, theirs].map(|bytes| decode(Bytes::copy_from_slice(bytes), None));
    if let [Ok((base, base_form)), Ok((ours, our_form)), Ok((theirs, their_form))] = &texts
        && (is_wide(*base_form) == is_wide(*our_form) && is_wide(*base_form) == is_wide(*their_form))
    {
        let form = if our_form == base_form { their_form } else { our_form };
        return Ok(form.encode(merge_lines(base, ours, theirs)?.into()).to_bytes().into());
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|bytes| 0..whole_lines(bytes).len());
    Err(vec![Conflict { base, ours, theirs }])
}

fn merge_lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Vec<Conflict>> {
    let base = whole_lines(base);
    let (mut ours, mut theirs) = (Side::new(&base, ours), Side::new(&base, theirs));
    let (mut merged, mut conflicts, mut done) = (Vec::new(), Vec::new(), 0);
    // At one row an insertion comes first, since it stands above the lines that start there.
    while let Some(mut rows) =
        [&ours, &theirs].into_iter().filter_map(Side::peek).min_by_key(|rows| (rows.start, rows.end))
    {
        let starts = (ours.row(rows.start), theirs.row(rows.start));
        while ours.take(&mut rows) | theirs.take(&mut rows) {}
        let region =
            Conflict { ours: starts.0..ours.row(rows.end), theirs: starts.1..theirs.row(rows.end), base: rows.clone() };
        let (old, our, their) =
            (&base[rows.clone()], &ours.lines[region.ours.clone()], &theirs.lines[region.theirs.clone()]);
        merged.extend(&base[done..rows.start]);
        done = rows.end;
        let chosen = if our == old { their } else { our };
        let joins_lines = !chosen.is_empty() && merged.last().is_some_and(|last: &&[u8]| !last.ends_with(b"\n"));
        if joins_lines || (our != old && their != old && our != their) {
            conflicts.push(region);
        } else {
            merged.extend(chosen);
        }
    }
    merged.extend(&base[done..]);
    if conflicts.is_empty() { Ok(merged.concat()) } else { Err(conflicts) }
}

struct Side<'a> {
    lines: Vec<&'a [u8]>,
    changes: Vec<Difference>,
    taken: usize,
}

impl<'a> Side<'a> {
    fn new(base: &[&'a [u8]], text: &'a [u8]) -> Self {
        let lines = whole_lines(text);
        Self { changes: differences(base, &lines), lines, taken: 0 }
    }

    /// The base's rows of the next change.
    fn peek(&self) -> Option<Range<usize>> {
        self.changes.get(self.taken).map(|change| change.old.clone())
    }

    /// Takes the next change if it overlaps the base's `rows`, and widens them to hold it.
    fn take(&mut self, rows: &mut Range<usize>) -> bool {
        let Some(next) = self.peek().filter(|next| next.start < rows.end || next == rows) else { return false };
        rows.end = rows.end.max(next.end);
        self.taken += 1;
        true
    }

    /// This side's row for one of the base that lies past all changes taken.
    fn row(&self, base_row: usize) -> usize {
        self.changes[..self.taken].last().map_or(base_row, |last| base_row - last.old.end + last.new.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn merged(base: &str, ours: &str, theirs: &str) -> Result<String, Vec<Range<usize>>> {
        let [base, ours, theirs] =
            [base, ours, theirs].map(|text| text.bytes().flat_map(|letter| [letter, b'\n']).collect::<Vec<_>>());
        let result = merge(&base, &ours, &theirs);
        assert_eq!(result.as_ref().ok(), merge(&base, &theirs, &ours).as_ref().ok());
        result
            .map(|text| String::from_utf8(text).unwrap().replace('\n', ""))
            .map_err(|conflicts| conflicts.into_iter().map(|conflict| conflict.ours).collect())
    }

    #[test]
    fn changes_on_adjacent_lines_merge() {
        assert_eq!(merged("abcd", "aBcd", "abCd").unwrap(), "aBCd");
        assert_eq!(merged("abcd", "axbcd", "aBcd").unwrap(), "axBcd");
        assert_eq!(merged("abcd", "abxcd", "acd").unwrap(), "axcd");
        assert_eq!(merged("abcd", "AbCd", "aBcD").unwrap(), "ABCD");
    }

    #[test]
    fn the_same_change_is_made_once() {
        assert_eq!(merged("abcd", "axbcD", "axbcd").unwrap(), "axbcD");
        assert_eq!(merged("abbcd", "abcD", "abcd").unwrap(), "abcD");
    }

    #[test]
    fn every_conflict_is_named() {
        assert_eq!(merged("abcde", "xaBcDe", "a1c2e"), Err(vec![2..3, 4..5]));
        assert!(merged("ab", "axb", "ayb").is_err());
        assert!(merged("abcd", "abxcd", "ad").is_err());
    }

    #[test]
    fn a_lost_final_newline_never_joins_two_lines() {
        assert!(merge(b"a\n", b"a\nb\n", b"A").is_err());
    }

    #[test]
    fn utf_16_merges_as_text_and_binary_does_not() {
        let wide = |text: &str| {
            Form::Utf16 { big_endian: false, bom: true }.encode(text.as_bytes().to_vec().into()).to_bytes()
        };
        assert_eq!(merge(&wide("a\nb\n"), &wide("A\nb\n"), &wide("a\nB\n")).unwrap(), wide("A\nB\n"));
        assert!(merge(b"a\n\0\nb\n", b"A\n\0\nb\n", b"a\n\0\nB\n").is_err());
    }
}
