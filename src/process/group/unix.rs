//! A process group. It has a keeper, since a plain one, such as `process-wrap` makes, outlives a killed `ap`.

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

impl Group {
    /// Takes the command, so that the ends of pipes that it holds are closed.
    pub fn spawn(mut command: Command, sandbox: Option<&Sandbox>) -> Result<(Self, Child), ProcessError> {
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", "trap '' HUP INT TERM TTIN TTOU; read -r _; kill -s KILL 0"]).env_clear().process_group(0);
        let group =
            Self { keeper: spawn(keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()), None)? };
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
