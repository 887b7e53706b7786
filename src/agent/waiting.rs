//! Waiting for a server from code that is not asynchronous.

use std::error::Error;
use std::time::Duration;
use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::model::unless_cancelled;
use crate::process::Cancel;

pub(super) type Failure = Box<dyn Error + Send + Sync>;

/// A runtime whose tasks also run while nobody waits for one, until this is dropped.
///
/// Tokio's multi-threaded runtime would do, but it makes every start of `ap` load the maths library.
pub(super) struct Background {
    handle: Handle,
    _stop: oneshot::Sender<()>,
}

impl Background {
    pub fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped)) = (runtime.handle().clone(), oneshot::channel());
        thread::Builder::new().spawn(move || runtime.block_on(stopped))?;
        Ok(Self { handle, _stop: stop })
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.handle.block_on(work)
    }
}

/// The work's result, unless the time is up or the user interrupts.
pub(super) async fn within<T>(
    limit: Duration,
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let outcome = unless_cancelled(&|| cancel.is_cancelled(), tokio::time::timeout(limit, work)).await;
    outcome.ok_or("interrupted")?.map_err(|_| format!("it did not answer in {} s", limit.as_secs()))?
}
