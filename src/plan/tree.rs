use std::io;

use bytes::Bytes;
use encoding_rs::Encoding;

use super::RelPath;

/// Larger files can be moved and deleted, not edited.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// The files that a patch is planned against. No path given to it passes through a link.
pub trait Tree: Sync {
    /// What stands at the path. A link there is not followed.
    fn entry(&self, path: &RelPath) -> io::Result<Entry>;

    /// The bytes of a file whose entry had this stamp.
    fn read(&self, path: &RelPath, stamp: &Stamp) -> io::Result<Bytes>;

    /// The name of the root folder, which models like to put in front of paths.
    fn name(&self) -> &str;

    /// What follows the root in an absolute path, if it starts with the root.
    fn inside(&self, _absolute: &str) -> Option<String> {
        None
    }

    /// The encoding that `.editorconfig` states for the file.
    fn charset(&self, path: &RelPath) -> Option<&'static Encoding>;

    /// A few files with this name anywhere in the tree, to suggest in a refusal.
    fn namesakes(&self, file_name: &str) -> Vec<RelPath>;

    /// Whether a file can be marked as executable, which on Windows it cannot.
    fn has_executable_bit(&self) -> bool {
        true
    }

    /// Whether `A` and `a` name one file, as they usually do on Windows and macOS.
    fn ignores_case(&self) -> bool {
        false
    }

    /// The names in a folder, or in the root, as they are stored. Only a tree that ignores case is asked.
    fn names(&self, _folder: Option<&RelPath>) -> Vec<String> {
        Vec::new()
    }

    /// The stored name, if the path ends in one of Windows' short names for it: `.env` for `ENV~1`.
    fn long_name(&self, _path: &RelPath) -> Option<String> {
        None
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    Missing,
    File(Stamp),
    Folder,
    /// A link and its target, relative to the link's folder. There is no target if it is absolute
    /// and outside the root.
    Link(Option<String>),
    /// A device, socket or pipe.
    Special,
}

/// What shows that a file is still the one that was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Stamp {
    pub size: u64,
    /// Permission bits.
    pub mode: u32,
    /// User and group.
    pub owner: (u32, u32),
    pub inode: u64,
    /// In nanoseconds since 1970.
    pub modified: i128,
}

impl Stamp {
    pub fn is_read_only(&self) -> bool {
        self.mode & 0o222 == 0
    }
}

/// The tree failed, which says nothing about the patch.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {source}")]
pub struct ReadError {
    pub path: RelPath,
    pub source: io::Error,
}

pub type ReadResult<T> = Result<T, ReadError>;

impl ReadError {
    pub fn of(path: &RelPath) -> impl FnOnce(io::Error) -> Self {
        move |source| Self { path: path.clone(), source }
    }
}
