//! A file of a pack, and why one may be left out.

use super::block::Block;
use crate::syntax::{Language, outline};

#[derive(Debug, Clone)]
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
    pub(super) digest: u64,
    pub(super) block: Block,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shown {
    Whole,
    Outline,
    No(Reason),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("secret, withheld")]
    Secret,
    #[error("binary")]
    Binary,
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
            Self::Lock => "lock",
            Self::Minified => "minified",
            Self::TooLarge(_) => "too-large",
            Self::Budget => "budget",
            Self::NoOutline => "no-outline",
            Self::Seen => "seen",
            Self::Deleted => "deleted",
            Self::Missing => "missing",
            Self::Prompt => "prompt",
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
        self.block.tokens
    }

    /// What the prompt shows of it.
    pub fn text(&self) -> &str {
        self.block.body()
    }

    pub fn reason(&self) -> Option<&Reason> {
        if let Shown::No(reason) = &self.shown { Some(reason) } else { None }
    }

    pub fn is_shown(&self) -> bool {
        self.reason().is_none()
    }

    pub(super) fn leave_out(&mut self, reason: Reason) {
        (self.shown, self.block, self.masks, self.is_lossy) = (Shown::No(reason), Block::default(), 0, false);
    }

    pub(super) fn show_outline(&mut self, outline: Block) {
        self.masks = super::masks_in(outline.body().as_bytes()).count().min(self.masks);
        (self.shown, self.block) = (Shown::Outline, outline);
    }

    /// Its signatures, if its language has any.
    pub(super) fn outline(&self, counts: bool) -> Option<Block> {
        let outline = Some(outline(Language::of(&self.path), self.text())).filter(|it| !it.is_empty())?;
        Some(self.block.variant("(outline only: do not patch this file; ask for it whole)\n", &outline).counted(counts))
    }
}
