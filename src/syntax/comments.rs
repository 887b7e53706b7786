//! Where comments are: by the lexer, and by rules of thumb for templates and languages that are not known.

use bstr::ByteSlice;

use super::Language;
use super::lexer::{Lexer, Token};
use super::words::first_word;

/// A template may have the name of any language.
const IN_TEMPLATES: [(&str, &str); 10] = [
    ("{# ", "#}"),
    ("{#-", "#}"),
    ("{#{", "#}"),
    ("{{!", "}}"),
    ("{{--", "--}}"),
    ("{{/*", "*/"),
    ("{{- /*", "*/"),
    ("<%#", "%>"),
    ("<%--", "--%>"),
    ("<!--", "-->"),
];
const IN_ANY_CODE: [(&str, &str); 5] = [("/*", "*/"), ("(* ", "*)"), ("{- ", "-}"), ("@*", "*@"), ("{* ", "*}")];
const LINE_OPENERS: [&str; 9] = ["#", "//", "--", ";", "%", "'", "::", "! ", "\" "];

/// Whether some language would take the trimmed line for a comment.
pub fn may_be_comment(line: &[u8]) -> bool {
    LINE_OPENERS.iter().any(|opener| line.starts_with_str(opener))
        || first_word(line.strip_prefix(b"@").unwrap_or(line)).eq_ignore_ascii_case(b"rem")
}

impl Language {
    /// Whether `text`, the start of a line, ends inside a comment.
    pub fn ends_in_comment(self, text: &[u8]) -> bool {
        Lexer::new(self).ends_in_comment(text)
    }

    /// Whether a trimmed line holds only a comment, or is the starred middle of one.
    pub fn is_comment(self, line: &[u8]) -> bool {
        let mut comments = self.rules().spans.iter().take_while(|span| span.is_comment);
        if matches!(line, [b'*'] | [b'*', b' ' | b'/', ..]) {
            return comments.any(|span| span.close == b"*/") && !line.ends_with(b"{");
        }
        let mut is_whole = false;
        if comments.any(|span| line.first() == span.open.first()) {
            Lexer::new(self)
                .scan(line, |token| is_whole |= matches!(token, Token::Comment(range) if range.len() == line.len()));
        }
        is_whole
    }

    /// Whether `text`, the start of a line, ends inside a comment, or in what may be one.
    pub fn may_end_in_comment(self, text: &[u8]) -> bool {
        let is_open = |(open, close): &(&str, &str)| {
            // `image/*` and `docs/*` are patterns.
            let is_pattern = |at: usize| *open == "/*" && text[..at].last().is_some_and(u8::is_ascii_alphanumeric);
            text.find_iter(open).last().is_some_and(|at| !text[at..].contains_str(close) && !is_pattern(at))
        };
        let in_other_code = match self {
            Self::Plain => {
                may_be_comment(text.trim_ascii_start())
                    || [" # ", " // ", " ; ", " ' ", " % "].iter().any(|opener| text.contains_str(opener))
                    || text.contains_str(" -- ") && !text.first().is_some_and(u8::is_ascii_uppercase)
            }
            // The script or the style of a page.
            Self::Html => text.trim_ascii_start().starts_with(b"//") || text.contains_str(" // "),
            _ => return self.ends_in_comment(text) || IN_TEMPLATES.iter().any(is_open),
        };
        in_other_code || IN_TEMPLATES.iter().chain(&IN_ANY_CODE).any(is_open)
    }
}
