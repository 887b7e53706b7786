//! The ways in which programs and settings give a name a value.

use std::ops::Range;

use bstr::ByteSlice;

use super::Source;
use super::arguments::line_before;
use super::named::{is_name_byte, repeats};
use super::shapes::run;

pub struct Assignment<'a> {
    text: &'a [u8],
    name: Range<usize>,
    /// Without its quotes, or a scheme such as `Bearer`.
    pub value: Range<usize>,
    is_quoted: bool,
    /// Not so if the value only stands next to the name, as an argument does.
    pub is_direct: bool,
}

impl<'a> Assignment<'a> {
    pub fn at(text: &'a [u8], name: Range<usize>) -> Option<Self> {
        let mut found = Self { text, name, value: 0..0, is_quoted: false, is_direct: false };
        let start;
        (start, found.is_direct) = found.start()?;
        let start = found.block_at(start).unwrap_or(start);
        // A formatter may have put the value in brackets, or on the next line.
        let wrapped = run(text, start, |byte| b"([".contains(&byte) || byte.is_ascii_whitespace()).end;
        let is_wrapped = matches!(text[wrapped..], [b'"' | b'\'', ..]) && text[..start].trim_end().ends_with(b"=");
        (found.value, found.is_quoted) = found.value_at(if is_wrapped { wrapped } else { start })?;
        // A list may as well hold the names of fields or classes.
        let is_listed = is_wrapped && text[start..wrapped].contains(&b'[');
        found.is_direct &= !is_listed;
        (!is_listed || !repeats(&text[found.value.clone()])).then_some(found)
    }

