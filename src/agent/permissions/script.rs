//! The simple commands in a shell script, as far as they can be known without running it.

use std::fmt;

use tree_sitter::{Node, Parser};

use super::grammar::{
    children, has_stray_words, hides_command, is_harmless_redirect, is_split_otherwise, literal, words,
};

/// Longer scripts, and shells nested deeper, are not looked into.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 4;

/// Constructs that only put commands and words together, and those whose parts are looked at one by one.
const PLAIN: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "subshell",
    "negated_command",
    "if_statement",
    "elif_clause",
    "else_clause",
    "while_statement",
    "do_group",
    "redirected_statement",
    "process_substitution",
    "command_name",
    "concatenation",
    "string",
    "raw_string",
    "number",
    "simple_expansion",
    "variable_name",
    "special_variable_name",
    "file_descriptor",
    "herestring_redirect",
];

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];

/// Programs that run their arguments.
const RUNNERS: &[&str] = &[
    "builtin", "busybox", "chroot", "command", "coproc", "doas", "env", "exec", "flock", "ionice", "nice", "nohup",
    "parallel", "setsid", "stdbuf", "strace", "sudo", "taskset", "time", "timeout", "watch", "xargs",
];

/// One argument. It is unknown if the shell expands it, and may then be any number of arguments.
pub type Word = Option<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Simple(pub Vec<Word>);

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Simple>,
    /// It does more than run those: it sets variables, defines functions or redirects to files.
    pub does_more: bool,
    /// It has any redirection, also a harmless one such as `2>&1`.
    pub redirects: bool,
    /// It redirects a command's input.
    pub feeds_input: bool,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        if cfg!(windows) {
            return super::cmd::parse(text);
        }
        let mut script = Self::default();
        script.read(text, 0);
        script
    }

    /// Notes a part that could run anything.
    pub(super) fn unknown(&mut self) {
        self.does_more = true;
        self.commands.push(Simple(vec![None]));
    }

    fn read(&mut self, text: &str, depth: usize) {
        let mut parser = Parser::new();
        let is_fit = text.len() <= MAX_BYTES && depth <= MAX_DEPTH;
        let is_ready = is_fit && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else { return self.unknown() };
        if tree.root_node().has_error() || is_split_otherwise(tree.root_node(), text) {
            self.unknown();
        }
        let mut waiting = vec![tree.root_node()];
        while let Some(node) = waiting.pop() {
            self.visit(node, text, depth);
            waiting.extend(children(node).into_iter().rev().filter(Node::is_named));
        }
    }

    fn visit(&mut self, node: Node, text: &str, depth: usize) {
        let source = &text[node.byte_range()];
        if node.kind().ends_with("_redirect") {
            self.redirects = true;
            self.feeds_input |= source.contains('<');
        }
        match node.kind() {
            "command" => self.add(Simple(words(node, text)), depth),
            "declaration_command" | "unset_command" => {
                self.does_more = true;
                self.commands.push(Simple(children(node).into_iter().map(|part| literal(part, text)).collect()));
            }
            // Bash expands a file name after `>&` twice.
            "file_redirect" if source.contains(">&") && source.contains(['$', '`']) => self.unknown(),
            "redirected_statement" if has_stray_words(node) => self.unknown(),
            "file_redirect" => self.does_more |= !is_harmless_redirect(node, text),
            // The grammar and bash disagree on what backquotes hold once they are nested or stand side by side.
            "command_substitution"
                if source.starts_with('`') && source.matches(['`', '\\', '#', '\'', '"']).count() > 2 =>
            {
                self.unknown();
            }
            "command_substitution" => self.does_more |= source.starts_with("$(("),
            "heredoc_redirect" => {
                let is_quoted =
                    |part: &Node| part.kind() == "heredoc_start" && text[part.byte_range()].starts_with(['\'', '"']);
                self.does_more = true;
                if !children(node).iter().any(is_quoted) && hides_command(source) {
                    self.unknown();
                }
            }
            "word" | "string_content" | "regex" | "extglob_pattern" if hides_command(source) => self.unknown(),
            "word" | "string_content" | "comment" => {}
            "compound_statement" => self.does_more |= !source.starts_with('{'),
            kind => self.does_more |= !PLAIN.contains(&kind),
        }
    }

    /// Adds a command, and those of a script that it hands to a shell.
    fn add(&mut self, command: Simple, depth: usize) {
        let runs: Vec<_> = command.runs().collect();
        for (position, run) in runs.iter().enumerate() {
            let Some((Some(program), arguments)) = run.split_first() else { continue };
            let is_option = |word: &&Word| word.as_ref().is_some_and(|word| word.starts_with(['-', '+']));
            let has_flag = |letter| {
                arguments
                    .iter()
                    .flatten()
                    .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
            };
            let operands: Vec<_> = arguments.iter().filter(|word| !is_option(word)).cloned().collect();
            let scripts = match base_name(program) {
                "eval" | "watch" => {
                    vec![arguments.iter().cloned().collect::<Option<Vec<_>>>().map(|words| words.join(" "))]
                }
                "trap" => operands.into_iter().take(1).collect(),
                "env" if has_flag('S') => vec![None],
                shell if SHELLS.contains(&shell) && has_flag('c') => operands,
                // It reads its commands from its input.
                shell if SHELLS.contains(&shell) && (operands.is_empty() || has_flag('s')) => vec![None],
                shell if SHELLS.contains(&shell) && position == 0 && operands[0].is_none() => vec![None],
                _ => continue,
            };
            for script in scripts {
                match script {
                    Some(script) if self.commands.len() < MAX_BYTES => self.read(&script, depth + 1),
                    _ => self.unknown(),
                }
            }
        }
        self.commands.push(command);
    }
}

impl Simple {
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

impl fmt::Display for Simple {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |word: &Word| match word.as_deref()? {
            word if cfg!(windows) => Some(super::cmd::quoted(word)),
            word => Some(shlex::try_quote(word).ok()?.into_owned()),
        };
        let words: Vec<_> = self.0.iter().map(|word| spelled(word).unwrap_or("…".into())).collect();
        formatter.write_str(&words.join(" "))
    }
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}
