//! The ways in which programs and settings give a name a value.

use std::ops::Range;

use bstr::ByteSlice;

use super::TextKind;
use super::names::{is_name_byte, letters, words};
use super::passwords::looks_like_password;
use super::place::{blanks, is_in_string, line_before, run};
use super::stand_ins::{is_expression, repeats};

/// What turns a string into the type that a program wants, as in `[]byte("…")`.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "[]byte", "Buffer.from", "Encoding.ASCII.GetBytes", "Encoding.UTF8.GetBytes", "Secret::new", "SecretStr",
    "SecretString::from", "Some", "String::from", "bytes", "new String", "new TextEncoder().encode", "sensitive",
];

/// What stands between the name of a variable of the environment and its fallback, in Rust, Java and Ruby.
const FALLBACKS: &[&str] = &[".unwrap_or(", ".unwrap_or_else(|_| ", ".unwrap_or_else(|| ", ".orElse(", "{ "];
const COMPARISONS: &[&str] = &["===", "!==", "==", "!=", ".equals(", ".Equals("];

pub struct Assignment<'a> {
    text: &'a [u8],
    name: Range<usize>,
    /// Without its quotes, or a scheme such as `Bearer`.
    pub value: Range<usize>,
    is_quoted: bool,
    /// Not so if the value only stands next to the name, as an argument does.
    pub is_direct: bool,
    /// Whether the program turns it into bytes.
    pub is_bytes: bool,
}

impl<'a> Assignment<'a> {
    /// The value that follows the name.
    pub fn at(text: &'a [u8], name: Range<usize>, source: TextKind) -> Option<Self> {
        let (start, is_direct) = Self::new(text, name.clone()).start(source)?;
        Self::with_value(text, name, start, is_direct)
    }

    fn new(text: &'a [u8], name: Range<usize>) -> Self {
        Self { text, name, value: 0..0, is_quoted: false, is_direct: false, is_bytes: false }
    }

