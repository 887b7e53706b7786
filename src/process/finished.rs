//! How a command ended.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
    Cancelled,
}

#[derive(Debug, Clone)]
pub struct Finished {
    pub end: End,
    /// Both streams in order, without colours. Of too much, the start, the first error and the end.
    pub output: String,
    pub elapsed: Duration,
}

impl End {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }

    /// The exit status, if the command gave one.
    pub fn code(self) -> Option<i32> {
        if let Self::Exited(status) = self { status.code() } else { None }
    }
}

/// Completes "the command …".
impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.code()) {
            (_, Some(code)) => write!(formatter, "exited with status {code}"),
            (Self::Exited(status), _) => write!(formatter, "was ended by {status}"),
            (Self::TimedOut(limit), _) => write!(formatter, "timed out after {} s", limit.as_secs_f64()),
            (Self::Cancelled, _) => write!(formatter, "was interrupted"),
        }
    }
}
