//! Carries texts to the chat and back: by the clipboard, or else by a file and a paste in the terminal.

use std::time::Duration;

use arboard::Clipboard;
use xxhash_rust::xxh3::xxh3_64;

use super::keyboard::{KeyReader, Typed};
use crate::cli::{Failure, clipboard, output};
use crate::context::count_tokens;
use crate::ops::{self, Input};
use crate::patch;
use crate::plan::Options;
use crate::report::followup::NOTHING_APPLIED;
use crate::report::{Paint, counted, visible};
use crate::workspace::Workspace;

/// No system tells every program when the clipboard changes.
const LOOK_EVERY: Duration = Duration::from_millis(200);
const OUTBOX: &str = "message.md";

pub enum UserEvent {
    /// One of those offered, or `q`.
    Key(char),
    Answer(Input),
}

pub struct Transport {
    clipboard: Option<Clipboard>,
    /// The hash of what the clipboard held at the last look. No more is kept of a text that is no answer.
    held: u64,
    sent: String,
    /// Whether no answer has come since that was sent.
    is_unanswered: bool,
    /// Whether the user has done nothing since, so that it is sure to be still true.
    is_fresh: bool,
}

impl Transport {
    /// What the clipboard holds now was not copied for this chat.
    pub fn new() -> Self {
        let mut transport = Self {
            clipboard: Clipboard::new().ok(),
            held: 0,
            sent: String::new(),
            is_unanswered: false,
            is_fresh: false,
        };
        transport.newly_copied();
        transport
    }

    /// What the user is to do next.
    pub fn waiting_line(&self) -> &'static str {
        match (self.is_fresh, self.clipboard.is_some()) {
            (true, true) => "Paste it into the chat, and copy the answer.",
            (true, false) => "Paste it into the chat, and paste the answer here.",
            (false, true) => "Press m to ask for more, or copy an answer.",
            (false, false) => "Press m to ask for more, or paste an answer here.",
        }
    }

    /// Whether the last word to the chat is that its patch was not applied.
    pub fn has_denied_the_apply(&self) -> bool {
        self.is_unanswered && self.sent.starts_with(NOTHING_APPLIED)
    }

    /// Says where the text is, as in "the prompt is …".
    pub fn put(&mut self, workspace: &Workspace, text: String) -> Result<String, Failure> {
        let mut place = clipboard::copy(&text)?.to_owned();
        if self.clipboard.is_none() {
            workspace.state().write(OUTBOX, text.as_bytes())?;
            place += &format!(", and saved in .ap/state/{OUTBOX}");
        }
        (self.held, self.sent) = (xxh3_64(text.as_bytes()), text);
        (self.is_unanswered, self.is_fresh) = (true, true);
        Ok(place)
    }

    pub fn send(&mut self, workspace: &Workspace, text: String) -> Result<(), Failure> {
        let tokens = counted(count_tokens(&text), "token");
        let place = self.put(workspace, text)?;
        output::remark(&format!("{} ({tokens}) is {}.\n", Paint::Note.on("The reply"), visible(&place)));
        Ok(())
    }

    pub fn has_sent(&self) -> bool {
        !self.sent.is_empty()
    }

    pub fn send_again(&mut self, workspace: &Workspace) -> Result<(), Failure> {
        if !self.has_sent() {
            output::note("nothing was copied yet");
            return Ok(());
        }
        self.send(workspace, self.sent.clone())
    }

    /// Shows the line with the keys, and waits for one of them or for an answer.
    pub fn wait(&mut self, workspace: &Workspace, line: &str, keys: &[(char, &str)]) -> Result<UserEvent, Failure> {
        let no_terminal = |error| Failure::environment("terminal", format_args!("cannot read the terminal: {error}"));
        let mut keyboard = KeyReader::listen().map_err(no_terminal)?;
        let offers =
            keys.iter().map(|(key, meaning)| format!("  {} {meaning}", Paint::Note.on(format_args!("[{key}]"))));
        output::remark(&format!("{}\n{}\n", Paint::Strong.on(line), String::from_iter(offers)));
        let event = loop {
            let answer = match keyboard.next(LOOK_EVERY).map_err(no_terminal)? {
                Typed::End | Typed::Key('q') => break UserEvent::Key('q'),
                Typed::Key(key) if keys.iter().any(|(offered, _)| *offered == key) => break UserEvent::Key(key),
                Typed::Paste(text) => as_answer(workspace, "the answer", &text).or_else(|| {
                    output::note("what you pasted holds no patch");
                    None
                }),
                _ => self.newly_copied().and_then(|text| as_answer(workspace, "the answer", &text)),
            };
            if let Some(answer) = answer {
                self.is_unanswered = false;
                break UserEvent::Answer(answer);
            }
        };
        drop(keyboard);
        self.is_fresh = false;
        output::remark("\n");
        Ok(event)
    }

    fn newly_copied(&mut self) -> Option<String> {
        let text = self.clipboard.as_mut()?.get_text().ok()?;
        let hash = xxh3_64(text.as_bytes());
        (std::mem::replace(&mut self.held, hash) != hash).then_some(text)
    }
}

/// People copy diffs and pages with code for many reasons. So what is not AP counts only if it is about this project.
fn as_answer(workspace: &Workspace, name: &str, text: &str) -> Option<Input> {
    let input = Input::read(name, text.as_bytes()).ok()?;
    let patch = patch::read(&input.text, None);
    let is_about_project = || {
        let plan = ops::plan(workspace, &patch, &Options::default()).unwrap_or_default();
        let mut paths = plan.edits.iter().flat_map(|edit| &edit.path);
        !plan.files.is_empty() || paths.any(|path| workspace.root().join(path.as_str()).is_file())
    };
    let is_answer = !patch.directives.is_empty() || (!patch.files.is_empty() && is_about_project());
    is_answer.then_some(input)
}
