//! The one writer.
//!
//! A commit is a folder in the state, and each of its names says what a crash leaves to do. As
//! `scratch` it is filled, and can be thrown away. As `pending` it changes the tree, and must be
//! rolled back. Its move into `history` is the instant at which the commit has happened. The files that a name relies
//! on are on the disk before the folder gets that name, so a power cut leaves what a kill would.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::HashSet;

use super::error::IoContext;
use super::flush::Flush;
use super::history::{self, History, HistoryTurn, TurnKind};
use super::record::{self, Record};
use super::stage::{self, WriteJob, unchanged};
use super::state::{PENDING, SCRATCH, is_holder};
use super::{Error, Locked, Note, Workspace, disk, prune, recover, survey, transfer};
use crate::plan::{ChangeSet, RelPath, Stamp, Step};

impl Locked<'_> {
    /// Makes all of the changes or none, and gives their number in the history.
    pub fn commit(&self, changes: &ChangeSet, note: Note<'_>) -> Result<u64, Error> {
        self.lock_state()?;
        let history = History::read(self.workspace)?;
        let turn = history.next(TurnKind::Apply, history.last_number() + 1, note.patch);
        let mut jobs = Vec::with_capacity(changes.steps.len());
        for step in &changes.steps {
            match step {
                // It is made with the state.
                Step::MakeFolder { path } if is_holder(path) => {}
                Step::Create { path, .. } | Step::Remove { path, .. } if is_holder(path) => {
                    return Err(Error::HoldsState);
                }
                Step::Move { from, to } if is_holder(from) || is_holder(to) => return Err(Error::HoldsState),
                step => jobs.push(WriteJob::Step(step.clone())),
            }
        }
        self.write(&jobs, note, history, turn)?;
        Ok(turn.number)
    }

    pub(super) fn write(
        &self,
        jobs: &[WriteJob],
        note: Note<'_>,
        history: History,
        mut turn: HistoryTurn,
    ) -> Result<Record, Error> {
        let workspace = self.workspace;
        check_folders(workspace, jobs)?;
        workspace.state().folder(history::FOLDER)?;
        let (scratch, pending) = (workspace.state().path().join(SCRATCH), workspace.state().path().join(PENDING));
        let prepared = prepare(workspace, jobs, note, &scratch, &pending);
        let (record, record_size, originals) = prepared.inspect_err(|_| drop(disk::remove(&scratch)))?;

        let run = CommitRun { workspace, folder: &pending, flush: Flush::default() };
        let committed = run.all(jobs, &originals).and_then(|kept_size| {
            turn.size = record_size + kept_size;
            disk::rename(&pending, &history.folder(&turn)).doing("record the change in", &pending)
        });
        if let Err(cause) = committed {
            return Err(match recover::roll_back(workspace, &pending) {
                Ok(_) => cause,
                Err(rollback) => Error::Stranded { cause: cause.into(), rollback: rollback.into() },
            });
        }
        prune::prune(workspace, history, turn);
        Ok(record)
    }
}

/// A folder may have become a link since the plan was made.
fn check_folders(workspace: &Workspace, jobs: &[WriteJob]) -> Result<(), Error> {
    let mut known = HashSet::default();
    for job in jobs {
        if let WriteJob::Step(Step::Replace { path, .. }) = job
            && !workspace.has_real_folders(path, &mut known)?
        {
            return Err(Error::Changed(path.clone()));
        }
    }
    Ok(())
}

/// Gives the record, its size, and the old bytes of each replacement.
fn prepare(
    workspace: &Workspace,
    jobs: &[WriteJob],
    note: Note<'_>,
    scratch: &Path,
    pending: &Path,
) -> Result<(Record, u64, Vec<Bytes>), Error> {
    let make = || disk::make_folder(scratch, disk::PRIVATE_FOLDER);
    match make() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            prune::throw_away(workspace, scratch).and_then(|()| make())
        }
        made => made,
    }
    .doing("create", scratch)?;
    let flush = Flush::default();
    let (record, originals) = stage::stage(workspace, jobs, scratch, note, &flush)?;
    let size = record.write(scratch, &flush).doing("write the journal in", scratch)?;
    flush.wait().doing("write the files in", scratch)?;
    disk::rename(scratch, pending).doing("create", pending)?;
    Ok((record, size, originals))
}

/// The second half of a commit, which moves names and copies what they held.
struct CommitRun<'a> {
    workspace: &'a Workspace,
    folder: &'a Path,
    flush: Flush,
}

