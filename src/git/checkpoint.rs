//! Commits of a worktree's files, byte for byte, in one line.
//!
//! They hold untracked and secret files, so they have an object store of their own. It borrows nothing from the
//! user's repository, and so outlives whatever happens to that.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::case::StoredPaths;
use super::changes::{ChangedFile, changes};
use super::command::{path_records, paths_in};
use super::files::{is_same_file, remove, set_modified};
use super::listing::WalkedFiles;
use super::worktree::{VERSION, commit};
use super::{Git, GitError, ObjectId, Worktree, listing, records};
use crate::plan::RelPath;

/// Outranks every `.gitattributes`, so that git stores and restores the very bytes.
const NO_CONVERSION: &str = "* -text -eol -filter -ident -working-tree-encoding\n";

impl Worktree {
    /// Commits the files as they are now, under the name `author`. With no change, gives the last checkpoint.
    ///
    /// Ignored files are left out, unless they are in `also` or in an earlier checkpoint.
    pub fn checkpoint(&self, author: &str, message: &str, also: &[&RelPath]) -> Result<ObjectId, GitError> {
        self.checkpoint_with(author, message, also.iter().map(|path| self.prefix().join(path.as_str())).collect())
    }

    /// The same, with paths from the top.
    pub fn checkpoint_with(&self, author: &str, message: &str, also: Vec<PathBuf>) -> Result<ObjectId, GitError> {
        self.mend_pointer()?;
        let provided = self.provided.clone();
        let found = listing::walk(self.top(), true, move |path| !provided.iter().any(|provided| provided == path))?;
        // An overlay leaves these where a command deleted something. They would be in the way of a new file.
        #[cfg(unix)]
        for whiteout in found.iter().filter(|found| std::os::unix::fs::FileTypeExt::is_char_device(&found.kind)) {
            remove(&self.top().join(&whiteout.path)).map_err(GitError::at(self.top().join(&whiteout.path)))?;
        }
        let mut files: Vec<_> =
            found.into_iter().filter(WalkedFiles::is_file_or_link).map(|found| found.path).collect();
        let is_there = |path: &PathBuf| fs::symlink_metadata(self.top().join(path)).is_ok_and(|found| !found.is_dir());
        files.extend(also.into_iter().filter(is_there));

        // By status, since a path that now lies behind a link cannot be named to `update-index --remove`.
        let changed = self.store("diff-files").args(["-z", "--name-status"]).run()?;
        let changed: Vec<_> = records(&changed).collect();
        // Git calls a file changed that has become a repository, and would go on to run commands in that.
        let is_folder =
            |path: &[u8]| fs::symlink_metadata(self.top().join(path.to_path_lossy())).is_ok_and(|it| it.is_dir());
        let (gone, edited): (Vec<_>, Vec<_>) =
            changed.chunks_exact(2).partition(|pair| pair[0] == b"D" || is_folder(pair[1]));
        if !gone.is_empty() {
            let gone = path_records(gone.iter().map(|pair| pair[1].to_path_lossy()));
            self.store("update-index").args(["-z", "--force-remove", "--stdin"]).input(gone).run()?;
        }
        files.extend(edited.iter().map(|pair| pair[1].to_path_lossy().into_owned()));
        if self.ignores_case() {
            self.follow_changes_of_case(&mut files)?;
        }
        let (last, last_tree) = self.last()?;
        let tree = self.write_tree(&files)?;
        if tree == last_tree { Ok(last) } else { self.advance(&tree, Some(&last), author, message) }
    }

    /// Takes the old spellings out of the index, and gives `files` those that the disk has.
    fn follow_changes_of_case(&self, files: &mut Vec<PathBuf>) -> Result<(), GitError> {
        let mut stored = StoredPaths::below(self.top());
        let mut outdated = self.saved_files()?;
        outdated.retain(|path| stored.of(path) != *path);
        if !outdated.is_empty() {
            self.store("update-index")
                .args(["-z", "--force-remove", "--stdin"])
                .input(path_records(&outdated))
                .run()?;
        }
        files.extend(outdated);
        files.iter_mut().for_each(|path| *path = stored.of(path));
        Ok(())
    }

