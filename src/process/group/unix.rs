//! A process group. It has a keeper, since a plain one, such as `process-wrap` makes, outlives a killed `ap`.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
pub use std::process::Child;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::process::{ProcessError, Sandbox};

#[derive(Debug)]
pub struct Group {
    /// Leads the group, and kills it once its input closes, which no death of `ap` can prevent.
    keeper: Child,
}

fn spawn(command: &mut Command, sandbox: Option<&Sandbox>) -> Result<Child, ProcessError> {
    match sandbox {
        Some(sandbox) => sandbox.spawn(command),
        None => command.spawn().map_err(ProcessError::starting(command)),
    }
}

/// Else the child could open `/dev/tty`, and take the keyboard from `ap` as debugpy does, or wait there for a password.
/// A session of its own would do as well, but could not share the keeper's group.
#[allow(unsafe_code, reason = "neither std nor rustix has this call")]
fn detach_from_terminal(command: &mut Command) {
    let Ok(terminal) = File::open("/dev/tty") else { return };
    let detach = move || {
        // SAFETY: the call takes no argument, and the closure owns the descriptor. If it fails, the command still runs.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
        Ok(())
    };
    // SAFETY: the closure makes one system call and allocates nothing, as is due after a fork.
    unsafe { command.pre_exec(detach) };
}

impl Group {
    /// Takes the command, so that the ends of pipes that it holds are closed.
    pub fn spawn(mut command: Command, sandbox: Option<&Sandbox>) -> Result<(Self, Child), ProcessError> {
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", "trap '' HUP INT TERM TTIN TTOU; read -r _; kill -s KILL 0"]).env_clear().process_group(0);
        let group =
            Self { keeper: spawn(keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()), None)? };
        detach_from_terminal(&mut command);
        let child = spawn(command.process_group(group.id().as_raw_pid()), sandbox)?;
        Ok((group, child))
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.keeper)
    }

    /// Asks all to end. It fails only if they have.
    pub fn terminate(&self) {
        let _ = kill_process_group(self.id(), Signal::TERM);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The keeper has not been waited for, so its number is still this group's.
        let _ = kill_process_group(self.id(), Signal::KILL);
        let _ = self.keeper.wait();
    }
}