    /// The value at `start`, taken as that of the name.
    pub fn with_value(text: &'a [u8], name: Range<usize>, start: usize, is_direct: bool) -> Option<Self> {
        let mut found = Self { is_direct, ..Self::new(text, name) };
        let start = found.block_at(start).unwrap_or(start);
        let conversion = CONVERSIONS.iter().find(|name| text[start..].starts_with_str(name));
        let converted = conversion.map(|name| start + name.len()).filter(|&end| text[end..].starts_with(b"("));
        found.is_bytes = converted.and(conversion).is_some_and(|name| name.ends_with("yte") || name.ends_with("Bytes"));
        let start = converted.map_or(start, |end| end + 1);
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

    /// What follows the name.
    fn mark(&self) -> Option<u8> {
        self.text.get(self.name.end).copied()
    }

    /// As in the shell's `${PASSWORD:-hunter}` and Spring's `${db.password:hunter}`.
    fn is_fallback(&self) -> bool {
        let is_in_braces =
            || self.lead().trim_end_with(|it| it.is_alphanumeric() || "._-".contains(it)).ends_with(b"${");
        match self.text[self.name.end..] {
            [b':', b'-' | b'=', ..] => is_in_braces(),
            // `${secret:db}` names an entry of a store.
            [b':', next, ..] if next.is_ascii_alphabetic() => {
                is_in_braces() && !self.text[..self.name.end].ends_with(b"${secret")
            }
            _ => false,
        }
    }

    /// Where a string starts that follows one of these marks at `at`.
    fn string_behind(&self, at: usize, marks: &[&str]) -> Option<usize> {
        let mark = marks.iter().find(|mark| self.text[at..].starts_with_str(mark))?;
        Some(blanks(self.text, at + mark.len())).filter(|&start| matches!(self.text[start..], [b'"' | b'\'', ..]))
    }

    fn is_constant(&self) -> bool {
        !self.text[self.name.clone()].iter().any(u8::is_ascii_lowercase)
    }

    /// As in `name=value`.
    fn is_tight(&self) -> bool {
        self.value.start == self.name.end + 1 && self.mark() == Some(b'=')
    }

    fn is_in_query(&self) -> bool {
        let is_followed = || {
            let value = run(self.text, self.name.end, |byte| byte > b' ' && byte != b'&');
            let next = run(self.text, value.end, |byte| byte == b'&' || is_name_byte(byte));
            next.len() > 1 && self.text.get(next.end) == Some(&b'=')
        };
        self.mark() == Some(b'=') && (matches!(self.text[..self.name.start], [.., b'?' | b'&']) || is_followed())
    }

    /// Where the value starts, and whether it is assigned directly.
    fn start(&self, source: TextKind) -> Option<(usize, bool)> {
        let (text, before) = (self.text, &self.text[..self.name.start]);
        let blanks = |from: usize| blanks(text, from);
        let closed = run(text, self.name.end, |byte| b"\\\"'`])".contains(&byte)).end;
        let (at, is_bare) = (blanks(closed), closed == self.name.end);
        if let Some(start) = self.string_behind(at, COMPARISONS) {
            // A compiler or a renderer compares the name of a pass.
            let is_other = self.lead().contains_str("typeof ") || letters(&text[self.name.clone()]).ends_with("pass");
            return (!is_other).then_some((start, true));
        }
        if let Some(start) = self.string_behind(at, FALLBACKS).filter(|_| !is_bare && self.is_constant()) {
            return Some((start, true));
        }
        Some(match &text[at..] {
            [b'=', b'=', ..] | [b':', b':', ..] => return None,
            [_, next, ..] if self.is_fallback() => (at + if next.is_ascii_alphabetic() { 1 } else { 2 }, true),
            [b':' | b'?', b'=', ..] | [b'=', b'>', ..] | [b'<', b'-', ..] => (blanks(at + 2), true),
            [b':', ..] if !text[..closed].ends_with(b")") => (self.behind_type(at + 1).unwrap_or(blanks(at + 1)), true),
            [b'=', ..] => (blanks(at + 1), true),
            // The fallback for a variable of the environment.
            [b'o', b'r', b' ', ..] | [b'|', b'|', ..] | [b'?', b'?' | b':', ..] if self.is_constant() => {
                (blanks(at + 2), true)
            }
            // An option in a command that is written as a list.
            [b',', ..] if source == TextKind::Settings && text[self.name.start] == b'-' => (blanks(at + 1), true),
            [b',', ..] if text[self.name.start..].starts_with(b"CURLOPT_") => (blanks(at + 1), true),
            [b',', ..] if !is_bare => (blanks(at + 1), self.is_first_of_a_pair()),
            [b'>', ..] if before.ends_with(b"<") => (at + 1, true),
            [b'(', b'"' | b'\'', ..] => (at + 1, self.is_setter()),
            [b'"' | b'\'', ..] if at > closed => (at, is_bare && (self.is_constant() || self.is_directive(source))),
            _ if !is_bare => return None,
            _ if at > closed && text[self.name.start..].starts_with(b"-") => (at, text.get(at) != Some(&b'-')),
            _ => match self.behind_type(at) {
                Some(start) => (start, matches!(text.get(start), Some(b'"' | b'`'))),
                None if at > closed => (at, before.ends_with(b"ENV ") || self.is_directive(source)),
                None => return None,
            },
        })
    }

    /// What follows the `=` of a declaration whose type starts at `from`: `: &str =`, `[32] =`, ` As String =`.
    fn behind_type(&self, from: usize) -> Option<usize> {
        let in_type = |byte: u8| byte.is_ascii_alphanumeric() || b" &'[]<>?|_".contains(&byte);
        let end = run(&self.text[..self.text.len().min(from + 32)], from, in_type).end;
        let is_short = self.text[from..end].fields().count() <= 3;
        (is_short && self.text[end - 1..].starts_with(b" = ")).then(|| blanks(self.text, end + 1))
    }

    /// As in `define('DB_PASSWORD', …)` and `properties.put("db.password", …)`.
    fn is_first_of_a_pair(&self) -> bool {
        let lead =
            self.lead().trim_end_with(|it| it == '.' || it.is_alphanumeric()).trim_end_with(|it| "\"'".contains(it));
        let Some(call) = lead.trim_end().strip_suffix(b"(") else { return false };
        let callee = call.rsplit(|&byte| !is_name_byte(byte)).next().unwrap_or_default();
        let stores = |word: &String| ["add", "define", "option", "property", "put", "set"].contains(&word.as_str());
        self.is_constant() || call.ends_with(b"flag.String") || words(callee).iter().any(stores)
    }

    /// As in `setPassword("…")`, `.password("…")` and SQL's `PASSWORD('…')`, but not `getSecret("…")`.
    fn is_setter(&self) -> bool {
        let words = words(&self.text[self.name.clone()]);
        matches!(words[0].as_str(), "set" | "with")
            || &self.text[self.name.clone()] == b"PASSWORD"
            || (matches!(words[0].as_str(), "password" | "api" | "client") && self.lead().ends_with(b"."))
    }

    /// As in `requirepass …`, `storePassword "…"` and SQL's `WITH PASSWORD '…'`: a name and a value with only blanks
    /// between them.
    fn is_directive(&self, source: TextKind) -> bool {
        let value = run(self.text, blanks(self.text, self.name.end), |byte| byte > b' ');
        let ends_line = matches!(self.text[blanks(self.text, value.end)..], [] | [b'\r' | b'\n' | b'#', ..]);
        let is_english =
            ["pass", "password", "passphrase", "pwd", "secret"].contains(&&*letters(&self.text[self.name.clone()]));
        let is_word =
            self.text[value.clone()].iter().all(|&byte| byte.is_ascii_alphabetic() || b".,:;?!-".contains(&byte));
        match self.lead() {
            b"" | b":" => ends_line && (source == TextKind::Settings || !(is_english && is_word)),
            lead => (lead.ends_with(b"with ") || lead.ends_with(b"encrypted ")) && self.text[value].starts_with(b"'"),
        }
    }

    /// The value, and whether it has quotes.
    fn value_at(&self, start: usize) -> Option<(Range<usize>, bool)> {
        let text = self.text;
        let quote = match text[start..] {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => start..start + 3,
            [b'"' | b'\'' | b'`', ..] => start..start + 1,
            [b'\\', b'"' | b'\'', ..] => start..start + 2,
            [b'b' | b'r' | b'u' | b'L' | b'N' | b'@', b'"' | b'\'', ..] => start + 1..start + 2,
            _ => start..start,
        };
        let scheme =
            ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|it| text[quote.end..].starts_with_str(it));
        let from = quote.end + scheme.map_or(0, str::len);
        if quote.is_empty() {
            let ends: &[u8] = match self.lead() {
                _ if self.is_in_query() => b"\"'`<;\\&",
                _ if self.is_fallback() => b"\"'`}",
                _ if self.text[..start].ends_with(b">") => b"<",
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
        let may_be_a_label = self.mark() == Some(b':') && !self.is_constant();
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
        let openers: &[u8] = if self.mark() == Some(b':') { b"#${[<!&*" } else { b"#${[<" };
        let is_shell = |word: &[u8]| matches!(word, [b'-' | b'$' | b'.', _, ..] | b"&&" | b"|" | b"||" | b"\\");
        (!openers.contains(words.first()?) && !words.fields().skip(1).any(is_shell))
            .then_some(self.value.start..self.value.start + words.len())
    }

    /// Whether the value is one, and not a name in a program or the start of a sentence.
    pub fn is_literal(&self, source: TextKind) -> bool {
        let (value, rest) = (&self.text[self.value.clone()], &self.text[self.value.end..]);
        let is_tight = self.is_tight();
        let ends_line =
            matches!(rest[run(rest, 0, |it| it == b' ').end..], [] | [b'\r' | b'\n' | b'#' | b'<' | b'\\', ..]);
        let is_name = value.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.->:*&?!".contains(&byte));
        let is_mixed = value.iter().any(u8::is_ascii_digit) && !repeats(value) && !(is_name && value.contains(&b'.'));
        let is_variable = is_tight && self.is_constant();
        match source {
            _ if self.is_quoted || self.is_in_query() || self.is_fallback() => true,
            // PowerShell runs a command there: `-Password (Read-Host …)`.
            _ if self.text[self.name.start] == b'-' && value.starts_with(b"(") => false,
            _ if is_expression(value) || value.starts_with(b"&quot") => false,
            // As in `"host=db password=swordfish"`.
            _ if is_tight && is_in_string(self.lead()) && value.find_byteset("([{").is_none() => true,
            _ if self.text[..self.value.start].ends_with(b">") && rest.starts_with(b"</") => true,
            // In prose, a word follows an option too. In a command, another option follows the word.
            _ if self.text[self.name.start] == b'-' && rest.starts_with(b" -") && !value.starts_with(b"$") => true,
            _ if value.find_byteset("([").is_some()
                && (matches!(source, TextKind::Code | TextKind::Excerpt) || !is_mixed) =>
            {
                false
            }
            TextKind::Settings | TextKind::Script | TextKind::Document | TextKind::Translations => {
                ends_line || is_tight || is_mixed
            }
            TextKind::Excerpt => is_variable || (is_mixed && (ends_line || is_tight)) || looks_like_password(value),
            TextKind::Code if is_mixed && ends_line && matches!(self.lead(), [b'#', b' ', ..] | [b'/', b'/', ..]) => {
                true
            }
            // Only inside a string or a comment, as in `"Server=db;Password=hunter2"`.
            TextKind::Code if matches!(rest, [b';' | b'"' | b'\'', ..]) => is_variable || (is_tight && is_mixed),
            TextKind::Code => is_tight && is_mixed && !is_name,
        }
    }
}
