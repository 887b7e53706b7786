//! A child and all that it starts. They end when their `Group` is dropped, and also when `ap` is killed.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{Child, Group};
#[cfg(windows)]
pub use windows::{Child, Group};
