//! A job object. Windows ends its processes when its last handle closes, and no process id is involved.

use std::any::Any;
use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, JobObjectChild, JobObjectHandle, KillOnDrop};

use crate::process::{ProcessError, Sandbox};

#[derive(Debug)]
pub struct Group(JobObjectHandle);

/// The first process of a group, with what we use of [`std::process::Child`].
#[derive(Debug)]
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    job: Box<dyn ChildWrapper>,
}

impl Group {
    /// Takes the command, so that the ends of pipes that it holds are closed.
    pub fn spawn(mut command: Command, sandbox: Option<&Sandbox>) -> Result<(Self, Child), ProcessError> {
        if let Some(sandbox) = sandbox {
            sandbox.set_variables(&mut command);
        }
        let failed = ProcessError::starting(&command);
        let mut job = CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map_err(failed)?;
        let outermost: &dyn Any = job.as_ref();
        let handle = outermost.downcast_ref::<JobObjectChild>().expect("it was wrapped last").job_handle().clone();
        let child = Child { stdin: job.stdin().take(), stdout: job.stdout().take(), stderr: job.stderr().take(), job };
        Ok((Self(handle), child))
    }

    /// Ends all. Windows has no polite request that reaches only them.
    pub fn terminate(&self) {
        let _ = self.0.terminate(1);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.terminate();
    }
}

impl Child {
    /// Waits for this process, and not for those that it leaves running.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.job.inner_mut().wait()
    }

    pub fn kill(&mut self) -> io::Result<()> {
        self.job.start_kill()
    }
}
