//! Drives a real debugger through the Debug Adapter Protocol.

mod adapter;
mod client;
mod session;
#[cfg(all(test, unix))]
mod tests;

pub use adapter::Adapter;
pub use session::{Breakpoint, DebugSession, Motion};

use std::path::{Path, PathBuf};

use crate::process::ProcessError;

#[derive(Debug, thiserror::Error)]
pub enum DebugError {
    #[error("no debugger for {0} is installed: install lldb, or name one under [debuggers] in the settings")]
    NoAdapter(String),
    #[error("the arguments of python must start with a file, or with `-m` and a module")]
    PythonArguments,
    /// With what it said on the way.
    #[error("the debugger has ended. {0}")]
    Gone(String),
    #[error("the debugger did not answer `{0}` in time")]
    Silent(&'static str),
    #[error("`{request}` failed: {why}")]
    Refused { request: &'static str, why: String },
    #[error("the program is not stopped anywhere: launch it again")]
    NotStopped,
    #[error("the stack has no frame {0}")]
    NoFrame(usize),
    #[error("interrupted")]
    Cancelled,
    #[error(transparent)]
    Process(#[from] ProcessError),
}

/// Debuggers compare paths as text, so this has no `.` and only the system's own separators.
fn absolute(root: &Path, path: &str) -> String {
    root.join(path).components().collect::<PathBuf>().to_string_lossy().into()
}
