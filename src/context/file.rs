//! A file of a pack, and why one may be left out.

use std::sync::LazyLock;

use super::RowSet;
use super::block::PromptBlock;
use super::parts::{with_gap_marks, with_small_gaps};
use super::structure::Structure;
use crate::syntax::{Language, outline};
use crate::text::{Lines, Rows};

#[derive(Debug, Clone, Default)]
pub struct File {
    /// From the root. That of a folder which is left out ends in `/`.
    pub path: String,
    pub shown: Shown,
    /// How many secrets are masked in it.
    pub masks: usize,
    /// Whether it has bytes that are not UTF-8, in no stated encoding. They are shown as U+FFFD.
    pub is_lossy: bool,
    pub is_named: bool,
    /// Whether it is one of the project's rules.
    pub is_rule: bool,
    /// Not so for a rule that only came along.
    pub is_selected: bool,
    /// Of its real text, if that was read.
    pub(crate) digest: u64,
    /// The rows that are shown, if it is shown in parts.
    pub rows: RowSet,
    /// The rows that the chat knows from earlier packs.
    pub(crate) seen_before: RowSet,
    pub(super) is_untracked: bool,
    /// Whether it is no news to the chat, and is shown only if the task needs it.
    pub(super) is_optional: bool,
    /// All of it, if it was read, with its number of masks.
    pub(super) whole: (PromptBlock, usize),
    /// Its parts or its outline.
    pub(super) cut: PromptBlock,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Shown {
    #[default]
    Whole,
    Parts,
    Outline,
    No(Reason),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("secret, withheld")]
    Secret,
    #[error("binary")]
    Binary,
    #[error("picture")]
    Picture,
    #[error("lock file")]
    Lock,
    #[error("minified")]
    Minified,
    #[error("over {0} MiB")]
    TooLarge(u64),
    #[error("over the budget")]
    Budget,
    #[error("has no outline")]
    NoOutline,
    #[error("unchanged since the last pack")]
    Seen,
    #[error("the same as the instructions beside it")]
    Duplicate,
    #[error("deleted")]
    Deleted,
    #[error("missing")]
    Missing,
    #[error("a prompt that ap wrote")]
    Prompt,
    #[error("link that leaves the project")]
    LinkLeaves,
    #[error("link to a folder")]
    LinkToFolder,
    #[error("broken link")]
    BrokenLink,
    #[error("another repository")]
    Repository,
    #[error("not a regular file")]
    Special,
    #[error("a patch cannot spell its name")]
    BadName,
    #[error("not valid {0}")]
    Malformed(&'static str),
    #[error("unreadable: {0}")]
    Unreadable(String),
}

impl Reason {
    /// Stable, for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::Binary => "binary",
            Self::Picture => "picture",
            Self::Lock => "lock",
            Self::Minified => "minified",
            Self::TooLarge(_) => "too-large",
            Self::Budget => "budget",
            Self::NoOutline => "no-outline",
            Self::Seen => "seen",
            Self::Deleted => "deleted",
            Self::Missing => "missing",
            Self::Prompt => "prompt",
            Self::Duplicate => "duplicate",
            Self::LinkLeaves => "link-leaves",
            Self::LinkToFolder => "link-to-folder",
            Self::BrokenLink => "broken-link",
            Self::Repository => "repository",
            Self::Special => "special",
            Self::BadName => "bad-name",
            Self::Malformed(_) => "malformed",
            Self::Unreadable(_) => "unreadable",
        }
    }
}

impl File {
    /// What it costs in the prompt, with its heading and fences. Zero if the pack was not counted.
    pub fn tokens(&self) -> usize {
        self.block().tokens
    }

    /// What the prompt shows of it.
    pub fn text(&self) -> &str {
        self.block().body()
    }

    /// Its whole text with masks, whatever the prompt shows. It is empty for a file that may not be shown.
    pub fn source(&self) -> &str {
        self.whole.0.body()
    }

    pub fn reason(&self) -> Option<&Reason> {
        if let Shown::No(reason) = &self.shown { Some(reason) } else { None }
    }

    pub fn is_shown(&self) -> bool {
        self.reason().is_none()
    }

    /// What it is in the prompt: its heading, notes and fenced text.
    pub fn section(&self) -> &str {
        self.block().text()
    }

    pub(super) fn block(&self) -> &PromptBlock {
        static NOTHING: LazyLock<PromptBlock> = LazyLock::new(PromptBlock::default);
        match self.shown {
            Shown::Whole => &self.whole.0,
            Shown::Parts | Shown::Outline => &self.cut,
            Shown::No(_) => &NOTHING,
        }
    }

    /// Counts the tokens of what is shown, unless that is done.
    pub(super) fn count(&mut self) {
        match self.shown {
            Shown::Whole => self.whole.0.count(),
            Shown::Parts | Shown::Outline => self.cut.count(),
            Shown::No(_) => {}
        }
    }

    pub(super) fn structure(&self) -> Structure {
        Structure::new(&self.path, self.source())
    }

    pub(super) fn leave_out(&mut self, reason: Reason) {
        (self.shown, self.masks) = (Shown::No(reason), 0);
    }

    /// Why it is left out if a budget does not take it.
    pub(super) fn reason_to_wait(&self) -> Reason {
        if self.is_optional { Reason::Seen } else { Reason::Budget }
    }

    /// `lines` are those of its source. With no gap left, it is shown whole.
    pub(super) fn show_rows(&mut self, rows: &RowSet, lines: &Lines) {
        self.rows = with_small_gaps(rows, lines);
        if self.rows.complement(lines.count()).is_empty() {
            (self.shown, self.masks) = (Shown::Whole, self.whole.1);
        } else {
            self.show_cut(Shown::Parts, self.whole.0.variant("(in part)\n", &with_gap_marks(&self.rows, lines)));
        }
    }

    pub(super) fn show_outline(&mut self, outline: PromptBlock) {
        self.show_cut(Shown::Outline, outline);
    }

    fn show_cut(&mut self, shown: Shown, cut: PromptBlock) {
        self.masks = crate::secrets::masks_in(cut.body().as_bytes()).count().min(self.whole.1);
        (self.shown, self.cut) = (shown, cut);
    }

    /// Its signatures, if its language has any.
    pub(super) fn outline(&self) -> Option<PromptBlock> {
        Some(outline(Language::of(&self.path), self.source()))
            .filter(|it| !it.is_empty())
            .map(|it| self.as_outline(&it))
    }

    pub(super) fn as_outline(&self, text: &str) -> PromptBlock {
        self.whole.0.variant("(outline only: do not patch this file; ask for it whole)\n", text)
    }
}
