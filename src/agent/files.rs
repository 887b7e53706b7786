//! The worktree's files as a model may see them. They go through the packer, so a tool shows nothing that a pack
//! would withhold.

use std::path::Path;

use super::error::ToolError;
use super::library::confined;
use super::notes::NoteStore;
use super::prompt::images::Attachment;
use super::state::AgentState;
use super::withheld::is_hidden;
use super::{AgentError, Session, SteeringError};
use crate::context::{self, File, Pack, PackRequest, Selection};
use crate::model::{Image, Model};

/// Reads the worktree, and changes nothing.
pub struct WorktreeFiles<'a> {
    session: &'a Session,
    model: &'a Model,
    notes: &'a NoteStore,
}

impl<'a> From<AgentState<'a>> for WorktreeFiles<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { session: &state.environment.session, model: state.model, notes: state.notes }
    }
}

impl WorktreeFiles<'_> {
    pub fn root(&self) -> &Path {
        self.session.worktree.root()
    }

    /// A file or folder, as the model named it.
    pub fn select(&self, path: &str) -> Result<Selection, context::ContextError> {
        let mut selection = Selection { is_untrusted: true, ..Selection::default() };
        selection.add_path(self.root(), self.root(), path)?;
        Ok(selection)
    }

    pub fn list(&self, selection: &Selection) -> Result<Vec<String>, ToolError> {
        Ok(context::list(&self.session.workspace()?, selection)?)
    }

    pub fn pack(&self, selection: Selection) -> Result<Pack, ToolError> {
        let request =
            PackRequest { selection, guide: false, rules: false, count: false, parts: false, ..PackRequest::default() };
        Ok(context::pack(&self.session.workspace()?, &request)?)
    }

    /// The one selected file, which the model calls `named`. It is in play from now on.
    pub fn read(&self, selection: Selection, named: &str) -> Result<File, ToolError> {
        let file = self.pack(selection)?.files.into_iter().next();
        let file = file.ok_or_else(|| format!("Cannot read {named}: .apignore withholds it."))?;
        if let Some(reason) = file.reason() {
            return Err(format!("Cannot read {named}: {reason}.").into());
        }
        self.notes.bring_into_play([&file.path]);
        Ok(file)
    }

    /// The path from the root of a file that a model named, unless it lies outside or `.apignore` withholds it.
    pub fn visible_path(&self, named: &str) -> Result<String, AgentError> {
        let selection = self.select(named)?;
        let listed = context::list(&self.session.workspace()?, &selection)?;
        let path = selection.paths.into_iter().find(|path| listed.contains(path) && !is_hidden(self.root(), path));
        Ok(path.ok_or_else(|| SteeringError::file(named, "it is a folder, or .apignore withholds it"))?)
    }

    /// An image that a model named: one that the user attached, or a file of the project.
    pub fn attachment(&self, name: &str) -> Result<Attachment, AgentError> {
        let attached = self.notes.lock().images.get(name).cloned();
        let path = match attached {
            Some(path) => path,
            None => confined(self.root(), &self.visible_path(name)?).map_err(|why| SteeringError::file(name, why))?,
        };
        let attachment = Attachment::read(&path).map_err(|error| match error {
            SteeringError::File { why, .. } => SteeringError::file(name, why),
            error => error,
        })?;
        Ok(Attachment { name: name.into(), ..attachment })
    }

    /// The same, for the model in use to look at.
    pub fn image(&self, name: &str) -> Result<Image, ToolError> {
        if !self.model.vision {
            let advice = "If you can delegate to a mode that can, give it the path in `images`";
            return Err(format!("You cannot see images. {advice}.").into());
        }
        Ok(self.attachment(name).map_err(|error| error.to_string())?.image)
    }
}
