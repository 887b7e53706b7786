//! What the last sync saw, so that the next one reads only files that have changed.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

const HEADER: &[u8] = b"ap mirror 1\n";
const SECOND: i128 = 1_000_000_000;

/// Stands for a file's state. It differs once the file has been written, replaced or given another mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    #[cfg_attr(not(unix), allow(dead_code))]
    Special,
}

/// Spares the system walking down to it again for each of thousands of paths.
pub struct Folder(#[cfg(unix)] fs::File, #[cfg(not(unix))] std::path::PathBuf);

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub kind: Kind,
    pub mark: Mark,
    /// In nanoseconds since 1970.
    changed: i128,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    pub source: Mark,
    pub copy: Mark,
}

#[derive(Debug, Default)]
pub struct Manifest {
    pub records: HashMap<OsString, Record>,
    written: i128,
}

impl Mark {
    /// Matches no file.
    pub const UNKNOWN: Self = Self(0);
    /// The source of a folder, which has no bytes to compare.
    pub const FOLDER: Self = Self(1);
}

#[cfg(unix)]
impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::File::open(path).map(Self)
    }

    pub fn seen(&self, path: &Path) -> Option<Seen> {
        Seen::from(&self.0, if path.as_os_str().is_empty() { ".".as_ref() } else { path })
    }
}

#[cfg(not(unix))]
impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(path.into()))
    }

    pub fn seen(&self, path: &Path) -> Option<Seen> {
        Seen::at(&self.0.join(path))
    }
}

impl Seen {
    #[cfg(unix)]
    pub fn at(path: &Path) -> Option<Self> {
        Self::from(rustix::fs::CWD, path)
    }

    #[cfg(unix)]
    fn from(folder: impl std::os::fd::AsFd, path: &Path) -> Option<Self> {
        use rustix::fs::{AtFlags, FileType, statat};

        let stat = statat(folder, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        };
        let changed = i128::from(stat.st_ctime) * SECOND + i128::from(stat.st_ctime_nsec);
        Some(Self::new(kind, changed, [stat.st_mtime.into(), stat.st_size.into(), stat.st_ino.into()]))
    }

    #[cfg(not(unix))]
    pub fn at(path: &Path) -> Option<Self> {
        let found = fs::symlink_metadata(path).ok()?;
        let kind = if found.is_symlink() {
            Kind::Link
        } else if found.is_dir() {
            Kind::Folder
        } else {
            Kind::File
        };
        let changed = nanoseconds(found.modified().ok()?);
        Some(Self::new(kind, changed, [0, found.len().into(), found.permissions().readonly().into()]))
    }

    fn new(kind: Kind, changed: i128, [modified, size, identity]: [i128; 3]) -> Self {
        let facts = [changed, modified, size, identity].map(i128::to_le_bytes);
        Self { kind, mark: Mark(xxh3_64(facts.as_flattened())), changed }
    }

    /// Its mark, unless it changed so shortly before `moment` that another change could leave the same times.
    pub fn mark_if_settled(&self, moment: SystemTime) -> Mark {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        if self.changed + tick < nanoseconds(moment) { self.mark } else { Mark::UNKNOWN }
    }
}

fn nanoseconds(time: SystemTime) -> i128 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i128)
}

impl Manifest {
    /// With none that can be read, every file is compared.
    pub fn read(path: &Path) -> Self {
        let written = fs::metadata(path).and_then(|metadata| metadata.modified()).map_or(0, nanoseconds);
        Self { records: fs::read(path).ok().and_then(|bytes| parse(&bytes)).unwrap_or_default(), written }
    }

    /// The record of a copy that nothing has touched since it was made.
    pub fn untouched(&self, path: &Path, copy: Option<Seen>) -> Option<Record> {
        let (record, copy) = self.records.get(path.as_os_str()).zip(copy)?;
        (record.copy == copy.mark && copy.changed < self.written).then_some(*record)
    }

    pub fn write<'a>(path: &Path, records: impl Iterator<Item = (&'a Path, Record)>) -> io::Result<()> {
        let mut bytes = HEADER.to_vec();
        for (path, record) in records {
            bytes.extend(record.source.0.to_le_bytes().into_iter().chain(record.copy.0.to_le_bytes()));
            bytes.extend_from_slice(path.as_os_str().as_encoded_bytes());
            bytes.push(0);
        }
        let next = path.with_extension("next");
        fs::write(&next, bytes)?;
        fs::rename(next, path)
    }
}

fn parse(bytes: &[u8]) -> Option<HashMap<OsString, Record>> {
    let mut rest = bytes.strip_prefix(HEADER)?;
    let mut records = Vec::new();
    while !rest.is_empty() {
        let (source, after) = rest.split_first_chunk()?;
        let (copy, after) = after.split_first_chunk()?;
        let (path, after) = after.split_at(after.find_byte(0)?);
        let record = Record { source: Mark(u64::from_le_bytes(*source)), copy: Mark(u64::from_le_bytes(*copy)) };
        records.push((path.to_os_str_lossy().into_owned(), record));
        rest = &after[1..];
    }
    Some(records.into_iter().collect())
}
