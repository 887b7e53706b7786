//! How far a pack has come, for another thread to watch.

use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Debug, Default)]
pub struct Tally {
    chosen: AtomicUsize,
    read: AtomicUsize,
}

impl Tally {
    /// How many files are read, and of how many. There is no count while they are being looked for.
    pub fn files(&self) -> Option<(usize, usize)> {
        let chosen = self.chosen.load(Ordering::Relaxed);
        (chosen > 0).then(|| (self.read.load(Ordering::Relaxed), chosen))
    }

    pub(super) fn expect(&self, files: usize) {
        self.chosen.store(files, Ordering::Relaxed);
    }

    pub(super) fn count_one(&self) {
        self.read.fetch_add(1, Ordering::Relaxed);
    }
}
