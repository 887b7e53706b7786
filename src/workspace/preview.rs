//! A change set, or an apply in the history, as files before and after.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;
use foldhash::HashSet;

use super::error::IoContext;
use super::history::{self, History};
use super::record::Operation;
use super::{Apply, Error, Locked, Workspace, survey};
use crate::plan::{ChangeSet, MAX_FILE_BYTES, RelPath, Step};
use crate::report::diff::{DiffKind, DiffSide, FileDiff};

impl Workspace {
    /// What the change set would do, file by file. Folders that move or go are opened up.
    pub fn preview(&self, changes: &ChangeSet) -> Result<Vec<FileDiff>, Error> {
        let mut sketch = TouchedFiles::default();
        for step in &changes.steps {
            if let Step::Replace { path, .. } | Step::Remove { path, .. } | Step::Move { from: path, .. } = step
                && let Some(at) = self.confined(path)?
            {
                sketch.include(path.as_str(), &at).doing("read", path.as_str())?;
            }
            match step {
                Step::Replace { path, content, mode, was } => {
                    let old = self.unsaved(path).map(|text| (DiffKind::of_mode(was.mode), text.clone()));
                    sketch.replace(path, old, (DiffKind::of_mode(*mode), content.to_bytes()));
                }
                Step::Create { path, content, mode } => {
                    sketch.create(path, mode.map_or(DiffKind::File, DiffKind::of_mode), content.to_bytes());
                }
                Step::MakeFolder { path } => sketch.create(path, DiffKind::Folder, Bytes::new()),
                Step::Remove { path, .. } => sketch.remove(path),
                Step::Move { from, to } => sketch.rename(from, to),
            }
        }
        sketch.finish()
    }
}

impl Locked<'_> {
    /// An apply, by default the newest, and what it did at the time.
    pub fn show(&self, number: Option<u64>) -> Result<(Apply, Vec<FileDiff>), Error> {
        let history = History::read(self.workspace)?;
        let mut applies = history.turns.iter().filter(|turn| turn.kind == history::TurnKind::Apply);
        let turn = applies.rfind(|turn| number.is_none_or(|number| turn.number == number));
        let turn = turn.ok_or(number.map_or(Error::NothingTo("show"), Error::NoSuchApply))?;
        let (record, folder) = (history.record(turn)?, history.folder(turn));
        let mut sketch = TouchedFiles::default();
        for (index, operation) in record.operations.iter().enumerate() {
            match operation {
                Operation::Replace { path, old, new, .. } => {
                    let (before, after) = record.both_sides(&folder, index)?;
                    let before = (DiffKind::of_mode(old.mode), before);
                    sketch.replace(path, Some(before), (DiffKind::of_mode(new.mode), after.to_bytes()));
                }
                Operation::Add { path, new, .. } => {
                    sketch.create(path, DiffKind::of_mode(new.mode), record.fresh[index].clone().into());
                }
                Operation::MakeFolder { path } => sketch.create(path, DiffKind::Folder, Bytes::new()),
                Operation::Remove { path, .. } => {
                    sketch.include(path.as_str(), &record.removed(&folder, index)?).doing("read", &folder)?;
                    sketch.remove(path);
                }
                Operation::Move { from, to } => {
                    sketch.include_unread(from);
                    sketch.rename(from, to);
                }
            }
        }
        Ok((history.describe(turn, Some(&record)), sketch.finish()?))
    }
}

type Body = (DiffKind, Bytes);

#[derive(Default)]
struct PreviewFile {
    /// Its path and body at the start.
    old: Option<(String, OldFile)>,
    /// None while its bytes are untouched.
    new: Option<Body>,
}

enum OldFile {
    Known(Body),
    /// Read only if the diff needs it.
    At(DiffKind, PathBuf),
}

/// The files that the steps so far have touched.
#[derive(Default)]
struct TouchedFiles {
    /// By the path that they have now.
    present: BTreeMap<String, PreviewFile>,
    /// By the path that they had.
    removed: BTreeMap<String, OldFile>,
    included: HashSet<String>,
}

