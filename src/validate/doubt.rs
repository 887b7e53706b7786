//! Why a check that ran in an overlay, or would, may not give the checkout's verdict.

use std::io;
use std::path::{Path, PathBuf};

use super::{CheckOutcome, Checks};

/// Programs that hand their work to a server which outlives them. That server sees the checkout without the
/// overlay, and may answer from memory. Each comes with files that show a project to be built by it.
const SERVED: &[(&str, &[&str])] = &[
    ("bazel", &["MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"]),
    ("bazelisk", &[]),
    ("buck2", &[".buckconfig"]),
    ("docker", &[]),
    ("docker-compose", &[]),
    ("gradle", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
    ("gradlew", &[]),
    ("mvnd", &[]),
    ("nx", &["nx.json"]),
    ("pants", &["pants.toml"]),
    ("podman", &[]),
    ("sbt", &["build.sbt"]),
    ("watchman", &[".watchmanconfig"]),
];

/// How programs report what an overlay, or the user namespace around it, does not allow: to rename a folder of the
/// layer below, to change another user's file, or to gain rights.
const OVERLAY_ERRORS: &[&str] = &[
    "cross-device link",
    "EXDEV",
    "too large for defined data type",
    "EOVERFLOW",
    "must be owned by uid 0",
    "is owned by uid 65534",
];

#[derive(Debug, thiserror::Error)]
pub enum Doubt {
    #[error("{0}")]
    NoOverlay(#[source] io::Error),
    #[error("{0} works through a server, which would see the files without the change")]
    Served(&'static str),
    #[error("another program read {} without the change while the check ran", .0.display())]
    ReadOutside(PathBuf),
    #[error("the check failed on a limit of the overlay")]
    OverlayLimit,
    #[error("the change lies in a path that `worktree.link` shares with the checkout")]
    Shared,
    #[error("the last steps conflict with the checkout, which does not have them")]
    Unmerged,
}

impl Checks {
    /// A doubt that is plain before they run.
    pub fn doubt(&self, root: &Path) -> Option<Doubt> {
        let is_separator = |character: char| character.is_whitespace() || ";&|()'\"`".contains(character);
        let words = self.commands.iter().flat_map(|command| command.split(is_separator));
        let words = Vec::from_iter(words.map(|word| word.trim_start_matches("./")));
        let is_used = |(program, files): &&(&str, &[&str])| {
            words.contains(program) || files.iter().any(|file| root.join(file).is_file())
        };
        SERVED.iter().find(is_used).map(|(program, _)| Doubt::Served(program))
    }
}

/// Watches the checkout's copies of the changed files. The overlay hides those, so whoever opens one is outside it:
/// perhaps an editor, but perhaps a container or a compiler's server that works for the check.
#[derive(Debug)]
pub struct CheckoutWatcher(system::Watch);

impl CheckoutWatcher {
    pub fn new(changed: &[PathBuf]) -> Result<Self, Doubt> {
        let files = changed.iter().filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_file()));
        let failed = |error: io::Error| io::Error::other(format!("the changed files cannot be watched: {error}"));
        system::Watch::new(files).map(Self).map_err(|error| Doubt::NoOverlay(failed(error)))
    }

    pub fn saw_a_read(&self) -> bool {
        self.0.opened().is_some()
    }

    /// Why the outcome of a check that has just ended cannot be trusted.
    pub fn doubt(&self, outcome: &CheckOutcome) -> Option<Doubt> {
        let hit_limit = || !outcome.passed() && OVERLAY_ERRORS.iter().any(|it| outcome.finished.output.contains(it));
        match self.0.opened() {
            _ if outcome.is_cancelled() => None,
            Some(path) => Some(Doubt::ReadOutside(path)),
            None => hit_limit().then_some(Doubt::OverlayLimit),
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    use super::{PathBuf, io};

    #[derive(Debug)]
    pub struct Watch {
        events: OwnedFd,
        files: foldhash::HashMap<i32, PathBuf>,
    }

    impl Watch {
        pub fn new<'a>(files: impl Iterator<Item = &'a PathBuf>) -> io::Result<Self> {
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
            let watch = |file: &PathBuf| Ok((inotify::add_watch(&events, file, WatchFlags::OPEN)?, file.clone()));
            Ok(Self { files: files.map(watch).collect::<io::Result<_>>()?, events })
        }

        pub fn opened(&self) -> Option<PathBuf> {
            let mut buffer = [MaybeUninit::uninit(); 512];
            let mut events = inotify::Reader::new(&self.events, &mut buffer);
            self.files.get(&events.next().ok()?.wd()).cloned()
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{PathBuf, io};

    #[derive(Debug)]
    pub enum Watch {}

    impl Watch {
        pub fn new<'a>(_: impl Iterator<Item = &'a PathBuf>) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn opened(&self) -> Option<PathBuf> {
            match *self {}
        }
    }
}
