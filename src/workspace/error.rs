use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::plan::{ReadError, RelPath};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot work in {}: {source}", path.display())]
    NoRoot { path: PathBuf, source: io::Error },
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0} changed while ap was working, so nothing was written")]
    Changed(RelPath),
    #[error("`.ap` holds ap's own state, so a patch cannot move, delete or replace it")]
    HoldsState,
    #[error("{} is a link or a file, where ap keeps a folder of its own", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} is damaged: {why}", path.display())]
    Damaged { path: PathBuf, why: String },
    /// A file that the history does not need.
    #[error("{} is damaged: {why}", path.display())]
    DamagedNote { path: PathBuf, why: String },
    #[error("{} has format {version}, which a newer ap wrote", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("{cause}; putting the old files back failed too: {rollback}")]
    Stranded { cause: Box<Error>, rollback: Box<Error> },
    #[error("the history has no apply {0}")]
    NoSuchApply(u64),
    #[error("there is nothing to {0}")]
    NothingTo(&'static str),
    #[error("apply {0} is undone already")]
    UndoneAlready(u64),
    #[error("apply {0} is not undone")]
    NotUndone(u64),
    #[error("there is nothing to {verb}: the files are already as they would be {} apply {number}", if *verb == "undo" { "without" } else { "with" })]
    NoEffect { verb: &'static str, number: u64 },
    #[error("cannot {verb} apply {number}, since it conflicts with later work:{}", indented(conflicts))]
    Conflicts { verb: &'static str, number: u64, conflicts: Vec<UndoConflict> },
}

/// Later work that an undo or a redo would destroy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {clash}")]
pub struct UndoConflict {
    pub path: RelPath,
    pub clash: Clash,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Clash {
    /// Rows of the file as it is now.
    #[error("{} changed since", lines(.0))]
    Lines(Range<usize>),
    #[error("it would be deleted, but has changed since")]
    Edited,
    #[error("it is gone")]
    Gone,
    #[error("something else stands there now")]
    Occupied,
}

fn lines(rows: &Range<usize>) -> String {
    match rows.len() {
        0 | 1 => format!("line {}", rows.start + 1),
        _ => format!("lines {}-{}", rows.start + 1, rows.end),
    }
}

fn indented(conflicts: &[UndoConflict]) -> String {
    conflicts.iter().map(|conflict| format!("\n  {conflict}")).collect()
}

impl Error {
    /// Stable, for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoRoot { .. } => "no-root",
            Self::Io { .. } => "io",
            Self::Changed(_) => "changed-meanwhile",
            Self::HoldsState => "holds-state",
            Self::NotAFolder(_) => "state-not-a-folder",
            Self::Damaged { .. } | Self::DamagedNote { .. } => "state-damaged",
            Self::Newer { .. } => "state-newer",
            Self::Stranded { .. } => "rollback-failed",
            Self::NoSuchApply(_) => "no-such-apply",
            Self::NothingTo(_) | Self::NoEffect { .. } => "nothing-to-do",
            Self::UndoneAlready(_) => "undone-already",
            Self::NotUndone(_) => "not-undone",
            Self::Conflicts { .. } => "history-conflict",
        }
    }

    /// What the user can do about it.
    pub fn help(&self) -> String {
        match self {
            Self::NoRoot { .. } => "Name a folder that exists.",
            Self::Io { source, .. } if super::in_use::may_be_in_use(source) => {
                "Close the program that has it open, or check the permissions. Then run the command again."
            }
            Self::Io { .. } => "Check the permissions and the free space, then run the command again.",
            Self::Changed(_) => "Run the command again.",
            Self::HoldsState => "Name the files in it instead.",
            Self::NotAFolder(_) => "Move it away, or put a real folder in its place.",
            Self::Damaged { .. } => {
                "Nothing was deleted. To go on without the history, move `.ap/state` away; it holds the old files."
            }
            Self::DamagedNote { .. } => {
                "Nothing was deleted. Move that file away to go on without it; the history stays."
            }
            Self::Newer { .. } => "Nothing was deleted. Update ap, or move `.ap/state` away to go on without it.",
            Self::Stranded { .. } => "Remove the cause and run `ap log`, which puts the old files back.",
            Self::NoSuchApply(_) | Self::NothingTo(_) | Self::UndoneAlready(_) | Self::NotUndone(_) => {
                "`ap log` lists the applies."
            }
            Self::NoEffect { .. } => {
                "The history is unchanged, in case that is only for now, as after `git stash`. \
                 For another apply, give its number from `ap log`."
            }
            Self::Conflicts { .. } => {
                "Nothing was changed. Take back the later work first, or edit by hand with `ap show` as a guide."
            }
        }
        .into()
    }

    /// Whether ap declined, as opposed to the environment failing.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Changed(_)
                | Self::HoldsState
                | Self::NoSuchApply(_)
                | Self::NothingTo(_)
                | Self::UndoneAlready(_)
                | Self::NotUndone(_)
                | Self::NoEffect { .. }
                | Self::Conflicts { .. }
        )
    }

    pub(super) fn damaged(path: &Path, why: impl ToString) -> Self {
        Self::Damaged { path: path.into(), why: why.to_string() }
    }
}

impl From<ReadError> for Error {
    fn from(ReadError { path, source }: ReadError) -> Self {
        Self::Io { action: "read", path: path.as_str().into(), source }
    }
}

/// Says what was being done to which file.
pub(super) trait IoContext<T> {
    fn doing(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| Error::Io { action, path: path.as_ref().into(), source })
    }
}
