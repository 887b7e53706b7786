//! What shows that a patch is whole.

/// How a stretch of patch text ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Termination {
    /// At the end of the input, or with nothing else to show that it is whole.
    Open,
    /// At a fence or at the next patch.
    Closed,
    /// With a marker of its own, so that it is whole even if its fence is never closed.
    Marked,
}
