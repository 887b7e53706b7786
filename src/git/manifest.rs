//! What the last sync saw, so that the next one reads only files that have changed.

use std::ffi::OsString;
use std::fs::{self, Metadata};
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

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub kind: fs::FileType,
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

impl Seen {
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let (changed, identity) = identity(&metadata);
        let modified = metadata.modified().map_or(0, nanoseconds);
        let facts = [changed as u64, modified as u64, metadata.len(), identity].map(u64::to_le_bytes);
        Some(Self { kind: metadata.file_type(), mark: Mark(xxh3_64(facts.as_flattened())), changed })
    }

    /// Its mark, unless it changed so shortly before `moment` that another change could leave the same times.
    pub fn mark_if_settled(&self, moment: SystemTime) -> Mark {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        if self.changed + tick < nanoseconds(moment) { self.mark } else { Mark::UNKNOWN }
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> (i128, u64) {
    use std::os::unix::fs::MetadataExt;
    (i128::from(metadata.ctime()) * SECOND + i128::from(metadata.ctime_nsec()), metadata.ino())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (i128, u64) {
    (metadata.modified().map_or(0, nanoseconds), metadata.permissions().readonly().into())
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
