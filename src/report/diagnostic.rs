//! Refusals for a person: the place in the patch, the lines of the file, and what to change.

use std::fmt;
use std::ops::Range;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, Severity,
    SourceCode, SourceSpan, SpanContents,
};

use super::{Findings, visible};
use crate::plan::{Cause, Excerpt, Refusal};
use crate::syntax::is_word_byte;
use crate::text::Rows;

const PATCH_LINES_SHOWN: usize = 12;

impl Findings<'_> {
    /// A diagnostic for each refusal.
    pub fn diagnostics(&self) -> String {
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode());
        let handler =
            handler.with_links(false).with_context_lines(2).with_wrap_lines(false).with_show_related_as_nested(true);
        let mut text = String::new();
        for refusal in &self.plan.refusals {
            // Only a span outside its source could fail, and each is cut from its own.
            let _ = handler.render_report(&mut text, &self.diagnostic(refusal));
            text.push('\n');
        }
        text
    }

    fn diagnostic(&self, refusal: &Refusal) -> AnnotatedLines {
        let subject = match (refusal.edit, &refusal.path) {
            (Some(edit), Some(path)) => format!("edit {edit}, {path}: "),
            (Some(edit), None) => format!("edit {edit}: "),
            (None, _) => String::new(),
        };
        let first = self.line_of(&refusal.span) - 1;
        let last = self.line_of(&(refusal.span.end.saturating_sub(1)..refusal.span.end)).max(first + 1);
        let rows = first..last.min(first + PATCH_LINES_SHOWN).min(self.lines().count());
        let mut picture = AnnotatedLines::new(
            format!("{subject}{}", refusal.cause),
            self.name,
            &Excerpt::new(self.lines(), rows.clone(), 1),
        );
        picture.mark_rows(rows, refusal.cause.part().map(|part| format!("this {part}")));
        picture.advice = Some((refusal.cause.code(), visible(&refusal.cause.help()).into_owned()));
        picture.related = refusal.excerpts.iter().map(|excerpt| file_picture(refusal, excerpt)).collect();
        picture
    }
}

fn file_picture(refusal: &Refusal, excerpt: &Excerpt) -> AnnotatedLines {
    let title = match refusal.cause {
        Cause::NotFound(_) => "the nearest lines",
        Cause::BreaksSyntax(_) => "the result",
        _ => "in the file",
    };
    let mut picture = AnnotatedLines::new(title.into(), refusal.path.as_deref().unwrap_or_default(), excerpt);
    for (row, quoted) in excerpt.misquoted.iter().take(3) {
        picture.mark_difference(*row, &visible(quoted));
    }
    if picture.labels.is_empty() {
        picture.mark_rows(excerpt.focus.clone(), None);
    }
    picture
}

/// Some lines of a text with marks on them. All its text is safe to show.
#[derive(Debug)]
struct AnnotatedLines {
    message: String,
    name: String,
    first_row: usize,
    text: String,
    /// Where each line stands in `text`, without the blanks at its ends.
    lines: Vec<Range<usize>>,
    labels: Vec<LabeledSpan>,
    /// The code and the help.
    advice: Option<(&'static str, String)>,
    related: Vec<AnnotatedLines>,
}

impl AnnotatedLines {
    fn new(message: String, name: &str, excerpt: &Excerpt) -> Self {
        let (mut text, mut lines) = (String::new(), Vec::new());
        for line in excerpt.lines.iter().map(|line| visible(line)) {
            let start = text.len() + line.len() - line.trim_start().len();
            lines.push(start..start + line.trim().len());
            text.extend([&line, "\n"]);
        }
        let (message, name) = (visible(&message).into_owned(), visible(name).into_owned());
        Self {
            message,
            name,
            first_row: excerpt.first_row,
            text,
            lines,
            labels: Vec::new(),
            advice: None,
            related: Vec::new(),
        }
    }

    fn mark_rows(&mut self, rows: Range<usize>, label: Option<String>) {
        let marked = self.lines.iter().skip(rows.start - self.first_row).take(rows.len());
        let mut with_text = marked.filter(|line| !line.is_empty());
        if let Some(first) = with_text.next() {
            self.labels
                .push(LabeledSpan::new_with_span(label, first.start..with_text.next_back().unwrap_or(first).end));
        }
    }

    /// Marks the words of the row that the patch has otherwise.
    fn mark_difference(&mut self, row: usize, quoted: &str) {
        let Some(span) = self.lines.get(row - self.first_row) else { return };
        let (actual, quoted) = (&self.text.as_bytes()[span.clone()], quoted.trim().as_bytes());
        let head = actual.iter().zip(quoted).take_while(|(left, right)| left == right).count();
        let head = head - actual[..head].iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
        let foot = actual[head..]
            .iter()
            .rev()
            .zip(quoted[head..].iter().rev())
            .take_while(|(left, right)| left == right)
            .count();
        let foot = foot - actual[actual.len() - foot..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        let label = match String::from_utf8_lossy(&quoted[head..quoted.len() - foot]) {
            instead if instead.is_empty() => "the patch lacks this".into(),
            instead => format!("the patch has `{instead}`"),
        };
        self.labels.push(LabeledSpan::at(span.start + head..span.end - foot, label));
    }
}

impl fmt::Display for AnnotatedLines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for AnnotatedLines {}

impl Diagnostic for AnnotatedLines {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(format!("error[{}]", self.advice.as_ref()?.0)))
    }

    fn severity(&self) -> Option<Severity> {
        Some(if self.advice.is_some() { Severity::Error } else { Severity::Advice })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(&self.advice.as_ref()?.1))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn Diagnostic> + '_>> {
        Some(Box::new(self.related.iter().map(|picture| picture as &dyn Diagnostic)))
    }
}

/// The text is an excerpt, so its lines get their numbers in the whole.
impl SourceCode for AnnotatedLines {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        above: usize,
        below: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let read = self.text.read_span(span, above, below)?;
        let (line, column) = (read.line() + self.first_row, read.column());
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            read.data(),
            *read.span(),
            line,
            column,
            read.line_count(),
        )))
    }
}
