//! The agent's events on a terminal, or as lines of JSON.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::agent::permissions::{Action, Scope};
use crate::agent::{Agent, Arrangement, Consent, Ending, Environment, Event, Receiver};
use crate::cli::abridge::abridged;
use crate::cli::{Failure, Status, output, question};
use crate::process::{Cancel, Sandbox};
use crate::report::{Paint, counted, visible};

const CALL_CHARACTERS: usize = 160;
const CHOICES: &str = "Allow? [y]es, [N]o, or always: in this [s]ession, this [w]orkspace, [g]lobally: ";

pub struct View {
    pub is_json: bool,
    /// The kind of streamed text whose line is not ended yet.
    open_line: Mutex<Option<Stream>>,
    cancel: Mutex<Cancel>,
    /// Whether the change that is applied next has been shown already.
    is_proposed: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Reply,
    Aside,
}

impl View {
    pub fn new(is_json: bool) -> Self {
        Self { is_json, open_line: Mutex::default(), cancel: Mutex::default(), is_proposed: false.into() }
    }

    pub fn opened(&self, agent: &Agent) {
        *self.cancel.lock().unwrap_or_else(PoisonError::into_inner) = agent.environment.cancel.clone();
        let (session, model) = (&agent.environment.session, &agent.model().choice.name);
        let event = json!({"type": "session", "session": session.number, "model": model, "mode": agent.mode.name, "worktree": session.worktree.root().to_string_lossy()});
        self.tell(
            &event,
            Paint::Faint,
            &format!("Session {} with {model}, in {} mode", session.number, agent.mode.name),
        );
        if !Sandbox::can_confine() {
            self.notice("this system cannot confine commands: one that you allow can write wherever you can");
        }
        if let Arrangement::Apart(reason) = &agent.environment.arrangement {
            self.notice(&format!(
                "commands run in a copy without your ignored files, since {reason}. With --in-place they run in your own"
            ));
        }
    }

    pub fn ended(&self, agent: &Agent, ending: &Ending) {
        let spent = *agent.environment.spent();
        let mut event = json!(ending);
        (event["type"], event["requests"], event["usage"]) = ("end".into(), spent.requests.into(), json!(spent.usage));
        if *ending != Ending::Done && !self.is_json {
            self.status(Paint::Warning, &format!("Stopped: {ending}."));
        }
        if matches!(ending, Ending::Unverified(_)) && !self.is_json {
            self.status(Paint::Warning, "`ap merge` runs them on your files, and merges only if they pass.");
        }
        let (usage, requests) = (spent.usage, counted(spent.requests as usize, "request"));
        let text = format!("{requests}, {} tokens in ({} cached), {} out", usage.input, usage.cached, usage.output);
        self.tell(&event, Paint::Faint, &text);
    }

    pub fn closed(&self, environment: &Environment, files: usize) {
        let (session, number) = (&environment.session, environment.session.number);
        let mut text = match files {
            0 if environment.is_in_place() => {
                format!("Session {number} worked in your files. `ap undo` takes back a step.")
            }
            0 => format!("Session {number} has no changes to merge."),
            _ => format!(
                "Session {number} changed {}. `ap merge {number}` shows the diff, and asks.",
                counted(files, "file")
            ),
        };
        if session.record().is_unfinished {
            text += &format!(" `ap agent --resume {number}` goes on.");
        }
        self.tell(&json!({"type": "closed", "session": number, "unmerged": files}), Paint::Strong, &text);
    }

    /// For scripts. The failure also goes to standard error, as every command's does.
    pub fn failure(&self, failure: &Failure) {
        self.stream(None, "");
        if self.is_json {
            print_line(&json!({"type": "error", "code": failure.code, "message": failure.message}));
        }
    }

    /// Tells of a failure that does not end the chat.
    pub fn report(&self, failure: &Failure) -> Status {
        self.failure(failure);
        failure.print()
    }

    /// Behind a bar, so that it stands apart from a reply that it interrupts.
    pub fn side_answer(&self, question: &str, answer: &str) {
        let lines = format!("btw: {question}\n{}", answer.trim());
        let text: String = lines.lines().map(|line| format!("{} {}\n", Paint::Note.on("│"), visible(line))).collect();
        self.stream(None, "");
        self.result(&json!({"type": "btw", "question": question, "text": answer}), &text);
    }

    /// A subagent's reply is for its parent, and several may arrive at once, so only its deeds are shown.
    fn subagent(&self, mode: &str, event: Event) {
        match event {
            Event::Text { .. } | Event::Reasoning { .. } | Event::Packed { .. } if mode != "learn" => {}
            Event::ToolCall { name, arguments, .. } => {
                self.status(Paint::Note, &format!("{mode}: {}", call_line(name, arguments)));
            }
            event => self.event(event),
        }
    }

    /// On standard error also for a script, which may read no events.
    pub fn warning(&self, text: &str) {
        self.status(Paint::Warning, &format!("warning: {text}"));
    }

    pub fn notice(&self, text: &str) {
        self.event(Event::Notice { text });
    }

    /// The result of a chat's command: the event for a script, the coloured text for a person.
    pub fn result(&self, event: &Value, text: &str) {
        if self.is_json { print_line(event) } else { print(text) }
    }

