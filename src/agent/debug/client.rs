//! The wire: framed requests, their answers, and the events between them.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::DebugError;
use crate::process::{Cancel, OutputExcerpt as Excerpt, Sandbox, Server};

pub const PATIENCE: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(25);
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const OUTPUT_BYTES: usize = 6000;

#[derive(Debug, Clone, PartialEq)]
pub enum RunState {
    Running,
    /// With the body of the event.
    Stopped(Value),
    Ended,
}

/// A request that is on its way.
#[derive(Debug, Clone, Copy)]
pub struct PendingRequest(u64, &'static str);

pub struct DapClient {
    // The debugger sees its input close before it is killed.
    input: ChildStdin,
    server: Server,
    messages: Receiver<Value>,
    sent: u64,
    answers: HashMap<u64, Value>,
    output: Excerpt,
    /// Applied to the output before it is cut.
    pub mask: Box<dyn Fn(&str) -> String + Send>,
    pub cancel: Cancel,
    pub is_initialized: bool,
    pub state: RunState,
    pub exit_code: Option<i64>,
}

impl DapClient {
    pub fn start(command: Command, sandbox: Option<&Sandbox>, cancel: &Cancel) -> Result<Self, DebugError> {
        let (server, input, output) = Server::start(command, sandbox)?;
        let (sender, messages) = mpsc::sync_channel(1000);
        let mut output = BufReader::new(output);
        thread::spawn(move || while read(&mut output).is_some_and(|message| sender.send(message).is_ok()) {});
        Ok(Self {
            input,
            server,
            messages,
            sent: 0,
            answers: HashMap::new(),
            output: Excerpt::new(OUTPUT_BYTES),
            mask: Box::new(str::to_owned),
            cancel: cancel.clone(),
            is_initialized: false,
            state: RunState::Running,
            exit_code: None,
        })
    }

    /// The body of the answer.
    pub fn request(&mut self, command: &'static str, arguments: Value) -> Result<Value, DebugError> {
        let sent = self.send(command, arguments);
        self.answer(sent)
    }

    pub fn send(&mut self, command: &'static str, arguments: Value) -> PendingRequest {
        self.write(json!({ "type": "request", "command": command, "arguments": arguments }));
        PendingRequest(self.sent, command)
    }

    pub fn is_answered(&self, sent: PendingRequest) -> bool {
        self.answers.contains_key(&sent.0)
    }

    pub fn has_failed(&self, sent: PendingRequest) -> bool {
        self.answers.get(&sent.0).is_some_and(|answer| answer["success"] != true)
    }

    pub fn answer(&mut self, sent: PendingRequest) -> Result<Value, DebugError> {
        self.wait(PATIENCE, |client| client.is_answered(sent))?;
        let mut answer = self.answers.remove(&sent.0).ok_or(DebugError::Silent(sent.1))?;
        if answer["success"] == true {
            return Ok(answer["body"].take());
        }
        let why = answer["message"].as_str().or(answer["body"]["error"]["format"].as_str());
        Err(DebugError::Refused { request: sent.1, why: why.unwrap_or("no reason was given").trim().into() })
    }

    /// Takes in messages until `is_done`, and tells whether that came in time.
    pub fn wait(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) -> Result<bool, DebugError> {
        let since = Instant::now();
        while !is_done(self) {
            if self.cancel.is_cancelled() {
                return Err(DebugError::Cancelled);
            } else if since.elapsed() > limit {
                return Ok(false);
            }
            match self.messages.recv_timeout(TICK) {
                Ok(message) => self.take_in(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if self.exit_code.is_some() && self.state != RunState::Ended => {
                    self.state = RunState::Ended;
                }
                Err(RecvTimeoutError::Disconnected) => return Err(DebugError::Gone(self.server.last_words())),
            }
        }
        Ok(true)
    }

    /// What the program has written since the last call.
    pub fn take_output(&mut self) -> String {
        std::mem::replace(&mut self.output, Excerpt::new(OUTPUT_BYTES)).finish().replace("\r\n", "\n")
    }

    fn take_in(&mut self, message: Value) {
        let body = &message["body"];
        match (message["type"].as_str(), message["event"].as_str()) {
            (Some("response"), _) => self.answers.extend(message["request_seq"].as_u64().map(|seq| (seq, message))),
            // We offered no terminal and no further sessions.
            (Some("request"), _) => self.write(json!({
                "type": "response", "request_seq": message["seq"], "command": message["command"], "success": false,
            })),
            (_, Some("initialized")) => self.is_initialized = true,
            (_, Some("stopped")) => self.state = RunState::Stopped(body.clone()),
            (_, Some("exited")) => self.exit_code = body["exitCode"].as_i64(),
            (_, Some("terminated")) => self.state = RunState::Ended,
            (_, Some("output")) if body["category"] == "stdout" || body["category"] == "stderr" => {
                self.output.push(&(self.mask)(body["output"].as_str().unwrap_or_default()));
            }
            _ => {}
        }
    }

    fn write(&mut self, mut message: Value) {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let body = message.to_string();
        // If the debugger has gone, the wait for its answer says so.
        let _ = self.input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }
}

/// Debuggers put the program in a process group of its own, so only they can end it.
impl Drop for DapClient {
    fn drop(&mut self) {
        self.cancel = Cancel::default();
        let sent = self.send("disconnect", json!({ "terminateDebuggee": true }));
        let _ = self.wait(Duration::from_secs(3), |client| client.is_answered(sent));
    }
}

fn read(stream: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    loop {
        let mut line = String::new();
        stream.by_ref().take(MAX_MESSAGE_BYTES).read_line(&mut line).ok().filter(|&count| count > 0)?;
        match (line.trim().strip_prefix("Content-Length:"), length) {
            (Some(stated), _) => length = stated.trim().parse::<u64>().ok(),
            (None, Some(length @ ..=MAX_MESSAGE_BYTES)) if line.trim().is_empty() => {
                let mut body = Vec::new();
                stream.take(length).read_to_end(&mut body).ok()?;
                // LLDB passes on the program's bytes, whatever they are.
                return serde_json::from_str(&String::from_utf8_lossy(&body)).ok();
            }
            _ => {}
        }
    }
}