    /// Brings the files back to a checkpoint, as a new checkpoint. What they were is saved in one before it.
    pub fn restore(&self, checkpoint: &ObjectId, author: &str) -> Result<ObjectId, GitError> {
        let last = self.checkpoint(author, "Save the files before a restore", &[])?;
        self.store("read-tree").args(["--reset", "-u"]).arg(checkpoint).run()?;
        self.advance(&self.write_tree(&[])?, Some(&last), author, &format!("Restore {}", checkpoint.short()))
    }

    /// Deletes the worktree's folder and its entry in the repository. The checkpoints stay.
    pub fn put_away(&self) -> Result<(), GitError> {
        fs::write(self.incomplete(), "").map_err(GitError::at(&self.folder))?;
        self.unregister()?;
        remove(self.top()).map_err(GitError::at(self.top()))
    }

    /// While this exists, a file that the worktree lacks has not been deleted by anyone's choice.
    fn incomplete(&self) -> PathBuf {
        self.folder.join("incomplete")
    }

    /// Writes the last checkpoint's files again if the worktree was put away or deleted. Tells whether it did.
    pub fn rebuild_if_lost(&mut self) -> Result<bool, GitError> {
        if self.top().exists() && !self.incomplete().exists() {
            return Ok(false);
        }
        self.put_away()?;
        self.add_to_repository(self.users_repo()?.as_ref())?;
        self.lock_entry()?;
        self.follow_checkout()?;
        fs::create_dir_all(self.root()).map_err(GitError::at(self.root()))?;
        self.store("read-tree").args(["--reset", "-u"]).arg(self.last_checkpoint()?).run()?;
        for path in self.saved_files()? {
            // As in a first copy, so that what the user has built counts as built.
            let (original, copy) = (self.source.join(&path), self.top().join(&path));
            if is_same_file(&original, &copy).unwrap_or(false) {
                let time = fs::metadata(original).and_then(|found| found.modified());
                time.and_then(|time| set_modified(&copy, time)).map_err(GitError::at(copy))?;
            }
        }
        fs::remove_file(self.incomplete()).map(|()| true).map_err(GitError::at(&self.folder))
    }

    /// The files of the last checkpoint, from the top, in order.
    pub(super) fn saved_files(&self) -> Result<Vec<PathBuf>, GitError> {
        let mut files = paths_in(&self.store("ls-files").arg("-z").run()?);
        files.sort_unstable();
        Ok(files)
    }

    pub fn last_checkpoint(&self) -> Result<ObjectId, GitError> {
        Ok(self.last()?.0)
    }

    /// Names the files of the last checkpoint: equal files have equal trees.
    pub fn last_tree(&self) -> Result<ObjectId, GitError> {
        Ok(self.last()?.1)
    }

    /// The ignored files that are in no checkpoint and not the same in the checkout, from the top.
    ///
    /// Caches do not count, since their tools make them again.
    pub fn ignored_files(&self) -> Result<Vec<PathBuf>, GitError> {
        let (saved, tops) = (self.saved_files()?, [self.top().to_owned(), self.source.clone()]);
        let is_cache = move |path: &Path| {
            path.ends_with("__pycache__") || tops.iter().any(|top| listing::is_tagged_cache(&top.join(path)))
        };
        let found = listing::walk(self.top(), false, move |path| !is_cache(path))?;
        let is_the_users = |path: &Path| {
            let (original, copy) = (self.source.join(path), self.top().join(path));
            is_same_file(&original, &copy).unwrap_or(false)
                || fs::read_link(copy)
                    .is_ok_and(|to| to == original || fs::read_link(original).is_ok_and(|it| it == to))
        };
        let files = found.into_iter().filter(WalkedFiles::is_file_or_link).map(|found| found.path);
        Ok(files.filter(|path| saved.binary_search(path).is_err() && !is_the_users(path)).collect())
    }

