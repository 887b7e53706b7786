//! The memory that files are read into.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use foldhash::HashMap;
use memmap2::{Mmap, MmapOptions};

use super::survey;
use crate::plan::{RelPath, Stamp};

/// From this size on, a mapping costs less than the fresh pages for a copy.
const LARGE: usize = 32 << 10;

#[derive(Debug)]
enum Buffer {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

struct Loan(Arc<Buffer>);

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        match &*self.0 {
            Buffer::Copied(bytes) => bytes,
            Buffer::Mapped(bytes) => bytes,
        }
    }
}

/// The buffers that were handed out and are still in use.
///
/// New content mostly points into them, so a commit learns what changed without comparing a byte.
#[derive(Debug, Default)]
pub struct Loans {
    lent: Mutex<HashMap<RelPath, (Stamp, Weak<Buffer>)>>,
    pub maps_large_files: bool,
}

impl Loans {
    pub fn read(&self, path: &RelPath, at: &Path, stamp: &Stamp) -> io::Result<Bytes> {
        let buffer = Arc::new(self.fill(at, usize::try_from(stamp.size).map_err(io::Error::other)?)?);
        let loan = (*stamp, Arc::downgrade(&buffer));
        self.lent.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone(), loan);
        Ok(Bytes::from_owner(Loan(buffer)))
    }

    /// The very bytes that were last read from this file.
    pub fn recall(&self, path: &RelPath, stamp: &Stamp) -> Option<Bytes> {
        let loans = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, buffer) = loans.get(path).filter(|(seen, _)| seen == stamp)?;
        Some(Bytes::from_owner(Loan(buffer.upgrade()?)))
    }

    fn fill(&self, at: &Path, length: usize) -> io::Result<Buffer> {
        let mut file = survey::open(at)?;
        // Some file systems map nothing.
        if let Some(Ok(mapped)) = (self.maps_large_files && length >= LARGE).then(|| map(&file))
            && mapped.len() == length
        {
            return Ok(Buffer::Mapped(mapped));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length)?;
        bytes.resize(length, 0);
        file.read_exact(&mut bytes)?;
        Ok(Buffer::Copied(bytes))
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: another program may write to the file meanwhile. Its bytes are never taken for a `str` or used
    // unchecked, and a commit looks at the file's stamp after its last use of them.
    unsafe { MmapOptions::new().populate().map(file) }
}
