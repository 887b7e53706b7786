use std::io::Read;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;

use super::group::Child;
use super::{Group, ProcessError, Sandbox};

const LAST_WORDS_BYTES: usize = 2000;

/// A child that speaks a protocol on its standard streams, until this is dropped.
#[derive(Debug)]
pub struct Server {
    group: Option<Group>,
    child: Child,
    last_words: Mutex<Receiver<Vec<u8>>>,
}

impl Server {
    pub fn start(
        mut command: Command,
        sandbox: Option<&Sandbox>,
    ) -> Result<(Self, ChildStdin, ChildStdout), ProcessError> {
        #[cfg(windows)]
        {
            command = super::windows::with_found_program(command);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (group, mut child) = Group::spawn(command, sandbox)?;
        let ((input, output), mut errors) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("all three are pipes");
        let (sender, last_words) = mpsc::channel();
        thread::spawn(move || {
            let (mut chunk, mut end) = ([0; 4096], Vec::new());
            while let Ok(count @ 1..) = errors.read(&mut chunk) {
                end.extend_from_slice(&chunk[..count]);
                end.drain(..end.len().saturating_sub(LAST_WORDS_BYTES));
            }
            sender.send(end).is_ok()
        });
        Ok((Self { group: Some(group), child, last_words: last_words.into() }, input, output))
    }

    /// The end of its standard error, to explain why it has ended. Nothing if it has not.
    pub fn last_words(&self) -> String {
        let said = self.last_words.lock().ok().and_then(|words| words.recv_timeout(Duration::from_millis(500)).ok());
        said.unwrap_or_default().trim().to_str_lossy().into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.group = None;
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
