//! What a commit does. It is the journal while the commit runs, and its history afterwards.
//!
//! A record lies in a folder with a slot for each operation, named by its index. The slot holds the
//! new file before the operation, and the old one after it. A rollback moves that very file back. But a hard link, a
//! mount or an open descriptor can still write to it, so an undo reads a private copy.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::delta::Delta;
use super::error::IoContext;
use super::flush::{self, Flush};
use super::state::{is_folder, is_holder};
use super::{Error, disk, survey};
use crate::plan::RelPath;
use crate::text::Content;

/// How many slots share a folder. Threads that create files in one folder wait for each other.
const SHELF: usize = 64;

const FILE: &str = "record";
/// The private copies of all replaced files, one after another. One file costs far less than many.
const ORIGINALS: &str = "originals";
/// Its length is how many operations have begun.
const BEGUN: &str = "begun";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// First, so that [`edits`] reads no further.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<u64>,
    pub summary: Option<String>,
    pub operations: Vec<Operation>,
    /// For each replacement, where its old bytes lie in [`ORIGINALS`].
    #[serde(default)]
    pub originals: Vec<Range<u64>>,
    /// How many operations may have touched the tree. Of those that run in turn, only the last is in doubt.
    #[serde(skip)]
    pub begun: usize,
    /// The bytes that the commit brought, for each operation.
    #[serde(skip)]
    pub fresh: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Replace {
        path: RelPath,
        old: FileVersion,
        new: FileVersion,
        delta: Delta,
    },
    /// A new file of `length` fresh bytes, or a copy of something that was removed.
    Add {
        path: RelPath,
        new: FileVersion,
        length: usize,
    },
    MakeFolder {
        path: RelPath,
    },
    Remove {
        path: RelPath,
        size: Option<u64>,
    },
    Move {
        from: RelPath,
        to: RelPath,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion {
    pub digest: u128,
    pub mode: u32,
}

impl Operation {
    /// The path that it leaves changed.
    pub fn path(&self) -> &RelPath {
        match self {
            Self::Replace { path, .. }
            | Self::Add { path, .. }
            | Self::MakeFolder { path }
            | Self::Remove { path, .. }
            | Self::Move { to: path, .. } => path,
        }
    }

    fn fresh_length(&self) -> usize {
        match self {
            Self::Replace { delta, .. } => delta.fresh_length(),
            Self::Add { length, .. } => *length,
            _ => 0,
        }
    }
}

pub fn slot(folder: &Path, index: usize) -> PathBuf {
    match index / SHELF {
        0 => folder.join(index.to_string()),
        shelf => folder.join(format!("shelf-{shelf}")).join(index.to_string()),
    }
}

/// The folders that so many slots need beside `folder` itself.
pub fn shelves(folder: &Path, slots: usize) -> impl Iterator<Item = PathBuf> {
    (SHELF..slots).step_by(SHELF).filter_map(|index| slot(folder, index).parent().map(PathBuf::from))
}

/// Where names cannot be exchanged, the old file waits here until its slot is free.
pub fn spare_slot(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("{index}.old"))
}

/// The private copy of what the operation at `index` removed.
pub fn copy_slot(folder: &Path, index: usize) -> PathBuf {
    slot(folder, index).with_extension("copy")
}

/// Nobody waits for the disk here: after a power cut the slots have these bytes too.
pub fn write_originals(folder: &Path, originals: &[Bytes]) -> io::Result<u64> {
    if !originals.is_empty() {
        flush::start(&disk::create(&folder.join(ORIGINALS), disk::PRIVATE_FILE, originals)?);
    }
    Ok(originals.iter().map(|bytes| bytes.len() as u64).sum())
}

/// Notes how many operations have begun. Unlike bytes, a length needs no room on a full disk, and reaches the disk in
/// order with the renames.
pub fn set_begun(folder: &Path, count: usize) -> Result<(), Error> {
    disk::set_length(&folder.join(BEGUN), count as u64).doing("write the journal in", folder)
}

/// A record's `edits`, without the cost of the rest. One that cannot be read has none.
pub fn edits(folder: &Path) -> Option<Vec<u64>> {
    const OPENING: &[u8] = br#"{"edits":"#;
    let mut record = BufReader::new(survey::open(&folder.join(FILE)).ok()?);
    record.skip_until(b'\n').ok()?;
    if !record.fill_buf().ok()?.starts_with(OPENING) {
        return None;
    }
    record.consume(OPENING.len());
    Vec::deserialize(&mut serde_json::Deserializer::from_reader(record)).ok()
}

impl Record {
    /// The replacements, which come first and are independent of each other.
    pub fn replacements(&self) -> Range<usize> {
        0..self.operations.partition_point(|operation| matches!(operation, Operation::Replace { .. }))
    }

