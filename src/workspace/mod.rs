//! The user's files: confined paths, the lock, the journal, commit, recovery and history.
//!
//! A [`Workspace`] only reads. All that writes needs the [`Locked`] that [`Workspace::lock`] gives.

mod applied;
mod buffer;
mod commit;
mod delta;
mod disk;
mod error;
#[cfg(debug_assertions)]
mod fault;
mod fill;
mod find;
mod flush;
mod history;
mod in_use;
mod lock;
mod note;
mod preview;
mod prune;
mod record;
mod recover;
mod revert;
mod root;
mod stage;
mod state;
mod survey;
mod tentative;
#[cfg(test)]
mod tests;
mod trail;
mod transfer;
mod tree;

pub use error::{Clash, Error, UndoConflict};
pub use history::{Apply, Touch};
pub use lock::Locked;
pub(crate) use lock::take_turn;
pub use note::Note;
pub use recover::Recovery;
pub use revert::Reverted;
pub use root::Workspace;
pub use state::State;
pub use survey::first_mount;
pub use tentative::Tentative;
