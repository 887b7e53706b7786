//! Any patch as clean AP.

mod dialect;
mod loss;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use dialect::Dialect;
pub use loss::Loss;
use loss::edge_of;

use super::read::{is_a_stray_directive, is_taken_for_a_directive, names_a_file};
use super::{Action, Ask, Comment, Destination, Edit, FileBlock, LineEdit, Locator, Patch, Value, Verb};
use crate::text::LineEnding;

#[derive(Debug, Clone, Default)]
pub struct WrittenPatch {
    pub text: String,
    /// What the text does not say, by the number of the edit.
    pub losses: Vec<(usize, Loss)>,
}

/// The edits for which `keep` accepts the number, as AP text that reads back to the same edits.
///
/// Edits that are left out count as applied: those after a RENAME keep its new path.
pub fn write(patch: &Patch<'_>, keep: &dyn Fn(usize) -> bool) -> WrittenPatch {
    ApWriter::new(patch, "", &[]).write(patch, keep)
}

/// A whole patch as clean AP, with the comments of `source`, which it was read from.
pub fn write_with_comments(patch: &Patch<'_>, source: &str) -> WrittenPatch {
    ApWriter::new(patch, source, &patch.comments).write(patch, &|_| true)
}

struct ApWriter<'w> {
    out: WrittenPatch,
    id: String,
    dialect: Dialect,
    source: &'w str,
    /// Those not yet written.
    comments: &'w [Comment],
    /// A `#` line written now would be read as part of a value.
    in_value: bool,
    /// A blank line written now would be read as a part of the value above.
    is_tight: bool,
    /// No blank lines may separate directives, since some content ends in blank lines that belong to it.
    is_compact: bool,
    number: usize,
    /// Whether `AMEND` is still to be written.
    amends: bool,
}

impl<'w> ApWriter<'w> {
    fn new(patch: &Patch<'_>, source: &'w str, comments: &'w [Comment]) -> Self {
        let id = dialect::free_id(patch);
        Self {
            out: WrittenPatch::default(),
            id,
            dialect: Dialect::Plain,
            source,
            comments,
            in_value: false,
            is_tight: false,
            is_compact: patch.is_compact,
            number: 0,
            amends: patch.amends,
        }
    }

    fn write(mut self, patch: &Patch<'_>, keep: &dyn Fn(usize) -> bool) -> WrittenPatch {
        let is_commented =
            |summary| self.comments.iter().any(|comment| self.source[comment.span.clone()].contains(summary));
        if let Some(summary) = patch.summary.as_deref().filter(|summary| !is_commented(*summary)) {
            self.line(format_args!("# Summary: {}", summary.replace(['\n', '\r'], " ")));
        }
        let keeps_dialect = !self.comments.is_empty() && patch.format == super::Format::Ap;
        let mut rounds = patch.files.chunk_by(|above, below| above.round == below.round).peekable();
        while let Some(round) = rounds.next() {
            let count: usize = round.iter().map(|file| file.edits.len()).sum();
            if (self.number + 1..=self.number + count).any(keep) {
                self.round(
                    round,
                    keep,
                    keeps_dialect,
                    rounds.peek().map_or(usize::MAX, |next| next[0].path_span.start),
                );
            } else {
                self.number += count;
            }
        }
        self.asks(&patch.asks);
        self.comments_before(usize::MAX);
        self.out
    }

