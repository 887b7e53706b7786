use std::fmt::Display;

use crate::patch::MAX_PATCH_BYTES;
use crate::plan::ReadError;
use crate::report::{Diagnostic, Findings};

/// Why a call changed nothing. It serialises with a `status` of `refused` or `failed`.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Error {
    /// The answer is at fault, and the model can correct it.
    #[error("{for_model}")]
    #[non_exhaustive]
    Refused {
        /// Every fault, in the order of the answer.
        errors: Vec<Diagnostic>,
        /// The next message to the model: what failed, the files' lines there, and what to send.
        for_model: String,
    },
    /// The call or its environment is at fault, such as a bad path or a full disk.
    #[error("{message}")]
    #[non_exhaustive]
    Failed {
        /// Stable, for programs.
        code: &'static str,
        /// What went wrong.
        message: String,
        /// What the user can do about it.
        help: String,
    },
}

impl Error {
    pub(super) fn refused(findings: &Findings<'_>, for_model: String) -> Self {
        Self::Refused { errors: findings.errors(), for_model }
    }

    pub(super) fn failed(code: &'static str, message: impl Display, help: impl Into<String>) -> Self {
        Self::Failed { code, message: message.to_string(), help: help.into() }
    }

    pub(super) fn unreadable(error: ReadError) -> Self {
        Self::failed("io", error, "Check that the file can be read.")
    }

    pub(super) fn too_large() -> Self {
        let message = format!("the answer is larger than the limit of {} MiB", MAX_PATCH_BYTES >> 20);
        Self::failed("patch-too-large", message, "Split it into several patches.")
    }
}
