//! Changes as a model may see them: those of the session, of the checkout, or of a range of commits.

use bstr::ByteSlice;

use super::notes::NoteStore;
use super::state::AgentState;
use super::{AgentError, Environment, file_diffs};
use crate::context::{self, is_apignored};
use crate::git::{ChangedFile, GitError, Repo, records};
use crate::report::diff::unified;
use crate::secrets::is_secret_file;

/// Finds changes, and writes them out with secrets masked.
pub struct Diffs<'a> {
    environment: &'a Environment,
    notes: &'a NoteStore,
}

impl<'a> From<AgentState<'a>> for Diffs<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { environment: state.environment, notes: state.notes }
    }
}

impl Diffs<'_> {
    pub fn unmerged(&self) -> Result<Vec<ChangedFile>, AgentError> {
        self.environment.session.unmerged(&self.environment.session.checkout()?.lock()?)
    }

    /// The session's changes, or else the checkout's, with a title.
    pub fn pending(&self) -> Result<(String, Vec<ChangedFile>), AgentError> {
        let (root, session) = (&self.environment.session.checkout, &self.environment.session);
        let unmerged = self.unmerged()?;
        let Some(repo) = Repo::keeping(root)?.filter(|_| unmerged.is_empty()) else {
            return Ok(("The changes of this session".into(), unmerged));
        };
        let head = repo.head()?.map_or_else(|| repo.empty_tree(), Ok)?;
        let mut changes = session.worktree.changes(&head, &session.worktree.last_checkpoint()?)?;
        // A checkpoint holds a file as it is on disk, and a commit as git's filters leave it, such as that of LFS.
        let edited = repo.git("diff").args(["--relative", "--no-renames", "--numstat", "-z"]).arg(&head).run()?;
        let edited =
            Vec::from_iter(records(&edited).filter_map(|line| Some(line.splitn_str(3, "\t").nth(2)?.to_path_lossy())));
        changes.retain(|change| change.old.is_none() || edited.iter().any(|path| *path == change.path));
        Ok(("The uncommitted changes".into(), changes))
    }

    /// `A..B`, `A...B`, or `A` for all since then. The names are those of the user's checkout.
    pub fn range(&self, range: &str) -> Result<Vec<ChangedFile>, AgentError> {
        let repo = Repo::keeping(&self.environment.session.checkout)?.ok_or(context::ContextError::NoRepository)?;
        let worktree = &self.environment.session.worktree;
        let resolve = |name: &str| repo.resolve(if name.is_empty() { "HEAD" } else { name });
        let (from, to) = match (range.split_once("..."), range.split_once("..")) {
            (Some((from, to)), _) => {
                let base = repo.git("merge-base").args([resolve(from)?, resolve(to)?]).ask()?;
                let base = base.ok_or_else(|| GitError::UnknownRevision(range.into()))?;
                (repo.resolve(&base.trim().to_str_lossy())?, resolve(to)?)
            }
            (None, Some((from, to))) => (resolve(from)?, resolve(to)?),
            (None, None) => (resolve(range)?, worktree.last_checkpoint()?),
        };
        Ok(worktree.changes(&from, &to)?)
    }

    /// A file that a pack would withhold is only named.
    pub fn text(&self, changes: Vec<ChangedFile>) -> String {
        let (mut files, secrets) = (file_diffs(changes), self.environment.secrets());
        let mut text = String::new();
        for file in &mut files {
            let path = file.path().to_owned();
            let is_binary = file.old.iter().chain(&file.new).any(|side| side.bytes.contains(&0));
            if is_binary || is_secret_file(&path) || is_apignored(&self.environment.session.checkout, &path) {
                text += &format!("{path} changed, and is not shown.\n");
                continue;
            }
            for side in file.old.iter_mut().chain(&mut file.new) {
                // Git may store LF for a file that has CRLF on disk.
                side.bytes = secrets.mask_file(&path, &side.bytes.to_str_lossy()).replace("\r\n", "\n").into();
            }
            if file.old != file.new {
                text += &unified(std::slice::from_ref(file)).to_str_lossy();
                self.notes.bring_into_play([path]);
            }
        }
        if text.is_empty() { "There are none.\n".into() } else { text }
    }
}
