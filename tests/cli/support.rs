//! A scratch project with its own home folder, and the real `ap` run in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// How a line of progress is taken off a terminal.
#[cfg(unix)]
pub const ERASE_LINE: &str = "\r\x1b[2K";

/// Whether this system lets any user mount an overlay, as checks do.
pub fn has_mounts() -> bool {
    static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let mount = "mkdir a b c && mount -t overlay -o lowerdir=a,upperdir=b,workdir=c,userxattr overlay a";
        let project = Project::new(&[]);
        let tried = project.program("unshare").args(["--map-root-user", "--mount", "sh", "-c", mount]).output();
        tried.is_ok_and(|output| output.status.success())
    });
    *FOUND
}

/// Ends a test where the system allows no overlay.
macro_rules! needs_mounts {
    () => {
        if !$crate::support::has_mounts() {
            return eprintln!("skipped: this system allows no private mount");
        }
    };
}
pub(crate) use needs_mounts;

pub struct Project {
    scratch: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { scratch: TempDir::new().unwrap() };
        fs::create_dir(project.root()).unwrap();
        fs::create_dir(project.home()).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn root(&self) -> PathBuf {
        self.scratch.path().join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path).components().collect()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file outside `.ap` and `.git`, with its bytes.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        fn visit(root: &Path, folder: &Path, files: &mut BTreeMap<String, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let path = entry.path();
                if entry.file_name() == ".ap" || entry.file_name() == ".git" {
                } else if entry.file_type().unwrap().is_dir() {
                    visit(root, &path, files);
                } else if let Ok(bytes) = fs::read(&path) {
                    files.insert(path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/"), bytes);
                }
            }
        }
        let mut files = BTreeMap::new();
        visit(&self.root(), &self.root(), &mut files);
        files
    }

    /// A program that runs in the project and sees none of the developer's settings or keys.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home());
        command.env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        if cfg!(windows) {
            let of_system = ["COMSPEC", "PATHEXT", "SystemRoot", "TEMP", "TMP"];
            command.envs(of_system.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            command.env("USERPROFILE", self.home()).env("APPDATA", self.home().join(".config"));
        }
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_ap"));
        command.args(arguments);
        command
    }

    /// The same command on a system that allows no private mount: in a namespace that forbids further ones.
    pub fn without_mounts(&self, command: &Command) -> Command {
        let forbid = "echo 0 >/proc/sys/user/max_mnt_namespaces && exec \"$@\"";
        let wrapper = ["unshare", "--map-root-user", "sh", "-c", forbid, "sh"];
        self.wrapped(if has_mounts() { &wrapper } else { &[] }, command)
    }

    /// The same command as an ordinary user, whoever runs the tests.
    #[cfg(target_os = "linux")]
    pub fn unprivileged(&self, command: &Command) -> Command {
        self.wrapped(&["unshare", "--map-user=1000", "--map-group=1000"], command)
    }

    pub fn wrapped(&self, wrapper: &[&str], command: &Command) -> Command {
        let words = [wrapper, &[command.get_program().to_str().unwrap()]].concat();
        let mut wrapped = self.program(words[0]);
        wrapped.args(&words[1..]).args(command.get_args());
        wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        wrapped
    }

    pub fn ap(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments), None)
    }

    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(arguments), Some(input.as_ref()))
    }

    /// Runs git, which must succeed, and gives its output.
    pub fn git(&self, arguments: &[&str]) -> String {
        Run::of(self.program("git").args(arguments), None).expect(0).stdout
    }

    /// Makes the project a repository with all its files in one commit.
    pub fn committed(self) -> Self {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["config", "--global", "user.name", "test"]);
        self.git(&["config", "--global", "user.email", "test@example.invalid"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=start"]);
        self
    }
}

impl Run {
    pub fn of(command: &mut Command, input: Option<&[u8]>) -> Self {
        if input.is_some() {
            command.stdin(Stdio::piped());
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let output = std::thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
                // The program may rightly stop reading early.
                scope.spawn(move || stdin.write_all(input).ok());
            }
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// With both streams on one terminal, whose screen becomes `stdout`.
    #[cfg(unix)]
    pub fn on_terminal(command: Command) -> Self {
        Self::watching_terminal(command, |_| ())
    }

    /// The same, and shows `watch` the screen each time that it grows.
    #[cfg(unix)]
    pub fn watching_terminal(mut command: Command, watch: impl Fn(&str)) -> Self {
        let ends = nix::pty::openpty(None, None).unwrap();
        command.env("TERM", "xterm").env("PAGER", "").stdout(ends.slave.try_clone().unwrap()).stderr(ends.slave);
        let mut child = command.spawn().unwrap();
        drop(command);
        let (mut terminal, mut screen, mut chunk) = (fs::File::from(ends.master), Vec::new(), [0; 4096]);
        // Linux reports the end of a terminal as an error.
        while let Ok(count @ 1..) = std::io::Read::read(&mut terminal, &mut chunk) {
            screen.extend(&chunk[..count]);
            watch(&String::from_utf8_lossy(&screen));
        }
        let stdout = String::from_utf8_lossy(&screen).replace("\r\n", "\n");
        Self { status: child.wait().unwrap().code().unwrap_or(-1), stdout, stderr: String::new() }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that one of the two streams holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// An AP patch whose directives are written as lines that start with `@ `.
pub fn patch(body: &str) -> String {
    let lines = ["@ AP 3.2"].into_iter().chain(body.lines()).chain(["@ END"]);
    lines.map(|line| line.strip_prefix("@ ").map_or(format!("{line}\n"), |rest| format!("1a2b3c4d {rest}\n"))).collect()
}
