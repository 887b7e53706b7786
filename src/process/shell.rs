use std::io::{self, PipeReader, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::excerpt::OutputExcerpt;
use super::{Cancel, End, Finished, Group, ProcessError, Sandbox};

/// How often a silent command is checked for its time limit and for Ctrl-C.
const TICK: Duration = Duration::from_millis(20);
/// How long a command has to clean up once asked to end, and its output to run dry.
const GRACE: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 64 << 10;
/// A longer line is passed on in pieces.
const MAX_LINE_BYTES: usize = 4 << 20;

/// A command line for the shell: bash where there is one, and `cmd` on Windows. It gets no input.
#[derive(Debug, Clone, Copy)]
pub struct Shell<'a> {
    pub script: &'a str,
    pub folder: &'a Path,
    pub time_limit: Duration,
    /// About how many bytes of output are kept.
    pub output_limit: usize,
    pub sandbox: Option<&'a Sandbox>,
    /// Whether a program's bare name means one on the `PATH`. Else `cmd` first looks in the folder, for `git.bat` too.
    #[cfg_attr(not(windows), expect(dead_code, reason = "only `cmd` looks in the folder"))]
    pub searches_path_only: bool,
}

enum ChildEvent {
    Lines(Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

impl<'a> Shell<'a> {
    pub const TIME_LIMIT: Duration = Duration::from_secs(600);
    pub const OUTPUT_LIMIT: usize = 12_000;

    pub fn new(script: &'a str, folder: &'a Path) -> Self {
        let (time_limit, output_limit) = (Self::TIME_LIMIT, Self::OUTPUT_LIMIT);
        Self { script, folder, time_limit, output_limit, sandbox: None, searches_path_only: false }
    }

    /// Runs it to its end, and ends whatever it left running. `on_output` gets whole lines as they come.
    pub fn run(&self, cancel: &Cancel, on_output: &mut dyn FnMut(&str)) -> Result<Finished, ProcessError> {
        self.run_masked(cancel, &str::to_owned, on_output)
    }

    /// The same, with `mask` applied to the output that is kept before any is cut away: half a secret cannot be found.
    pub fn run_masked(
        &self,
        cancel: &Cancel,
        mask: &dyn Fn(&str) -> String,
        on_output: &mut dyn FnMut(&str),
    ) -> Result<Finished, ProcessError> {
        let started = Instant::now();
        let mut command = self.command();
        let failed = ProcessError::starting(&command);
        #[cfg(windows)]
        super::windows::check_for_cmd(self.script, self.folder).map_err(&failed)?;
        let (reader, writer) = io::pipe().map_err(&failed)?;
        command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(&failed)?).stderr(writer);
        let (group, mut child) = Group::spawn(command, self.sandbox)?;

        let (lines, events) = mpsc::sync_channel(4);
        let exit = lines.clone();
        // Not scoped: a daemon that left the group can hold the pipe open for ever.
        thread::spawn(move || forward(reader, &lines));
        thread::spawn(move || exit.send(ChildEvent::Exited(child.wait())).is_ok());

        let mut excerpt = OutputExcerpt::new(self.output_limit);
        let mut take = |bytes: &[u8]| {
            let text = anstream::adapter::strip_str(&bytes.to_str_lossy()).to_string().replace("\r\n", "\n");
            excerpt.push(&mask(&text));
            on_output(&text);
        };
        let exited = wait(&events, &mut take, || cancel.is_cancelled() || started.elapsed() >= self.time_limit);
        let end = match exited {
            _ if cancel.is_cancelled() => End::Cancelled,
            Some(status) => End::Exited(status.map_err(failed)?),
            None => End::TimedOut(self.time_limit),
        };
        let mut wait_briefly = || {
            let since = Instant::now();
            wait(&events, &mut take, || since.elapsed() >= GRACE)
        };
        if !matches!(end, End::Exited(_)) {
            group.terminate();
            wait_briefly();
        }
        drop(group);
        while wait_briefly().is_some() {}
        Ok(Finished { end, output: excerpt.finish(), elapsed: started.elapsed() })
    }

    /// The shell that runs scripts on this system.
    pub fn program() -> &'static str {
        match () {
            () if cfg!(windows) => "cmd",
            () if super::is_installed("bash") => "bash",
            () => "sh",
        }
    }

