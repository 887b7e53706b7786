//! What `ap` keeps about a web chat between runs: what it has seen, and the message that waits for it.

mod followup;
mod memory;

pub use followup::{Followup, PendingFollowup, Skipped};
pub use memory::{ChatMemory, KnownFile};
