use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

use super::ProcessError;

/// A request to stop, shared by its clones.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub fn reset(&self) {
        self.0.store(false, Ordering::SeqCst);
    }

    /// Makes Ctrl-C cancel this instead of ending the program, until the result is dropped.
    pub fn on_interrupt(&self) -> Result<Interrupts, ProcessError> {
        self.on(&[SIGINT])
    }

    /// The same for every polite request to end, for work that must be taken back first.
    pub fn on_termination(&self) -> Result<Interrupts, ProcessError> {
        self.on(&[
            SIGINT,
            SIGTERM,
            #[cfg(unix)]
            signal_hook::consts::SIGHUP,
        ])
    }

    fn on(&self, signals: &[c_int]) -> Result<Interrupts, ProcessError> {
        let mut interrupts = Interrupts(Vec::new());
        for &signal in signals {
            let id = flag::register(signal, self.0.clone()).map_err(ProcessError::Signals)?;
            defaults::suspend(signal).map_err(ProcessError::Signals)?;
            interrupts.0.push((signal, id));
        }
        Ok(interrupts)
    }
}

/// Signals that are being caught.
#[must_use]
#[derive(Debug)]
pub struct Interrupts(Vec<(c_int, SigId)>);

impl Drop for Interrupts {
    fn drop(&mut self) {
        for &(signal, id) in &self.0 {
            defaults::resume(signal);
            low_level::unregister(id);
        }
    }
}

/// A handler cannot be taken away again, so it acts out the default while nobody catches its signal.
mod defaults {
    use std::collections::BTreeMap;
    use std::collections::btree_map::Entry;
    use std::io;
    use std::sync::{Mutex, PoisonError};

    use super::{Arc, AtomicBool, Ordering, c_int, flag};

    struct Caught {
        catchers: usize,
        is_fatal: Arc<AtomicBool>,
    }

    static SIGNALS: Mutex<BTreeMap<c_int, Caught>> = Mutex::new(BTreeMap::new());

    pub fn suspend(signal: c_int) -> io::Result<()> {
        let mut signals = SIGNALS.lock().unwrap_or_else(PoisonError::into_inner);
        let caught = match signals.entry(signal) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let is_fatal = Arc::<AtomicBool>::default();
                flag::register_conditional_default(signal, is_fatal.clone())?;
                new.insert(Caught { catchers: 0, is_fatal })
            }
        };
        caught.catchers += 1;
        caught.is_fatal.store(false, Ordering::SeqCst);
        Ok(())
    }

    pub fn resume(signal: c_int) {
        if let Some(caught) = SIGNALS.lock().unwrap_or_else(PoisonError::into_inner).get_mut(&signal) {
            caught.catchers -= 1;
            caught.is_fatal.store(caught.catchers == 0, Ordering::SeqCst);
        }
    }
}
