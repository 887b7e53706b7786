//! Reading a repository works with any git. Writing commits and worktrees needs a recent one.

/// The oldest that the tests have run with. Checkpoints need `init --object-format`.
pub(super) const NEEDED: (u32, u32) = (2, 30);

/// Whether the answer of `git version` names one before that.
pub(super) fn is_too_old(said: &str) -> bool {
    number(said).is_some_and(|version| version < NEEDED)
}

/// `(2, 47)` for `git version 2.47.1.windows.2`.
fn number(said: &str) -> Option<(u32, u32)> {
    let mut parts = said.strip_prefix("git version ")?.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}
