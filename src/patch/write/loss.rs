//! What other formats can say and AP cannot.

use crate::patch::{Action, Edit, LineEdit, Locator, Position, Verb};

/// What AP cannot express.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    #[error("a line number")]
    Position,
    #[error("what a deleted file is expected to hold")]
    ExpectedContent,
    #[error("a change of a file's mode")]
    Mode,
    #[error("a change to the newline at the end of a file")]
    FinalNewline,
    #[error("an edit whose only locator is a line number, blank lines, `^` or `$`")]
    Locator,
    #[error("a path with a line break, or with blanks at its ends")]
    Path,
    #[error("a code block that may be a whole file or a part of one")]
    CodeBlock,
}

impl Loss {
    pub(super) fn of(path: &str, edit: &Edit<'_>) -> Option<Self> {
        let is_odd = |path: &str| path.is_empty() || path.contains(['\n', '\r']) || path.trim() != path;
        match &edit.action {
            _ if is_odd(path) => Some(Self::Path),
            Action::Rename { to } if is_odd(to) => Some(Self::Path),
            Action::CodeBlock { .. } => Some(Self::CodeBlock),
            Action::SetExecutable(_) => Some(Self::Mode),
            Action::Create { final_newline: false, .. } => Some(Self::FinalNewline),
            Action::Remove { expected: Some(_) } => Some(Self::ExpectedContent),
            Action::Lines(lines) if edge_of(lines).is_none() && !has_usable_snippet(lines) => Some(Self::Locator),
            Action::Lines(lines) if lines.final_newline.is_some() => Some(Self::FinalNewline),
            Action::Lines(lines) if edge_of(lines).is_none() => lines.position.map(|_| Self::Position),
            _ => None,
        }
    }

    /// Whether nothing of the edit is left to write.
    pub(super) fn is_total(self) -> bool {
        matches!(self, Self::Path | Self::Mode | Self::Locator | Self::CodeBlock)
    }

    /// Whether the written patch would give other files. Otherwise it only lost a check or a hint.
    pub fn changes_the_result(self) -> bool {
        !matches!(self, Self::Position | Self::ExpectedContent)
    }
}

/// A hunk that only adds lines at one end of the file needs no number.
pub fn edge_of(edit: &LineEdit<'_>) -> Option<(Verb, Locator<'static>)> {
    match (&edit.snippet, edit.position?) {
        (Locator::Text(text), _) if !text.lines.is_empty() => None,
        (_, Position::EndOfFile) => Some((Verb::InsertAfter, Locator::End)),
        (_, Position::Rows { old: 0, .. }) => Some((Verb::InsertBefore, Locator::Start)),
        _ => None,
    }
}

fn has_usable_snippet(edit: &LineEdit<'_>) -> bool {
    match &edit.snippet {
        Locator::Text(text) => {
            !matches!(text.trimmed_lines(), [line] if matches!(line.trim(), "^" | "$")) && !text.is_blank()
        }
        _ => true,
    }
}
