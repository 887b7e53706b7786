//! An open patch, its positions, and the project that it is about.

use std::path::{Path, PathBuf};

use gen_lsp_types::{InitializeParams, Position, Range, Uri, WorkspaceFolders};

use super::buffers::{UnsavedBuffers, real_path};
use crate::ops;
use crate::patch::{self, Patch, Span};
use crate::plan::{Options, Plan, RelPath};
use crate::text::{Lines, Rows, decode_input};
use crate::workspace::{Error, Workspace};

/// Where projects may be: the one that the user named, else the folders that the editor has open.
pub struct Roots {
    dir: Option<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Roots {
    pub fn new(dir: Option<PathBuf>, editor: &InitializeParams) -> Self {
        let folders = match &editor.workspace_folders_initialize_params.workspace_folders {
            Some(WorkspaceFolders::WorkspaceFolderList(folders)) => &folders[..],
            _ => &[],
        };
        #[expect(deprecated, reason = "some editors send only this")]
        let uris = folders.iter().map(|folder| &folder.uri).chain(&editor.root_uri);
        Self { dir, folders: uris.filter_map(real_path).collect() }
    }
}

pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
    lines: Lines,
    dir: Option<PathBuf>,
    /// What `ap apply` would have as its current folder.
    current: PathBuf,
    /// The patch's own folder, if the editor has it open.
    beside: Option<PathBuf>,
    buffers: UnsavedBuffers,
}

impl OpenDocument {
    pub fn new(uri: Uri, version: i32, text: String, roots: &Roots, buffers: UnsavedBuffers) -> Self {
        let beside = uri.join(".").ok().as_ref().and_then(real_path);
        let around = roots.folders.iter().find(|folder| beside.as_ref().is_some_and(|it| it.starts_with(folder)));
        // A patch in some folder for downloads is still about the open project.
        let current = around.or(roots.folders.first()).cloned().unwrap_or_else(|| ".".into());
        let beside = beside.filter(|_| around.is_some() || roots.folders.is_empty());
        let lines = Lines::new(text.clone().into());
        Self { uri, version, text, lines, dir: roots.dir.clone(), current, beside, buffers }
    }

    /// The project as the editor shows it.
    pub fn workspace(&self) -> Result<Workspace, Error> {
        let saved = self.saved_workspace()?;
        let unsaved = self.buffers.below(saved.root());
        Ok(saved.with_unsaved(unsaved))
    }

    /// The project as it is on disk.
    pub fn saved_workspace(&self) -> Result<Workspace, Error> {
        let is_marked = |own: &Workspace| [".git", ".ap"].iter().any(|mark| own.root().join(mark).exists());
        let own = self.beside.as_ref().filter(|_| self.dir.is_none()).and_then(|it| Workspace::find(None, it).ok());
        let dir = self.dir.as_deref();
        own.filter(is_marked)
            .map_or_else(|| Workspace::find(dir, if dir.is_some() { Path::new(".") } else { &self.current }), Ok)
    }

    /// An unsaved file that is one of `paths`, or in one of them.
    pub fn unsaved_among(&self, workspace: &Workspace, paths: &[&RelPath]) -> Option<RelPath> {
        let is_among = |file: &RelPath| paths.iter().any(|path| Path::new(file.as_str()).starts_with(path.as_str()));
        self.buffers.below(workspace.root()).into_keys().filter(is_among).min()
    }

    pub fn options(&self, workspace: &Workspace) -> Options {
        let folders = [&self.current].into_iter().chain(&self.beside).filter_map(|it| workspace.below_root(it));
        Options { folders: folders.collect(), is_untrusted: true, ..Options::default() }
    }

    pub fn patch(&self) -> Patch<'_> {
        patch::read(&self.text, None)
    }

    /// Places what can be read of a patch, as quickly as can be: no result is parsed.
    pub fn trial(&self, patch: &Patch<'_>, only: Option<usize>) -> Option<DryRun> {
        let workspace = self.workspace().ok()?;
        // Under several paths, one piece of the text is an edit to each.
        let span = only.and_then(|only| patch.edits().nth(only - 1)).map(|(.., edit)| &edit.span);
        let others = patch.edits().filter(|(.., edit)| span.is_some_and(|span| *span != edit.span));
        let skip = others.map(|(number, ..)| number).collect();
        let options = Options { force: true, skip, ..self.options(&workspace) };
        let plan = ops::plan(&workspace, &Patch { faults: Vec::new(), ..patch.clone() }, &options).ok()?;
        Some(DryRun { workspace, plan })
    }

    /// The line that holds the offset, without its ending.
    pub fn line_at(&self, offset: usize) -> Span {
        let start = self.text[..offset].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        start..self.text[offset..].find(['\n', '\r']).map_or(self.text.len(), |length| offset + length)
    }

    /// The protocol counts columns in UTF-16 units.
    pub fn position(&self, offset: usize) -> Position {
        let start = self.line_at(offset).start;
        let row = if start < self.text.len() { self.lines.row_at(start) } else { self.lines.count() };
        Position::new(row as u32, self.text[start..offset].encode_utf16().count() as u32)
    }

    pub fn range(&self, span: &Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub fn offset(&self, position: Position) -> usize {
        let row = position.line as usize;
        if row >= self.lines.count() {
            return self.text.len();
        }
        let (line, mut units) = (self.line_at(self.lines.span(row..row).start), 0);
        let past = self.text[line.clone()].char_indices().find(|(_, letter)| {
            units += letter.len_utf16();
            units > position.character as usize
        });
        past.map_or(line.end, |(at, _)| line.start + at)
    }
}

/// A plan that is only looked at.
pub struct DryRun {
    pub workspace: Workspace,
    pub plan: Plan,
}

impl DryRun {
    pub fn path_of(&self, number: usize) -> Option<&RelPath> {
        self.plan.edits.get(number - 1)?.path.as_ref()
    }

    /// The text of the file that an edit is about.
    pub fn lines_of(&self, number: usize) -> Option<Lines> {
        let path = self.path_of(number)?;
        if let Some(text) = self.workspace.unsaved(path) {
            return Some(Lines::new(text.clone()));
        }
        let bytes = std::fs::read(self.workspace.root().join(path.as_str())).ok()?;
        let text = decode_input(&bytes).map(|text| text.into_owned().into_bytes());
        Some(Lines::new(text.unwrap_or(bytes).into()))
    }
}

/// Whether the cursor is in the span, or right behind it.
pub fn touches(span: &Span, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
}

/// Some rows of a file in the project.
pub fn location(
    workspace: &Workspace,
    path: &RelPath,
    rows: &std::ops::Range<usize>,
) -> Option<gen_lsp_types::Location> {
    let uri = Uri::from_file_path(workspace.root().join(path.as_str())).ok()?;
    let range = Range::new(Position::new(rows.start as u32, 0), Position::new(rows.end as u32, 0));
    Some(gen_lsp_types::Location { uri, range })
}
