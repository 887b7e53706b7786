//! On Windows, a file that another program has open cannot be renamed or deleted. Virus scanners, indexers and sync
//! clients open every file that changes, and soon let go of it.

use std::time::Duration;
use std::{io, thread};

/// The pauses double from 1 ms, and come to about two seconds.
const RETRIES: u32 = 11;

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_LOCK_VIOLATION: i32 = 33;

/// A rename over an open file, or of a folder that holds one, is "denied".
pub fn may_be_in_use(error: &io::Error) -> bool {
    cfg!(windows)
        && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION))
}

pub fn retry<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for attempt in 0..RETRIES {
        match operation() {
            Err(error) if may_be_in_use(&error) => thread::sleep(Duration::from_millis(1 << attempt)),
            result => return result,
        }
    }
    operation()
}