    fn asks(&mut self, asks: &[Ask<'_>]) {
        self.dialect = Dialect::Plain;
        for ask in asks {
            let gap = if self.looks_like_a_directive(ask.value()) { ' ' } else { '\n' };
            self.directive(&format!("{}{gap}{}", ask.keyword(), ask.value()));
        }
        if !asks.is_empty() {
            self.directive("END");
        }
    }

    fn round(&mut self, files: &[FileBlock<'_>], keep: &dyn Fn(usize) -> bool, keeps_dialect: bool, next_round: usize) {
        self.dialect = Dialect::of(files, keeps_dialect);
        self.remarks_before(files[0].path_span.start);
        self.gap();
        self.directive(if files[0].ordered { "AP 3.2" } else { "AP 3.0" });
        if std::mem::take(&mut self.amends) {
            self.directive("AMEND");
        }
        for group in files.chunk_by(FileBlock::shares_edits_with) {
            let numbers = self.number + 1..=self.number + group.len() * group[0].edits.len();
            if group.len() > 1 && numbers.clone().all(keep) {
                self.shared_block(group);
                self.number = *numbers.end();
            } else {
                group.iter().for_each(|file| self.block(file, keep));
            }
        }
        self.gap();
        self.comments_before(next_round);
        self.directive("END");
    }

    /// Several paths under one FILE.
    fn shared_block(&mut self, files: &[FileBlock<'_>]) {
        self.file(&files[0], &files[0].path);
        let mark = if self.dialect == Dialect::Quoted { ">" } else { "" };
        files[1..].iter().for_each(|file| self.line(format_args!("{mark}{}", file.path)));
        files[0].edits.iter().for_each(|edit| self.edit(edit));
    }

    fn block(&mut self, file: &FileBlock<'_>, keep: &dyn Fn(usize) -> bool) {
        let (mut path, mut is_open) = (&file.path, false);
        for edit in &file.edits {
            self.number += 1;
            let is_kept = keep(self.number);
            if is_kept && self.can_express(path, edit) {
                // A bare DELETE removes a file only if it is alone in its block.
                let removes = matches!(edit.action, Action::Remove { .. });
                if matches!(edit.action, Action::CreateFolder) && names_a_file(path) {
                    self.file(file, &format!("{path}/"));
                    is_open = false;
                } else if !std::mem::replace(&mut is_open, !removes) || removes {
                    self.file(file, path);
                }
                self.edit(edit);
            }
            if let Action::Rename { to } = &edit.action {
                (path, is_open) = (to, is_open && is_kept);
            }
        }
    }

    /// Records what is lost of an edit. Gives whether anything is left to write.
    fn can_express(&mut self, path: &str, edit: &Edit<'_>) -> bool {
        let loss = Loss::of(path, edit);
        self.out.losses.extend(loss.map(|loss| (self.number, loss)));
        !loss.is_some_and(Loss::is_total)
    }

    fn file(&mut self, file: &FileBlock<'_>, path: &str) {
        self.gap();
        self.comments_before(file.path_span.start);
        self.directive(match file.line_ending {
            None => "FILE",
            Some(LineEnding::Lf) => "FILE LF",
            Some(LineEnding::CrLf) => "FILE CRLF",
            Some(LineEnding::Cr) => "FILE CR",
        });
        self.path(path);
    }

    fn edit(&mut self, edit: &Edit<'_>) {
        self.gap();
        self.comments_before(edit.span.start);
        self.directive(match &edit.action {
            Action::Lines(lines) => match edge_of(lines) {
                Some((verb, _)) => LineEdit { verb, ..LineEdit::default() }.keyword(),
                None => lines.keyword(),
            },
            Action::Create { .. } | Action::CreateFolder => "CREATE",
            Action::Recreate { .. } | Action::CodeBlock { .. } => "RECREATE",
            Action::Rename { .. } => "RENAME",
            Action::Remove { .. } | Action::SetExecutable(_) => "DELETE",
        });
        match &edit.action {
            Action::Lines(lines) => {
                self.remarks_before(edit.span.end);
                self.line_edit(lines);
            }
            Action::Create { content, .. } | Action::Recreate { content } => {
                self.remarks_before(edit.span.end);
                self.value("content", content, None);
            }
            Action::Rename { to } => self.path(to),
            _ => {}
        }
    }

    fn line_edit(&mut self, edit: &LineEdit<'_>) {
        for anchor in &edit.anchors {
            self.value("anchor", anchor, None);
        }
        self.locator("snippet", edge_of(edit).as_ref().map_or(&edit.snippet, |(_, edge)| edge));
        self.range_end(edit);
        for (side, count) in [("leading", edit.leading_blank_lines), ("trailing", edit.trailing_blank_lines)] {
            if count > 0 {
                self.directive(&format!("include_{side}_blank_lines {count}"));
            }
        }
        if edit.verb != Verb::Delete {
            self.value("content", &edit.content, Some(edit.verb));
        }
        if let Some(destination) = &edit.destination {
            self.destination(destination);
        }
    }

    fn destination(&mut self, Destination { path, insert, is_located }: &Destination<'_>) {
        if let Some(path) = path {
            self.directive("to");
            self.path(path);
        }
        if !is_located {
            return;
        }
        // What narrows the new place follows its locator. Above it, it could be the target's.
        self.locator(if insert.verb == Verb::InsertBefore { "before" } else { "after" }, &insert.snippet);
        insert.anchors.iter().for_each(|anchor| self.value("anchor", anchor, None));
        self.range_end(insert);
    }

    fn range_end(&mut self, edit: &LineEdit<'_>) {
        if let Some(tail) = &edit.tail {
            self.locator("snippet_tail", tail);
        }
        if edit.scope_end {
            self.directive("scope_end 1");
        }
    }

    fn locator(&mut self, keyword: &str, locator: &Locator<'_>) {
        let edge = |mark: &'static str| Value { lines: vec![mark.into()], ..Value::default() };
        match locator {
            Locator::Start => self.value(keyword, &edge("^"), None),
            Locator::End => self.value(keyword, &edge("$"), None),
            Locator::Text(text) => self.value(keyword, text, None),
        }
    }

    /// A `verb` comes with the content of a line edit.
    fn value(&mut self, keyword: &str, value: &Value<'_>, verb: Option<Verb>) {
        self.directive(keyword);
        let mark = if self.dialect == Dialect::Quoted { ">" } else { "" };
        for line in self.dialect.lines_of(value, verb, self.is_compact) {
            let line = if value.verbatim { line } else { line.trim_end_matches([' ', '\t']) };
            // A blank keeps a stray CR from joining the line's ending.
            let ending = if line.ends_with('\r') && !value.verbatim { " \n" } else { "\n" };
            self.out.text.extend([mark, line, ending]);
        }
        self.in_value = self.dialect == Dialect::Plain;
        self.is_tight = self.in_value && verb == Some(Verb::InsertBefore);
    }

    fn path(&mut self, path: &str) {
        let is_a_comment = path.starts_with('#') && path.contains("# ");
        if is_a_comment || self.looks_like_a_directive(path) {
            return self.path(&format!("./{path}"));
        }
        let mark = if self.dialect == Dialect::Quoted && dialect::needs_quoting(path) { ">" } else { "" };
        self.line(format_args!("{mark}{path}"));
    }

    /// Whether a path or a request would be misread at the start of a line.
    fn looks_like_a_directive(&self, line: &str) -> bool {
        self.dialect == Dialect::Plain && (is_taken_for_a_directive(&self.id, line) || is_a_stray_directive(line))
    }

    fn directive(&mut self, directive: &str) {
        if self.dialect == Dialect::Plain {
            self.out.text.extend([&self.id, " "]);
        }
        self.line(format_args!("{directive}"));
        (self.in_value, self.is_tight) = (false, false);
    }

    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        _ = writeln!(self.out.text, "{line}");
    }

    fn gap(&mut self) {
        if !self.is_tight && !self.is_compact && !self.out.text.is_empty() && !self.out.text.ends_with("\n\n") {
            self.out.text.push('\n');
        }
    }

    /// Writes comments and commented-out directives, up to one that would turn into content here.
    fn comments_before(&mut self, offset: usize) {
        self.write_comments(offset, true);
    }

    /// Writes plain comments only: a commented-out directive would take the next lines with it.
    fn remarks_before(&mut self, offset: usize) {
        self.write_comments(offset, false);
    }

    fn write_comments(&mut self, offset: usize, with_directives: bool) {
        while let [Comment { span, keyword_start }, later @ ..] = self.comments {
            let fits = if keyword_start.is_some() { with_directives } else { !self.in_value };
            if span.start >= offset || !fits {
                return;
            }
            if keyword_start.is_some() {
                self.out.text.extend(["#", &self.id, " "]);
                self.in_value = false;
            }
            for line in self.source[keyword_start.unwrap_or(span.start)..span.end].trim().split('\n') {
                let line = line.trim_end();
                self.line(format_args!("{line}"));
            }
            if self.source[span.clone()].rsplit_once('\n').is_some_and(|(_, last)| !last.starts_with('#')) {
                self.out.text.push('\n');
            }
            self.comments = later;
        }
    }
}