    /// The files below the project's root that differ, in the order of their paths.
    pub fn changes(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<ChangedFile>, GitError> {
        changes(|name| self.with_users_objects(name), self.prefix(), [from, to])
    }

    pub(super) fn first_checkpoint(&self, files: &[PathBuf], author: &str) -> Result<ObjectId, GitError> {
        let head = ObjectId::read("rev-parse", &self.git("rev-parse").arg("HEAD").run()?)?;
        let store = self.store_folder();
        let format = if head.as_str().len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        Git::new(&self.folder, "init").args(["--bare", "--template=", format]).arg(&store).run()?;
        let attributes =
            fs::create_dir(store.join("info")).and_then(|()| fs::write(store.join("info/attributes"), NO_CONVERSION));
        attributes.map_err(GitError::at(&store))?;
        self.advance(&self.write_tree(files)?, None, author, "Start from the checkout as it is")
    }

    /// Copies the checkpoints since `start` out of the user's repository, where version 1 kept them.
    pub fn upgrade(&mut self, start: &ObjectId) -> Result<(), GitError> {
        if self.version >= VERSION {
            return Ok(());
        }
        let store = self.store_folder();
        // The first checkpoint had the user's HEAD as its parent. This cuts it off from that history.
        fs::write(store.join("shallow"), format!("{start}\n")).map_err(GitError::at(&store))?;
        let pack =
            self.with_users_objects("pack-objects").args(["--revs", "--quiet"]).arg(store.join("objects/pack/pack"));
        pack.input(format!("{}\n", self.last_checkpoint()?)).run()?;
        self.version = VERSION;
        self.save()?;
        // Now nothing in the user's repository need keep them, so `git gc` can drop them.
        if self.git_dir.exists() {
            self.move_head(&self.first_head()?)?;
            for kept in ["index", "logs"].map(|name| self.git_dir.join(name)) {
                remove(&kept).map_err(GitError::at(kept))?;
            }
        }
        self.follow_checkout()
    }

    pub(super) fn store_folder(&self) -> PathBuf {
        self.folder.join("checkpoints")
    }

    /// Git on the worktree's files, with objects, an index and attributes that are ours alone.
    fn store(&self, name: &'static str) -> Git {
        self.objects(self.top(), name).env("GIT_WORK_TREE", self.top())
    }

    /// The same, for what needs no files.
    pub(super) fn objects(&self, folder: &Path, name: &'static str) -> Git {
        // Else a file would keep the spelling that it was first stored with.
        Git::new(folder, name).without_hooks().setting("core.ignoreCase=false").env("GIT_DIR", self.store_folder())
    }

    /// Only for reading: git would not store an object that the user's repository has.
    fn with_users_objects(&self, name: &'static str) -> Git {
        let objects = self.common_dir.join("objects");
        // In quotes, since a colon would part two paths.
        let quoted = format!("\"{}\"", objects.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""));
        let git = self.objects(&self.folder, name);
        if objects.exists() { git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted) } else { git }
    }

    fn write_tree(&self, files: &[PathBuf]) -> Result<ObjectId, GitError> {
        let update = self.store("update-index").args(["-z", "--add", "--remove", "--replace", "--stdin"]);
        update.input(path_records(files)).run()?;
        ObjectId::read("write-tree", &self.store("write-tree").run()?)
    }

    /// The last checkpoint and its tree. HEAD is not asked: a command may have moved it.
    fn last(&self) -> Result<(ObjectId, ObjectId), GitError> {
        let note = self.store_folder().join("last");
        serde_json::from_slice(&fs::read(&note).map_err(GitError::at(note))?)
            .map_err(|_| GitError::NotAWorktree(self.folder.clone()))
    }

    fn advance(
        &self,
        tree: &ObjectId,
        parent: Option<&ObjectId>,
        author: &str,
        message: &str,
    ) -> Result<ObjectId, GitError> {
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]);
        let id = commit(self.store("commit-tree").arg(tree).args(parent), author, message)?;
        let (next, note) = (self.store_folder().join("next"), self.store_folder().join("last"));
        let noted = fs::write(&next, serde_json::json!([id, tree]).to_string()).and_then(|()| fs::rename(next, &note));
        noted.map(|()| id).map_err(GitError::at(note))
    }
}
