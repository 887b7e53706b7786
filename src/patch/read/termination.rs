//! What shows that a patch is whole.

/// How a piece of a patch came to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Termination {
    /// With the input, or with nothing to show that it is whole.
    Open,
    /// At a fence or at the next patch.
    Closed,
    /// With a marker of its own, so that it is whole even if its fence is never closed.
    Marked,
}
