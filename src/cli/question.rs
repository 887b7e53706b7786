//! Questions for the person at the terminal.

use std::io::{self, IsTerminal};

use rustyline::{Behavior, Config, DefaultEditor};

pub fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

/// A line editor that writes to the terminal, wherever standard output goes.
pub fn editor() -> rustyline::Result<DefaultEditor> {
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    DefaultEditor::with_config(Config::builder().behavior(behavior).build())
}

/// The answer in lower case. Ctrl-C and Ctrl-D give none.
pub fn ask(prompt: &str) -> Option<String> {
    Some(editor().ok()?.readline(prompt).ok()?.trim().to_lowercase())
}

pub fn confirm(question: &str) -> bool {
    matches!(ask(&format!("{question} [y/N] ")).as_deref(), Some("y" | "yes"))
}