impl CommitRun<'_> {
    /// Gives the size of all that the folder keeps afterwards.
    fn all(self, jobs: &[WriteJob], originals: &[Bytes]) -> Result<u64, Error> {
        let replace = || stage::each_at_once(&jobs[..originals.len()], |index, job| self.one(index, job));
        let copy = || record::write_originals(self.folder, originals);
        let is_large = originals.iter().map(Bytes::len).sum::<usize>() >= stage::MANY_BYTES;
        let (replaced, copied) = if is_large { stage::side_by_side(replace, copy) } else { (replace(), copy()) };
        let mut size = replaced?.into_iter().sum::<u64>() + copied.doing("keep the old files in", self.folder)?;
        for (index, job) in jobs.iter().enumerate().skip(originals.len()) {
            size += self.one(index, job)?;
        }
        self.flush.wait().doing("keep the old files in", self.folder)?;
        Ok(size)
    }

    fn one(&self, index: usize, job: &WriteJob) -> Result<u64, Error> {
        let slot = record::slot(self.folder, index);
        let begin = || record::set_begun(self.folder, index + 1);
        match job {
            WriteJob::Step(Step::Replace { path, was, .. }) => {
                self.replace(path, was, &slot, index)?;
                return Ok(was.size);
            }
            WriteJob::Step(Step::Create { path, .. }) | WriteJob::Restore { path, .. } => {
                let at = self.place(path, false)?;
                begin()?;
                transfer::to_free(&slot, &at).doing("create", path.as_str())?;
            }
            WriteJob::Step(Step::MakeFolder { path }) => {
                let at = self.place(path, false)?;
                begin()?;
                disk::make_folder(&at, disk::USUAL_FOLDER).doing("create", path.as_str())?;
            }
            WriteJob::Step(Step::Remove { path, was }) => {
                let at = self.place(path, true)?;
                was.map_or(Ok(()), |was| unchanged(path, &at, &was))?;
                begin()?;
                transfer::to_free(&at, &slot).doing("delete", path.as_str())?;
                let copy = record::copy_slot(self.folder, index);
                self.keep_copy(&slot, &copy).doing("keep", path.as_str())?;
                return Ok([slot, copy].iter().flat_map(|kept| survey::size(kept)).sum());
            }
            WriteJob::Step(Step::Move { from, to }) => {
                let (source, target) = (self.place(from, true)?, self.place(to, false)?);
                begin()?;
                transfer::to_free(&source, &target).doing("move", from.as_str())?;
            }
        }
        Ok(0)
    }

    fn replace(&self, path: &RelPath, was: &Stamp, slot: &Path, index: usize) -> Result<(), Error> {
        let at = self.workspace.at(path);
        if disk::exchange(slot, &at).doing("replace", path.as_str())? {
            // Looking at what was taken out leaves no instant at which a write could go unseen.
            return unchanged(path, slot, was);
        }
        let spare = record::spare_slot(self.folder, index);
        let flush = Flush::default();
        let kept = disk::hard_link(&at, &spare).or_else(|_| disk::copy(&at, &spare, &flush));
        let replaced = kept.and_then(|()| flush.wait()).doing("keep", path.as_str()).and_then(|()| {
            unchanged(path, &at, was)?;
            transfer::over(slot, &at).doing("replace", path.as_str())
        });
        // Without a spare, the rollback need not open a file that another program may still hold.
        replaced.inspect_err(|_| drop(disk::remove(&spare)))?;
        disk::rename(&spare, slot).doing("replace", path.as_str())
    }

    /// Deleting must work on a full disk too. Where no copy can be made, the removed thing itself serves an undo.
    fn keep_copy(&self, removed: &Path, copy: &Path) -> io::Result<()> {
        use ErrorKind::{PermissionDenied, QuotaExceeded, StorageFull};
        if survey::first_mount(removed).is_some() {
            return Ok(());
        }
        match disk::copy(removed, copy, &self.flush) {
            Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded | PermissionDenied) => disk::remove(copy),
            copied => copied,
        }
    }

    /// Where a path is, if it is as taken or as free as the plan expects.
    fn place(&self, path: &RelPath, taken: bool) -> Result<PathBuf, Error> {
        match self.workspace.confined(path)? {
            Some(at) if survey::exists(&at).doing("look at", path.as_str())? == taken => Ok(at),
            _ => Err(Error::Changed(path.clone())),
        }
    }
}
