//! The use cases that every front end calls.

mod apply;
mod input;

pub use apply::{FAILED_FILE, Job, Prepared, plan};
pub use input::{Input, InputError, MAX_PATCH_BYTES};
