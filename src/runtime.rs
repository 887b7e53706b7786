//! The one runtime for asynchronous libraries. It starts when it is first needed, and lasts until the program ends.
//!
//! Tokio's multi-threaded runtime would make every start of `ap` load the maths library.

use std::sync::{Once, OnceLock};
use std::{io, thread};

use tokio::runtime::{Builder, Runtime};

/// Its tasks run while some thread waits in its `block_on`. Several may wait at once.
pub fn shared() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let started = RUNTIME.get_or_init(|| Builder::new_current_thread().enable_all().build());
    started.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
}

/// The same runtime, whose tasks from now on also run while nobody waits for one.
pub fn always_running() -> io::Result<&'static Runtime> {
    static DRIVER: Once = Once::new();
    let runtime = shared()?;
    DRIVER.call_once(|| drop(thread::spawn(|| runtime.block_on(std::future::pending::<()>()))));
    Ok(runtime)
}
