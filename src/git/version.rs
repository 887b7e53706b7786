//! Reading a repository works with any git. Writing commits and worktrees needs a recent one.

use std::path::Path;
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::{Git, GitError};

/// The oldest that the tests have run with. Checkpoints need `init --object-format`.
pub(super) const NEEDED: (u32, u32) = (2, 30);

/// `git` is asked once.
pub(super) fn require_recent() -> Result<(), GitError> {
    static FOUND: OnceLock<String> = OnceLock::new();
    let found = match FOUND.get() {
        Some(found) => found,
        None => {
            let said = Git::new(Path::new("."), "version").run()?;
            FOUND.get_or_init(|| said.trim().to_str_lossy().into_owned())
        }
    };
    match number(found) {
        Some(version) if version < NEEDED => Err(GitError::TooOld(found.clone())),
        _ => Ok(()),
    }
}

/// `(2, 47)` for `git version 2.47.1.windows.2`.
fn number(said: &str) -> Option<(u32, u32)> {
    let mut parts = said.strip_prefix("git version ")?.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}
