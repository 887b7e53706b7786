//! The memory that files are read into.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use foldhash::HashMap;
use memmap2::MmapMut;

use super::survey;
use crate::plan::{RelPath, Stamp};

/// From this size on, a page fault for every 4 KiB costs more than a mapping of its own.
const LARGE: usize = 256 << 10;
const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
enum Buffer {
    Heap(Vec<u8>),
    Pages(MmapMut, usize),
}

struct Loan(Arc<Buffer>);

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        match &*self.0 {
            Buffer::Heap(bytes) => bytes,
            Buffer::Pages(pages, length) => &pages[..*length],
        }
    }
}

/// The buffers that were handed out and are still in use.
///
/// New content mostly points into them, so a commit learns what changed without comparing a byte.
#[derive(Debug, Default)]
pub struct Loans(Mutex<HashMap<RelPath, (Stamp, Weak<Buffer>)>>);

impl Loans {
    pub fn read(&self, path: &RelPath, at: &Path, stamp: &Stamp) -> io::Result<Bytes> {
        let buffer = Arc::new(fill(at, usize::try_from(stamp.size).map_err(io::Error::other)?)?);
        let loan = (*stamp, Arc::downgrade(&buffer));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone(), loan);
        Ok(Bytes::from_owner(Loan(buffer)))
    }

    /// The very bytes that were last read from this file.
    pub fn recall(&self, path: &RelPath, stamp: &Stamp) -> Option<Bytes> {
        let loans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, buffer) = loans.get(path).filter(|(seen, _)| seen == stamp)?;
        Some(Bytes::from_owner(Loan(buffer.upgrade()?)))
    }
}

fn fill(at: &Path, length: usize) -> io::Result<Buffer> {
    let mut file = survey::open(at)?;
    if length < LARGE {
        let mut bytes = vec![0; length];
        file.read_exact(&mut bytes)?;
        return Ok(Buffer::Heap(bytes));
    }
    let mut pages =
        MmapMut::map_anon(if length < HUGE_PAGE / 2 { length } else { length.next_multiple_of(HUGE_PAGE) })?;
    // Both are only advice, which an older kernel declines.
    #[cfg(target_os = "linux")]
    let _ = (pages.advise(memmap2::Advice::HugePage), pages.advise_range(memmap2::Advice::PopulateWrite, 0, length));
    file.read_exact(&mut pages[..length])?;
    Ok(Buffer::Pages(pages, length))
}
