//! What the history remembers of an apply, beside its changes.

#[derive(Debug, Clone, Copy, Default)]
pub struct Note<'a> {
    /// A digest of the patch, for [`Locked::applied`](super::Locked::applied).
    pub patch: u128,
    pub summary: Option<&'a str>,
    /// A digest of each edit that was written, for [`Locked::applied_edits`](super::Locked::applied_edits).
    pub edits: &'a [u64],
}

impl Note<'_> {
    /// As the `patch`, it marks a change that only an undo by number takes back.
    pub const ASIDE: u128 = u128::MAX;
    /// As the `patch`, it marks the rewriting of a patch's own file.
    pub const FORMATTING: u128 = u128::MAX - 1;
}
