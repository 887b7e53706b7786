//! Every file operation that changes something.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

#[cfg(debug_assertions)]
use super::fault::{between, next_operation};
use super::flush::Flush;
use super::in_use::retry;
use super::{fill, survey};

#[cfg(not(debug_assertions))]
fn next_operation() -> io::Result<()> {
    Ok(())
}

#[cfg(not(debug_assertions))]
fn between(_from: &Path, _to: &Path, _needs_flags: bool) -> io::Result<()> {
    Ok(())
}

pub const PRIVATE_FILE: u32 = 0o600;
pub const PRIVATE_FOLDER: u32 = 0o700;
/// The umask narrows these two.
pub const USUAL_FILE: u32 = 0o666;
pub const USUAL_FOLDER: u32 = 0o777;

#[cfg_attr(not(unix), allow(unused))]
pub fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    next_operation()?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, mode);
    builder.create(path)?;
    #[cfg(unix)]
    if let Some((user, group)) = heir(path) {
        let _ = std::os::unix::fs::lchown(path, Some(user), Some(group));
    }
    Ok(())
}

/// Gives a file that root has just made to the owner of its folder, who could not use it otherwise.
#[cfg_attr(not(unix), allow(unused))]
pub fn hand_over(file: &File, path: &Path) {
    #[cfg(unix)]
    if let Some((user, group)) = heir(path) {
        let _ = std::os::unix::fs::fchown(file, Some(user), Some(group));
    }
}

/// The owner of a path's folder, if that is another user and this is root.
#[cfg(unix)]
fn heir(path: &Path) -> Option<(u32, u32)> {
    static IS_ROOT: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| rustix::process::geteuid().is_root());
    let folder = path.parent().filter(|_| *IS_ROOT)?;
    Some(survey::stamp(&fs::metadata(folder).ok()?).owner).filter(|&(user, _)| user != 0)
}

/// Writes a file at a free path.
#[cfg_attr(not(unix), allow(unused))]
pub fn create(path: &Path, mode: u32, chunks: &[impl AsRef<[u8]>]) -> io::Result<File> {
    next_operation()?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode & 0o777);
    let file = options.write(true).create_new(true).open(path)?;
    hand_over(&file, path);
    next_operation()?;
    fill::fill(&file, chunks)?;
    Ok(file)
}

/// Opens a file that holds no bytes of its own, and makes it if it is missing.
pub fn open_marker(path: &Path) -> io::Result<File> {
    match survey::options().write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => survey::options().write(true).open(path),
        made => made.inspect(|file| hand_over(file, path)),
    }
}

pub fn set_length(path: &Path, length: u64) -> io::Result<()> {
    next_operation()?;
    open_marker(path)?.set_len(length)
}

/// Gives a new file its exact mode and, as far as this user may, its owner.
#[cfg_attr(not(unix), allow(unused))]
pub fn set_access(file: &File, mode: u32, owner: Option<(u32, u32)>) -> io::Result<()> {
    next_operation()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, fchown};
        let now = survey::stamp(&file.metadata()?);
        if let Some((user, group)) = owner.filter(|&owner| owner != now.owner) {
            let _ = fchown(file, Some(user), Some(group)).or_else(|_| fchown(file, None, Some(group)));
        }
        if now.mode != mode {
            file.set_permissions(fs::Permissions::from_mode(mode))?;
        }
    }
    #[cfg(windows)]
    if mode & 0o222 == 0 {
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        file.set_permissions(permissions)?;
    }
    Ok(())
}

/// Gives a new file the extended attributes of the one at `from`, such as its access list, as far as this user may.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub fn carry_attributes(from: &Path, to: &File) {
    use rustix::fs::{XattrFlags, fsetxattr, lgetxattr, llistxattr, llistxattr_query};
    // These vouch for the old bytes.
    const LEFT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];
    let Ok(size @ 1..) = llistxattr_query(from) else { return };
    let (mut names, mut value) = (vec![0; size], vec![0; 64 << 10]);
    let size = llistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..size].split(|&byte| byte == 0).filter(|name| !name.is_empty() && !LEFT.contains(name)) {
        let _ = lgetxattr(from, name, &mut value[..])
            .and_then(|size| fsetxattr(to, name, &value[..size], XattrFlags::empty()));
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub fn carry_attributes(_from: &Path, _to: &File) {}

/// Replaces a file at `to`, if there is one.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    next_operation()?;
    between(from, to, false)?;
    retry(|| fs::rename(from, to))
}