    /// The first line of the YAML block that opens at `start`.
    fn block_at(&self, start: usize) -> Option<usize> {
        let opener = run(self.text, start, |byte| b"|>-+".contains(&byte));
        let gap = run(self.text, opener.end, |byte| byte.is_ascii_whitespace());
        let opens = matches!(self.text[opener], [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']);
        (opens && self.text[gap.clone()].contains(&b'\n')).then_some(gap.end)
    }

    /// What stands before the name on its line, without the indent.
    fn lead(&self) -> &[u8] {
        line_before(self.text, self.name.start).trim_start()
    }

    /// As in `${PASSWORD:-hunter}`.
    fn is_fallback(&self) -> bool {
        self.text[..self.name.start].ends_with(b"${") && self.text[self.name.end..].starts_with(b":-")
    }

    fn is_constant(&self) -> bool {
        !self.text[self.name.clone()].iter().any(u8::is_ascii_lowercase)
    }

    /// As in `name=value`.
    fn is_tight(&self) -> bool {
        self.value.start == self.name.end + 1 && self.text[self.name.end] == b'='
    }

    fn is_in_query(&self) -> bool {
        matches!(self.text[..self.name.start], [.., b'?' | b'&']) && self.text[self.name.end] == b'='
    }

    /// Where the value starts, and whether it is assigned directly.
    fn start(&self) -> Option<(usize, bool)> {
        let (text, before) = (self.text, &self.text[..self.name.start]);
        let blanks = |from: usize| run(text, from, |byte| matches!(byte, b' ' | b'\t')).end;
        let closed = run(text, self.name.end, |byte| b"\\\"'`])".contains(&byte)).end;
        let (at, is_bare) = (blanks(closed), closed == self.name.end);
        Some(match &text[at..] {
            [b'=', b'=', ..] | [b':', b':', ..] => return None,
            _ if self.is_fallback() => (at + 2, true),
            [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => (blanks(at + 2), true),
            [b':', ..] if !text[..closed].ends_with(b")") => {
                let in_type = |byte: u8| byte.is_ascii_alphanumeric() || b" &'[]<>?|_".contains(&byte);
                let declared = run(&text[..text.len().min(at + 32)], at + 1, in_type).end;
                (blanks(if text[declared - 1..].starts_with(b" = ") { declared + 1 } else { at + 1 }), true)
            }
            [b'=', ..] => (blanks(at + 1), true),
            // The fallback for a variable of the environment.
            [b'o', b'r', b' ', ..] | [b'|', b'|', ..] | [b'?', b'?', ..] if self.is_constant() => {
                (blanks(at + 2), true)
            }
            [b',', ..] if !is_bare => {
                (blanks(at + 1), self.is_constant() && matches!(before, [.., b'(', b'"' | b'\'']))
            }
            [b'>', ..] if before.ends_with(b"<") => (at + 1, true),
            rest if !is_bare && rest.starts_with(b"value=") => (at + 6, true),
            [b'\r' | b'\n', ..] if before.trim_end_with(|it| it == '"').ends_with(b"name: ") => {
                let next = run(text, at, |byte| byte.is_ascii_whitespace()).end;
                (blanks(text[next..].starts_with(b"value:").then_some(next + 6)?), true)
            }
            [b'(', b'"' | b'\'', ..] => (at + 1, false),
            [b'"' | b'\'', ..] if at > closed => (at, is_bare && self.is_constant()),
            _ if at > closed && is_bare && (self.is_constant() || text[self.name.start..].starts_with(b"--")) => {
                (at, before.ends_with(b"ENV ") || (text[self.name.start] == b'-' && text.get(at) != Some(&b'-')))
            }
            _ => return None,
        })
    }

    /// The value, and whether it has quotes.
    fn value_at(&self, start: usize) -> Option<(Range<usize>, bool)> {
        let text = self.text;
        let quote = match text[start..] {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => start..start + 3,
            [b'"' | b'\'' | b'`', ..] => start..start + 1,
            [b'\\', b'"' | b'\'', ..] => start..start + 2,
            [b'b' | b'r' | b'u' | b'L' | b'@', b'"' | b'\'', ..] => start + 1..start + 2,
            _ => start..start,
        };
        let scheme =
            ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|it| text[quote.end..].starts_with_str(it));
        let from = quote.end + scheme.map_or(0, str::len);
        if quote.is_empty() {
            let ends: &[u8] = match self.lead() {
                _ if self.is_in_query() => b"\"'`<;\\&",
                _ if self.is_fallback() => b"\"'`}",
                // No string or element is open that could end the value.
                b"" | b"- " | b"export " => b"\"'`",
                _ => b"\"'`<;\\",
            };
            let bare = &text[run(text, from, |byte| byte > b' ' && !ends.contains(&byte))];
            return Some((from..from + bare.trim_end_with(|it| ",)};\\".contains(it)).len(), false));
        }
        let mut end = from;
        while !text.get(end..)?.starts_with(&text[quote.clone()]) {
            end += match text.get(end)? {
                b'\r' | b'\n' => return None,
                b'\\' if !matches!(text.get(end + 1), Some(b'\r' | b'\n')) => 2,
                _ => 1,
            };
        }
        Some((from..end, true))
    }

    /// In a file of settings, the value if it has several words and is no sentence about the secret.
    pub fn phrase(&self) -> Option<Range<usize>> {
        let phrase = if self.is_quoted { self.value.clone() } else { self.rest_of_line()? };
        let words = &self.text[phrase.clone()];
        let is_title = words.first()?.is_ascii_uppercase() && repeats(words) && !words.iter().any(u8::is_ascii_digit);
        let is_sentence = is_title || matches!(words, [.., b'.' | b'?' | b':']);
        let may_be_a_label = self.text[self.name.end] == b':' && !self.is_constant();
        (self.is_direct && self.starts_line() && words.contains(&b' ') && !(may_be_a_label && is_sentence))
            .then_some(phrase)
    }

    /// Whether the line is this setting and nothing else. It may be in a diff or a list, or commented out.
    fn starts_line(&self) -> bool {
        let marks = if self.is_tight() { "+- \t#;" } else { "+- \t" };
        let lead = self.lead().trim_start_with(|it| marks.contains(it));
        matches!(lead, b"export " | b"name: ") || lead.iter().all(|&byte| is_name_byte(byte) || byte == b'.')
    }

    /// From the value up to a comment, unless that is a command or a reference to a value elsewhere.
    fn rest_of_line(&self) -> Option<Range<usize>> {
        let line = &self.text[run(self.text, self.value.start, |byte| !matches!(byte, b'\r' | b'\n'))];
        let comment = line.windows(2).position(|pair| matches!(pair, [b' ' | b'\t', b'#' | b';']));
        let words = line[..comment.unwrap_or(line.len())].trim_end();
        let openers: &[u8] = if self.text[self.name.end] == b':' { b"#${[<!&*" } else { b"#${[<" };
        let is_shell = |word: &[u8]| matches!(word, [b'-' | b'$' | b'.', _, ..] | b"&&" | b"|" | b"||" | b"\\");
        (!openers.contains(words.first()?) && !words.fields().skip(1).any(is_shell))
            .then_some(self.value.start..self.value.start + words.len())
    }

    /// Whether the value is one, and not a name in a program or the start of a sentence.
    pub fn is_literal(&self, source: Source) -> bool {
        let (value, rest) = (&self.text[self.value.clone()], &self.text[self.value.end..]);
        let is_tight = self.is_tight();
        let ends_line =
            matches!(rest[run(rest, 0, |it| it == b' ').end..], [] | [b'\r' | b'\n' | b'#' | b'<' | b'\\', ..]);
        let is_name = value.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.->:*&?!".contains(&byte));
        let is_mixed = value.iter().any(u8::is_ascii_digit) && !repeats(value) && !(is_name && value.contains(&b'.'));
        let is_variable = is_tight && self.is_constant();
        match source {
            _ if self.is_quoted || self.is_in_query() || self.is_fallback() => true,
            _ if value.find_byteset("([").is_some()
                && (matches!(source, Source::Code | Source::Excerpt) || !is_mixed) =>
            {
                false
            }
            Source::Settings | Source::Document => ends_line || is_tight || is_mixed,
            Source::Excerpt => is_variable || (is_mixed && (ends_line || is_tight)),
            Source::Code if is_mixed && ends_line && matches!(self.lead(), [b'#', b' ', ..] | [b'/', b'/', ..]) => true,
            // Only inside a string or a comment, as in `"Server=db;Password=hunter2"`.
            Source::Code if matches!(rest, [b';' | b'"' | b'\'', ..]) => is_variable || (is_tight && is_mixed),
            Source::Code => is_tight && is_mixed && !is_name,
        }
    }
}
