//! Waiting for a server, but not for ever.

use std::error::Error;
use std::time::Duration;

use crate::model::unless_cancelled;
use crate::process::Cancel;

pub(super) type BoxError = Box<dyn Error + Send + Sync>;

/// The work's result, unless the time is up or the user interrupts.
pub(super) async fn within<T>(
    limit: Duration,
    cancel: &Cancel,
    work: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let outcome = unless_cancelled(&|| cancel.is_cancelled(), tokio::time::timeout(limit, work)).await;
    outcome.ok_or("interrupted")?.map_err(|_| format!("it did not answer in {} s", limit.as_secs()))?
}
