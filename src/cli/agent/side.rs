//! `/btw`, and the input that arrives while a turn runs.

use std::io::{self, BufRead, BufReader};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::View;
use crate::agent::Aside;
use crate::cli::{Failure, Status};

pub enum Input {
    Line(String),
    /// A side question has been dealt with.
    Answered(Status),
    Failed(io::Error),
}

pub struct Side {
    view: Arc<View>,
    /// The conversation of the turn that is running.
    running: Mutex<Option<Arc<Aside>>>,
}

impl Side {
    pub fn new(view: Arc<View>) -> Self {
        Self { view, running: Mutex::default() }
    }

    pub fn ask(&self, aside: &Aside, question: &str) -> Result<Status, Failure> {
        if question.is_empty() {
            return Err(Failure::usage("bad-command", "/btw takes a question"));
        }
        self.view.side_answer(question, &aside.ask(question)?);
        Ok(Status::Done)
    }

    /// Runs a turn, during which side questions are answered at once. Other typed lines go to `typed`.
    pub fn during<T>(&self, aside: Arc<Aside>, typed: Option<&Sender<Input>>, turn: impl FnOnce() -> T) -> T {
        let set = |aside| *self.running.lock().unwrap_or_else(PoisonError::into_inner) = aside;
        set(Some(aside));
        thread::scope(|scope| {
            if let Some(typed) = typed {
                scope.spawn(|| {
                    while self.running().is_some() {
                        keyboard::line().into_iter().for_each(|line| drop(typed.send(self.take(line))));
                    }
                });
            }
            let result = turn();
            set(None);
            result
        })
    }

    /// The lines of piped input. Those that come in one piece are a script, and keep their turn.
    pub fn piped(self: Arc<Self>) -> Receiver<Input> {
        let (sender, lines) = channel();
        thread::spawn(move || {
            let mut input = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin()));
            loop {
                let (was_waiting, mut line) = (!input.buffer().is_empty(), Vec::new());
                let read = input.read_until(b'\n', &mut line);
                let line = String::from_utf8_lossy(&line).into_owned();
                let next = match read {
                    Ok(0) => break,
                    Err(error) => break drop(sender.send(Input::Failed(error))),
                    Ok(_) if was_waiting => Input::Line(line),
                    Ok(_) => self.take(line),
                };
                drop(sender.send(next));
            }
        });
        lines
    }

    fn running(&self) -> Option<Arc<Aside>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn take(&self, line: String) -> Input {
        match (line.trim().split_once(char::is_whitespace), self.running()) {
            (Some(("/btw", question)), Some(aside)) => {
                Input::Answered(self.ask(&aside, question.trim()).unwrap_or_else(|failure| self.view.report(&failure)))
            }
            _ => Input::Line(line),
        }
    }
}

#[cfg(unix)]
mod keyboard {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    use crate::cli::question;

    /// A whole typed line, if one comes within a moment and no question is waiting for it.
    pub fn line() -> Option<String> {
        let stdin = std::io::stdin();
        let is_ready = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
        std::thread::sleep(std::time::Duration::from_millis(30));
        let (_keyboard, mut bytes) = (question::keyboard(), [0; 4096]);
        let count = is_ready().then(|| rustix::io::read(&stdin, &mut bytes).ok()).flatten()?;
        Some(String::from_utf8_lossy(&bytes[..count]).into_owned())
    }
}

#[cfg(not(unix))]
mod keyboard {
    /// What is typed waits for the next prompt.
    pub fn line() -> Option<String> {
        std::thread::sleep(std::time::Duration::from_millis(30));
        None
    }
}