    fn tell(&self, event: &Value, paint: Paint, text: &str) {
        if self.is_json { print_line(event) } else { self.status(paint, text) }
    }

    fn status(&self, paint: Paint, text: &str) {
        self.stream(None, "");
        output::remark(&format!("{}\n", paint.on(visible(text.trim_end()))));
    }

    /// Prints a piece of text, after ending the line of another stream.
    fn stream(&self, stream: Option<Stream>, text: &str) {
        let write = |stream, text: &str| match stream {
            Stream::Reply => print(&visible(text)),
            Stream::Aside => output::remark(&Paint::Faint.on(visible(text))),
        };
        let mut open = self.open_line.lock().unwrap_or_else(PoisonError::into_inner);
        open.filter(|open| Some(*open) != stream).into_iter().for_each(|open| write(open, "\n"));
        stream.into_iter().for_each(|stream| write(stream, &text.replace('\r', "")));
        *open = stream.filter(|_| !text.ends_with('\n'));
    }
}

impl Receiver for View {
    fn event(&self, event: Event) {
        match event {
            _ if self.is_json => print_line(&json!(event)),
            Event::Packed { whole, parts, files, tokens } => {
                let parts = if parts > 0 { format!(" and {parts} in part") } else { String::new() };
                self.status(
                    Paint::Faint,
                    &format!("Showing {whole} of {} whole{parts}, {tokens} tokens", counted(files, "file")),
                );
            }
            Event::Text { text } => self.stream(Some(Stream::Reply), text),
            Event::Reasoning { text } if io::stderr().is_terminal() => self.stream(Some(Stream::Aside), text),
            Event::Output { text } => self.stream(Some(Stream::Aside), text),
            Event::Retry { cause, seconds } => {
                self.status(Paint::Warning, &format!("{cause}; trying again in {seconds:.1} s"))
            }
            Event::Reply { .. } => self.stream(None, ""),
            Event::ToolCall { name, arguments, .. } => self.status(Paint::Note, &call_line(name, arguments)),
            Event::ToolResult { failed: true, text, .. } => {
                self.status(Paint::Warning, text.lines().last().unwrap_or_default())
            }
            Event::Reasoning { .. } | Event::ToolResult { .. } => {}
            Event::Subagent { mode, event, .. } => self.subagent(mode, *event),
            Event::Applied { .. } if self.is_proposed.swap(false, Ordering::Relaxed) => {
                self.status(Paint::Good, "Applied.")
            }
            Event::Applied { files } | Event::Proposed { files } => {
                self.stream(None, "");
                print(&abridged(files));
            }
            Event::Refused { message } => self.status(Paint::Warning, message),
            Event::CheckStarted { command } => self.status(Paint::Note, &format!("check: {command}")),
            Event::CheckEnded { passed: true, .. } => self.status(Paint::Good, "The check passed."),
            Event::CheckEnded { ending, .. } => self.status(Paint::Bad, &format!("The check {ending}.")),
            Event::Compacted { before, after } => {
                self.status(Paint::Faint, &format!("Compacted the history from about {before} to {after} tokens"));
            }
            Event::Notice { text } => self.status(Paint::Faint, text),
        }
    }

    fn approve(&self) -> bool {
        let _keyboard = question::keyboard();
        let is_approved = !question::has_terminal() || question::confirm("Apply this to the session's worktree?");
        self.is_proposed.store(is_approved, Ordering::Relaxed);
        is_approved
    }

    fn ask(&self, action: Action) -> Consent {
        let _keyboard = question::keyboard();
        if !question::has_terminal() || !io::stderr().is_terminal() {
            self.notice(&format!(
                "denied, with no terminal to ask on: {action}\n(allow it in the settings, or give --allow-all)"
            ));
            return Consent::Nobody;
        }
        self.status(Paint::Strong, &format!("The model asks for:\n  {}", action.to_string().replace('\n', "\n  ")));
        match question::ask(CHOICES).as_deref() {
            Some("y" | "yes") => Consent::Once,
            Some("s" | "session") => Consent::Always(Scope::Session),
            Some("w" | "workspace") => Consent::Always(Scope::Workspace),
            Some("g" | "global" | "globally") => Consent::Always(Scope::Global),
            Some(_) => Consent::No,
            None => {
                self.cancel.lock().unwrap_or_else(PoisonError::into_inner).cancel();
                Consent::No
            }
        }
    }
}

/// A reader that has gone must not end the work, which is saved in any case.
fn print(text: &str) {
    let _ = output::print(text);
}

fn print_line(event: &Value) {
    let _ = output::print_json_line(event);
}

/// Such as `read path=src/a.py line=3`.
fn call_line(name: &str, arguments: &str) -> String {
    let arguments: serde_json::Map<String, Value> = serde_json::from_str(arguments).unwrap_or_default();
    let word = |(name, value): (&String, &Value)| match value.as_str() {
        Some(text) if text.contains('\n') => format!(" {name}=({})", counted(text.lines().count(), "line")),
        Some(text) => format!(" {name}={text}"),
        None => format!(" {name}={value}"),
    };
    format!("{name}{}", arguments.iter().map(word).collect::<String>()).chars().take(CALL_CHARACTERS).collect()
}
