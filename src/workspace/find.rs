//! Finds the project's root.

use std::path::Path;
use std::{env, fs, io};

use super::state::PENDING;
use super::{Error, State, Workspace, history, survey};

impl Workspace {
    /// The root is `dir`, else the nearest folder from `current` upward with `.git`, or with an `.ap` that holds
    /// settings or an apply, else `current`. Nothing is created.
    pub fn find(dir: Option<&Path>, current: &Path) -> Result<Self, Error> {
        let start = dir.map_or_else(|| current.into(), |dir| current.join(dir));
        let no_root = |source| Error::NoRoot { path: dir.unwrap_or(current).into(), source };
        let start = dunce::canonicalize(start).map_err(no_root)?;
        let root = match dir {
            Some(_) if !start.is_dir() => return Err(no_root(io::ErrorKind::NotADirectory.into())),
            Some(_) => &start,
            None => start.ancestors().find(|folder| is_marked(folder)).unwrap_or(&start),
        };
        Ok(Self::new(root))
    }
}

fn is_marked(folder: &Path) -> bool {
    fs::symlink_metadata(folder.join(".git")).is_ok() || (is_claimed(folder) && !holds_everything(folder))
}

/// Whether the user made the folder's `.ap`, or applied a patch there. Other commands leave notes in it too.
fn is_claimed(folder: &Path) -> bool {
    let Ok(held) = survey::children(&folder.join(".ap")) else { return false };
    let state = State::new(folder).path();
    held != [state.as_path()] || state.join(PENDING).exists() || history::has_applied_patch(&state)
}

/// One run in such a folder leaves an `.ap` there, which must not capture every project below it.
fn holds_everything(folder: &Path) -> bool {
    let usual = [env::home_dir(), Some(env::temp_dir()), Some("/tmp".into()), Some("/var/tmp".into())];
    folder.parent().is_none()
        || usual.into_iter().flatten().any(|usual| dunce::canonicalize(usual).is_ok_and(|usual| usual == folder))
}
