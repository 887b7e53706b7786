//! Steps on one path of a worktree. None follows a link that stands there.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::SystemTime;

pub fn is_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_dir())
}

/// Makes real folders of `path` and all above it, up to `top`. A new one gets the permissions that it has below
/// `model`, if it is there.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn copy_folders(model: &Path, top: &Path, path: &Path) -> io::Result<()> {
    for folder in Vec::from_iter(path.ancestors()).into_iter().rev().filter(|folder| !is_folder(&top.join(folder))) {
        let copy: std::path::PathBuf = top.join(folder).components().collect();
        remove(&copy)?;
        fs::create_dir(&copy)?;
        // Its owner must be able to fill it.
        #[cfg(unix)]
        if let Some(original) = fs::symlink_metadata(model.join(folder)).ok().filter(|found| found.is_dir()) {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(copy, fs::Permissions::from_mode(original.permissions().mode() | 0o700))?;
        }
    }
    Ok(())
}

pub fn make_link(target: &Path, path: &Path) -> io::Result<()> {
    remove(path)?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    if path.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    }
}

/// Makes `path` lead to what stands at the absolute `target`.
pub fn share(target: &Path, path: &Path) -> io::Result<()> {
    // Unlike a symbolic link, these two need no special right.
    #[cfg(windows)]
    {
        let made = if target.is_dir() { junction::create(target, path) } else { fs::hard_link(target, path) };
        if made.is_ok() {
            return made;
        }
    }
    make_link(target, path)
}

/// Takes away whatever stands at the path.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        Ok(found) if found.is_dir() => crate::process::remove_folder(path),
        Ok(_) => crate::process::remove_file(path),
    }
}

pub fn set_modified(file: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    // A read-only file grants this right, and not the right to write.
    #[cfg(windows)]
    {
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, FILE_WRITE_ATTRIBUTES);
    }
    options.read(true).open(file)?.set_modified(time)
}

/// Whether `copy` hides a file that was written after it.
pub fn is_outdated(copy: &Path, original: &Path) -> bool {
    let (Ok(copy), Ok(original)) = (fs::symlink_metadata(copy), fs::symlink_metadata(original)) else { return false };
    !original.is_dir() && last_change(&original) > last_change(&copy)
}

/// Not the time of modification, which installers and archives set back.
#[cfg(unix)]
fn last_change(file: &fs::Metadata) -> impl Ord {
    use std::os::unix::fs::MetadataExt;
    (file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn last_change(file: &fs::Metadata) -> impl Ord {
    file.modified().ok()
}

pub fn is_same_file(source: &Path, copy: &Path) -> io::Result<bool> {
    let (of_copy, of_source) = (fs::symlink_metadata(copy)?, fs::metadata(source)?);
    if !of_copy.is_file() || of_copy.len() != of_source.len() || of_copy.permissions() != of_source.permissions() {
        return Ok(false);
    }
    let (mut source, mut copy) = (BufReader::new(File::open(source)?), BufReader::new(File::open(copy)?));
    loop {
        let (left, right) = (source.fill_buf()?, copy.fill_buf()?);
        let count = left.len().min(right.len());
        if count == 0 || left[..count] != right[..count] {
            return Ok(left.is_empty() && right.is_empty());
        }
        source.consume(count);
        copy.consume(count);
    }
}
