//! The agent's events on a terminal, or as lines of JSON.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::terminal::Terminal;
use super::{consent, markdown};
use crate::agent::permissions::Permission;
use crate::agent::{Agent, Arrangement, Consent, Cost, Environment, Event, Receiver, TurnEnd};
use crate::cli::abridge::abridged;
use crate::cli::{Failure, Status, output, question};
use crate::process::{Cancel, Sandbox};
use crate::report::{Paint, counted, grouped, one_line, visible};

const CALL_CHARACTERS: usize = 160;
/// The arguments that need no name, the likeliest first.
const SUBJECTS: [&str; 8] = ["command", "pattern", "glob", "path", "url", "patch", "program", "expression"];
const WORKING: &str = "Working";

pub struct View {
    pub is_json: bool,
    pub terminal: Terminal,
    /// The kind of streamed text whose line is not ended yet.
    open_line: Mutex<Option<Stream>>,
    /// On a screen, the ID and the line of each call that waits to be printed with its result.
    calls: Mutex<Vec<(String, String)>>,
    cancel: Mutex<Cancel>,
    /// Whether the change that is applied next has been shown already.
    is_proposed: AtomicBool,
    /// Else a screen keeps only the end of a command's output.
    shows_whole_output: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Reply,
    Aside,
}

impl View {
    pub fn new(is_json: bool) -> Self {
        Self {
            is_json,
            terminal: Terminal::new(is_json),
            open_line: Mutex::default(),
            calls: Mutex::default(),
            cancel: Mutex::default(),
            is_proposed: false.into(),
            shows_whole_output: false.into(),
        }
    }

    pub fn starting(&self, applies_patches: bool) {
        self.set_activity(WORKING);
        if let Some(mut screen) = self.terminal.screen() {
            screen.reply.keeps_patches = !applies_patches;
        }
    }

