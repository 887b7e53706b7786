//! Questions for the person at the terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

use rustyline::config::Builder;
use rustyline::{Behavior, Cmd, Config, DefaultEditor, KeyCode, KeyEvent, Modifiers};

use super::source::InputArgs;
use super::{Failure, output};
use crate::report::Paint;

/// Esc with no key after it for so long stands alone. Else the editor would take the next key, however late, as one with Alt.
const ESCAPE_MILLISECONDS: u16 = 100;

pub fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

/// For a line editor that writes to the terminal, wherever standard output goes.
pub fn editor_config() -> Builder {
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    Config::builder().behavior(behavior).keyseq_timeout(Some(ESCAPE_MILLISECONDS))
}

pub fn editor() -> rustyline::Result<DefaultEditor> {
    DefaultEditor::with_config(editor_config().build())
}

/// Esc, Ctrl-C and Ctrl-D give none.
pub fn ask(prompt: &str) -> Option<String> {
    let mut editor = editor().ok()?;
    editor.bind_sequence(KeyEvent(KeyCode::Esc, Modifiers::NONE), Cmd::Interrupt);
    Some(editor.readline(prompt).ok()?.trim().into())
}

pub fn confirm(question: &str) -> bool {
    matches!(ask(&format!("{question} [y/N] ")).map(|answer| answer.to_lowercase()).as_deref(), Some("y" | "yes"))
}

/// Where a command that has read a patch gets its answers, which a script may pipe in.
pub struct Keyboard(Box<dyn BufRead>);

/// The terminal, where standard input is something else.
pub fn terminal() -> Option<File> {
    let name = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    (!io::stdin().is_terminal()).then(|| File::options().read(true).write(true).open(name).ok()).flatten()
}

impl Keyboard {
    /// Answers come from standard input, unless the patch did.
    pub fn beside(source: &InputArgs) -> Self {
        let is_piped = !source.paste && source.patch.as_ref().is_none_or(|path| path.as_os_str() == "-");
        match terminal().filter(|_| is_piped) {
            Some(terminal) => Self(Box::new(BufReader::new(terminal))),
            None => Self::standard(),
        }
    }

    pub fn standard() -> Self {
        Self(Box::new(io::stdin().lock()))
    }

    /// The answer's first word in lower case, and the rest of it.
    pub fn ask(&mut self, question: &str) -> Result<(String, String), Failure> {
        output::remark(&format!("{} ", Paint::Strong.on(question)));
        let mut line = String::new();
        if self.0.read_line(&mut line).unwrap_or(0) == 0 {
            output::remark("\n");
            return Err(Failure::refused("no-answer", "the question got no answer, so nothing was written"));
        }
        let (word, rest) = line.trim().split_once([' ', ':', ',']).unwrap_or((line.trim(), ""));
        Ok((word.to_lowercase(), rest.trim().into()))
    }
}
