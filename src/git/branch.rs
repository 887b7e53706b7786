use std::fs;

use super::Worktree;

impl Worktree {
    /// The branch that the user's checkout is on now. It is read from `HEAD`, which saves starting git.
    ///
    /// There is none on a detached commit, nor where the references are a reftable, whose `HEAD` is a dummy.
    pub fn checkout_branch(&self) -> Option<String> {
        // The project has no repository, so the worktree got one of its own.
        if self.common_dir.starts_with(&self.folder) {
            return None;
        }
        let dot_git = self.source.join(".git");
        // In a linked worktree or a submodule it is a file that names the folder.
        let git_dir = match fs::read_to_string(&dot_git) {
            Ok(pointer) => self.source.join(pointer.strip_prefix("gitdir: ")?.trim_end()),
            Err(_) => dot_git,
        };
        let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
        head.trim_end().strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(String::from)
    }
}