/// Fails if `to` is taken.
pub fn rename_to_free(from: &Path, to: &Path) -> io::Result<()> {
    match rename_with(from, to, Flag::NoReplace) {
        Err(error) if is_unsupported(&error) && survey::exists(to)? => Err(ErrorKind::AlreadyExists.into()),
        Err(error) if is_unsupported(&error) => rename(from, to),
        done => done,
    }
}

/// Swaps two names at once, or answers `false` where that cannot be done.
pub fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    match rename_with(one, other, Flag::Exchange) {
        Err(error) if is_unsupported(&error) || error.kind() == ErrorKind::CrossesDevices => Ok(false),
        done => done.map(|()| true),
    }
}

enum Flag {
    NoReplace,
    Exchange,
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn rename_with(from: &Path, to: &Path, flag: Flag) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    next_operation()?;
    between(from, to, true)?;
    let flags = match flag {
        Flag::NoReplace => RenameFlags::NOREPLACE,
        Flag::Exchange => RenameFlags::EXCHANGE,
    };
    match renameat_with(CWD, from, CWD, to, flags) {
        Err(rustix::io::Errno::NOTSUP) => Err(ErrorKind::Unsupported.into()),
        done => Ok(done?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn rename_with(_from: &Path, _to: &Path, _flag: Flag) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}

/// Not on Windows, where a program that has `from` open would hold on to `to` and to the folders above it.
pub fn hard_link(from: &Path, to: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Err(ErrorKind::Unsupported.into());
    }
    next_operation()?;
    between(from, to, false)?;
    fs::hard_link(from, to)
}

/// Copies a file, a link or a whole folder to a free path, with modes and owners.
pub fn copy(from: &Path, to: &Path, flush: &Flush) -> io::Result<()> {
    let found = fs::symlink_metadata(from)?;
    if found.is_dir() {
        make_folder(to, PRIVATE_FOLDER)?;
        for child in survey::children(from)? {
            copy(&child, &to.join(child.file_name().unwrap_or_default()), flush)?;
        }
        #[cfg(unix)]
        set_access(&File::open(to)?, survey::stamp(&found).mode, Some(survey::stamp(&found).owner))?;
    } else if found.is_symlink() {
        next_operation()?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(fs::read_link(from)?, to)?;
        #[cfg(windows)]
        std::os::windows::fs::symlink_file(fs::read_link(from)?, to)?;
    } else if found.is_file() {
        let mut file = create(to, PRIVATE_FILE, &[b""])?;
        next_operation()?;
        io::copy(&mut survey::open(from)?, &mut file)?;
        let stamp = survey::stamp(&found);
        set_access(&file, stamp.mode, Some(stamp.owner))?;
        flush.add(file)?;
    }
    // A socket or a pipe holds no data.
    Ok(())
}

pub fn remove_empty_folder(path: &Path) -> io::Result<()> {
    next_operation()?;
    retry(|| fs::remove_dir(path))
}

/// Removes whatever stands at a path of ap's own, or as much of it as it can. It never enters a mount.
pub fn remove(path: &Path) -> io::Result<()> {
    let Some(found) = survey::look(path)? else { return Ok(()) };
    next_operation()?;
    if !found.is_dir() {
        return retry(|| crate::process::remove_file(path));
    }
    // Where something is mounted, the answer is "busy" instead.
    match fs::remove_dir(path) {
        Err(error) if matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists) => {}
        removed => return removed,
    }
    #[cfg(unix)]
    if survey::stamp(&found).mode & PRIVATE_FOLDER != PRIVATE_FOLDER {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(PRIVATE_FOLDER))?;
    }
    let removed: Vec<_> = survey::children(path)?.iter().map(|child| remove(child)).collect();
    removed.into_iter().collect::<io::Result<()>>()?;
    fs::remove_dir(path)
}
