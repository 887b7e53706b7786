//! Applying an answer to files that the caller holds.

use bytes::Bytes;

use super::{ApplyOptions, Error, Remark};
use crate::patch::{self, Action, Fault, FaultKind, MAX_PATCH_BYTES, Patch};
use crate::plan::{self, ChangeSet, MemoryTree, Plan, RelPath, Step};
use crate::report::{Ending, Findings};
use crate::syntax::{Language, has_grammar};

/// What an answer does to the files.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// To be made in this order. There are none if the answer was applied already.
    pub updates: Vec<FileUpdate>,
    /// The slips that were forgiven, the repairs, and the edits that were applied already.
    pub remarks: Vec<Remark>,
    /// The edited files that the feature `parsers` would have parsed, so a syntax error in them may have gone unseen.
    /// With that feature it is empty.
    pub unparsed: Vec<String>,
}

/// One change to make. A folder that is renamed or deleted gives an update for each file in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileUpdate {
    /// Delete a file. This is also the first half of a rename.
    Delete {
        /// The file.
        path: String,
    },
    /// Create or overwrite a file, and create the folders above it.
    Write {
        /// The file.
        path: String,
        /// All of its bytes, in the encoding and with the line endings that it had.
        content: Vec<u8>,
        /// The path that it had, if that was another.
        renamed_from: Option<String>,
    },
    /// Set or clear a file's executable bits, which may be so already.
    SetExecutable {
        /// The file.
        path: String,
        /// Whether to set them.
        executable: bool,
    },
    /// Create a folder that gets no file.
    CreateFolder {
        /// The folder.
        path: String,
    },
}

/// Works out what a model's answer does to the files: all of its edits, or none. It reads and writes nothing.
///
/// Each file is a path from the project's root, such as `src/main.rs`, and its bytes. A file that is not given counts
/// as missing, so an answer may create it. Links and permissions are unknown here: for real files use `apply_on_disk`.
///
/// # Errors
///
/// [`Error::Refused`] if an edit has no clear place or would break its file. The refusal quotes the files and masks no
/// secrets. [`Error::Failed`] for a bad path or option.
pub fn apply(
    answer: &str,
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    options: &ApplyOptions,
) -> Result<Applied, Error> {
    let root = options.root.as_deref().unwrap_or_default().replace('\\', "/");
    let mut tree = MemoryTree { root, ..MemoryTree::default() };
    for (path, content) in files {
        add_file(&mut tree, path.as_ref(), content.as_ref())?;
    }
    apply_to_tree(answer, &tree, options)
}

/// A path must be spelled as the updates spell it, or the caller would end up with both `./a` and `a`.
fn add_file(tree: &mut MemoryTree, path: &str, content: &[u8]) -> Result<(), Error> {
    let cause = match RelPath::new(path) {
        Err(error) => error.to_string(),
        Ok(plain) if plain.as_str() != path => format!("its plain form is `{plain}`"),
        Ok(_) if tree.files.contains_key(path) => "it is given twice".into(),
        Ok(_) => {
            tree.files.insert(path.into(), Bytes::copy_from_slice(content));
            return Ok(());
        }
    };
    let help = "Give each file once, by its path from the project's root, such as `src/main.rs`.";
    Err(Error::failed("bad-file-path", format_args!("cannot take the file `{path}`: {cause}"), help))
}

