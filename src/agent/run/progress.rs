//! Notices a loop that gets nowhere. There is no cap on steps that do get somewhere.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};

use crate::agent::TurnEnd;

/// Steps in a row that only repeat earlier ones.
const MAX_REPEATS: usize = 3;
/// Steps in a row that differ, and fail in the same way.
const MAX_SAME_FAILURES: usize = 6;

#[derive(Default)]
pub struct ProgressWatch {
    hasher: RandomState,
    seen: HashSet<u64>,
    repeats: usize,
    last_failure: Option<u64>,
    same_failures: usize,
}

impl ProgressWatch {
    /// Takes what a step did, with the state that it left, and how it failed.
    pub fn observe(&mut self, step: impl Hash, failure: Option<impl Hash>) -> Option<TurnEnd> {
        self.repeats = if self.seen.insert(self.hasher.hash_one(step)) { 0 } else { self.repeats + 1 };
        let failure = failure.map(|failure| self.hasher.hash_one(failure));
        self.same_failures = if failure.is_some() && failure == self.last_failure { self.same_failures + 1 } else { 1 };
        self.last_failure = failure;
        let reason = if self.repeats >= MAX_REPEATS {
            Some(format!("the last {MAX_REPEATS} replies only repeated earlier ones"))
        } else {
            (self.same_failures >= MAX_SAME_FAILURES)
                .then(|| format!("the last {MAX_SAME_FAILURES} replies failed in the same way"))
        };
        reason.map(TurnEnd::NoProgress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops_at(step: impl Fn(usize) -> (usize, Option<usize>)) -> Option<usize> {
        let mut watch = ProgressWatch::default();
        (1..=500).find(|&number| watch.observe(step(number).0, step(number).1).is_some())
    }

    #[test]
    fn repeats_cycles_and_one_failure_stop_and_new_work_does_not() {
        assert_eq!(stops_at(|_| (0, None)), Some(4));
        assert_eq!(stops_at(|number| (number % 5, None)), Some(8));
        assert_eq!(stops_at(|number| (number, Some(0))), Some(6));
        assert_eq!(stops_at(|number| (number, Some(number))), None);
        assert_eq!(stops_at(|number| (if number % 2 == 0 { 0 } else { number }, None)), None);
    }
}
