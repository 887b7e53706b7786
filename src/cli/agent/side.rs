//! `/btw`, and piped input.

use std::io::{self, BufRead, BufReader};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::View;
use crate::agent::Aside;
use crate::cli::{Failure, Status};

pub enum TypedLine {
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

    /// Runs a turn, during which side questions are answered at once.
    pub fn during<T>(&self, aside: Arc<Aside>, turn: impl FnOnce() -> T) -> T {
        let set = |aside| *self.running.lock().unwrap_or_else(PoisonError::into_inner) = aside;
        set(Some(aside));
        let result = turn();
        set(None);
        result
    }

    /// The lines of piped input. Those that come in one piece are a script, and keep their turn.
    pub fn piped(self: Arc<Self>) -> Receiver<TypedLine> {
        let (sender, lines) = channel();
        thread::spawn(move || {
            let mut input = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin()));
            loop {
                let (was_waiting, mut line) = (!input.buffer().is_empty(), Vec::new());
                let read = input.read_until(b'\n', &mut line);
                let line = String::from_utf8_lossy(&line).into_owned();
                let next = match read {
                    Ok(0) => break,
                    Err(error) => break drop(sender.send(TypedLine::Failed(error))),
                    Ok(_) if was_waiting => TypedLine::Line(line),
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

    /// Answers the line if it is a side question and a turn is running.
    pub fn take(&self, line: String) -> TypedLine {
        match (line.trim().split_once(char::is_whitespace), self.running()) {
            (Some(("/btw", question)), Some(aside)) => TypedLine::Answered(
                self.ask(&aside, question.trim()).unwrap_or_else(|failure| self.view.report(&failure)),
            ),
            _ => TypedLine::Line(line),
        }
    }
}
