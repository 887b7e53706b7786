use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use rustix::fs::{CWD, FileType, Mode, mknodat};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::Mount;
use super::setup::{NamespaceEntry, Setup};
use crate::process::remove_folder;

/// A mount namespace. When it is dropped, every process that is still in it ends: a daemon that a check left
/// behind would go on to serve the user with files that are not theirs.
#[derive(Debug)]
pub struct Namespace {
    /// The user namespace that gave the right to mount, unless `ap` had that right itself.
    user: Option<File>,
    mounts: File,
    root: File,
    scratch: TempDir,
}

impl Namespace {
    pub fn new(parent: Option<&Self>, mounts: &[Mount], scratch: &Path) -> io::Result<Self> {
        fs::create_dir_all(scratch)?;
        for at in mounts.iter().filter_map(Mount::overlaid) {
            if has_mounts_below(at) {
                return Err(io::Error::other(format!("a file system is mounted inside {}", at.display())));
            } else if scratch.starts_with(at) {
                return Err(io::Error::other(format!("ap's data folder lies inside {}", at.display())));
            }
        }
        let create = |is_unprivileged| Self::create(parent, is_unprivileged, mounts, scratch);
        let created = match parent {
            Some(parent) => create(parent.user.is_some()),
            None if rustix::process::geteuid().is_root() => create(false).or_else(|_| create(true)),
            None => create(true),
        };
        created.map_err(|error| io::Error::new(error.kind(), format!("this system allows no private mount: {error}")))
    }

    /// A process makes the namespace and waits. Once its handles are open here, it is no longer needed.
    fn create(parent: Option<&Self>, is_unprivileged: bool, mounts: &[Mount], scratch: &Path) -> io::Result<Self> {
        let scratch = TempDir::new_in(scratch)?;
        let mut holder = Command::new("/bin/sh");
        holder.args(["-c", "read -r _"]).env_clear().current_dir(scratch.path());
        holder.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Some(parent) = parent {
            parent.join(&mut holder)?;
        }
        Setup::new(mounts, scratch.path(), is_unprivileged, parent.is_none())?.before_start_of(&mut holder);
        let mut holder = holder.spawn().inspect_err(|_| drop(remove_folder(scratch.path())))?;
        let open = |name| File::open(format!("/proc/{}/{name}", holder.id()));
        let (user, mounts, root) = (is_unprivileged.then(|| open("ns/user")).transpose(), open("ns/mnt"), open("root"));
        holder.wait()?;
        Ok(Self { user: user?, mounts: mounts?, root: root?, scratch })
    }

    /// Makes the command start in here, in its own folder as that is seen here.
    pub fn join(&self, command: &mut Command) -> io::Result<()> {
        let folder = command.get_current_dir().unwrap_or("/".as_ref());
        NamespaceEntry::new(self.user.as_ref(), &self.mounts, &self.root, folder)?.before_start_of(command);
        Ok(())
    }

    /// A path by which `ap` reaches what commands see at `path`.
    pub fn reach(&self, path: &Path) -> PathBuf {
        Path::new(&format!("/proc/self/fd/{}", self.root.as_raw_fd())).join(path.strip_prefix("/").unwrap_or(path))
    }

    fn end_processes(&self) -> io::Result<()> {
        let identity = |found: fs::Metadata| (found.dev(), found.ino());
        let own = identity(self.mounts.metadata()?);
        for process in fs::read_dir("/proc")?.flatten() {
            if let Some(id) = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?))
                && fs::metadata(process.path().join("ns/mnt")).is_ok_and(|found| identity(found) == own)
            {
                // It fails only if the process has just ended.
                let _ = kill_process(id, Signal::KILL);
            }
        }
        Ok(())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        // What is left goes with the folder that holds the scratch folder.
        let _ = self.end_processes();
        let _ = remove_folder(self.scratch.path());
    }
}

/// An overlay would show the folder without those.
pub fn has_mounts_below(folder: &Path) -> bool {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let unescaped =
        |point: &[u8]| point.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", r"\");
    let mut points = table.lines().filter_map(|line| line.split_str(" ").nth(4)).map(unescaped);
    points.any(|point| point.to_path_lossy().parent().is_some_and(|parent| parent.starts_with(folder)))
}

/// Makes the entry that, in a layer of an overlay, hides the same path in the layers below.
pub fn whiteout(path: &Path) -> io::Result<()> {
    Ok(mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}
