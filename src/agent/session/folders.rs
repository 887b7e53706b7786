//! The numbered folders of a project's sessions, and the locks beside them.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use crate::agent::AgentError;
use crate::git::Worktree;

pub(super) const RECORD: &str = "session.json";
pub(super) const CONVERSATION: &str = "conversation.jsonl";

pub(super) fn remove(folder: &Path) -> Result<(), AgentError> {
    match Worktree::open(folder) {
        Ok(worktree) => Ok(worktree.remove()?),
        Err(_) => crate::process::remove_folder(folder).map_err(AgentError::at(folder)),
    }
}

/// Removes the copies that runs left which were killed before their sessions began. No command can name those.
pub(super) fn remove_unborn(sessions: &Path) {
    let is_unborn =
        |folder: &Path| folder.exists() && [RECORD, CONVERSATION].iter().all(|it| !folder.join(it).exists());
    for number in claimed_numbers(sessions).unwrap_or_default() {
        let folder = sessions.join(number.to_string());
        // Asked again under the lock, since the session may have begun in between.
        if is_unborn(&folder)
            && let Ok(_lock) = lock(&folder, number)
            && is_unborn(&folder)
        {
            // The next new session tries again.
            let _ = remove(&folder);
        }
    }
}

/// Lock files stay when their sessions go, so that no number ever means two sessions.
pub(super) fn claimed_numbers(sessions: &Path) -> io::Result<Vec<u32>> {
    let entries = match fs::read_dir(sessions) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".lock")?.parse().ok();
    let mut numbers: Vec<u32> = entries.flatten().filter_map(number).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

pub(super) fn claim_number(sessions: &Path) -> io::Result<(u32, File)> {
    fs::create_dir_all(sessions)?;
    loop {
        let number = claimed_numbers(sessions)?.last().map_or(1, |last| last + 1);
        match File::create_new(sessions.join(format!("{number}.lock"))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return file.and_then(|file| file.lock().map(|()| (number, file))),
        }
    }
}

pub(super) fn lock(folder: &Path, number: u32) -> Result<File, AgentError> {
    let path = folder.with_extension("lock");
    let file = File::create(&path).map_err(AgentError::at(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(AgentError::Busy(number)),
        Err(TryLockError::Error(error)) => Err(AgentError::at(path)(error)),
    }
}
