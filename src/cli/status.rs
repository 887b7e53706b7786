//! The exit statuses.

/// How a command ended. The numbers are the exit statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Refused = 1,
    Usage = 2,
    Environment = 3,
}
