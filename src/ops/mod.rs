//! The use cases that every front end calls.

mod amend;
mod apply;
mod chat;
mod checking;
mod committing;
pub mod convert;
mod exposure;
mod guard_error;
mod guarded;
mod input;
mod merge;
mod picks;
mod preview;
mod recorded;
mod requested_files;
mod review;
mod select;
mod shortened;
mod stage;

pub use amend::{KeepReason, ReadOptions, Relation, Submission};
pub use apply::{Job, Prepared, plan};
pub use chat::{refusal_details, refusal_message};
pub use committing::{Settled, settle_commit};
pub use exposure::Exposure;
pub use guard_error::GuardError;
pub use guarded::{Guards, untested_note};
pub use input::{Input, InputError};
pub(crate) use merge::{MergeConflict, WorktreeMerge, merge_into_worktree};
pub use picks::Pick;
pub use preview::preview;
pub use requested_files::RequestedFiles;
pub use review::ReviewDraft;
pub use select::{EditSelection, Numbers, SelectionError, plan_one};
pub use stage::{Stage, WriteFn};
