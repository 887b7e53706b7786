//! Reads the project's files for the checks of this module.

use std::sync::OnceLock;

use bytes::Bytes;
use encoding_rs::UTF_8;

use crate::plan::{Entry, MAX_FILE_BYTES, Options, Plan, RelPath, Tree};
use crate::secrets::{ProjectSecrets, Secrets};
use crate::text::Form;
use crate::workspace::Workspace;

/// The project's text, read as a pack reads it.
#[derive(Clone, Copy)]
pub(super) struct ProjectFiles<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) options: &'a Options,
    pub(super) secrets: &'a OnceLock<ProjectSecrets>,
}

impl<'a> ProjectFiles<'a> {
    /// Found on first use, since that takes a walk through the project, which most applies do not need.
    pub(super) fn project_secrets(self) -> &'a ProjectSecrets {
        self.secrets.get_or_init(|| ProjectSecrets::of(self.workspace))
    }

    pub(super) fn secrets_in(self, texts: &[(RelPath, String)]) -> Secrets<'_> {
        Secrets::in_project(self.project_secrets(), texts.iter().map(|(path, text)| (path.as_str(), text.as_str())))
    }

    pub(super) fn bytes(self, path: &RelPath) -> Option<Bytes> {
        match self.workspace.entry(path).ok()? {
            Entry::File(stamp) if stamp.size <= MAX_FILE_BYTES => self.workspace.read(path, &stamp).ok(),
            _ => None,
        }
    }

    pub(super) fn decode(self, path: &RelPath, bytes: Bytes) -> Option<(Bytes, Form)> {
        crate::context::decode_file(bytes, || self.options.encoding.or_else(|| self.workspace.charset(path))).ok()
    }

    pub(super) fn text(self, path: &RelPath) -> Option<String> {
        let (bytes, _) = self.decode(path, self.bytes(path)?)?;
        let (text, _) = UTF_8.decode_without_bom_handling(&bytes);
        Some(text.into_owned())
    }

    /// The text of each file that the plan's edits found.
    pub(super) fn touched(self, plan: &Plan) -> Vec<(RelPath, String)> {
        let paths: std::collections::BTreeSet<&RelPath> = plan.edits.iter().flat_map(|edit| &edit.path).collect();
        paths.into_iter().filter_map(|path| Some((path.clone(), self.text(path)?))).collect()
    }
}
