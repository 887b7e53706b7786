//! One run of a program under a debugger. Every result is text for the model.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{DapClient, PATIENCE, RunState};
use super::{Adapter, DebugError, absolute};
use crate::process::{self, Cancel, Sandbox};

/// A program that has not stopped by then is paused, which shows where it hangs.
const RUN_TIME: Duration = Duration::from_secs(30);
const MAX_FRAMES: usize = 50;
const MAX_VARIABLES: usize = 100;
const MAX_VALUE_CHARACTERS: usize = 500;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Breakpoint {
    pub file: String,
    pub line: u32,
    pub condition: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Motion {
    Continue,
    Over,
    Into,
    Out,
}

pub struct DebugSession {
    client: DapClient,
    root: PathBuf,
    /// Those that have breakpoints. The protocol sets them file by file.
    files: Vec<String>,
}

impl DebugSession {
    /// Starts the debugger in `root`.
    pub fn new(adapter: &Adapter, root: &Path, sandbox: Option<&Sandbox>, cancel: &Cancel) -> Result<Self, DebugError> {
        let mut command = process::command(&adapter.debugger.command);
        command.args(&adapter.debugger.args).current_dir(root).env("PYTHONDONTWRITEBYTECODE", "1");
        Ok(Self { client: DapClient::start(command, sandbox, cancel)?, root: root.into(), files: Vec::new() })
    }

    /// `mask` sees the program's output before any of it is cut away.
    pub fn masking(mut self, mask: impl Fn(&str) -> String + Send + 'static) -> Self {
        self.client.mask = Box::new(mask);
        self
    }

    /// Runs the program up to its first stop.
    pub fn launch(
        &mut self,
        adapter: &Adapter,
        program: &str,
        arguments: &[String],
        breakpoints: &[Breakpoint],
    ) -> Result<String, DebugError> {
        let launch = adapter.launch_request(&self.root, program, arguments)?;
        let hello = json!({
            "clientID": "ap", "adapterID": "ap", "pathFormat": "path",
            "linesStartAt1": true, "columnsStartAt1": true, "supportsVariableType": true,
        });
        let abilities = self.client.request("initialize", hello)?;

        // Some answer at once, and others only once they are configured.
        let launch = self.client.send("launch", launch);
        if !self.client.wait(PATIENCE, |client| client.is_initialized || client.has_failed(launch))? {
            return Err(DebugError::Silent("launch"));
        }
        let mut report = String::new();
        if !self.client.has_failed(launch) {
            report = self.set_breakpoints(breakpoints)?;
            let usual = list(&abilities["exceptionBreakpointFilters"]).filter(|filter| filter["default"] == true);
            let filters: Vec<_> = usual.map(|filter| &filter["filter"]).collect();
            if !filters.is_empty() {
                self.client.request("setExceptionBreakpoints", json!({ "filters": filters }))?;
            }
            self.client.send("configurationDone", json!({}));
        }
        self.client.answer(launch)?;
        Ok(report + &self.until_stopped()?)
    }

    /// Replaces all breakpoints.
    pub fn set_breakpoints(&mut self, breakpoints: &[Breakpoint]) -> Result<String, DebugError> {
        let mut by_file: BTreeMap<_, Vec<_>> = self.files.drain(..).map(|file| (file, Vec::new())).collect();
        for breakpoint in breakpoints {
            by_file.entry(absolute(&self.root, &breakpoint.file)).or_default().push(breakpoint);
        }
        self.files = by_file.keys().cloned().collect();
        let mut report = String::new();
        for (file, wanted) in by_file {
            let encode = |breakpoint: &&Breakpoint| match &breakpoint.condition {
                Some(condition) => json!({ "line": breakpoint.line, "condition": condition }),
                None => json!({ "line": breakpoint.line }),
            };
            let lines: Vec<_> = wanted.iter().map(encode).collect();
            let set =
                self.client.request("setBreakpoints", json!({ "source": { "path": file }, "breakpoints": lines }))?;
            for (wanted, set) in wanted.iter().zip(list(&set["breakpoints"])) {
                let line = set["line"].as_u64().unwrap_or(wanted.line.into());
                let doubt = if set["verified"] == true {
                    String::new()
                } else {
                    format!(" is not bound yet. {}", text(&set["message"]))
                };
                _ = writeln!(report, "Breakpoint at {}:{line}{}", wanted.file, doubt.trim_end());
            }
        }
        Ok(report)
    }

    pub fn step(&mut self, motion: Motion) -> Result<String, DebugError> {
        // It still runs if the last wait was interrupted.
        if self.client.state != RunState::Running {
            let command = match motion {
                Motion::Continue => "continue",
                Motion::Over => "next",
                Motion::Into => "stepIn",
                Motion::Out => "stepOut",
            };
            let thread = self.thread()?;
            let before = std::mem::replace(&mut self.client.state, RunState::Running);
            match self.client.request(command, json!({ "threadId": thread })) {
                Err(refused @ DebugError::Refused { .. }) => {
                    self.client.state = before;
                    return Err(refused);
                }
                answer => answer?,
            };
        }
        self.until_stopped()
    }

    pub fn stack(&mut self) -> Result<String, DebugError> {
        let frames = self.frames()?;
        Ok(frames.iter().enumerate().map(|(depth, frame)| format!("#{depth} {}\n", self.place(frame))).collect())
    }

    /// The local variables of a frame, or the members of a value that was shown with a reference.
    pub fn variables(&mut self, frame: usize, reference: Option<u64>) -> Result<String, DebugError> {
        let frame = self.frame(frame)?;
        let reference = match reference.filter(|&reference| reference != 0) {
            Some(reference) => reference.into(),
            None => {
                let scopes = self.client.request("scopes", json!({ "frameId": frame }))?;
                scopes["scopes"][0]["variablesReference"].clone()
            }
        };
        let answer = self.client.request("variables", json!({ "variablesReference": reference }))?;
        let mut shown = String::new();
        for variable in list(&answer["variables"]).take(MAX_VARIABLES) {
            _ = writeln!(shown, "{} = {}", text(&variable["name"]), value(variable, "value"));
        }
        match list(&answer["variables"]).count() {
            0 => shown += "There are no variables.\n",
            count if count > MAX_VARIABLES => _ = writeln!(shown, "… and {} more", count - MAX_VARIABLES),
            _ => {}
        }
        Ok(shown)
    }

    pub fn evaluate(&mut self, frame: usize, expression: &str) -> Result<String, DebugError> {
        let question = json!({ "expression": expression, "frameId": self.frame(frame)?, "context": "watch" });
        Ok(value(&self.client.request("evaluate", question)?, "result"))
    }

    fn until_stopped(&mut self) -> Result<String, DebugError> {
        let has_stopped = |client: &DapClient| client.state != RunState::Running;
        if !self.client.wait(RUN_TIME, has_stopped)? {
            let threads = self.client.request("threads", json!({}))?;
            self.client.request("pause", json!({ "threadId": threads["threads"][0]["id"] }))?;
            self.client.wait(PATIENCE, has_stopped)?;
        }
        let mut report = match (self.client.state.clone(), self.client.exit_code) {
            (RunState::Running, _) => return Err(DebugError::Silent("pause")),
            (RunState::Ended, Some(code)) => format!("The program exited with status {code}.\n"),
            (RunState::Ended, None) => "The program has ended.\n".into(),
            (RunState::Stopped(stop), _) => {
                let why = ["reason", "text", "description"].map(|key| text(&stop[key]));
                let why: Vec<_> = why.into_iter().filter(|part| !part.is_empty()).collect();
                let place = self.frames()?.first().map(|frame| self.place(frame));
                format!("Stopped ({}) in {}\n", why.join(": "), place.as_deref().unwrap_or("an unknown place"))
            }
        };
        let output = self.client.take_output();
        if !output.is_empty() {
            _ = write!(report, "Output:\n{output}");
        }
        Ok(report)
    }

    fn thread(&self) -> Result<Value, DebugError> {
        match &self.client.state {
            RunState::Stopped(stop) => Ok(stop["threadId"].clone()),
            _ => Err(DebugError::NotStopped),
        }
    }

    fn frames(&mut self) -> Result<Vec<Value>, DebugError> {
        let question = json!({ "threadId": self.thread()?, "startFrame": 0, "levels": MAX_FRAMES });
        Ok(list(&self.client.request("stackTrace", question)?["stackFrames"]).cloned().collect())
    }

    fn frame(&mut self, depth: usize) -> Result<Value, DebugError> {
        Ok(self.frames()?.get(depth).ok_or(DebugError::NoFrame(depth))?["id"].clone())
    }

    fn place(&self, frame: &Value) -> String {
        let Some(path) = frame["source"]["path"].as_str().map(Path::new) else { return text(&frame["name"]).into() };
        format!(
            "{} at {}:{}",
            text(&frame["name"]),
            path.strip_prefix(&self.root).unwrap_or(path).display(),
            frame["line"]
        )
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn value(holder: &Value, key: &str) -> String {
    let mut shown: String = text(&holder[key]).chars().take(MAX_VALUE_CHARACTERS).collect();
    if shown.len() < text(&holder[key]).len() {
        shown += "…";
    }
    if let Some(kind) = holder["type"].as_str().filter(|kind| !kind.is_empty()) {
        _ = write!(shown, " ({kind})");
    }
    if let Some(reference @ 1..) = holder["variablesReference"].as_u64() {
        _ = write!(shown, " [reference {reference}]");
    }
    shown
}