fn apply_to_tree(answer: &str, tree: &MemoryTree, options: &ApplyOptions) -> Result<Applied, Error> {
    if answer.len() as u64 > MAX_PATCH_BYTES {
        return Err(Error::too_large());
    }
    let answer = answer.strip_prefix('\u{feff}').unwrap_or(answer);
    let mut patch = patch::read(answer, options.format);
    if patch.amends {
        // No earlier answer is kept, so the edits that this one builds on would be lost.
        (patch.files, patch.faults) = (Vec::new(), vec![Fault { kind: FaultKind::NothingToAmend, span: 0..0 }]);
    }
    let options = options.for_planner()?;
    let plan = plan::plan(&patch, tree, &options).map_err(Error::unreadable)?;
    if !plan.refusals.is_empty() {
        let findings = Findings::new("", answer, &patch, &plan, Ending::Refused);
        return Err(Error::refused(&findings, findings.message_without_amending()));
    }

    let mut updates = updates(tree, &plan.changes);
    updates.extend(mode_updates(&plan));
    if clears_an_executable_bit(&patch) {
        // The files have no modes, and so counted as not executable. Only the opposite guess shows these edits.
        let executable = MemoryTree { are_executable: true, ..tree.clone() };
        updates.extend(mode_updates(&plan::plan(&patch, &executable, &options).map_err(Error::unreadable)?));
    }
    let mut remarks = Remark::all_of(&Findings::new("", answer, &patch, &plan, Ending::WouldApply));
    for ask in &patch.asks {
        remarks.push(Remark::new("asks", format_args!("{} {}", ask.keyword(), ask.value()), None));
    }
    Ok(Applied { updates, remarks, unparsed: unparsed(&plan) })
}

/// The deletions come first, since a folder may take the place of a file.
fn updates(before: &MemoryTree, changes: &ChangeSet) -> Vec<FileUpdate> {
    let mut after = before.clone();
    after.apply(changes);
    let deleted = before.files.keys().filter(|path| !after.files.contains_key(*path));
    let mut updates = Vec::from_iter(deleted.map(|path| FileUpdate::Delete { path: path.clone() }));

    let moves = Vec::from_iter(changes.steps.iter().filter_map(|step| match step {
        Step::Move { from, to } => Some((from, to)),
        _ => None,
    }));
    for (path, content) in &after.files {
        let renamed_from = origin(path, &moves).filter(|origin| origin != path && before.files.contains_key(origin));
        if renamed_from.is_some() || before.files.get(path) != Some(content) {
            updates.push(FileUpdate::Write { path: path.clone(), content: content.to_vec(), renamed_from });
        }
    }

    let empty = new_folders(changes).into_iter().filter(|folder| after.below(folder).next().is_none());
    updates.extend(empty.map(|path| FileUpdate::CreateFolder { path: path.to_string() }));
    updates
}

/// Where the path was before the moves.
fn origin(path: &str, moves: &[(&RelPath, &RelPath)]) -> Option<String> {
    let origin = moves.iter().rev().fold(RelPath::new(path).ok()?, |path, (from, to)| moved(path, to, from));
    Some(origin.to_string())
}

/// Where the folders that the steps make are in the end.
fn new_folders(changes: &ChangeSet) -> Vec<RelPath> {
    let mut folders: Vec<RelPath> = Vec::new();
    for step in &changes.steps {
        match step {
            Step::MakeFolder { path } => folders.push(path.clone()),
            Step::Move { from, to } => folders = folders.into_iter().map(|path| moved(path, from, to)).collect(),
            Step::Remove { path, .. } => folders.retain(|folder| folder.below(path).is_none()),
            Step::Replace { .. } | Step::Create { .. } => {}
        }
    }
    folders
}

/// The path after `from` has moved to `to`.
fn moved(path: RelPath, from: &RelPath, to: &RelPath) -> RelPath {
    path.below(from).and_then(|rest| RelPath::new(&format!("{to}{rest}")).ok()).unwrap_or(path)
}

fn mode_updates(plan: &Plan) -> impl Iterator<Item = FileUpdate> {
    plan.files.iter().filter_map(|file| {
        let (path, (_, mode)) = (file.to.as_ref()?, file.modes?);
        Some(FileUpdate::SetExecutable { path: path.to_string(), executable: mode & 0o100 != 0 })
    })
}

fn clears_an_executable_bit(patch: &Patch<'_>) -> bool {
    patch.edits().any(|(.., edit)| matches!(edit.action, Action::SetExecutable(false)))
}

fn unparsed(plan: &Plan) -> Vec<String> {
    let edited = plan.files.iter().filter(|file| file.bytes.is_some()).map(|file| file.path());
    edited.filter(|path| !cfg!(feature = "parsers") && has_grammar(Language::of(path))).map(String::from).collect()
}