    pub fn with_whole_output<T>(&self, work: impl FnOnce() -> T) -> T {
        self.shows_whole_output.store(true, Ordering::Relaxed);
        let result = work();
        self.shows_whole_output.store(false, Ordering::Relaxed);
        result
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

    pub fn ended(&self, agent: &Agent, ending: &TurnEnd) {
        let spent = *agent.environment.spent();
        let mut event = json!(ending);
        (event["type"], event["requests"], event["usage"]) = ("end".into(), spent.requests.into(), json!(spent.usage));
        if *ending != TurnEnd::Done && !self.is_json {
            self.status(Paint::Warning, &format!("Stopped: {ending}."));
        }
        if matches!(ending, TurnEnd::Unverified(_)) && !self.is_json {
            self.status(Paint::Warning, "`ap merge` runs them on your files, and merges only if they pass.");
        }
        let (turn, session) = self.tell_spending(&agent.environment);
        turn.into_iter().for_each(|cost| event["cost"] = json!(cost));
        session.into_iter().for_each(|cost| event["session_cost"] = json!(cost));
        if self.is_json {
            print_line(&event);
        }
    }

    /// Tells a person what the requests since the last time have used. Gives their cost and the session's, if known.
    pub fn tell_spending(&self, environment: &Environment) -> (Option<Cost>, Option<Cost>) {
        let spent = environment.take_newly_spent();
        let (newly, session) = (spent.cost.known(), environment.session.record().cost.known());
        let cost = match (newly, session) {
            (Some(newly), Some(session)) if newly == session => format!(", {newly}"),
            (Some(newly), Some(session)) => format!(", {newly} ({session} for the session)"),
            (_, session) => session.map_or(String::new(), |session| format!(", {session} for the session")),
        };
        if spent.requests > 0 && !self.is_json {
            let requests = counted(spent.requests as usize, "request");
            let [input, cached, output] =
                [spent.usage.input, spent.usage.cached, spent.usage.output].map(|tokens| grouped(tokens as usize));
            self.status(Paint::Faint, &format!("{requests}, {input} tokens in ({cached} cached), {output} out{cost}"));
        }
        (newly, session)
    }

    pub fn closed(&self, environment: &Environment, files: usize) {
        let (session, number) = (&environment.session, environment.session.number);
        let mut text = match files {
            0 if environment.is_in_place() => {
                format!("Session {number} worked in your files. `ap undo` takes back a step.")
            }
            0 => format!("Session {number} has nothing left to merge."),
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
        self.flush();
        if self.is_json {
            print_line(&json!({"type": "error", "code": failure.code, "message": failure.message}));
        }
    }

    /// Tells of a failure that does not end the chat.
    pub fn report(&self, failure: &Failure) -> Status {
        self.failure(failure);
        self.above_footer(|| failure.print())
    }

    /// Behind a bar, so that it stands apart from a reply that it interrupts.
    pub fn side_answer(&self, question: &str, answer: &str) {
        let width = self.terminal.screen().map(|screen| screen.width().saturating_sub(2));
        let shown = width.map_or_else(|| visible(answer.trim()).into(), |width| markdown::render(answer, width));
        let lines = format!("btw: {}\n{shown}", visible(question));
        let text: String = lines.lines().map(|line| format!("{} {line}\n", Paint::Note.on("│"))).collect();
        self.stream(None, "");
        self.result(&json!({"type": "btw", "question": question, "text": answer}), &text);
    }

    /// A subagent's reply is for its parent, and several may arrive at once, so only its deeds are shown.
    fn subagent(&self, mode: &str, event: Event) {
        match event {
            Event::Text { .. } | Event::Reasoning { .. } | Event::Packed { .. } if mode != "learn" => {}
            Event::Reply { .. } if mode != "learn" => {}
            Event::ToolCall { id, name, arguments } => self.call(id, format!("{mode}: {}", call_line(name, arguments))),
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
        if self.is_json { print_line(event) } else { self.above_footer(|| print(text)) }
    }

    fn tell(&self, event: &Value, paint: Paint, text: &str) {
        if self.is_json { print_line(event) } else { self.status(paint, text) }
    }

    fn status(&self, paint: Paint, text: &str) {
        self.show(|| output::remark(&format!("{}\n", paint.on(visible(text.trim_end())))));
    }

    /// Prints all that is held back, and then something else.
    fn show<T>(&self, print: impl FnOnce() -> T) -> T {
        self.flush();
        self.above_footer(print)
    }

    fn above_footer<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.terminal.screen() {
            Some(mut screen) => screen.make_way(print),
            None => print(),
        }
    }

    pub fn flush(&self) {
        self.stream(None, "");
        self.print_calls();
        if let Some(mut screen) = self.terminal.screen() {
            screen.end_reply();
            screen.end_output(false);
        }
    }

    fn set_activity(&self, activity: &str) {
        if let Some(mut screen) = self.terminal.screen() {
            screen.activity = activity.into();
        }
    }

    fn calls(&self) -> MutexGuard<'_, Vec<(String, String)>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn print_calls(&self) {
        let calls = std::mem::take(&mut *self.calls());
        for (_, line) in calls {
            self.above_footer(|| output::remark(&format!("{}\n", Paint::Note.on(one_line(&line)))));
        }
    }

    fn call(&self, id: &str, line: String) {
        if self.terminal.screen().is_none() {
            return self.status(Paint::Note, &line);
        }
        self.set_activity(&line);
        self.calls().push((id.into(), line));
    }

    /// On the call's own line, if nothing has come between them.
    fn call_ended(&self, id: &str, summary: &str, has_failed: bool) {
        let start = match self.calls().extract_if(.., |(waiting, _)| waiting == id).next() {
            Some((_, line)) => format!("{} {}", Paint::Note.on(one_line(&line)), Paint::Faint.on("·")),
            None => Paint::Faint.on("  └"),
        };
        let summary =
            if has_failed { Paint::Warning.on(one_line(summary)) } else { Paint::Faint.on(shortened(summary)) };
        self.stream(None, "");
        self.end_output(has_failed);
        self.above_footer(|| output::remark(&format!("{start} {summary}\n")));
    }

    fn output(&self, text: &str) {
        self.print_calls();
        match self.terminal.screen() {
            Some(mut screen) if self.shows_whole_output.load(Ordering::Relaxed) => {
                screen.make_way(|| print(&visible(text)))
            }
            Some(mut screen) => screen.push_output(text),
            None => self.stream(Some(Stream::Aside), text),
        }
    }

    fn end_output(&self, has_failed: bool) {
        self.set_activity(WORKING);
        if let Some(mut screen) = self.terminal.screen() {
            screen.end_output(has_failed);
        }
    }

    fn cancel(&self) -> Cancel {
        self.cancel.lock().unwrap_or_else(PoisonError::into_inner).clone()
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
                let (files, tokens) = (counted(files, "file"), counted(tokens, "token"));
                self.status(Paint::Faint, &format!("Showing {whole} of {files} whole{parts}, {tokens}"));
            }
            Event::Text { text } => match self.terminal.screen() {
                Some(mut screen) => screen.reply.push(text),
                None => self.stream(Some(Stream::Reply), text),
            },
            Event::Reasoning { text } => match self.terminal.screen() {
                Some(mut screen) => screen.push_reasoning(text),
                None if io::stderr().is_terminal() => self.stream(Some(Stream::Aside), text),
                None => {}
            },
            Event::Output { text } => self.output(text),
            Event::Retry { cause, seconds } => {
                self.terminal.screen().into_iter().for_each(|mut screen| screen.reply.clear());
                self.status(Paint::Warning, &format!("{cause}; trying again in {seconds:.1} s"));
                self.set_activity(WORKING);
            }
            Event::Reply { .. } => {
                self.flush();
                self.set_activity(WORKING);
            }
            Event::ToolCall { id, name, arguments } => self.call(id, call_line(name, arguments)),
            Event::ToolResult { id, failed, summary, .. } => self.call_ended(id, summary, failed),
            Event::Subagent { mode, event, .. } => self.subagent(mode, *event),
            Event::Applied { .. } if self.is_proposed.swap(false, Ordering::Relaxed) => {
                self.status(Paint::Good, "Applied.")
            }
            Event::Applied { files } | Event::Proposed { files } => {
                let gap = if self.terminal.screen().is_some() { "\n" } else { "" };
                self.show(|| print(&format!("{gap}{}{gap}", abridged(files))))
            }
            Event::Refused { message } => self.status(Paint::Warning, message),
            Event::CheckStarted { command } => {
                self.status(Paint::Note, &format!("check: {command}"));
                self.set_activity("Checking");
            }
            Event::CheckEnded { passed, ending, .. } => {
                self.end_output(!passed);
                let (paint, ending) = if passed { (Paint::Good, "passed") } else { (Paint::Bad, ending) };
                self.status(paint, &format!("The check {ending}."));
            }
            Event::Compacted { before, after } => {
                self.status(Paint::Faint, &format!("Compacted the history from about {before} to {after} tokens"));
            }
            Event::Notice { text } => self.status(Paint::Faint, text),
        }
    }

    fn approve(&self) -> bool {
        let confirm = || question::confirm("Apply this to the session's worktree?");
        let is_approved = !question::has_terminal() || self.terminal.lend(&self.cancel(), confirm);
        self.is_proposed.store(is_approved, Ordering::Relaxed);
        is_approved
    }

    fn ask(&self, action: Permission, prefixes: &[String]) -> Consent {
        if !question::has_terminal() || !io::stderr().is_terminal() {
            self.notice(&format!(
                "denied, with no terminal to ask on: {action}\n(allow it in the settings, or give --allow-all)"
            ));
            return Consent::Nobody;
        }
        let cancel = self.cancel();
        self.terminal.lend(&cancel, || {
            self.show(|| output::remark(&consent::request(action, prefixes)));
            while !cancel.is_cancelled() {
                match question::ask(consent::CHOICES).map(|answer| consent::meaning(&answer, !prefixes.is_empty())) {
                    Some(Some(consent)) => return consent,
                    Some(None) => {}
                    None => cancel.cancel(),
                }
            }
            Consent::No(String::new())
        })
    }
}

