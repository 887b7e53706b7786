//! The user's files: confined paths, the lock, the journal, commit, recovery and history.
