//! The first half of a commit: new files are written into their slots, and the tree is not touched.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::delta::Delta;
use super::error::IoContext;
use super::flush::Flush;
use super::record::{self, FileVersion, Operation, Record};
use super::{Error, Note, Workspace, disk, survey};
use crate::plan::{RelPath, Stamp, Step, Tree};
use crate::text::Content;

/// Below these, threads cost more than they save.
const MANY_STEPS: usize = 32;
pub const MANY_BYTES: usize = 4 << 20;

/// What the writer can do: the steps of a change set, and one more for undo.
#[derive(Debug)]
pub enum WriteJob {
    Step(Step),
    /// A copy of something that the history keeps, at a free path.
    Restore {
        path: RelPath,
        kept: PathBuf,
    },
}

/// One job, ready to run.
struct Staged {
    operation: Operation,
    fresh: Vec<u8>,
    /// The bytes of the file that it replaces.
    original: Option<Bytes>,
}

/// Gives the record, and the old bytes of each replacement.
pub fn stage(
    workspace: &Workspace,
    jobs: &[WriteJob],
    folder: &Path,
    note: Note<'_>,
    flush: &Flush,
) -> Result<(Record, Vec<Bytes>), Error> {
    for shelf in record::shelves(folder, jobs.len()) {
        disk::make_folder(&shelf, disk::PRIVATE_FOLDER).doing("create", &shelf)?;
    }
    let mut record = Record { edits: note.edits.into(), summary: note.summary.map(String::from), ..Record::default() };
    let mut originals = Vec::new();
    for staged in each_at_once(jobs, |index, job| stage_job(workspace, job, &record::slot(folder, index), flush))? {
        record.operations.push(staged.operation);
        record.fresh.push(staged.fresh);
        if let Some(original) = staged.original {
            let start = record.originals.last().map_or(0, |last| last.end);
            record.originals.push(start..start + original.len() as u64);
            originals.push(original);
        }
    }
    record.begun = record.replacements().end;
    Ok((record, originals))
}

/// Runs jobs that are independent of each other, on all cores if there are many.
pub fn each_at_once<T: Send>(
    jobs: &[WriteJob],
    run: impl Fn(usize, &WriteJob) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let one = |(index, job)| run(index, job);
    if jobs.len() < MANY_STEPS {
        jobs.iter().enumerate().map(one).collect()
    } else {
        jobs.par_iter().enumerate().map(one).collect()
    }
}

fn stage_job(workspace: &Workspace, job: &WriteJob, slot: &Path, flush: &Flush) -> Result<Staged, Error> {
    let operation = match job {
        WriteJob::Step(Step::Replace { path, content, was, mode }) => {
            return stage_replacement(workspace, path, content, was, *mode, slot, flush);
        }
        WriteJob::Step(Step::Create { path, content, mode }) => {
            let write = || {
                let file = disk::create(slot, mode.unwrap_or(disk::USUAL_FILE), content.chunks())?;
                mode.map_or(Ok(()), |mode| disk::set_access(&file, mode, None))?;
                flush.add(file)
            };
            write().doing("write", path.as_str())?;
            let new = FileVersion { digest: content.digest(), mode: mode.unwrap_or(disk::USUAL_FILE) };
            let operation = Operation::Add { path: path.clone(), new, length: content.len() };
            return Ok(Staged { operation, fresh: content.chunks().concat(), original: None });
        }
        WriteJob::Restore { path, kept } => {
            disk::copy(kept, slot, flush).doing("restore", path.as_str())?;
            let digest = survey::digest(slot).doing("restore", path.as_str())?;
            let new = FileVersion { digest: digest.unwrap_or_default(), mode: disk::USUAL_FILE };
            Operation::Add { path: path.clone(), new, length: 0 }
        }
        WriteJob::Step(Step::MakeFolder { path }) => Operation::MakeFolder { path: path.clone() },
        WriteJob::Step(Step::Remove { path, was }) => {
            Operation::Remove { path: path.clone(), size: was.map(|was| was.size) }
        }
        WriteJob::Step(Step::Move { from, to }) => Operation::Move { from: from.clone(), to: to.clone() },
    };
    Ok(Staged { operation, fresh: Vec::new(), original: None })
}

fn stage_replacement(
    workspace: &Workspace,
    path: &RelPath,
    content: &Content,
    was: &Stamp,
    mode: u32,
    slot: &Path,
    flush: &Flush,
) -> Result<Staged, Error> {
    let at = workspace.at(path);
    let check = || unchanged(path, &at, was);
    let before: Bytes = match workspace.loans.recall(path, was) {
        Some(bytes) => bytes,
        None => check().and_then(|()| workspace.read(path, was).doing("read", path.as_str()))?,
    };
    let write = || {
        let file = disk::create(slot, mode, content.chunks())?;
        disk::carry_attributes(&at, &file);
        disk::set_access(&file, mode, Some(was.owner))?;
        flush.add(file)
    };
    let describe = || {
        let old = FileVersion { digest: xxh3_128(&before), mode: was.mode };
        let (delta, fresh) = Delta::between(&before, content);
        (
            Operation::Replace { path: path.clone(), old, new: FileVersion { digest: content.digest(), mode }, delta },
            fresh,
        )
    };
    let (written, (operation, fresh)) =
        if before.len() < MANY_BYTES { (write(), describe()) } else { side_by_side(write, describe) };
    check()?;
    written.doing("write", path.as_str())?;
    Ok(Staged { operation, fresh, original: Some(before) })
}

/// One thread starts sooner than a pool.
pub fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &beside);
        (here(), thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&beside))
    })
}

/// Checks that the file `at` is still the one that was seen at `path`.
pub fn unchanged(path: &RelPath, at: &Path, was: &Stamp) -> Result<(), Error> {
    match survey::look(at).doing("look at", path.as_str())? {
        Some(found) if found.is_file() && survey::stamp(&found) == *was => Ok(()),
        _ => Err(Error::Changed(path.clone())),
    }
}
