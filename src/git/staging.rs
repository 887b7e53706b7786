//! A project's one worktree for trying patches.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;

use super::files::remove;
use super::manifest::Seen;
use super::worktree::{data_folder, private_folder, project_key};
use super::{GitError, Provided, Repo, Worktree};
use crate::plan::RelPath;
use crate::workspace::take_turn;

/// The right to use the worktree. Other runs wait until it is dropped.
#[derive(Debug)]
pub struct Staging<'a> {
    repo: &'a Repo,
    folder: PathBuf,
    _turn: File,
}

impl<'a> Staging<'a> {
    /// `on_wait` is called if another run has it.
    pub fn claim(repo: &'a Repo, on_wait: &mut dyn FnMut()) -> Result<Self, GitError> {
        // Not in the cache folder, where an agent's command could rewrite the record that says where to write.
        let folder = private_folder(&data_folder()?.join("staging"))?.join(project_key(&repo.root));
        let lock = folder.with_extension("lock");
        let turn = File::create(&lock).and_then(|file| take_turn(file, on_wait)).map_err(GitError::at(lock))?;
        Ok(Self { repo, folder, _turn: turn })
    }

    /// The worktree, brought to the state of the checkout, with its HEAD and index. `touched` is copied even
    /// if ignored.
    pub fn sync(&self, provided: &Provided, touched: &[&RelPath]) -> Result<Worktree, GitError> {
        let mut worktree = match Worktree::open(&self.folder) {
            Ok(worktree) if self.is_sound(&worktree) => worktree,
            _ => {
                remove(&self.folder).map_err(GitError::at(&self.folder))?;
                Worktree::register(&self.repo.root, Some(self.repo), &private_folder(&self.folder)?)?
            }
        };
        let follower = worktree.clone();
        thread::scope(|scope| {
            let followed = scope.spawn(|| self.follow(&follower));
            worktree.sync(true, provided, touched)?;
            followed.join().expect("following does not panic")
        })?;
        Ok(worktree)
    }

    fn is_sound(&self, worktree: &Worktree) -> bool {
        (&worktree.source, &worktree.common_dir) == (&self.repo.top, &self.repo.common_dir)
            && worktree.git_dir.join("HEAD").exists()
            && worktree.top().join(".git").is_file()
    }

    /// Takes over the checkout's HEAD and index, if they or the worktree's have changed since the last time.
    fn follow(&self, worktree: &Worktree) -> Result<(), GitError> {
        let head = self.repo.head()?;
        let state = || {
            let files =
                [self.repo.git_dir.join("index"), worktree.git_dir.join("index"), worktree.git_dir.join("HEAD")];
            format!("{head:?} {:?}", files.map(|file| Seen::at(&file).map(|seen| seen.mark)))
        };
        let note = self.folder.join("followed");
        if fs::read_to_string(&note).is_ok_and(|noted| noted == state()) {
            return Ok(());
        }
        head.iter().try_for_each(|head| worktree.move_head(head))?;
        worktree.take_index(&self.repo.git_dir)?;
        fs::write(&note, state()).map_err(GitError::at(note))
    }
}
