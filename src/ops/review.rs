//! The copy of a patch that the user edits. Once edited, it is never deleted.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::{Input, InputError};
use crate::patch::{self, Format};
use crate::plan::{Options, Plan};
use crate::report::review::{annotated, free_mark, without_notes};
use crate::workspace::{Error, Workspace};

const FOLDER: &str = "reviews";

pub struct ReviewDraft<'a> {
    workspace: &'a Workspace,
    name: String,
    path: PathBuf,
    /// What it held before the user edited it.
    start: String,
    /// What the lines of findings start with.
    mark: String,
    pub format: Option<Format>,
    /// Whether an earlier review of the same patch left it behind.
    pub is_resumed: bool,
}

impl<'a> ReviewDraft<'a> {
    pub fn open(
        workspace: &'a Workspace,
        text: &str,
        format: Option<Format>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (start, format) = match clean(workspace, text, format, options)? {
            Some(clean) => (clean, None),
            None => (text.to_owned(), format),
        };
        let file_name = format!("{:016x}.ap", xxh3_64(text.as_bytes()));
        let (state, name) = (workspace.state(), format!("{FOLDER}/{file_name}"));
        let left = state.read(&name)?;
        if left.is_none() {
            state.write(&name, start.as_bytes())?;
        }
        let is_resumed = left.is_some_and(|left| left != start.as_bytes());
        Ok(Self {
            workspace,
            name,
            path: state.folder(FOLDER)?.join(file_name),
            mark: free_mark(text),
            start,
            format,
            is_resumed,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The patch as the user left it, without the findings.
    pub fn read(&self) -> Result<Input, InputError> {
        let Input { name, text } = Input::open(&self.path)?;
        Ok(Input { name, text: without_notes(&text, &self.mark) })
    }

    /// Writes `text` with the plan's refusals beside their edits.
    pub fn annotate(&self, text: &str, plan: &Plan) -> Result<(), Error> {
        self.workspace.state().write(&self.name, annotated(text, &plan.refusals, &self.mark).as_bytes())
    }

    /// Leaves a patch that `ap apply` takes, if the user changed anything, and says whether they did.
    pub fn close(&self) -> Result<bool, Error> {
        match self.read() {
            Ok(Input { text, .. }) if text == self.start => self.workspace.state().remove(&self.name).map(|()| false),
            Ok(Input { text, .. }) => self.workspace.state().write(&self.name, text.as_bytes()).map(|()| true),
            Err(_) => Ok(self.path.exists()),
        }
    }
}

/// The patch as clean AP, unless that would lose some of it.
fn clean(
    workspace: &Workspace,
    text: &str,
    format: Option<Format>,
    options: &Options,
) -> Result<Option<String>, Error> {
    let patch = patch::read(text, format);
    let written = patch::write_with_comments(&patch, text);
    if !patch.faults.is_empty() || written.losses.iter().any(|(_, loss)| loss.changes_the_result()) {
        return Ok(None);
    }
    // A lost line number matters only where it chose between duplicates, and a lost check where it fails.
    let options = Options { force: true, ..options.clone() };
    let result = |patch| -> Result<_, Error> {
        let plan = super::plan(workspace, patch, &options)?;
        let digests: Vec<_> =
            plan.files.iter().map(|file| file.bytes.as_ref().map(|bytes| bytes.new.digest())).collect();
        Ok((plan.edits.iter().map(|edit| edit.status).collect::<Vec<_>>(), digests))
    };
    let is_same = written.losses.is_empty() || result(&patch)? == result(&patch::read(&written.text, None))?;
    Ok(is_same.then_some(written.text))
}
