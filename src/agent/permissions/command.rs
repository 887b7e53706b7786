//! One program with its arguments, whichever shell runs it.

use std::fmt;

/// Programs that run their arguments.
const RUNNERS: &[&str] = &[
    "builtin", "busybox", "chroot", "command", "coproc", "doas", "env", "exec", "flock", "ionice", "nice", "nohup",
    "parallel", "setsid", "stdbuf", "strace", "sudo", "taskset", "time", "timeout", "watch", "xargs",
];

/// What ends a word or starts an expansion in Windows' `cmd`, outside quotes.
pub const CMD_SPECIAL: &str = " \t&|<>()^,;=@%!";

/// One argument. It is unknown if the shell expands it, and may then be any number of arguments.
pub type Word = Option<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimpleCommand(pub Vec<Word>);

impl SimpleCommand {
    /// Whether its arguments name another command to run.
    pub fn is_runner(&self) -> bool {
        let is_exec = |word: &Word| matches!(word.as_deref(), None | Some("-exec" | "-execdir" | "-ok" | "-okdir"));
        match self.0.first().and_then(Option::as_deref).map(base_name) {
            Some("find") => self.0.iter().any(is_exec),
            program => program.is_some_and(|program| RUNNERS.contains(&program)),
        }
    }

    /// The command, and for a runner every tail of it, since any argument may be where the other one starts.
    pub fn runs(&self) -> impl Iterator<Item = &[Word]> {
        let starts = if self.is_runner() { self.0.len() } else { self.0.len().min(1) };
        (0..starts).map(|start| &self.0[start..])
    }

    /// The command in one spelling, if all its words are known.
    pub fn spelling(&self) -> Option<String> {
        self.0.iter().all(Option::is_some).then(|| self.to_string())
    }
}

impl fmt::Display for SimpleCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |word: &Word| match word.as_deref()? {
            word if cfg!(windows) => Some(quoted_for_cmd(word)),
            word => Some(shlex::try_quote(word).ok()?.into_owned()),
        };
        let words: Vec<_> = self.0.iter().map(|word| spelled(word).unwrap_or("…".into())).collect();
        formatter.write_str(&words.join(" "))
    }
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The word as it is typed. A grant is stored so, and must not mean more when it is read as a line.
fn quoted_for_cmd(word: &str) -> String {
    if word.is_empty() || word.contains(|it| CMD_SPECIAL.contains(it)) { format!("\"{word}\"") } else { word.into() }
}
