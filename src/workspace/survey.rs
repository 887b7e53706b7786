//! Looking at files. A link at the end of a path is never followed.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::Xxh3Default;

use crate::plan::Stamp;

pub fn look(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

pub fn exists(path: &Path) -> io::Result<bool> {
    Ok(look(path)?.is_some())
}

pub fn stamp(found: &Metadata) -> Stamp {
    let modified = found.modified().map_or(0, |time| match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    });
    #[cfg(unix)]
    let (mode, owner, inode) = {
        use std::os::unix::fs::MetadataExt;
        (found.mode() & 0o7777, (found.uid(), found.gid()), found.ino())
    };
    #[cfg(not(unix))]
    let (mode, owner, inode) = (if found.permissions().readonly() { 0o444 } else { 0o644 }, (0, 0), 0);
    Stamp { size: found.len(), mode, owner, inode, modified }
}

/// Options that neither follow a link nor wait on a pipe.
#[cfg_attr(not(unix), allow(unused_mut))]
pub fn options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    options
}

pub fn open(path: &Path) -> io::Result<File> {
    super::in_use::retry(|| options().read(true).open(path))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a folder holds, sorted.
pub fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The first place at or below the path where something is mounted, as far as this user may look.
pub fn first_mount(path: &Path) -> Option<PathBuf> {
    if is_mount(path) {
        return Some(path.into());
    }
    look(path).ok()?.filter(Metadata::is_dir)?;
    children(path).ok()?.iter().find_map(|child| first_mount(child))
}

#[cfg(unix)]
fn is_mount(path: &Path) -> bool {
    // Only this sees a bind mount within one file system.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        if let Ok(found) = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
            && found.stx_attributes_mask.contains(StatxAttributes::MOUNT_ROOT)
        {
            return found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT);
        }
    }
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| Some(look(path).ok()?.filter(Metadata::is_dir)?.dev());
    device(path).zip(path.parent().and_then(device)).is_some_and(|(own, above)| own != above)
}

/// Windows shows a mounted volume as a link.
#[cfg(not(unix))]
fn is_mount(_path: &Path) -> bool {
    false
}

/// The bytes in a file, or in all files of a folder but those that are mounted into it.
pub fn size(path: &Path) -> io::Result<u64> {
    let found = fs::symlink_metadata(path)?;
    if !found.is_dir() {
        return Ok(found.len());
    }
    children(path)?.iter().filter(|child| !is_mount(child)).map(|child| size(child)).sum()
}

/// Of a file's bytes (as `Content::digest` has it), a link's target, or all that a folder holds.
pub fn digest(path: &Path) -> io::Result<Option<u128>> {
    digest_without(path, &|_| false)
}

pub fn digest_without(path: &Path, left_out: &dyn Fn(&Path) -> bool) -> io::Result<Option<u128>> {
    let Some(found) = look(path)? else { return Ok(None) };
    let mut hasher = Xxh3Default::new();
    if found.is_file() {
        io::copy(&mut open(path)?, &mut hasher)?;
    } else if found.is_symlink() {
        hasher.update(b"\0link\0");
        hasher.update(fs::read_link(path)?.as_os_str().as_encoded_bytes());
    } else if found.is_dir() {
        hasher.update(b"\0folder\0");
        for child in children(path)?.iter().filter(|child| !left_out(child)) {
            hasher.update(child.file_name().unwrap_or_default().as_encoded_bytes());
            hasher.update(&digest_without(child, left_out)?.unwrap_or_default().to_le_bytes());
        }
    }
    Ok(Some(hasher.digest128()))
}
