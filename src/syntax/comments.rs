//! Comments that the lexer has no rules for: those of templates, and of languages that are not known.

use bstr::ByteSlice;

use super::Language;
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
