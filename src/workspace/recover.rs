//! Rolling back a commit that failed or was cut short.
//!
//! Each step looks at what is there before it acts. So a rollback can itself be cut short and run
//! again, and it leaves alone whatever the user wrote in the meantime.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::error::IoContext;
use super::record::{self, FileVersion, Operation, Record};
use super::state::{PENDING, SCRATCH};
use super::{Error, Workspace, disk, prune, state, survey, transfer};
use crate::plan::RelPath;

/// An interrupted commit was rolled back.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recovery {
    /// What was changed after the interruption, and so was left as it is. With each comes the place
    /// of the copy from before the commit, if there is one.
    pub left: Vec<(RelPath, Option<PathBuf>)>,
}

impl fmt::Display for Recovery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "an interrupted change was rolled back")?;
        for (path, copy) in &self.left {
            write!(formatter, "\n  {path} has changed since and was left as it is; it may hold part of that change")?;
            if let Some(copy) = copy {
                write!(formatter, " (the old one is {})", copy.display())?;
            }
        }
        Ok(())
    }
}

pub(super) fn recover(workspace: &Workspace) -> Result<Option<Recovery>, Error> {
    let pending = workspace.state().path().join(PENDING);
    state::is_folder(&pending)?.then(|| roll_back(workspace, &pending)).transpose()
}

pub(super) fn roll_back(workspace: &Workspace, pending: &Path) -> Result<Recovery, Error> {
    let record = Record::read_pending(pending)?;
    let in_turn = record.replacements().end;
    let mut left = Vec::new();
    for (index, operation) in record.operations.iter().enumerate().rev() {
        let restored = match operation {
            _ if index < record.begun => take_back(workspace, operation, pending, index)?,
            // An earlier rollback may have passed it, and found its place taken.
            Operation::Remove { .. } => !survey::exists(&record::slot(pending, index)).doing("look in", pending)?,
            _ => true,
        };
        if !restored {
            left.push((operation.path().clone(), old_copy(pending, index).doing("look in", pending)?));
        }
        if (in_turn..record.begun).contains(&index) {
            record::set_begun(pending, index)?;
        }
    }
    put_away(workspace, pending, left)
}

/// Throws the commit's folder away, unless it has the only copy of something.
fn put_away(
    workspace: &Workspace,
    pending: &Path,
    mut left: Vec<(RelPath, Option<PathBuf>)>,
) -> Result<Recovery, Error> {
    if left.iter().all(|(_, copy)| copy.is_none()) {
        let scratch = pending.with_file_name(SCRATCH);
        prune::throw_away(workspace, &scratch)
            .and_then(|()| disk::rename(pending, &scratch))
            .doing("remove", pending)?;
        // The next commit clears what is left of it.
        let _ = disk::remove(&scratch);
        return Ok(Recovery { left });
    }
    let rescued = workspace.state().folder("rescued")?;
    let folder = prune::free_name(|number| rescued.join(number.to_string()));
    disk::rename(pending, &folder).doing("set aside", pending)?;
    for copy in left.iter_mut().filter_map(|(_, copy)| copy.as_mut()) {
        *copy = folder.join(copy.strip_prefix(pending).unwrap_or(copy));
    }
    Ok(Recovery { left })
}

fn old_copy(folder: &Path, index: usize) -> io::Result<Option<PathBuf>> {
    for slot in [record::spare_slot(folder, index), record::slot(folder, index)] {
        if survey::exists(&slot)? {
            return Ok(Some(slot));
        }
    }
    Ok(None)
}

/// Answers `false` where later work is in the way.
fn take_back(workspace: &Workspace, operation: &Operation, folder: &Path, index: usize) -> Result<bool, Error> {
    // The journal may have come with a cloned repository, so its paths are not trusted.
    let Some(at) = workspace.confined(operation.path())? else { return Ok(false) };
    let other = match operation {
        Operation::Move { from, .. } => workspace.confined(from)?,
        _ => Some(record::slot(folder, index)),
    };
    let Some(other) = other else { return Ok(false) };
    let taken_back = transfer::settle(&at, &other).and_then(|()| match operation {
        Operation::Replace { old, new, .. } => put_back(&at, old_copy(folder, index)?, *old, *new),
        Operation::Add { .. } if survey::exists(&other)? => Ok(true),
        Operation::Add { new, .. } => match survey::digest(&at)? {
            Some(digest) if digest != new.digest => Ok(false),
            _ => move_back(&at, &other),
        },
        Operation::MakeFolder { .. } => match disk::remove_empty_folder(&at) {
            Err(error) if is_in_use_or_gone(&error) => Ok(true),
            removed => removed.map(|()| true),
        },
        Operation::Remove { .. } => move_back(&other, &at),
        Operation::Move { .. } => move_back(&at, &other),
    });
    taken_back.doing("put back", operation.path().as_str())
}

fn is_in_use_or_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::DirectoryNotEmpty | ErrorKind::NotADirectory)
}

fn move_back(from: &Path, to: &Path) -> io::Result<bool> {
    match (survey::exists(from)?, survey::exists(to)?) {
        (false, _) => Ok(true),
        (true, true) => Ok(false),
        (true, false) => transfer::to_free(from, to).map(|()| true),
    }
}

fn put_back(at: &Path, copy: Option<PathBuf>, old: FileVersion, new: FileVersion) -> io::Result<bool> {
    let holds = |path: &Path, version: FileVersion| -> io::Result<bool> {
        let mode = survey::look(path)?.map(|found| survey::stamp(&found).mode);
        Ok((old.digest != new.digest || mode == Some(version.mode)) && survey::digest(path)? == Some(version.digest))
    };
    match copy {
        Some(copy) if !holds(&copy, new)? && !holds(at, old)? => {
            if !holds(at, new)? {
                return Ok(false);
            }
            transfer::over(&copy, at).map(|()| true)
        }
        // It was never replaced, or is back already.
        _ => Ok(true),
    }
}