impl TouchedFiles {
    /// Takes in the file or all files of the folder that lies `at`, under the name `path`.
    fn include(&mut self, path: &str, at: &Path) -> io::Result<()> {
        let Some(found) = survey::look(at)?.filter(|_| self.included.insert(path.into())) else { return Ok(()) };
        let kind = if found.is_dir() {
            let children = survey::children(at)?;
            for child in children.iter().filter(|child| !child.ends_with(".git")) {
                self.include(&format!("{path}/{}", child.file_name().unwrap_or_default().to_string_lossy()), child)?;
            }
            children.iter().all(|child| child.ends_with(".git")).then_some(DiffKind::Folder)
        } else if found.is_symlink() {
            Some(DiffKind::Link)
        } else {
            found.is_file().then(|| DiffKind::of_mode(survey::stamp(&found).mode))
        };
        if let Some(kind) = kind {
            self.present
                .entry(path.into())
                .or_insert(PreviewFile { old: Some((path.into(), OldFile::At(kind, at.into()))), new: None });
        }
        Ok(())
    }

    /// The history knows only the name of what was moved.
    fn include_unread(&mut self, path: &RelPath) {
        let old = Some((path.to_string(), OldFile::Known((DiffKind::File, Bytes::new()))));
        self.present.entry(path.to_string()).or_insert(PreviewFile { old, new: None });
    }

    fn replace(&mut self, path: &RelPath, old: Option<Body>, new: Body) {
        let file = self.present.entry(path.to_string()).or_default();
        file.old = old.map(|old| (path.to_string(), OldFile::Known(old))).or(file.old.take());
        file.new = Some(new);
    }

    fn create(&mut self, path: &RelPath, kind: DiffKind, bytes: Bytes) {
        self.present.insert(path.to_string(), PreviewFile { old: None, new: Some((kind, bytes)) });
    }

    fn remove(&mut self, path: &RelPath) {
        let files = self.take(path);
        self.removed.extend(files.into_iter().filter_map(|(_, file)| file.old));
    }

    fn rename(&mut self, from: &RelPath, to: &RelPath) {
        for (path, file) in self.take(from) {
            self.present.insert(format!("{to}{}", &path[from.as_str().len()..]), file);
        }
    }

    fn take(&mut self, path: &RelPath) -> Vec<(String, PreviewFile)> {
        let mut paths: Vec<_> = self.below(path.as_str()).cloned().collect();
        paths.push(path.to_string());
        paths.iter().filter_map(|path| self.present.remove_entry(path)).collect()
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        // `0` is the character after `/`.
        self.present.range(format!("{folder}/")..format!("{folder}0")).map(|(path, _)| path)
    }

    fn finish(mut self) -> Result<Vec<FileDiff>, Error> {
        let filled: HashSet<_> =
            self.present.keys().filter(|path| self.below(path).next().is_some()).cloned().collect();
        let mut files = Vec::new();
        for (path, mut file) in self.present {
            let is_file = |kind| matches!(kind, DiffKind::File | DiffKind::Executable);
            if let (None, Some((kind, _))) = (&file.old, &file.new) {
                if filled.contains(&path) {
                    continue;
                }
                if is_file(*kind) && self.removed.get(&path).is_some_and(|old| is_file(old.kind())) {
                    file.old = self.removed.remove_entry(&path);
                }
            }
            let (old, new) = match (file.old, file.new) {
                (old, Some((kind, bytes))) => (old.map(read).transpose()?, DiffSide { path, kind, bytes }),
                (Some((from, old)), None) => {
                    let side = |path| DiffSide { path, kind: old.kind(), bytes: Bytes::new() };
                    (Some(side(from)), side(path))
                }
                (None, None) => continue,
            };
            if old.as_ref() != Some(&new) {
                files.push(FileDiff { old, new: Some(new), edits: Vec::new() });
            }
        }
        for old in self.removed {
            files.push(FileDiff { old: Some(read(old)?), ..FileDiff::default() });
        }
        files.sort_by(|one, other| (one.path(), one.new.is_some()).cmp(&(other.path(), other.new.is_some())));
        Ok(files)
    }
}

impl OldFile {
    fn kind(&self) -> DiffKind {
        let (Self::Known((kind, _)) | Self::At(kind, _)) = self;
        *kind
    }
}

fn read((path, old): (String, OldFile)) -> Result<DiffSide, Error> {
    let kind = old.kind();
    let bytes = match old {
        OldFile::Known((_, bytes)) => Ok(bytes),
        OldFile::At(DiffKind::Folder, _) => Ok(Bytes::new()),
        OldFile::At(DiffKind::Link, at) => {
            fs::read_link(at).map(|target| target.into_os_string().into_encoded_bytes().into())
        }
        OldFile::At(_, at) if survey::size(&at).is_ok_and(|size| size > MAX_FILE_BYTES) => {
            Err(io::ErrorKind::FileTooLarge.into())
        }
        OldFile::At(_, at) => survey::read(&at).map(Bytes::from),
    };
    Ok(DiffSide { bytes: bytes.doing("show", &path)?, path, kind })
}
