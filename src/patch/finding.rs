//! What a reader forgave, and what it could not.

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slip {
    pub kind: SlipKind,
    pub span: Span,
}

/// A departure from the format that has one clear meaning.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SlipKind {
    #[error("the patch has no header")]
    MissingHeader,
}

impl SlipKind {
    pub fn code(&self) -> &'static str {
        match self {
            Self::MissingHeader => "missing-header",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
}

/// Why an input cannot be read as a patch.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("the input holds no edit")]
    NoEdit,
}

impl FaultKind {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoEdit => "no-edit",
        }
    }

    /// What to change.
    pub fn help(&self) -> String {
        match self {
            Self::NoEdit => "Ask the model for a patch.".into(),
        }
    }
}
