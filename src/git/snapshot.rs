//! The checkout as it is now, in a worktree's own store, and what it takes to carry its changes into the worktree.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use xxhash_rust::xxh3::Xxh3Default;

use super::changes::{Blob, ChangedFile, changes};
use super::command::{failure, path_records, paths_in};
use super::copying::FileSet;
use super::files::{copy_folders, is_folder, make_link, remove};
use super::{GitError, ObjectId, Worktree};

/// Starts a conflict that [`Worktree::mark_conflicts`] wrote.
pub const CONFLICT_MARKER: &str = "<<<<<<< the agent's version";

/// Within this time after a write, another can leave a file with the same times.
const SETTLING: Duration = Duration::from_secs(2);

impl Worktree {
    /// A tree of the checkout's files. Those of `known` count even if they are ignored.
    pub fn snapshot_checkout(&self, known: &ObjectId) -> Result<ObjectId, GitError> {
        let started = SystemTime::now();
        let known = self.objects(&self.folder, "ls-tree").args(["-r", "-z", "--name-only"]).arg(known).run()?;
        let mut files = self.checkout_files(paths_in(&known))?;
        files.retain(|path, _| !self.is_provided(path));
        let noted = fs::read(self.snapshot_note()).ok().and_then(|note| serde_json::from_slice(&note).ok());
        if let Some((_, tree)) = noted.filter(|(seen, _): &(u64, ObjectId)| *seen == fingerprint(&files)) {
            return Ok(tree);
        }
        // Its own index, which spares git reading a file twice.
        let index = self.store_folder().join("checkout-index");
        remove(&index.with_extension("lock")).map_err(GitError::at(&index))?;
        let git =
            |name| self.objects(&self.source, name).env("GIT_WORK_TREE", &self.source).env("GIT_INDEX_FILE", &index);
        let mut gone = paths_in(&git("ls-files").arg("-z").run()?);
        gone.retain(|path| !files.contains_key(path));
        git("update-index").args(["-z", "--force-remove", "--stdin"]).input(path_records(gone)).run()?;
        // The worktree got no copy of a file that we may not read.
        let readable = files.iter().filter(|(path, found)| found.is_symlink() || self.is_readable(path, found));
        let update = git("update-index").args(["-z", "--add", "--remove", "--replace", "--stdin"]);
        update.input(path_records(readable.map(|(path, _)| path))).run()?;
        let tree = ObjectId::read("write-tree", &git("write-tree").run()?)?;
        self.note_snapshot(&files, started, &tree).map(|()| tree)
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    fn is_readable(&self, path: &Path, found: &fs::Metadata) -> bool {
        // Opening it would be seen by a check that watches it.
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::mode(found) & 0o444 == 0o444
            || rustix::fs::access(self.source.join(path), rustix::fs::Access::READ_OK).is_ok();
        #[cfg(not(unix))]
        true
    }

    /// Remembers that files which looked like this at `seen` make this tree.
    pub(super) fn note_snapshot(&self, files: &FileSet, seen: SystemTime, tree: &ObjectId) -> Result<(), GitError> {
        if files.values().all(|found| found.modified().is_ok_and(|modified| modified + SETTLING < seen)) {
            let note = serde_json::json!([fingerprint(files), tree]).to_string();
            fs::write(self.snapshot_note(), note).map_err(GitError::at(self.snapshot_note()))?;
        }
        Ok(())
    }

    fn snapshot_note(&self) -> PathBuf {
        self.store_folder().join("checkout")
    }

    /// As [`Worktree::changes`], for the whole checkout and with paths from its top.
    pub fn changes_from_top(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<ChangedFile>, GitError> {
        changes(|name| self.objects(&self.folder, name), "".as_ref(), [from, to])
    }

    /// Whether `earlier` is `later`, or a checkpoint before it.
    pub fn precedes(&self, earlier: &ObjectId, later: &ObjectId) -> Result<bool, GitError> {
        Ok(self.objects(&self.folder, "merge-base").arg("--is-ancestor").args([earlier, later]).ask()?.is_some())
    }

    /// The file or link that the worktree has at a path from its top.
    pub fn read(&self, path: &Path) -> Result<Option<Blob>, GitError> {
        let file = self.top().join(path);
        let read = |found: fs::Metadata| -> io::Result<_> {
            let is_link = found.is_symlink();
            let bytes =
                if is_link { fs::read_link(&file)?.into_os_string().into_encoded_bytes() } else { fs::read(&file)? };
            #[cfg(unix)]
            let is_executable = !is_link && std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0;
            #[cfg(not(unix))]
            let is_executable = false;
            Ok(Blob { bytes, is_executable, is_link })
        };
        let found = fs::symlink_metadata(&file).ok().filter(|found| found.is_file() || found.is_symlink());
        found.filter(|_| self.has_real_folders(path)).map(read).transpose().map_err(GitError::at(&file))
    }

    fn has_real_folders(&self, path: &Path) -> bool {
        path.ancestors().skip(1).all(|folder| is_folder(&self.top().join(folder)))
    }

    /// Puts a file or link at a path from the top, in the place of whatever is in its way. With none, deletes it.
    pub fn write(&self, path: &Path, blob: Option<&Blob>) -> Result<(), GitError> {
        let file = self.top().join(path);
        let write = |blob: &Blob| {
            copy_folders(&self.source, self.top(), &path.with_file_name(""))?;
            if blob.is_link {
                return make_link(&blob.bytes.to_path_lossy(), &file);
            }
            remove(&file)?;
            let mut options = fs::File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, if blob.is_executable { 0o777 } else { 0o666 });
            io::Write::write_all(&mut options.write(true).create_new(true).open(&file)?, &blob.bytes)
        };
        let delete = || {
            if self.has_real_folders(path) && !is_folder(&file) {
                remove(&file)?;
                let gone = path.ancestors().skip(1).take_while(|folder| !self.source.join(folder).exists());
                // Each stays if it holds anything else.
                gone.for_each(|folder| drop(fs::remove_dir(self.top().join(folder))));
            }
            Ok(())
        };
        blob.map_or_else(delete, write).map_err(GitError::at(&file))
    }

    /// Both changes to a text, with the usual markers where they conflict. None for a binary file.
    pub fn mark_conflicts(&self, base: &[u8], agents: &[u8], users: &[u8]) -> Result<Option<Vec<u8>>, GitError> {
        if [base, agents, users].iter().any(|text| text.contains(&0)) {
            return Ok(None);
        }
        let folder = tempfile::tempdir_in(&self.folder).map_err(GitError::at(&self.folder))?;
        let sides = [("the agent's version", agents), ("before both", base), ("the user's version", users)];
        for (name, text) in sides {
            fs::write(folder.path().join(name), text).map_err(GitError::at(folder.path()))?;
        }
        let output =
            self.objects(folder.path(), "merge-file").arg("--stdout").args(sides.map(|side| side.0)).output()?;
        // Its status counts the conflicts.
        match output.status.code() {
            Some(0..=127) => Ok(Some(output.stdout)),
            _ => Err(failure("merge-file", &output)),
        }
    }
}

/// Differs once a file has been written, replaced, added, removed or given another mode.
fn fingerprint(files: &FileSet) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (path, found) in files {
        (path, found.len(), found.modified().ok()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (found.ino(), found.ctime(), found.ctime_nsec()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
