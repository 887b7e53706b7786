//! What a child does between `fork` and `exec` to make or to enter a namespace.
//!
//! It may not allocate there, so all of its arguments are put together first.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_ulong};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{io, ptr};

use libc::{MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_RDONLY, MS_REC, MS_REMOUNT, MS_SLAVE};
use rustix::fs::{Mode, OFlags};
use rustix::process::{chdir, chroot, fchdir, getegid, geteuid};

use super::Mount;

/// Makes a namespace with mounts. The child must start in the scratch folder.
pub struct Setup {
    /// The files that map the user to themselves, with their contents, if a user namespace is needed.
    identity: Option<[(&'static CStr, String); 3]>,
    calls: Vec<MountCall>,
}

struct MountCall {
    source: CString,
    target: CString,
    flags: c_ulong,
    /// An overlay has them.
    options: Option<CString>,
}

/// Enters a namespace.
pub struct NamespaceEntry {
    user: Option<OwnedFd>,
    mounts: OwnedFd,
    root: OwnedFd,
    folder: CString,
}

impl Setup {
    pub fn new(mounts: &[Mount], scratch: &Path, is_unprivileged: bool, is_outermost: bool) -> io::Result<Self> {
        // Else the mounts would show up outside as well.
        let mut calls = vec![MountCall::new("none", "/", MS_REC | MS_SLAVE)?];
        let mut later = Vec::new();
        for (number, mount) in mounts.iter().enumerate() {
            let overlay = |at: &Path, mask: Option<&Path>, upper: &Path| {
                let rights = if is_unprivileged { ",userxattr" } else { ",redirect_dir=on" };
                let options = CString::new(overlay_options(scratch, number, at, mask, upper)? + rights)?;
                io::Result::Ok(MountCall { options: Some(options), ..MountCall::new("ap", at, 0)? })
            };
            match mount {
                Mount::Overlay { at, mask, upper } => later.push(overlay(at, mask.as_deref(), upper)?),
                Mount::Throwaway(at) => {
                    let upper = scratch.join(format!("writes{number}"));
                    fs::create_dir(&upper)?;
                    later.push(overlay(at, None, &upper)?);
                }
                // It is held aside before an overlay hides it.
                Mount::Shared(path) => {
                    let aside = scratch.join(format!("shared{number}"));
                    if path.is_dir() { fs::create_dir(&aside) } else { fs::write(&aside, "") }?;
                    calls.push(MountCall::new(path, &aside, MS_BIND)?);
                    later.push(MountCall::new(&aside, path, MS_BIND)?);
                }
                // A user may not clear the last three flags where they are set, and may always add them.
                Mount::ReadOnly(path) => later.extend([
                    MountCall::new(path, path, MS_BIND)?,
                    MountCall::new(path, path, MS_BIND | MS_REMOUNT | MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)?,
                ]),
            }
        }
        calls.extend(later);
        let identity = (is_unprivileged && is_outermost).then(|| {
            [
                (c"/proc/self/setgroups", "deny".into()),
                (c"/proc/self/uid_map", format!("{0} {0} 1", geteuid().as_raw())),
                (c"/proc/self/gid_map", format!("{0} {0} 1", getegid().as_raw())),
            ]
        });
        Ok(Self { identity, calls })
    }

    pub fn before_start_of(self, command: &mut Command) {
        // SAFETY: `run` only makes system calls, with arguments that exist already.
        unsafe { command.pre_exec(move || self.run()) };
    }

    fn run(&self) -> io::Result<()> {
        let user = if self.identity.is_some() { libc::CLONE_NEWUSER } else { 0 };
        // SAFETY: it takes no pointer, and does not unshare the descriptors.
        checked(unsafe { libc::unshare(user | libc::CLONE_NEWNS) })?;
        for (path, text) in self.identity.iter().flatten() {
            rustix::io::write(
                rustix::fs::open(*path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?,
                text.as_bytes(),
            )?;
        }
        self.calls.iter().try_for_each(MountCall::run)
    }
}

/// The layers are named through links in the scratch folder, since the options cannot hold every path.
fn overlay_options(scratch: &Path, number: usize, at: &Path, mask: Option<&Path>, upper: &Path) -> io::Result<String> {
    let link = |role: &str, target: &Path| {
        let name = format!("{role}{number}");
        symlink(target, scratch.join(&name)).map(|()| name)
    };
    let mask = mask.map(|mask| link("mask", mask)).transpose()?.map_or(String::new(), |name| name + ":");
    let (lower, upper) = (link("lower", at)?, link("upper", upper)?);
    fs::create_dir(scratch.join(format!("work{number}")))?;
    // Without `volatile`, each unmount would flush the whole file system. The next two let the lower layer change
    // between mounts, and keep whole files in the upper one.
    Ok(format!("lowerdir={mask}{lower},upperdir={upper},workdir=work{number},volatile,index=off,metacopy=off"))
}

impl MountCall {
    fn new(source: impl AsRef<Path>, target: impl AsRef<Path>, flags: c_ulong) -> io::Result<Self> {
        Ok(Self { source: c_path(source.as_ref())?, target: c_path(target.as_ref())?, flags, options: None })
    }

    fn run(&self) -> io::Result<()> {
        let (kind, options) =
            self.options.as_ref().map_or((ptr::null(), ptr::null()), |it| (c"overlay".as_ptr(), it.as_ptr()));
        // SAFETY: each pointer is null where that is allowed, or a string that outlives the call.
        checked(unsafe { libc::mount(self.source.as_ptr(), self.target.as_ptr(), kind, self.flags, options.cast()) })
    }
}

impl NamespaceEntry {
    pub fn new(user: Option<&File>, mounts: &File, root: &File, folder: &Path) -> io::Result<Self> {
        let own = |file: &File| file.try_clone().map(OwnedFd::from);
        Ok(Self { user: user.map(own).transpose()?, mounts: own(mounts)?, root: own(root)?, folder: c_path(folder)? })
    }

    pub fn before_start_of(self, command: &mut Command) {
        // SAFETY: `run` only makes system calls, with arguments that exist already.
        unsafe { command.pre_exec(move || self.run()) };
    }

    fn run(&self) -> io::Result<()> {
        for namespace in self.user.iter().chain([&self.mounts]) {
            // SAFETY: the descriptor is open.
            checked(unsafe { libc::setns(namespace.as_raw_fd(), 0) })?;
        }
        // Entering has put the child at the namespace's top, which lies above ours in a chroot.
        fchdir(&self.root)?;
        chroot(c".")?;
        Ok(chdir(self.folder.as_c_str())?)
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn checked(result: c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