    fn command(&self) -> Command {
        let mut command = self.interpreter();
        command.current_dir(self.folder).env("PWD", self.folder);
        // Python trusts cached code whose source has the same size and second, as two quick patches can.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    #[cfg(unix)]
    fn interpreter(&self) -> Command {
        let mut command = super::command(Self::program());
        command.args(["-c", "--", self.script]);
        command
    }

    #[cfg(windows)]
    fn interpreter(&self) -> Command {
        let mut command = super::command(Self::program());
        super::give_line_to_cmd(&mut command, self.script);
        command.envs(self.searches_path_only.then_some(("NoDefaultCurrentDirectoryInExePath", "1")));
        command
    }
}

/// Passes output on until the command exits, all is read, or it is time to give up.
fn wait(
    events: &Receiver<ChildEvent>,
    take: &mut impl FnMut(&[u8]),
    give_up: impl Fn() -> bool,
) -> Option<io::Result<ExitStatus>> {
    while !give_up() {
        match events.recv_timeout(TICK) {
            Ok(ChildEvent::Lines(bytes)) => take(&bytes),
            Ok(ChildEvent::Exited(status)) => return Some(status),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    None
}

/// Sends whole lines, so that no character, colour code or secret is cut in two. An endless one is cut between words.
fn forward(mut reader: PipeReader, events: &SyncSender<ChildEvent>) {
    let (mut chunk, mut pending) = (vec![0; CHUNK_BYTES], Vec::new());
    loop {
        match reader.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => break,
            Ok(count) => pending.extend_from_slice(&chunk[..count]),
        }
        let whole = pending.rfind_byte(b'\n').map(|at| at + 1);
        let last_gap = || pending.rfind_byteset(" ,").map_or(pending.len(), |at| at + 1);
        if let Some(end) = whole.or_else(|| (pending.len() >= MAX_LINE_BYTES).then(last_gap))
            && events.send(ChildEvent::Lines(pending.drain(..end).collect())).is_err()
        {
            return;
        }
    }
    if !pending.is_empty() {
        pending.push(b'\n');
        let _ = events.send(ChildEvent::Lines(pending));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    fn run(shell: Shell) -> Finished {
        shell.run(&Cancel::default(), &mut |_| {}).unwrap()
    }

    #[test]
    fn both_streams_come_in_order_without_colours() {
        let mut streamed = String::new();
        let shell =
            Shell::new(r"echo a; printf '\033[31mb\033[0m\r\n' >&2; cat; printf 'c\377'; exit 3", Path::new("/"));
        let finished = shell.run(&Cancel::default(), &mut |text| streamed += text).unwrap();
        assert_eq!((finished.output.as_str(), finished.end.code()), ("a\nb\nc\u{fffd}\n", Some(3)));
        assert_eq!(streamed, finished.output);
    }

    #[test]
    fn nothing_outlives_the_command_however_it_ends() {
        for (script, time_limit, end) in [
            ("true", 600_000, "exited with status 0"),
            ("trap '' TERM; yes", 500, "timed out after 0.5 s"),
            ("echo stop; wait", 600_000, "was interrupted"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let pipe = folder.path().join("pipe");
            assert!(run(Shell::new("mkfifo pipe", folder.path())).end.is_success());
            // Reading ends only once every process that holds the pipe has.
            let reader = thread::spawn(move || fs::read(pipe).unwrap());
            let script = format!("exec 3>pipe; (trap '' TERM; sleep 20; echo survived >&3) & {script}");
            let shell = Shell { time_limit: Duration::from_millis(time_limit), ..Shell::new(&script, folder.path()) };
            let cancel = Cancel::default();
            let mut stop = |text: &str| {
                if text == "stop\n" {
                    cancel.cancel()
                }
            };
            let finished = shell.run(&cancel, &mut stop).unwrap();
            assert_eq!(finished.end.to_string(), end);
            assert!(finished.output.len() < 13_000);
            assert_eq!(reader.join().unwrap(), b"");
        }
    }

    #[test]
    fn a_confined_command_writes_only_where_it_may() {
        let (inside, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(project.path().join("file"), "mine").unwrap();
        std::os::unix::fs::symlink(project.path(), inside.path().join("link")).unwrap();
        let private = tempfile::tempdir().unwrap();
        let sandbox = Sandbox::confined(&[inside.path()], &[project.path()], private.path()).unwrap();
        let works =
            |script| run(Shell { sandbox: Some(&sandbox), ..Shell::new(script, inside.path()) }).end.is_success();

        assert!(works("mkdir a && cat link/file >a/b && mv a/b c && echo >/dev/null && echo >$TMPDIR/d"));
        for script in ["echo >link/file", "touch link/new", "rm link/file"] {
            assert_eq!(works(script), !Sandbox::can_confine(), "{script}");
        }
        fs::write(project.path().join("file"), "ap itself stays free").unwrap();
    }
}
