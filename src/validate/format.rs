//! Keeps what a formatter makes of the files that a change set writes.

use std::fs;
use std::path::Path;

use bytes::Bytes;

use crate::plan::{ChangeSet, RelPath, Step};

/// In a formatter's command, stands for the changed files.
const FILES: &str = "{files}";

/// The command, with the files in the place of `{files}`.
pub fn with_files<'a>(formatter: &str, files: impl IntoIterator<Item = &'a str>) -> String {
    let quoted = |file: &str| {
        // A name such as `--write` must stay a name.
        let file = format!("./{file}");
        if cfg!(windows) {
            // Quotes do not keep `cmd` from expanding `%NAME%`, but an empty piece of `%cd%` after each sign does.
            format!("\"{}\"", file.replace('%', "%%cd:~,%"))
        } else {
            shlex::try_quote(&file).unwrap_or_default().into()
        }
    };
    formatter.replace(FILES, &Vec::from_iter(files.into_iter().map(quoted)).join(" "))
}

/// The steps that write a file, by their index, each with the path at which the file ends up.
pub fn written_files(changes: &ChangeSet) -> Vec<(usize, RelPath)> {
    let mut files: Vec<(usize, RelPath)> = Vec::new();
    for (index, step) in changes.steps.iter().enumerate() {
        match step {
            Step::Replace { path, .. } | Step::Create { path, .. } => files.push((index, path.clone())),
            Step::Remove { path, .. } => files.retain(|(_, file)| below(file, path).is_none()),
            Step::Move { from, to } => {
                for (_, file) in &mut files {
                    if let Some(moved) = below(file, from).and_then(|rest| RelPath::new(&format!("{to}{rest}")).ok()) {
                        *file = moved;
                    }
                }
            }
            Step::MakeFolder { .. } => {}
        }
    }
    files
}

/// The rest of a path that is `folder` or lies in it.
fn below<'a>(path: &'a RelPath, folder: &RelPath) -> Option<&'a str> {
    path.as_str().strip_prefix(folder.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Gives the change set the contents that its files have below `root`. Tells which differed, with what they were.
pub fn adopt_files(changes: &mut ChangeSet, root: &Path) -> Vec<(RelPath, Bytes)> {
    let mut adopted = Vec::new();
    for (index, path) in written_files(changes) {
        let file = root.join(path.as_str());
        if let Step::Replace { content, .. } | Step::Create { content, .. } = &mut changes.steps[index]
            && fs::symlink_metadata(&file).is_ok_and(|found| found.is_file())
            && let Ok(formatted) = fs::read(file)
            && formatted != content.to_bytes()
        {
            adopted.push((path, std::mem::replace(content, formatted.into()).to_bytes()));
        }
    }
    adopted
}