    /// Gives the size of the file.
    pub fn write(&self, folder: &Path, flush: &Flush) -> io::Result<u64> {
        let mut body = serde_json::to_vec(self)?;
        body.push(b'\n');
        let mut chunks: Vec<&[u8]> = [&body].into_iter().chain(&self.fresh).map(Vec::as_slice).collect();
        let mut hasher = Xxh3Default::new();
        chunks.iter().for_each(|chunk| hasher.update(chunk));
        let head = format!("{:010} {:032x}\n", self.begun, hasher.digest128());
        chunks.insert(0, head.as_bytes());
        flush.add(disk::create(&folder.join(FILE), disk::PRIVATE_FILE, &chunks)?)?;
        Ok(chunks.iter().map(|chunk| chunk.len() as u64).sum())
    }

    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE);
        if !is_folder(folder)? || !survey::exists(&path).doing("look at", &path)? {
            return Err(Error::damaged(folder, "its record is missing"));
        }
        Self::parse(&survey::read(&path).doing("read", &path)?).map_err(|why| Error::damaged(&path, why))
    }

    /// The record of a commit that was under way, with how far it came.
    pub fn read_pending(folder: &Path) -> Result<Self, Error> {
        let mut record = Self::read(folder)?;
        if let Some(begun) = survey::look(&folder.join(BEGUN)).doing("look in", folder)? {
            let begun = usize::try_from(begun.len()).unwrap_or(usize::MAX);
            record.begun = begun.clamp(record.replacements().end, record.operations.len());
        }
        Ok(record)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (head, rest) = bytes.split_once_str("\n").unwrap_or_default();
        let (begun, checksum) = head.to_str().ok().and_then(|head| head.split_once(' ')).ok_or("it has no heading")?;
        if u128::from_str_radix(checksum, 16) != Ok(xxh3_128(rest)) {
            return Err("its checksum is wrong".into());
        }
        let (body, mut fresh) = rest.split_once_str("\n").unwrap_or_default();
        let mut record: Self = serde_json::from_slice(body).map_err(|error| error.to_string())?;
        record.begun = begun
            .parse()
            .ok()
            .filter(|&begun| begun <= record.operations.len())
            .ok_or("its count of steps is wrong")?;
        if !record.operations.is_sorted_by_key(|operation| !matches!(operation, Operation::Replace { .. })) {
            return Err("its steps are out of order".into());
        }
        for operation in &record.operations {
            if is_holder(operation.path()) || matches!(operation, Operation::Move { from, .. } if is_holder(from)) {
                return Err("it moves the state itself".into());
            }
            record.fresh.push(fresh.split_off(..operation.fresh_length()).ok_or("it is cut short")?.to_vec());
        }
        Ok(record)
    }

    /// The bytes before and after the replacement at `index`, checked against their digests.
    pub fn both_sides(&self, folder: &Path, index: usize) -> Result<(Bytes, Content), Error> {
        let slot = slot(folder, index);
        let damaged = || self.damaged(&slot, index);
        let Operation::Replace { old, new, delta, .. } = &self.operations[index] else { return Err(damaged()) };
        let if_old = |read: io::Result<Vec<u8>>| match read {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(error).doing("read", &slot),
            read => Ok(read.ok().filter(|bytes| xxh3_128(bytes) == old.digest)),
        };
        let before = Bytes::from(match if_old(self.original(folder, index))? {
            Some(original) => original,
            None => if_old(survey::read(&slot))?.ok_or_else(damaged)?,
        });
        let after = delta.apply(&before, &self.fresh[index]).filter(|after| after.digest() == new.digest);
        Ok((before, after.ok_or_else(damaged)?))
    }

    fn original(&self, folder: &Path, index: usize) -> io::Result<Vec<u8>> {
        let range = self.originals.get(index).ok_or(io::ErrorKind::NotFound)?;
        let mut file = survey::open(&folder.join(ORIGINALS))?;
        let length = range.end.min(file.metadata()?.len()).saturating_sub(range.start);
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(usize::try_from(length).map_err(io::Error::other)?)?;
        file.seek(SeekFrom::Start(range.start))?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Where the thing lies that the operation at `index` removed.
    pub fn removed(&self, folder: &Path, index: usize) -> Result<PathBuf, Error> {
        for kept in [copy_slot(folder, index), slot(folder, index)] {
            if let Operation::Remove { size, .. } = &self.operations[index]
                && let Some(found) = survey::look(&kept).doing("look at", &kept)?
                && size.is_none_or(|size| size == found.len())
            {
                return Ok(kept);
            }
        }
        Err(self.damaged(&slot(folder, index), index))
    }

    fn damaged(&self, slot: &Path, index: usize) -> Error {
        Error::damaged(slot, format_args!("it is no longer the old {}", self.operations[index].path()))
    }
}
