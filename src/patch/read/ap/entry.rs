//! What a directive of AP says, on its own line and on those below it.

use foldhash::HashSet;

use super::directive::{Directive, Field, Keyword};
use crate::patch::read::cursor::{InputLine, value_of};
use crate::patch::read::fence;
use crate::patch::read::prose::file_names::names_a_file;
use crate::patch::{FaultKind, Patch, SlipKind, Span, Value};

/// A directive with the lines below it.
pub struct DirectiveEntry<'l, 'a> {
    pub directive: Directive<'a>,
    pub span: Span,
    pub lines: &'l [InputLine<'a>],
    pub verbatim: bool,
}

impl<'a> DirectiveEntry<'_, 'a> {
    /// The text for the file at `path`.
    pub fn value(&self, patch: &mut Patch<'a>, path: &str) -> Value<'a> {
        let Self { directive, span, lines, verbatim } = self;
        if matches!(directive.keyword, Keyword::Field(_)) && !directive.argument.is_empty() {
            if lines.iter().all(InputLine::is_blank) {
                patch.slip(SlipKind::InlineValue, span.clone());
                return Value { lines: vec![directive.argument.into()], verbatim: false, span: span.clone() };
            }
            self.expect_no_argument(patch);
        }
        match fence::unwrap(lines).filter(|_| !verbatim && !fence::is_document(path)) {
            Some(inner) => {
                patch.slip(SlipKind::FencedValue, span.clone());
                value_of(inner, false, span.end)
            }
            None => value_of(lines, *verbatim, span.end),
        }
    }

    /// The path on the directive's own line, else the one below it.
    pub fn path(&self, patch: &mut Patch<'a>, inline: &'a str) -> Option<(&'a str, Span)> {
        let lines = self.lines;
        let below = lines.iter().position(InputLine::is_significant);
        if !inline.is_empty() && below.is_none_or(|at| lines[at].text.trim() != inline) {
            patch.slip(SlipKind::InlineValue, self.span.clone());
            expect_only_comments(patch, lines);
            return Some((inline, self.span.clone()));
        }
        // `#notes#` is a name, and `# notes` a comment.
        let at = below.or_else(|| lines.iter().position(|line| !line.is_blank() && !line.text.contains("# ")))?;
        expect_only_comments(patch, &lines[..at]);
        expect_only_comments(patch, &lines[at + 1..]);
        Some((lines[at].text.trim(), lines[at].span()))
    }

    /// The paths of a FILE, one to a line. A line that could be a stray word of code or prose is no further path.
    pub fn paths(&self, patch: &mut Patch<'a>, inline: &'a str) -> Vec<(&'a str, Span)> {
        let is_further = |line: &InputLine<'_>| {
            let path = line.text.trim();
            let is_one_name =
                path.contains(['.', '/']) && !path.contains(|it: char| it.is_whitespace() || "()=;".contains(it));
            !line.is_comment()
                && (names_a_file(path) || is_one_name && path.ends_with(|it: char| it.is_alphanumeric() || it == '/'))
        };
        let first = self.lines.iter().position(InputLine::is_significant).filter(|_| inline.is_empty());
        let (own, rest) = self.lines.split_at(first.map_or(self.lines.len(), |at| at + 1));
        let mut paths =
            Vec::from_iter(DirectiveEntry { lines: own, span: self.span.clone(), ..*self }.path(patch, inline));
        let mut seen: HashSet<&str> = paths.iter().map(|(path, _)| *path).collect();
        for line in rest {
            if !is_further(line) {
                expect_only_comments(patch, std::slice::from_ref(line));
            } else if seen.insert(line.text.trim()) {
                paths.push((line.text.trim(), line.span()));
            }
            if line.is_significant() && !is_further(line) {
                break;
            }
        }
        paths
    }

    pub fn number(&self, patch: &mut Patch<'a>, field: Field) -> usize {
        let (mut word, mut lines) = (self.directive.argument, self.lines);
        if let ("", Some(at)) = (word, lines.iter().position(InputLine::is_significant)) {
            patch.slip(SlipKind::DirectiveSpelling, self.span.clone());
            (word, lines) = (lines[at].text.trim(), &lines[at + 1..]);
        }
        expect_only_comments(patch, lines);
        let number = match (field, word) {
            (Field::ScopeEnd, "" | "1" | "true") => Ok(1),
            (Field::ScopeEnd, "0" | "false") => Ok(0),
            (Field::ScopeEnd, _) => Err("1 or nothing"),
            _ => word.parse::<u32>().map_err(|_| "a number"),
        };
        number.unwrap_or_else(|wanted| {
            patch.fault(FaultKind::BadArgument(wanted), self.span.clone());
            0
        }) as usize
    }

    pub fn expect_no_argument(&self, patch: &mut Patch<'a>) {
        match (self.directive.argument, self.directive.keyword) {
            ("", _) => {}
            (remark, Keyword::Action(_) | Keyword::End) if remark.starts_with('#') => {
                patch.slip(SlipKind::Comment, self.span.clone());
            }
            _ => patch.fault(FaultKind::BadArgument("nothing on its own line"), self.span.clone()),
        }
    }
}

pub fn expect_only_comments(patch: &mut Patch<'_>, lines: &[InputLine<'_>]) {
    for line in lines.iter().filter(|line| !line.is_blank()) {
        if !line.is_comment() {
            return patch.fault(FaultKind::StrayText, line.span());
        }
        patch.slip(SlipKind::Comment, line.span());
        patch.remark(line.span());
    }
}