/// A reader that has gone must not end the work, which is saved in any case.
fn print(text: &str) {
    let _ = output::print(text);
}

fn print_line(event: &Value) {
    let _ = output::print_json_line(event);
}

/// Such as `read src/a.py line=3`.
fn call_line(name: &str, arguments: &str) -> String {
    let arguments: serde_json::Map<String, Value> = serde_json::from_str(arguments).unwrap_or_default();
    let subject = SUBJECTS.iter().find(|key| arguments.contains_key(**key)).copied();
    let word = |key: &str| {
        let value = match &arguments[key] {
            Value::String(text) if text.trim().contains('\n') => {
                let (mut lines, count) = (text.trim().lines(), text.trim().lines().count());
                format!("({}) {}", counted(count, "line"), lines.next().unwrap_or_default())
            }
            Value::String(text) => text.trim_matches('\n').into(),
            value => value.to_string(),
        };
        if Some(key) == subject { format!(" {value}") } else { format!(" {key}={value}") }
    };
    let others = arguments.keys().map(String::as_str).filter(|key| Some(*key) != subject);
    shortened(&format!("{name}{}", String::from_iter(subject.into_iter().chain(others).map(word))))
}

fn shortened(text: &str) -> String {
    let mut characters = text.chars();
    one_line(&String::from_iter(characters.by_ref().take(CALL_CHARACTERS))) + characters.next().map_or("", |_| "…")
}
